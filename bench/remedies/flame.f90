! Integrates a reaction in each cell. Those in the flame need far shorter steps.
program flame
  implicit none
  integer, parameter :: cells = 4000
  real(8) :: fuel(cells), heat(cells)
  integer :: cell, step, part, parts
  fuel = 1
  heat = [(exp(-((cell - 3000) / 400d0)**2), cell = 1, cells)]
  do step = 1, 60
    !$omp parallel do private(part, parts)
    do cell = 1, size(fuel)
      parts = 20 + int(800 * heat(cell))
      do part = 1, parts
        fuel(cell) = fuel(cell) / (1 + 1d-2 * heat(cell) * fuel(cell) / parts)
      end do
    end do
  end do
  print '(f14.6)', sum(fuel)
end program
