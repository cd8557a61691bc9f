! Allocatable arrays, which reach the runtime through descriptors, in a continued directive.
module fields
  real(8), allocatable :: weights(:)
end module

program mappings
  use fields
  implicit none
  integer, parameter :: n = 300000
  real(8), allocatable :: source(:), total(:)
  integer :: step, at

  allocate(weights(n), source(2 * n), total(3 * n))
  weights = 2
  source = 3
  total = 0
  do step = 1, 40 ! the steps
    !$omp target map(to: weights, source) & ! the construct
    !$omp map(tofrom: total)
    do at = 1, n
      total(at) = total(at) + weights(at) * source(at)
    end do
    !$omp end target
  end do
  print '(a, f0.1, a)', '{"result": ', total(7), '}'
end program
