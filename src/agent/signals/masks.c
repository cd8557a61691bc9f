#include "agent/signals/masks.h"

#include "agent/process/libc.h"
#include "agent/process/session.h"
#include "agent/sampling/sampler.h"
#include "agent/thread.h"

// The kernel or libc leaves these out of any mask.
#define NEVER_BLOCKED (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(32) | SIGNAL_BIT(33))

_Atomic bool masks_program_handles_signal;

static __thread volatile struct {
    // 0, or the sample signal and the signals that the program blocked along with it. A mask can
    // change where no wrapper sees it, as in siglongjmp or a raw system call. If one of the others
    // is found open, the program is taken to have opened the sample signal too.
    uint64_t pretence;
    bool managed;
    bool gave_way;   // No trigger runs, and the real mask is the program's.
    pid_t vfork_pid; // The vfork child that was last given the program's mask.
} thread;

static uint64_t current_mask(void)
{
    return kernel_mask(SIG_BLOCK, 0);
}

bool masks_pretend(uint64_t real_mask)
{
    return thread.pretence && (thread.pretence & ~(real_mask | SAMPLE_SIGNAL_BIT)) == 0;
}

bool masks_is_pretending(void)
{
    return thread.pretence && masks_pretend(current_mask());
}

// If the program blocked the sample signal alone, the agent cannot tell when it is opened behind
// the wrappers' back, and a handler of the program's might never get its signal.
static bool is_safe(uint64_t pretence)
{
    return pretence != SAMPLE_SIGNAL_BIT || !masks_program_handles_signal;
}

uint64_t masks_suspend_pretence(void)
{
    uint64_t pretence = thread.pretence;
    thread.pretence = 0;
    return pretence;
}

void masks_resume_pretence(uint64_t pretence)
{
    thread.pretence = pretence;
}

// A vfork child is not sampled, so it gets the program's mask at its first call and keeps it.
static bool is_managed(void)
{
    if (!thread.managed || session_has_this_process())
        return thread.managed;
    pid_t pid = (pid_t)KERNEL(getpid);
    if (thread.vfork_pid != pid && masks_is_pretending())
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
    if (masks_is_pretending())
        kernel_mask(SIG_BLOCK, SAMPLE_SIGNAL_BIT);
    thread.pretence = 0;
}

void masks_give_way_if_pretending(void)
{
    if (masks_is_pretending())
        masks_give_way();
}

static void give_way_if_unsafe(void)
{
    if (is_safe(thread.pretence))
        return;
    masks_give_way();
    agent_count_trouble(TROUBLE_SIGNAL_TAKEN);
}

// If the program's signal is still pending, it arrives at once and the thread gives way again.
static void open_signal(uint64_t programs_mask)
{
    thread.pretence = programs_mask & SAMPLE_SIGNAL_BIT ? programs_mask & ~NEVER_BLOCKED : 0;
    thread.gave_way = false;
    if (is_safe(thread.pretence))
        kernel_mask(SIG_UNBLOCK, SAMPLE_SIGNAL_BIT);
    give_way_if_unsafe();
}

void masks_begin(bool inherited)
{
    thread.managed = true;
    uint64_t programs_mask = current_mask() | (inherited ? SAMPLE_SIGNAL_BIT : 0);
    if (programs_mask & SAMPLE_SIGNAL_BIT)
        open_signal(programs_mask);
}

// The child has new triggers, and inherits no pending signals.
void masks_after_fork(void)
{
    if (thread.gave_way)
        open_signal(current_mask());
}

void masks_take_back(void)
{
    if (!thread.gave_way || !is_managed())
        return;
    if (agent_thread)
        sampler_resume(agent_thread);
    open_signal(current_mask());
}

void masks_keep_pending(const siginfo_t *info, ucontext_t *context)
{
    stop_triggers();
    agent_count_trouble(TROUBLE_SIGNAL_TAKEN);
    thread.pretence = 0;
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

static uint64_t mask_after(int how, const sigset_t *wanted, uint64_t mask)
{
    if (!wanted)
        return mask;
    uint64_t bits = signal_bits(wanted) & ~NEVER_BLOCKED;
    return how == SIG_BLOCK     ? mask | bits
           : how == SIG_UNBLOCK ? mask & ~bits
           : how == SIG_SETMASK ? bits
                                : mask;
}

static int change_mask(__typeof__(&sigprocmask) change, int how, const sigset_t *wanted,
                       sigset_t *previous)
{
    bool named = wanted && signal_bits(wanted) & SAMPLE_SIGNAL_BIT;
    if (!(named || thread.pretence || thread.gave_way) || !is_managed())
        return change(how, wanted, previous);

    uint64_t real = current_mask();
    bool pretended = masks_pretend(real);
    uint64_t after = mask_after(how, wanted, real | (pretended ? SAMPLE_SIGNAL_BIT : 0));
    sigset_t without;
    if (!(after & SAMPLE_SIGNAL_BIT)) {
        thread.pretence = 0;
    } else if (!(real & SAMPLE_SIGNAL_BIT)) {
        // Where it is really blocked, as in a handler, it stays so.
        thread.pretence = after & (pretended ? thread.pretence : ~real);
        if (named) {
            without = *wanted;
            sigdelset(&without, SAMPLE_SIGNAL);
            wanted = &without;
        }
    }
    int result = change(how, wanted, previous);
    if (result == 0 && previous && pretended)
        sigaddset(previous, SAMPLE_SIGNAL);
    if (after & SAMPLE_SIGNAL_BIT)
        give_way_if_unsafe();
    else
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
