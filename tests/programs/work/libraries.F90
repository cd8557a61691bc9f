! Programs that lose their time in Fortran's library. The argument picks one, and -DFIXED mends each.
program libraries
  implicit none
#ifdef FIXED
  logical, parameter :: flawed = .false.
#else
  logical, parameter :: flawed = .true.
#endif
  character(32) :: name

  call get_command_argument(1, name)
  select case (name)
  case ('work_arrays'); call work_arrays
  case ('written'); call written
  case ('legacy_random'); call legacy_random
  case default; error stop
  end select

contains

  real(8) function energy(cell, kept)
    integer, intent(in) :: cell
    real(8), intent(inout) :: kept(:)
    real(8), allocatable, volatile :: work(:)
    if (flawed) then
      allocate (work(200 + mod(cell, 4))) ! CAUSE work_arrays
      work(1:4) = cell
      energy = sum(work(1:4))
    else
      kept(1:4) = cell
      energy = sum(kept(1:4))
    end if
  end function

  subroutine work_arrays
    real(8) :: total, kept(204)
    integer :: cell
    total = 0
    !$omp parallel do reduction(+:total) private(kept)
    do cell = 1, 20000000
      total = total + energy(cell, kept)
    end do
    print *, total
  end subroutine

  subroutine written
    real(8), allocatable :: values(:)
    integer :: i, j, unit
    allocate (values(400000))
    !$omp parallel do private(j)
    do i = 1, size(values)
      values(i) = 0
      do j = 1, 200
        values(i) = values(i)*0.99d0 + iand(i + j, 15)
      end do
    end do
    if (flawed) then
      open (newunit=unit, file='/dev/null')
      do i = 1, size(values)
        write (unit, *) values(i) ! CAUSE written
      end do
    else
      open (newunit=unit, file='/dev/null', form='unformatted', access='stream')
      write (unit) values
    end if
  end subroutine

  subroutine legacy_random
    real :: x
    integer :: i, hits
    hits = 0
    !$omp parallel do reduction(+:hits) private(x)
    do i = 1, 6000000
#ifdef FIXED
      call random_number(x)
#else
      x = rand() ! CAUSE legacy_random
#endif
      if (x < 0.5) hits = hits + 1
    end do
    print *, hits
  end subroutine

end program
