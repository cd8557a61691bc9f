// Decides how much CPU time each of a thread's samples stands for. All times are nanoseconds.
//
// A sample weighs its trigger's period, which is fair to all code whatever ran before it. Small
// corrections, alike for all samples, then keep the sum close to the thread's exact CPU clock.
// Time in which no signal got through is never made up for: the audit must see it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct cpu_times {
    uint64_t user_ticks, kernel_ticks; // Whole ticks, by the mode in which each found the thread.
};

struct weigher {
    uint64_t period, tick;
    bool has_task_clock; // Else user time comes from the ticks too.
    bool sees_kernel;    // Whether ticks in the kernel raise a signal.

    uint64_t booked; // How far the weights have come on the exact clock.
    bool task_clock_fired, skipping;
    struct cpu_times seen;
    uint64_t unsampled_user;
};

// Time that a tick has found, before correction; 0 where it calls for no sample.
struct tick_findings {
    uint64_t user, kernel;
};

// Starts from the thread's clocks as they are now. The first four fields are set.
void weigher_start(struct weigher *weigher, uint64_t cpu_now, struct cpu_times times);
struct tick_findings weigher_on_tick(struct weigher *weigher, struct cpu_times times);
uint64_t weigher_on_task_clock(struct weigher *weigher);
// The weight of a sample for which one of the two above gave `found`.
uint64_t weigher_book(struct weigher *weigher, uint64_t found, uint64_t cpu_now);
// Makes good no time before now.
void weigher_skip(struct weigher *weigher);
