! Multiplies by a triangular matrix over and over, so each pass is short and its data fit the caches.
program triangular
  implicit none
  integer, parameter :: n = 640
  real(8), save :: matrix(n, n), x(n), y(n)
  integer :: row, column, step
  matrix = 1d0 / n
  x = 1
  do step = 1, 2000
    !$omp parallel do private(row)
    do column = 1, n
      y(column) = 1
      do row = 1, column
        y(column) = y(column) + matrix(row, column) * x(row)
      end do
    end do
    x = y
  end do
  print '(f14.6)', x(n)
end program
