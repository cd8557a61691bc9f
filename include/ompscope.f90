! Lets a Fortran program name its phases and pause ompscope's sampling.
!
! Compile this file with the program; there is no library to link. When the program is not being
! recorded, each call returns at once and changes nothing.
module ompscope
    use, intrinsic :: iso_c_binding, only: c_char, c_int, c_size_t
    implicit none
    private
    public :: ompscope_phase_begin, ompscope_phase_end, ompscope_pause, ompscope_resume

    ! The C library refuses these requests to confstr, and ompscope's agent answers them.
    integer(c_int), parameter :: first_request = int(z'6f6d7000', c_int)

    interface
        function confstr(request, text, length) bind(c, name='confstr')
            import :: c_char, c_int, c_size_t
            integer(c_int), value :: request
            character(kind=c_char), intent(in) :: text(*)
            integer(c_size_t), value :: length
            integer(c_size_t) :: confstr
        end function
    end interface

contains

    subroutine mark(kind, name)
        integer, intent(in) :: kind
        character(len=*), intent(in) :: name
        integer(c_size_t) :: ignored
        ignored = confstr(first_request + int(kind, c_int), name, len_trim(name, c_size_t))
    end subroutine

    ! Phases may nest and repeat. Each concerns the whole process, whichever thread marks it.
    subroutine ompscope_phase_begin(name)
        character(len=*), intent(in) :: name
        call mark(0, name)
    end subroutine

    ! Ends the innermost phase.
    subroutine ompscope_phase_end()
        call mark(1, '')
    end subroutine

    ! No thread is sampled from a pause until the next resume.
    subroutine ompscope_pause()
        call mark(2, '')
    end subroutine

    subroutine ompscope_resume()
        call mark(3, '')
    end subroutine
end module
