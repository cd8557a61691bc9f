! Each rank opens a region a number of times of its own, and times it from within and without.
program ranks
  use mpi
  use omp_lib
  use iso_c_binding
  implicit none
  interface
    integer(c_int) function usleep(microseconds) bind(c)
      import :: c_int
      integer(c_int), value :: microseconds
    end function
  end interface
  integer :: rank, level, status, instance
  double precision :: began, entered, inner = 0

  call MPI_Init_thread(MPI_THREAD_FUNNELED, level, status)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, status)
  began = omp_get_wtime()
  do instance = 1, 10 + rank
    !$omp parallel num_threads(2) private(entered)
    entered = omp_get_wtime()
    if (usleep(50000) /= 0) error stop 'a sleep was interrupted'
    if (omp_get_thread_num() == 0) inner = inner + omp_get_wtime() - entered
    !$omp end parallel
  end do
  write (*, '(a,i0,a,i0,a,f12.9,a,f12.9,a)') '{"', rank, '": {"instances": ', 10 + rank, &
    ', "inner_s": ', inner, ', "outer_s": ', omp_get_wtime() - began, '}}'
  flush (6)
  call MPI_Barrier(MPI_COMM_WORLD, status)
  call MPI_Finalize(status)
end program
