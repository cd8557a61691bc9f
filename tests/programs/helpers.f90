! One subroutine with a region, called from two places. It prints how often each called it.
module kernels
  implicit none
contains
  subroutine scale(values, factor)
    real, intent(inout) :: values(:)
    real, intent(in) :: factor
    integer :: at
    !$omp parallel do
    do at = 1, size(values)
      values(at) = values(at) * factor
    end do
  end subroutine

  subroutine smooth(count)
    integer, intent(in) :: count
    real :: work(count)
    work = 1
    call scale(work, 0.5) ! from smooth
    if (sum(work) < 0) stop 1
  end subroutine
end module

program helpers
  use kernels
  implicit none
  real :: field(1000)
  integer :: step
  field = 1
  do step = 1, 7
    call scale(field, 1.5) ! from main
    if (step > 2) call smooth(100 * step)
  end do
  print '(a, i0, a, i0, a)', '{"main": ', step - 1, ', "smooth": ', step - 3, '}'
end program
