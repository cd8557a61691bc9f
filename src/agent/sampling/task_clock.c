#include "agent/sampling/task_clock.h"

#include "agent/process/descriptors.h"
#include "agent/sampling/perf.h"
#include "agent/signals/masks.h"

#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

// A program with a lower limit than the usual one may need every descriptor.
enum { LEAST_DESCRIPTOR_LIMIT = 1024 };

// The range of the numbers that any thread has kept.
static _Atomic int lowest_file = INT32_MAX, highest_file;

static void note_kept(int file)
{
    int seen = lowest_file;
    while (file < seen && !atomic_compare_exchange_weak(&lowest_file, &seen, file))
        ;
    seen = highest_file;
    while (file > seen && !atomic_compare_exchange_weak(&highest_file, &seen, file))
        ;
}

// The one thread on which a descriptor raises signals, or 0.
static int32_t signalled_thread(int file)
{
    struct f_owner_ex owner = {0};
    return KERNEL(fcntl, file, F_GETOWN_EX, &owner) == 0 && owner.type == F_OWNER_TID ? owner.pid
                                                                                      : 0;
}

static bool still_has_file(struct task_clock *clock)
{
    return clock->has_file = clock->has_file && signalled_thread(clock->file) == clock->tid;
}

// A file of the program's might signal the same thread, so closing takes this second check.
static bool raises_samples(int file)
{
    return KERNEL(fcntl, file, F_GETSIG) == SAMPLE_SIGNAL;
}

int task_clock_start(struct task_clock *clock, uint64_t interval_ns)
{
    struct session_event event = event_task_clock(interval_ns);
    int file = perf_open(event_attributes(&event, 0));
    if (file < 0)
        return file;
    int kept = descriptors_limit() >= LEAST_DESCRIPTOR_LIMIT ? descriptors_copy_high(file) : -1;
    struct perf_event_mmap_page *page =
        perf_raise_signals(kept >= 0 ? kept : file, getauxval(AT_PAGESZ));
    if (!page) {
        KERNEL(close, kept);
        return file;
    }
    if (kept >= 0)
        note_kept(kept);
    task_clock_deinit(clock);
    *clock = (struct task_clock){.runs = true,
                                 .has_file = kept >= 0,
                                 .file = kept >= 0 ? kept : file,
                                 .tid = (int32_t)KERNEL(gettid),
                                 .seccomp_mode = KERNEL(prctl, PR_GET_SECCOMP),
                                 .page = page};
    return file;
}

// A program that has since entered a sandbox may be killed for the ioctl. No guard is needed:
// should the program replace the descriptor just after the check, its file refuses the request.
static bool control(struct task_clock *clock, unsigned long request, const void *argument)
{
    return still_has_file(clock) && KERNEL(prctl, PR_GET_SECCOMP) == clock->seccomp_mode &&
           KERNEL(ioctl, clock->file, request, argument) == 0;
}

bool task_clock_set(struct task_clock *clock, uint64_t interval_ns)
{
    return control(clock, PERF_EVENT_IOC_PERIOD, &interval_ns);
}

bool task_clock_pause(struct task_clock *clock, bool pause)
{
    if (!control(clock, pause ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, NULL))
        return false;
    clock->is_paused = pause;
    return true;
}

void task_clock_stop(struct task_clock *clock)
{
    if (!clock->runs)
        return;
    clock->runs = clock->is_paused = false;
    SCOPED(descriptors_release) struct descriptor_guard guard = descriptors_acquire_if_free();
    if (still_has_file(clock) && raises_samples(clock->file)) {
        // A copy of the descriptor in a child process keeps the event alive.
        KERNEL(fcntl, clock->file, F_SETFL, 0L);
        if (guard.granted)
            KERNEL(close, clock->file);
    }
    clock->has_file = false;
    kernel_map_private(clock->page, getauxval(AT_PAGESZ));
}

// A fork child does not inherit a running clock's mapping.
void task_clock_deinit(struct task_clock *clock)
{
    if (clock->page && !clock->runs)
        KERNEL(munmap, clock->page, getauxval(AT_PAGESZ));
}

void task_clocks_close_inherited(void)
{
    for (int file = lowest_file; file <= highest_file; file++)
        if (signalled_thread(file) && raises_samples(file))
            KERNEL(close, file);
}
