// Decides how much CPU time each of a thread's samples stands for, and which of the kernel's ticks
// are to raise a signal. All times are nanoseconds.
//
// User time comes from the task clock. A sample weighs the interval for which that clock was set,
// which is fair to all code whatever ran before it. Gradual corrections then keep the sum close to
// the thread's exact clock. Time in which signals were blocked is never made up for: the audit must
// see it.
//
// Kernel time comes from the ticks that find the thread in the kernel. Every signal shows how many
// there have been, but only a tick's own signal shows where. Such a signal costs nearly as much as
// a sample, so ticks are *watched* only while more than about 2% of them are in the kernel. Kernel
// time from an unwatched tick goes to the next watched one that is in the kernel too. If the watch
// ends without one, that time stays unsampled rather than go to some unrelated call.
//
// Without a task clock, every tick is watched, and gives user time too.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct cpu_times {
    uint64_t exact;
    uint64_t user_ticks, kernel_ticks; // Whole ticks, by the mode in which each found the thread.
};

struct weigher {
    // The caller keeps these up to date.
    uint64_t period, tick;
    uint64_t interval; // From one firing of the task clock to the next; 0 without that clock.
    bool sees_kernel;  // Whether ticks in the kernel raise a signal.

    struct cpu_times seen;
    bool ticked;
    int64_t since_tick;     // CPU time for which no tick stands yet.
    int64_t unweighed;      // CPU time so far, less all weights.
    uint64_t unseen_kernel; // From unwatched ticks.
    int64_t ticks_to_watch;
    uint64_t user_since_sample, user_since_due; // Without a task clock.
};

// 0 where the signal calls for no sample.
struct sample_weights {
    uint64_t user, kernel;
};

// Starts from the thread's clocks as they are now.
void weigher_start(struct weigher *weigher, struct cpu_times now);
// For the task clock's signal, which stands for `interval` and whatever the sampler took before it.
uint64_t weigher_on_task_clock(struct weigher *weigher, struct cpu_times now, uint64_t stands_for);
// For the timer's signal, which may have waited for a system call to return.
struct sample_weights weigher_on_tick(struct weigher *weigher, struct cpu_times now,
                                      bool after_system_call);
// Where no tick in the kernel raises a signal: gives the kernel time since the last call.
uint64_t weigher_take_kernel_time(struct weigher *weigher, struct cpu_times now);
// Whether the next tick is to raise a signal. If not, the timer is only to fire once the task
// clock's signal is overdue, which means that the thread has gone into the kernel.
bool weigher_watches_ticks(const struct weigher *weigher);
