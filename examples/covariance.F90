! Sums the covariances of weather stations, each of which opened a day after the one before. Later
! stations have fewer partners and fewer days, so a static schedule gives the first thread most of
! the work.
program covariance
  implicit none
  integer, parameter :: stations = 400, days = stations
  real(8) :: readings(days, stations), sums(stations), factor, total
  character(32) :: argument
  integer :: i, j, trial

  factor = 1
  call get_command_argument(1, argument)
  if (len_trim(argument) > 0) read (argument, *) factor
  do j = 1, stations
    readings(:, j) = [(sin(0.1d0*i + j), i=1, days)]
  end do
  total = 0
  do trial = 1, max(nint(120*factor), 1)
    call sum_columns(0.01d0*trial)
    total = total + sum(sums)
  end do
  print '(a, es14.6)', 'sum of all covariances:', total

contains

  subroutine sum_columns(mean)
    real(8), intent(in) :: mean
    real(8) :: column_sum
    integer :: row, column, day

#ifdef FIXED
    !$omp parallel do private(column_sum) schedule(dynamic)
#else
    !$omp parallel do private(column_sum) ! FLAW
#endif
    do column = 1, stations
      column_sum = 0
      do row = column, stations
        !$omp simd reduction(+:column_sum)
        do day = row, days
          column_sum = column_sum + (readings(day, row) - mean)*(readings(day, column) - mean)
        end do
      end do
      sums(column) = column_sum
    end do
  end subroutine
end program
