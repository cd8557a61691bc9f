// What raises the sample signal on a thread: a timer that fires on the kernel's ticks, perf's task
// clock, and the events that the user asked for. None of them interrupts a system call.
// Each function is called on the thread itself, and is safe in a signal handler.
#pragma once

#include "agent/sampling/task_clock.h"
#include "protocol/session.h"

#include <linux/perf_event.h>
#include <signal.h>

struct triggers {
    int32_t tid; // Of the thread; the caller sets it.
    bool has_timer;
    bool sees_kernel; // Whether the timer fires on ticks in the kernel too.
    int timer;
    struct task_clock task_clock;
    struct perf_event_mmap_page *events[SESSION_MOST_EVENTS][MOST_CORE_KINDS];
    bool lacked_a_counter; // This has been reported of one of the events.
};

// `triggers` is new or stopped. Starts as many as it can, and gives the best that it got.
// An interval of 0 asks for no task clock. Not for the sample signal's handler.
enum trigger triggers_start(struct triggers *triggers, uint64_t interval_ns, uint64_t tick_ns);
// The timer lets the ticks of `wait_ns` of CPU time pass, and then fires on each.
void triggers_set_timer(const struct triggers *triggers, uint64_t wait_ns, uint64_t tick_ns);
void triggers_stop(struct triggers *triggers);
// After triggers_stop, or in a fork child.
void triggers_deinit(struct triggers *triggers);

// Leaves the signal to the program: no trigger starts any more, and those that run are to stop.
void triggers_forbid(void);
bool triggers_forbidden(void);

// False for a signal that is meant for the program.
bool triggers_sent(const siginfo_t *info);

struct overflows {
    uint64_t occurrences; // For which they stand.
    uint64_t address;     // Of the instruction that caused the last.
};

// What one of the session's events has recorded since the last call.
struct overflows triggers_take_overflows(struct triggers *triggers, unsigned event);
