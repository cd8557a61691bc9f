! The second thread waits for the first one's planes, as in a pipelined sweep. The argument picks
! the way of waiting, and -DFIXED evens out the work.
program pipeline
  use omp_lib
  implicit none
  integer, parameter :: planes = 40
#ifdef FIXED
  real(8), parameter :: shares(0:1) = [0.48d0, 0.5d0]
#else
  real(8), parameter :: shares(0:1) = [0.95d0, 0.05d0]
#endif
  integer :: done(0:1), plane, seen
  character(32) :: name

  call get_command_argument(1, name)
  done = 0
  !$omp parallel num_threads(2) private(plane, seen)
  do plane = 1, planes
    call compute(shares(omp_get_thread_num()))
    if (omp_get_thread_num() == 0) then
      !$omp atomic write
      done(0) = plane
    else if (name == 'flushed_planes') then
      do while (done(0) < plane) ! CAUSE flushed_planes
        !$omp flush
      end do
    else
      do
        !$omp atomic read ! CAUSE atomic_planes
        seen = done(0) ! CAUSE atomic_planes
        if (seen >= plane) exit
      end do
    end if
  end do
  !$omp end parallel

contains

  subroutine compute(share)
    real(8), intent(in) :: share
    real(8) :: until
    until = omp_get_wtime() + 8d-3 * share
    do while (omp_get_wtime() < until)
    end do
  end subroutine

end program
