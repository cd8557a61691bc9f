#include "agent/process/fork.h"

#include "agent/process/descriptors.h"
#include "agent/process/image.h"
#include "agent/process/kernel.h"
#include "agent/process/libc.h"
#include "agent/process/startup.h"
#include "agent/signals/masks.h"
#include "agent/threads/records.h"

#include <pthread.h>
#include <stdarg.h>

static __thread struct {
    struct agent_thread *record;
    struct arena copy;
    bool under_way, was_blocked;
} forking;

// A signal would make a slow fork start over. Hooks are off meanwhile, since other libraries' fork
// handlers may run in the child while it still shares the parent's arena.
static void before_fork(void)
{
    forking.under_way = true;
    forking.was_blocked = kernel_mask(SIG_BLOCK, SAMPLE_SIGNAL_BIT) & SAMPLE_SIGNAL_BIT;
    forking.record = thread_set_aside();
    forking.copy = forking.record ? image_copy() : (struct arena){0};
    descriptors_await_return();
}

static void finish(void)
{
    forking.under_way = false;
    if (!forking.was_blocked)
        kernel_mask(SIG_UNBLOCK, SAMPLE_SIGNAL_BIT);
}

static void in_parent(void)
{
    KERNEL(munmap, forking.copy.base, forking.copy.size);
    thread_take_back(forking.record);
    finish();
}

static void in_child(void)
{
    int saved_errno = errno;
    finish();
    descriptors_reset_after_fork();
    image_leave_parent(forking.copy);
    thread_begin_after_fork(forking.record, agent_restart_after_fork());
    errno = saved_errno;
}

bool fork_watch(void)
{
    return pthread_atfork(before_fork, in_parent, in_child) == 0;
}

// This form of fork runs no handlers.
EXPORTED pid_t WRAPPER(_Fork)(void)
{
    if (!REAL(_Fork)) {
        errno = ENOSYS;
        return -1;
    }
    // In a static program, fork itself calls this wrapper.
    if (forking.under_way)
        return REAL(_Fork)();
    before_fork();
    pid_t child = REAL(_Fork)();
    if (child == 0)
        in_child();
    else
        in_parent();
    return child;
}

// The child runs no fork handlers and stays unrecorded. It must not write to its parent's record.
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
    return child;
}
