! Constructs in a module procedure, an internal procedure and the main program.
module physics
    implicit none
    real(8) :: cells(1000) = 1, total = 0
contains
    subroutine advance(count)
        integer, intent(in) :: count
        integer :: at
        !$omp parallel & ! site: region physics::advance
        !$omp& default(shared) &
        !$omp private(at)
        !$omp do schedule(dynamic) ! site: loop physics::advance
        do at = 1, count
            cells(at) = cells(at) + at
        end do
        !$omp end do
        !$omp do ! site: loop-or-barrier physics::advance
        do at = 1, count
            cells(at) = sqrt(cells(at))
        end do
        !$omp end do
        !$omp single ! site: single physics::advance
        total = cells(1)
        !$omp end single
        !$omp critical ! site: critical physics::advance
        total = total + cells(2)
        !$omp end critical
        !$omp end parallel
        call settle()
    contains
        subroutine settle()
            !$omp parallel do ! site: region physics::advance::settle
            do at = 1, count
                cells(at) = cells(at)/2
            end do
        end subroutine
    end subroutine
end module

program weather
    use physics
    call advance(100 + command_argument_count())
    !$omp parallel ! site: region weather
    !$omp task ! site: task weather
    cells(3) = 0
    !$omp end task
    !$omp end parallel
end program
