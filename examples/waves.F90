! Adds up the waves of many sources along a screen. A healthy program: it gets no finding.
program waves
  implicit none
  integer, parameter :: pixels = 4000, sources = 500
  real(8) :: intensity(pixels), factor, brightest
  character(32) :: argument
  integer :: colour

  factor = 1
  call get_command_argument(1, argument)
  if (len_trim(argument) > 0) read (argument, *) factor
  brightest = 0
  do colour = 1, max(nint(30*factor), 1)
    call illuminate(40 + 0.5d0*colour)
    brightest = max(brightest, maxval(intensity))
  end do
  print '(a, es14.6)', 'brightest pixel:', brightest

contains

  subroutine illuminate(wave_number)
    real(8), intent(in) :: wave_number
    real(8) :: distance
    complex(8) :: field
    integer :: pixel, source

    !$omp parallel do private(distance, field) schedule(dynamic, 8)
    do pixel = 1, pixels
      field = 0
      do source = 1, sources
        distance = sqrt(100 + (0.005d0*pixel - 0.04d0*source)**2)
        field = field + exp(cmplx(0, wave_number*distance, 8))/distance
      end do
      intensity(pixel) = abs(field)**2
    end do
  end subroutine
end program
