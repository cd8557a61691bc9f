! Fills the lower triangle of a kernel matrix for several length scales. Later columns are shorter,
! so a static schedule gives the first thread most of the work.
program covariance
  implicit none
  integer, parameter :: points = 1500
  real(8) :: places(points), sums(points), factor, total
  character(32) :: argument
  integer :: i, scale

  factor = 1
  call get_command_argument(1, argument)
  if (len_trim(argument) > 0) read (argument, *) factor
  places = [(sin(0.1d0*i), i=1, points)]
  total = 0
  do scale = 1, max(nint(60*factor), 1)
    call sum_columns(1 + 0.01d0*scale)
    total = total + sum(sums)
  end do
  print '(a, es14.6)', 'sum of all covariances:', total

contains

  subroutine sum_columns(length)
    real(8), intent(in) :: length
    real(8) :: distance, column_sum
    integer :: row, column

#ifdef FIXED
    !$omp parallel do private(distance, column_sum) schedule(dynamic)
#else
    !$omp parallel do private(distance, column_sum) ! FLAW
#endif
    do column = 1, points
      column_sum = 0
      do row = column, points
        distance = abs(places(row) - places(column))/length
        column_sum = column_sum + (1 + distance)*exp(-distance)*cos(distance)
      end do
      sums(column) = column_sum
    end do
  end subroutine
end program
