! Constructs that flang labels wrongly or not at all, and formatted output, which it links in.
module stages
  implicit none
  real(8), volatile :: cells(4) = 1
contains
  subroutine advance(steps)
    integer, intent(in) :: steps
    integer :: step
    !$omp parallel private(step) ! site: region stages::advance
    cells(1) = 2
    !$omp barrier ! site: barrier stages::advance
    !$omp sections ! site: sections stages::advance
    !$omp section
    cells(2) = 3
    !$omp section
    cells(3) = 4
    !$omp end sections
    do step = 1, steps
      !$omp critical(first) ! site: critical stages::advance
      cells(1) = cells(1) + step
      !$omp end critical(first)
      !$omp barrier ! site: barrier stages::advance
    end do
    !$omp critical(second) ! site: critical stages::advance
    cells(2) = cells(2) + 1
    !$omp end critical(second)
    !$omp task ! site: task stages::advance
    cells(4) = 5
    !$omp end task
    !$omp taskwait ! site: taskwait stages::advance
    cells(3) = 6
    !$omp end parallel
  end subroutine
end module

program places
  use stages
  implicit none
  character(20) :: text
  integer :: at
  call advance(3 + command_argument_count())
  do at = 1, 300000 * command_argument_count()
    write(text, '(es20.10)') cells(1) * at ! formatted
  end do
end program
