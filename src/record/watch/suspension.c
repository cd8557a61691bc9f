#include "record/watch/suspension.h"

enum {
    // Nothing tells the recorder that a process other than its own child has been continued.
    STOPPED_POLL_MS = 10,
    NOTABLE_LATENESS_NS = 100000000,
};

static void start_stopwatch(struct run_clock *clock)
{
    run_clock_now(clock);
    clock->stopwatch->held = false;
    clock->stopwatch->expected = 0;
}

// A reading by someone else shows that a process runs, which may be one that is not yet known.
static void sleep_while_stopped(struct suspension *suspension, struct pollfd *signals)
{
    struct run_clock *clock = &suspension->log->clock;
    poll(signals, 1, STOPPED_POLL_MS);
    suspension->stopped =
        clock->stopwatch->held && suspension->program_is_stopped(suspension->context);
    if (!suspension->stopped)
        start_stopwatch(clock);
}

// An awake recorder may be kept waiting by a slow disk, as the program may be, so a gap then proves
// no suspension. Neither does a short one. The SIGCONT that does prove it is read too late.
static void warn_if_missed(struct suspension *suspension)
{
    if (suspension->child->continued && suspension->woke_late)
        stream_warn(suspension->log->stream, 0, WARNING_SUSPENSION_COUNTED,
                    "ompscope was stopped and continued, and could not tell whether the program "
                    "was too; if so, that time counts as blocked, so record the run again");
    suspension->child->continued = false;
}

void suspension_sleep(struct suspension *suspension, struct pollfd *descriptors, size_t count,
                      uint64_t until_ns)
{
    struct run_clock *clock = &suspension->log->clock;
    warn_if_missed(suspension);
    if (suspension->stopped) {
        sleep_while_stopped(suspension, descriptors);
        return;
    }
    uint64_t now_ns = run_log_elapsed_ns(suspension->log);
    uint64_t wait_ns = until_ns > now_ns ? until_ns - now_ns : 0;
    clock->stopwatch->held = false;
    clock->stopwatch->expected = clock->last + (uint64_t)((double)wait_ns * clock->ticks_per_ns);
    int ready = ppoll(descriptors, count,
                      &(struct timespec){wait_ns / 1000000000, wait_ns % 1000000000}, NULL);
    suspension->stopped = suspension->program_is_stopped(suspension->context);
    // A stop that woke the recorder began just now. Any other began after the last reading.
    if (suspension->stopped && ready == 0)
        stopwatch_hold(clock->stopwatch);
    start_stopwatch(clock);
    suspension->woke_late = run_log_elapsed_ns(suspension->log) > until_ns + NOTABLE_LATENESS_NS;
    if (suspension->stopped)
        stopwatch_hold(clock->stopwatch);
}
