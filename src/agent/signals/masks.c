#include "agent/signals/masks.h"

#include "agent/process/image.h"
#include "agent/process/libc.h"
#include "agent/sampling/sampler.h"
#include "agent/thread.h"

static __thread volatile struct {
    bool managed;
    bool blocked;    // As the program sees it.
    bool gave_way;   // No trigger runs, and the real mask is the program's.
    pid_t vfork_pid; // The vfork child that was last given the program's mask.
} thread;

void masks_begin(bool inherited)
{
    thread.blocked = inherited || kernel_mask(SIG_BLOCK, 0) & SAMPLE_SIGNAL_BIT;
    thread.managed = true;
    kernel_mask(SIG_UNBLOCK, SAMPLE_SIGNAL_BIT);
}

// The child inherits no pending signals, and has new triggers.
void masks_after_fork(void)
{
    if (thread.gave_way)
        kernel_mask(SIG_UNBLOCK, SAMPLE_SIGNAL_BIT);
    thread.gave_way = false;
}

bool masks_program_blocks(void)
{
    return thread.blocked;
}

bool masks_swap_program_blocks(bool blocks)
{
    bool previous = thread.blocked;
    if (thread.managed)
        thread.blocked = blocks;
    return previous;
}

// A vfork child is not sampled, so it gets the program's mask at its first call and keeps it.
static bool is_managed(void)
{
    if (!thread.managed || image_is_this_process())
        return thread.managed;
    pid_t pid = (pid_t)KERNEL(getpid);
    if (thread.blocked && thread.vfork_pid != pid)
        kernel_mask(SIG_BLOCK, SAMPLE_SIGNAL_BIT);
    thread.vfork_pid = pid;
    return false;
}

static void stop_triggers(void)
{
    if (agent_thread && !thread.gave_way)
        sampler_stop(agent_thread);
    thread.gave_way = true;
}

void masks_give_way(void)
{
    if (!is_managed())
        return;
    stop_triggers();
    if (thread.blocked)
        kernel_mask(SIG_BLOCK, SAMPLE_SIGNAL_BIT);
}

void masks_give_way_if_blocked(void)
{
    if (thread.blocked)
        masks_give_way();
}

// If the program's signal is still pending, it arrives at once and the thread gives way again.
void masks_take_back(void)
{
    if (!thread.gave_way || !is_managed())
        return;
    thread.gave_way = false;
    if (agent_thread)
        sampler_resume(agent_thread);
    kernel_mask(SIG_UNBLOCK, SAMPLE_SIGNAL_BIT);
}

void masks_keep_pending(const siginfo_t *info, ucontext_t *context)
{
    stop_triggers();
    agent_count_trouble(TROUBLE_SIGNAL_TAKEN);
    sigaddset(&context->uc_sigmask, SAMPLE_SIGNAL);
    // A last sample may be pending, and would take this signal's place.
    uint64_t signals = SAMPLE_SIGNAL_BIT;
    while (KERNEL(rt_sigtimedwait, &signals, NULL, &(struct timespec){0}, sizeof signals) > 0)
        continue;
    // Only a sender that names its own thread may keep the details; it still reaches the process.
    long pid = KERNEL(getpid), tid = KERNEL(gettid);
    if (info->si_code == SI_TKILL)
        KERNEL(rt_tgsigqueueinfo, pid, tid, SAMPLE_SIGNAL, info);
    else
        KERNEL(rt_sigqueueinfo, tid, SAMPLE_SIGNAL, info);
}

static int change_mask(__typeof__(&sigprocmask) change, int how, const sigset_t *wanted,
                       sigset_t *previous)
{
    if (!is_managed())
        return change(how, wanted, previous);
    bool was_blocked = thread.blocked;
    bool named = wanted && sigismember(wanted, SAMPLE_SIGNAL);
    sigset_t without;
    if (named && (how == SIG_BLOCK || how == SIG_SETMASK)) {
        // Where it is really blocked, as in a handler, the kernel will put the old mask back.
        if (!(kernel_mask(SIG_BLOCK, 0) & SAMPLE_SIGNAL_BIT)) {
            without = *wanted;
            sigdelset(&without, SAMPLE_SIGNAL);
            wanted = &without;
            thread.blocked = true;
        }
    } else if (wanted && how == (named ? SIG_UNBLOCK : SIG_SETMASK)) {
        thread.blocked = false;
    }
    int result = change(how, wanted, previous);
    if (result == 0 && previous && was_blocked)
        sigaddset(previous, SAMPLE_SIGNAL);
    if (!thread.blocked)
        masks_take_back();
    return result;
}

EXPORTED int WRAPPER(sigprocmask)(int how, const sigset_t *wanted, sigset_t *previous)
{
    return change_mask(REAL(sigprocmask), how, wanted, previous);
}

EXPORTED int WRAPPER(pthread_sigmask)(int how, const sigset_t *wanted, sigset_t *previous)
{
    return change_mask(REAL(pthread_sigmask), how, wanted, previous);
}
