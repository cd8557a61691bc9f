#include "agent/process/fork.h"

#include "agent/process/descriptors.h"
#include "agent/process/kernel.h"
#include "agent/process/session.h"
#include "agent/process/startup.h"
#include "agent/signals/masks.h"
#include "agent/threads/records.h"

#include <pthread.h>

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
    forking.copy = forking.record ? session_copy_arena() : (struct arena){0};
    descriptors_await_release();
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

static void leave_parent(bool recorded)
{
    int saved_errno = errno;
    finish();
    descriptors_reset_after_fork();
    session_leave_parent(forking.copy);
    thread_begin_after_fork(forking.record, agent_restart_after_fork(recorded));
    errno = saved_errno;
}

static void in_child(void)
{
    leave_parent(true);
}

bool fork_watch(void)
{
    return pthread_atfork(before_fork, in_parent, in_child) == 0;
}

pid_t fork_without_handlers(pid_t (*make_child)(void *), void *argument, bool recorded)
{
    // In a static program, fork itself calls the wrapper of _Fork.
    if (forking.under_way)
        return make_child(argument);
    before_fork();
    pid_t child = make_child(argument);
    if (child == 0)
        leave_parent(recorded);
    else
        in_parent();
    return child;
}
