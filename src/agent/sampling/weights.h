// Decides how much CPU time each of a thread's samples stands for. All times are nanoseconds.
//
// A tick stands for the time measured since the last one. A sample of the task clock weighs its
// period, which is fair to all code whatever ran before it; gradual corrections then keep the sum
// close to the thread's exact clock. Time in which signals were blocked is never made up for: the
// audit must see it.
//
// Only ticks read the exact clock. Reading it lets the scheduler end the thread's turn, which would
// put the task clock in step with the tick.
//
// A team that meets at barriers waits for every member's samples, and a long run has more than it
// needs. So the default rate is halved twice, each time after a hundred samples of the thread.
#pragma once

#include "agent/sampling/skipping.h"

struct cpu_times {
    uint64_t exact;
    uint64_t user_ticks, kernel_ticks; // Whole ticks, by the mode in which each found the thread.
};

struct weigher {
    uint64_t period, tick;
    bool has_task_clock; // Else user time comes from the ticks too.
    bool sees_kernel;    // Whether ticks in the kernel raise a signal.
    bool needs_ticks;    // No tick is to be skipped just now.

    bool ticked, task_clock_fired;
    unsigned samples_since_tick, samples_at_period, slowings;
    struct cpu_times seen;
    int64_t unweighed;  // Time up to the last tick, less all weights so far.
    int64_t to_correct; // What is left of `unweighed` as that tick found it.
    uint64_t user_since_sample, user_since_due;
    struct skipper skipper;
};

// 0 where the tick calls for no sample.
struct tick_weights {
    uint64_t user, kernel;
    unsigned skip; // Ticks that the timer is to let pass before it fires on each again.
};

// Starts from the thread's clocks as they are now. The first four fields are set.
void weigher_start(struct weigher *weigher, struct cpu_times now);
struct tick_weights weigher_on_tick(struct weigher *weigher, struct cpu_times now);
uint64_t weigher_on_task_clock(struct weigher *weigher);

// After a sample. If the rate cannot be lowered then, it is as long until the next try.
bool weigher_has_ample_samples(const struct weigher *weigher);
// Right after a sample, the task clock has been started anew with twice the period.
// Gives what that adds to the sample's weight.
uint64_t weigher_slow_down(struct weigher *weigher);
