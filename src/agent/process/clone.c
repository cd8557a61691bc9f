// Wraps the calls that make a process and run no fork handlers. Left alone, the child would go on
// writing to its parent's records, which are in shared memory.
#include "agent/hooks/thread_waits.h"
#include "agent/process/kernel.h"
#include "agent/process/libc.h"
#include "agent/process/lifetime.h"
#include "base/arch.h"

#include <stdarg.h>

#ifndef SYS_clone3
#define SYS_clone3 435
#endif

// The first version of clone3's argument.
struct clone_arguments {
    uint64_t flags, pidfd, child_tid, parent_tid, exit_signal, stack, stack_size, tls;
};

static pid_t call_real_fork(void *unused)
{
    (void)unused;
    return REAL(_Fork)();
}

EXPORTED pid_t WRAPPER(_Fork)(void)
{
    if (!REAL(_Fork)) {
        errno = ENOSYS;
        return -1;
    }
    return fork_without_handlers(call_real_fork, NULL, true);
}

static void report_unrecorded(pid_t child)
{
    if (child > 0 && agent_runs_here())
        agent_count_trouble(TROUBLE_CLONED_CHILD);
}

// The child stays unrecorded, since its stack may have no room for the agent to start on.
EXPORTED int WRAPPER(clone)(int (*routine)(void *), void *stack, int flags, void *argument, ...)
{
    va_list rest;
    va_start(rest, argument);
    void *parent_tid = va_arg(rest, void *), *tls = va_arg(rest, void *);
    void *child_tid = va_arg(rest, void *);
    va_end(rest);
    struct agent_thread *record = thread_set_aside();
    int child = REAL(clone)(routine, stack, flags, argument, parent_tid, tls, child_tid);
    thread_take_back(record);
    if (!(flags & CLONE_VM))
        report_unrecorded(child);
    return child;
}

typedef long system_call(long number, long a, long b, long c, long d, long e, long f);

// An allocator may call `syscall` while it starts, just so as not to enter a wrapper's look-up.
static long call_kernel(long number, long a, long b, long c, long d, long e, long f)
{
    enum { HIGHEST_ERROR = 4095 };
    long result = kernel_call(number, a, b, c, d, e, f);
    if (result >= 0 || result < -HIGHEST_ERROR)
        return result;
    errno = (int)-result;
    return -1;
}

static system_call *real_system_call(void)
{
    system_call *real = libc_function_if_found(LIBC_syscall);
    return real ? real : call_kernel;
}

// The kernel reads a signal set before it rejects the operation.
static bool is_readable(const uint64_t *word)
{
    return KERNEL(rt_sigprocmask, -1, word, NULL, sizeof *word) == -EINVAL;
}

// A fork is a call whose child comes back from it in a copy of the parent.
enum forking { NO_FORK, FORK, FORK_SHARING_FILES };

static enum forking forking_of_clone(uint64_t flags, uint64_t stack)
{
    if (stack || flags & (CLONE_VM | CLONE_SETTLS))
        return NO_FORK;
    return flags & CLONE_FILES ? FORK_SHARING_FILES : FORK;
}

static enum forking forking_of_clone3(const struct clone_arguments *arguments, size_t size)
{
    if (!arguments || size < sizeof *arguments || !is_readable(&arguments->flags) ||
        !is_readable(&arguments->stack))
        return NO_FORK;
    return forking_of_clone(arguments->flags, arguments->stack);
}

static enum forking forking_of(long number, long first, long second)
{
    switch (number) {
#ifdef SYS_fork
    case SYS_fork:
        return FORK;
#endif
    case SYS_clone:
        return forking_of_clone((uint64_t)first, (uint64_t)second);
    case SYS_clone3:
        return forking_of_clone3((const struct clone_arguments *)first, (size_t)second);
    default:
        return NO_FORK;
    }
}

static pid_t call_with_words(void *words)
{
    const long *word = words;
    return (pid_t)real_system_call()(word[0], word[1], word[2], word[3], word[4], word[5], 0);
}

// In a shared table of descriptors, the parent could close one that the child's agent is using.
static long fork_by_number(long number, long a, long b, long c, long d, long e, long unused)
{
    (void)unused;
    bool recorded = forking_of(number, a, b) == FORK;
    pid_t child = fork_without_handlers(call_with_words, (long[]){number, a, b, c, d, e}, recorded);
    if (!recorded)
        report_unrecorded(child);
    return child;
}

__attribute__((used)) static system_call *choose_system_call(long number, long a, long b)
{
    if (number == SYS_futex && futex_is_followed(b))
        return futex_follow;
    return forking_of(number, a, b) == NO_FORK ? real_system_call() : fork_by_number;
}

// The stub jumps on with the stack untouched, so a child with a stack of its own finds no frame of
// the agent.
ARCH_OBSERVING_STUB(WRAPPER_SYMBOL(syscall), "choose_system_call");
