! Serial phases and a region that measures its own elapsed time and work, as regions.c does.
module phases
  use, intrinsic :: iso_c_binding
  use omp_lib
  implicit none
  interface
    integer(c_int) function usleep(microseconds) bind(c)
      import :: c_int
      integer(c_int), value :: microseconds
    end function
  end interface
contains
  real(8) function rest(seconds)
    real(8), intent(in) :: seconds
    rest = omp_get_wtime()
    if (usleep(int(seconds * 1d6, c_int)) /= 0) error stop 'a sleep was interrupted'
    rest = omp_get_wtime() - rest
  end function

  subroutine sloped(work)
    real(8), intent(inout) :: work
    !$omp parallel reduction(+:work) ! sloped
    work = work + rest(0.1d0 * (omp_get_thread_num() + 1) / omp_get_num_threads())
    !$omp end parallel
  end subroutine
end module

program regions
  use phases
  implicit none
  integer, parameter :: rounds = 8
  integer :: round
  real(8) :: began, forked, elapsed = 0, work = 0, serial = 0

  began = omp_get_wtime()
  do round = 1, rounds
    serial = serial + rest(0.06d0)
    forked = omp_get_wtime()
    call sloped(work)
    elapsed = elapsed + omp_get_wtime() - forked
  end do
  print '(a, i0, a, es14.7, a, es14.7, a)', '{"sloped": [', rounds, ',', elapsed, ',', &
      elapsed - work / omp_get_max_threads(), ']}'
  print '(a, es14.7, a)', '{"serial": ', omp_get_wtime() - began - elapsed, '}'
end program
