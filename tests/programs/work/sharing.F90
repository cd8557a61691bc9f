! Threads that fight over cache lines or repeat each other's work. The argument names one program,
! and -DFIXED removes each flaw.
module sharing_programs
  use omp_lib
  implicit none
  integer, parameter :: rounds = 50000000, points = 20000
  type walker
    integer(8) :: steps
#ifdef FIXED
    integer(8) :: padding(15)
#endif
  end type
  type(walker), volatile :: walkers(0:255)
contains
  subroutine module_walkers()
    integer :: round, me
    !$omp parallel private(me)
    me = omp_get_thread_num()
    do round = 1, 4 * rounds
      walkers(me)%steps = walkers(me)%steps + mod(round, 7) ! CAUSE module_walkers
    end do
    !$omp end parallel
    print *, walkers(0)%steps
  end subroutine

  subroutine atomic_count()
    integer :: round
    integer(8) :: hits
    hits = 0
#ifdef FIXED
    !$omp parallel do reduction(+:hits)
#else
    !$omp parallel do
#endif
    do round = 1, rounds
#ifndef FIXED
      !$omp atomic
#endif
      hits = hits + mod(round, 3) ! CAUSE atomic_count
    end do
    print *, hits
  end subroutine

  subroutine whole_array()
    real(8), allocatable :: ends(:)
    real(8) :: x
    integer :: point, step
    allocate(ends(points))
    !$omp parallel private(x) ! CAUSE whole_array
#ifdef FIXED
    !$omp do
#endif
    do point = 1, points
      x = point / (points + 1d0)
      do step = 1, 20000
        x = 3.9d0 * x * (1 - x)
      end do
      ends(point) = x
    end do
    !$omp end parallel
    print *, sum(ends)
  end subroutine

  subroutine iterate(count, &
                     starts)
    integer :: count, point, step
    real(8) :: starts(count), x
#ifdef FIXED
    !$omp do
#endif
    do point = 1, count
      x = point / (count + 1d0)
      do step = 1, 10000
        x = 3.8d0 * x * (1 - x)
      end do
      starts(point) = x
    end do
  end subroutine

  subroutine called_routine()
    real(8), allocatable :: ends(:)
    allocate(ends(points))
    !$omp parallel ! CAUSE called_routine
    call iterate(points, ends)
    !$omp end parallel
    print *, sum(ends)
  end subroutine
end module

program sharing
  use sharing_programs
  character(32) :: name
  call get_command_argument(1, name)
  select case (name)
  case ("module_walkers")
    call module_walkers()
  case ("atomic_count")
    call atomic_count()
  case ("whole_array")
    call whole_array()
  case ("called_routine")
    call called_routine()
  case default
    stop 2
  end select
end program
