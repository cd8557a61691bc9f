! Calls MPI through the module mpi_f08, with and without a buffer.
program modern
  use mpi_f08
  implicit none
  integer :: one, ranks, total

  one = 1
  call MPI_Init()
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call MPI_Allreduce(one, total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
  call MPI_Bcast(one, 1, MPI_INTEGER, 0, MPI_COMM_WORLD)
  call MPI_Barrier(MPI_COMM_WORLD)
  call MPI_Finalize()
  if (total /= ranks) error stop 'a wrong sum'
end program
