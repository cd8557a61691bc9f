! Regions with an `if` clause, which count how many of their instances had a team.
module steps
  use omp_lib
  implicit none
  integer :: teams = 0, sums(100) = 0
contains
  subroutine advance(step)
    integer, intent(in) :: step
    integer :: at
    !$omp parallel if(step > 2) ! region
    !$omp do ! static
    do at = 1, 100
      sums(at) = sums(at) + at
    end do
    !$omp do schedule(runtime) ! runtime
    do at = 1, 100
      sums(at) = sums(at) + step
    end do
    if (omp_get_thread_num() == 1) teams = teams + 1
    !$omp end parallel
  end subroutine
end module

program conditions
  use steps
  implicit none
  integer :: step
  do step = 1, 5
    call advance(step)
  end do
  print '(a, i0, a, i0, a)', '{"teams": ', teams, ', "sum": ', sum(sums), '}'
end program
