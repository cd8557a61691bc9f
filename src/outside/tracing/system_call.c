#include "outside/tracing/system_call.h"

#if defined(__x86_64__)

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

enum { RESTART_UNLESS_HANDLED = 514 }; // The kernel's ERESTARTNOHAND.

bool system_call_was_running(const struct user_regs_struct *registers)
{
    return (long long)registers->orig_rax >= 0;
}

void system_call_restart_if_cut(pid_t tid)
{
    struct user_regs_struct registers;
    // A descriptor is closed even if `close` reports EINTR.
    if (ptrace(PTRACE_GETREGS, tid, 0L, &registers) != 0 || !system_call_was_running(&registers) ||
        (long long)registers.rax != -EINTR || registers.orig_rax == SYS_close)
        return;
    registers.rax = (unsigned long long)-RESTART_UNLESS_HANDLED;
    ptrace(PTRACE_SETREGS, tid, 0L, &registers);
}

#else

// By the time of a stop, an aarch64 kernel has forgotten the call and its first argument.

bool system_call_was_running(const struct user_regs_struct *registers)
{
    (void)registers;
    return false;
}

void system_call_restart_if_cut(pid_t tid)
{
    (void)tid;
}

#endif
