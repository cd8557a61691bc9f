// Tells the recorder when the process ends by itself, and reads its threads' clocks a last time.
#include "agent/process/libc.h"
#include "agent/process/lifetime.h"

#include <stdlib.h>

// Sampling goes on: other libraries' destructors may follow this one.
__attribute__((destructor)) static void on_exit_call(void)
{
    if (!agent_runs_here())
        return;
    threads_note_last_usage();
    agent.process->exited = agent_now();
}

// Shells, Python's worker processes and programs that skip their destructors all end without exit
// handlers. Only inside a region does that mean that the program was cut short.
static void on_quick_exit(void)
{
    struct agent_thread *self = agent_thread;
    if (!self || !self->ledger.member.team) {
        on_exit_call();
    } else if (agent_runs_here()) {
        threads_note_last_usage();
        // The recorder may not look for a while, and must not take the process to have run on.
        self->shared.ended = agent_now();
    }
}

__attribute__((constructor)) static void watch_quick_exit(void)
{
    at_quick_exit(on_quick_exit);
}

static _Noreturn void exit_at_once(int status)
{
    on_quick_exit();
    REAL(_exit)(status);
    __builtin_unreachable();
}

EXPORTED void WRAPPER(_exit)(int status)
{
    exit_at_once(status);
}

EXPORTED void WRAPPER(_Exit)(int status)
{
    exit_at_once(status);
}
