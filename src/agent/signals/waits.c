// Wraps the calls that wait for signals, so that a sample neither ends one nor comes out of it.
#include "agent/process/libc.h"
#include "agent/sampling/triggers.h"
#include "agent/signals/masks.h"

#include <sys/epoll.h>
#include <sys/select.h>

// A sample can only be pending already, so waiting again does not lengthen the time-out.
static int take_signal(const sigset_t *set, siginfo_t *info, const struct timespec *timeout)
{
    siginfo_t own;
    info = info ? info : &own;
    int number;
    do
        number = REAL(sigtimedwait)(set, info, timeout);
    while (number == SAMPLE_SIGNAL && agent.process && triggers_sent(info));
    if (number == SAMPLE_SIGNAL)
        masks_take_back();
    return number;
}

EXPORTED int WRAPPER(sigtimedwait)(const sigset_t *set, siginfo_t *info,
                                   const struct timespec *timeout)
{
    return take_signal(set, info, timeout);
}

EXPORTED int WRAPPER(sigwaitinfo)(const sigset_t *set, siginfo_t *info)
{
    return take_signal(set, info, NULL);
}

EXPORTED int WRAPPER(sigwait)(const sigset_t *set, int *number)
{
    int taken;
    do
        taken = take_signal(set, NULL, NULL);
    while (taken < 0 && errno == EINTR);
    if (taken < 0)
        return errno;
    *number = taken;
    return 0;
}

struct wait {
    sigset_t mask;
    bool changed;
    uint64_t pretence;
};

// Unless the program handles the signal itself, nothing is lost by holding it during the wait.
static const sigset_t *begin_wait(struct wait *wait, const sigset_t *mask)
{
    wait->changed = false;
    if (!mask || !agent.process)
        return mask;
    wait->mask = *mask;
    if (masks_program_handles_signal) {
        wait->pretence = masks_suspend_pretence();
        wait->changed = true;
    } else {
        sigaddset(&wait->mask, SAMPLE_SIGNAL);
    }
    return &wait->mask;
}

static int end_wait(const struct wait *wait, int result)
{
    if (wait->changed) {
        masks_resume_pretence(wait->pretence);
        masks_take_back();
    }
    return result;
}

EXPORTED int WRAPPER(sigsuspend)(const sigset_t *mask)
{
    struct wait wait;
    return end_wait(&wait, REAL(sigsuspend)(begin_wait(&wait, mask)));
}

EXPORTED int WRAPPER(ppoll)(struct pollfd *files, nfds_t count, const struct timespec *timeout,
                            const sigset_t *mask)
{
    struct wait wait;
    return end_wait(&wait, REAL(ppoll)(files, count, timeout, begin_wait(&wait, mask)));
}

EXPORTED int WRAPPER(pselect)(int count, fd_set *readable, fd_set *writable, fd_set *exceptional,
                              const struct timespec *timeout, const sigset_t *mask)
{
    struct wait wait;
    mask = begin_wait(&wait, mask);
    return end_wait(&wait, REAL(pselect)(count, readable, writable, exceptional, timeout, mask));
}

EXPORTED int WRAPPER(epoll_pwait)(int file, struct epoll_event *events, int most, int timeout,
                                  const sigset_t *mask)
{
    struct wait wait;
    return end_wait(&wait, REAL(epoll_pwait)(file, events, most, timeout, begin_wait(&wait, mask)));
}
