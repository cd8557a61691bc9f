! Takes Fortran's locks a known number of times.
program locks
  use omp_lib
  implicit none
  integer(omp_lock_kind) :: lock
  integer(omp_nest_lock_kind) :: nest_lock
  integer :: round, total = 0

  call omp_init_lock(lock)
  call omp_init_nest_lock(nest_lock)
  !$omp parallel do
  do round = 1, 500
    call omp_set_lock(lock) ! simple
    call omp_set_nest_lock(nest_lock) ! nested
    total = total + omp_test_nest_lock(nest_lock) ! tested
    call omp_unset_nest_lock(nest_lock)
    call omp_unset_nest_lock(nest_lock)
    call omp_unset_lock(lock)
  end do
  print '(a, i0, a)', '{"total": ', total, '}'
end program
