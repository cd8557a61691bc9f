! Loops of known shape. Each runs for a while and prints its name, its mean trips, and the CPU time
! that an iteration took. The name also marks the loop's line.

! A loop that is shorter than a pair of samples has no time an iteration. So this one goes over its
! few columns many times, and lasts for milliseconds on any machine.
subroutine smooth(m, n, a, b)
  implicit none
  integer :: m, n, i, j, k
  real(8) :: a(0:m + 1, 64), b(0:m + 1, 64)
  !$omp parallel do private(k)
  do j = 1, n ! AROUND smooth
    k = 1 + iand(j, 63)
    do i = 1, m ! LOOP smooth
      a(i, k) = 0.5d0 * (b(i - 1, k) + b(i + 1, k))
    end do
  end do
end subroutine

subroutine across(m, n, a, b)
  implicit none
  integer :: m, n, i, j
  real(8) :: a(0:m + 1, n), b(0:m + 1, n), total
  !$omp parallel do private(total)
  do i = 1, m ! AROUND across
    total = 0
    do j = 1, n ! LOOP across
      total = total + a(i, j) * b(i, j)
    end do
    a(i, 1) = total * 1d-9
  end do
end subroutine

program shapes
  implicit none
  integer, parameter :: rounds = 32
  integer :: m, n, calls, kind
  real(8), allocatable :: a(:, :), b(:, :)
  real(8) :: began, now
  m = 123 + command_argument_count()
  n = 9000
  allocate(a(0:m + 1, n), b(0:m + 1, n), source=1d0)
  do kind = 1, 2
    calls = 0
    call cpu_time(began)
    now = began
    do while (now - began < 0.8)
      if (kind == 1) call smooth(m, rounds * n, a, b)
      if (kind == 2) call across(m, n, a, b)
      calls = calls + merge(rounds, 1, kind == 1)
      call cpu_time(now)
    end do
    print *, merge('smooth', 'across', kind == 1), merge(m, n, kind == 1), (now - began) / calls / m / n
  end do
end program
