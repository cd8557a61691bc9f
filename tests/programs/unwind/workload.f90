! Frames that gfortran makes: automatic arrays, internal procedures, calls into its library.
module shapes
  implicit none
contains
  recursive function descend(values, depth) result(total)
    real, intent(in) :: values(:)
    integer, intent(in) :: depth
    real :: total, copy(size(values))
    copy = cshift(values, depth) + 1
    total = sum(copy)
    if (depth > 0) total = total * descend(copy(2:), depth - 1) + scaled()
  contains
    real function scaled()
      scaled = sin(copy(1)) * depth
    end function
  end function
end module

subroutine workload() bind(c)
  use shapes
  implicit none
  real, volatile, save :: sink
  real :: values(8)
  values = sink * 0 + 1
  sink = descend(values, 3)
end subroutine
