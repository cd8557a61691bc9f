! Marks a phase whose name is padded with blanks, and a pause.
program phases
    use ompscope
    implicit none
    character(len=20) :: name = 'set-up'

    call ompscope_phase_begin(name)
    call ompscope_phase_end()
    call ompscope_pause()
    call ompscope_resume()
    print '(a)', 'done'
end program
