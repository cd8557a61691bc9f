! Loops that are slow for one reason each, and with -DFIXED their remedies. Usage: loops NAME
module steps
  use, intrinsic :: ieee_arithmetic
  implicit none
  integer, parameter :: small = 1024, side = 4096, rows = 16, repeats = 200
  real(8), allocatable :: grid(:, :)
  real(8) :: values(small, rows) = 1, outputs(small, rows) = 0
  real(8), volatile :: three = 3
contains
  subroutine along_rows()
    integer :: i, j
    !$omp parallel do
    do i = 1, side
      do j = 1, side
#ifdef FIXED
        grid(j, i) = grid(j, i) + i
#else
        grid(i, j) = grid(i, j) + i ! CAUSE along_rows
#endif
      end do
    end do
  end subroutine

  subroutine relaxation()
    integer :: j, step
#ifdef FIXED
    !$omp parallel do
    do j = 1, side
      do step = 1, 8
#else
    do step = 1, 8
      !$omp parallel do
      do j = 1, side
#endif
        call relax(grid(:, j))
      end do
    end do
  end subroutine

  subroutine relax(column)
    real(8) :: column(side)
    integer :: i
    !$omp simd
    do i = 1, side
      column(i) = 0.5d0 * column(i) + 1 ! CAUSE relaxation
    end do
  end subroutine

  subroutine norms()
    integer :: i, row, repeat
    real(8) :: total
    !$omp parallel do private(total)
    do row = 1, rows
      do repeat = 1, repeats
        total = repeat
#ifdef FIXED
        !$omp simd reduction(+:total)
#endif
        do i = 1, small ! CAUSE norms
          total = total + values(i, row)**2
        end do
        outputs(repeat, row) = total
      end do
    end do
  end subroutine

  subroutine decay()
    integer :: i, row, repeat
    real(8) :: level
    !$omp parallel do private(level)
    do row = 1, rows
#ifdef FIXED
      call ieee_set_underflow_mode(.false.)
#endif
      level = 1d-306
      do repeat = 1, repeats
        do i = 1, small ! CAUSE decay
          level = level * 0.9d0
          outputs(i, row) = level
        end do
      end do
    end do
  end subroutine

  subroutine spacing()
    integer :: i, row, repeat
    real(8) :: dx
    !$omp parallel do private(dx)
    do row = 1, rows
      do repeat = 1, repeats
        dx = three + repeat
        do i = 1, small ! CAUSE spacing
#ifdef FIXED
          outputs(i, row) = outputs(i, row) + values(i, row) * (1 / dx)
#else
          outputs(i, row) = outputs(i, row) + values(i, row) / dx
#endif
        end do
      end do
    end do
  end subroutine

  subroutine powers()
    integer :: i, row, repeat
    real(8) :: exponent
    exponent = three
    !$omp parallel do
    do row = 1, rows
      do repeat = 1, repeats
        do i = 2, small ! CAUSE powers
#ifdef FIXED
          outputs(i, row) = 0.5d0 * outputs(i - 1, row) + (values(i, row) + repeat)**3
#else
          outputs(i, row) = 0.5d0 * outputs(i - 1, row) + (values(i, row) + repeat)**exponent
#endif
        end do
      end do
    end do
  end subroutine
end module

program loops
  use steps
  implicit none
  character(32) :: name
  integer(8) :: began, now, rate
  call get_command_argument(1, name)
  if (name == 'along_rows' .or. name == 'relaxation') then
    allocate(grid(side, side))
    !$omp parallel workshare
    grid = 1
    !$omp end parallel workshare
  end if
  call system_clock(began, rate)
  do
    select case (name)
    case ('along_rows')
      call along_rows()
    case ('relaxation')
      call relaxation()
    case ('norms')
      call norms()
    case ('decay')
      call decay()
    case ('spacing')
      call spacing()
    case ('powers')
      call powers()
    case default
      stop 2
    end select
    call system_clock(now)
    if (now - began > 0.4 * rate) exit
  end do
  print *, sum(outputs) > 0
end program
