! Constructs that measure their own work by thread, as those of loop_work.c do. For two threads.
module measured
  use omp_lib
  implicit none
  integer, parameter :: first = 1, second = 2, third = 3
  real(8) :: work_s(0:1, 3) = 0
contains
  subroutine work(construct, seconds)
    integer, intent(in) :: construct
    real(8), intent(in) :: seconds
    real(8) :: began
    integer, volatile :: step
    began = omp_get_wtime()
    do while (omp_get_wtime() - began < seconds)
      do step = 1, 2000
      end do
    end do
    work_s(omp_get_thread_num(), construct) = &
        work_s(omp_get_thread_num(), construct) + omp_get_wtime() - began
  end subroutine

  subroutine report(region)
    character(*), intent(in) :: region
    character(6), parameter :: names(3) = ['first ', 'second', 'third ']
    integer :: construct
    do construct = 1, 3
      print '(5a, es14.7, a, es14.7, a)', '{"', region, ' ', trim(names(construct)), '": [', &
          work_s(0, construct), ',', work_s(1, construct), ']}'
    end do
    work_s = 0
  end subroutine

  ! The compiler may give the first two loops one call of the barrier.
  subroutine branched(n, is_even)
    integer, intent(in) :: n
    logical, intent(in) :: is_even
    integer :: i
    !$omp parallel
    if (is_even) then
      !$omp do ! branched first
      do i = 1, n
        call work(first, merge(0.01d0, 0.002d0, i <= n / 2))
      end do
    else
      !$omp do & ! branched second
      !$omp schedule(static)
      do i = 1, n
        call work(second, 0.005d0)
      end do
      !$omp end do
    end if
    !$omp do ! branched third
    do i = 1, n
      call work(third, merge(0.001d0, 0.003d0, i <= n / 2))
    end do
    !$omp end do
    !$omp end parallel
  end subroutine

  subroutine after_nowait(n)
    integer, intent(in) :: n
    integer :: i
    !$omp parallel
    !$omp single ! after_nowait third
    call work(third, 0.05d0)
    !$omp end single
    !$omp do ! after_nowait first
    do i = 1, n
      call work(first, merge(0.01d0, 0.11d0, i <= n / 2))
    end do
    !$omp end do nowait
    !$omp do ! after_nowait second
    do i = 1, n
      call work(second, 0.05d0)
    end do
    !$omp end parallel
  end subroutine
end module

program loop_work
  use measured
  implicit none
  integer :: step, n
  n = 8 + command_argument_count()
  do step = 1, 12
    call branched(n, mod(step, 2) == 0)
  end do
  call report('branched')
  call after_nowait(n)
  call report('after_nowait')
end program
