// What raises the sample signal on a thread: a timer that fires on the kernel's ticks, perf's task
// clock, and the events that the user asked for. None of them interrupts a system call.
// Each function is called on the thread itself, and is safe in a signal handler.
#pragma once

#include "protocol/session.h"

#include <linux/perf_event.h>
#include <signal.h>

struct triggers {
    bool has_timer;
    bool sees_kernel; // Whether the timer fires on ticks in the kernel too.
    int timer;
    int task_clock_file; // The number that it had, which its signals carry.
    struct perf_event_mmap_page *task_clock;
    uint32_t task_clock_changes;
    long seccomp_mode;       // When the task clock was opened.
    void *former_task_clock; // Zeroes in its place.
    struct perf_event_mmap_page *events[SESSION_MOST_EVENTS];
};

// `triggers` is zeroed or stopped. Starts as many as it can, and gives the best that it got.
enum trigger triggers_start(struct triggers *triggers, uint64_t period_ns, uint64_t tick_ns);
// The timer lets `skip` ticks pass, less than a second in all, and then fires on each again.
void triggers_skip_ticks(const struct triggers *triggers, unsigned skip, uint64_t tick_ns);
// Of the task clock, which stays as it is on failure. Not with events, whose signals it could
// mimic.
bool triggers_change_period(struct triggers *triggers, uint64_t period_ns);
// Leaves the task clock's page readable, for code that a signal handler has interrupted.
void triggers_stop(struct triggers *triggers);
// After triggers_stop, or in a fork child.
void triggers_deinit(struct triggers *triggers);

// Leaves the signal to the program: no trigger starts any more, and those that run are to stop.
void triggers_forbid(void);
bool triggers_forbidden(void);

// False for a signal that is meant for the program.
bool triggers_sent(const siginfo_t *info);

struct overflows {
    uint64_t count;
    uint64_t address; // Of the instruction that caused the last.
};

// What one of the session's events has recorded since the last call.
struct overflows triggers_take_overflows(struct triggers *triggers, unsigned event);
