// Perf's task clock on the calling thread. It raises the sample signal each time that the thread
// has run for an interval, unless the thread is in the kernel just then.
//
// Setting the interval takes a descriptor. That is kept at a high number, and checked before each
// use, since the program may close or replace it. A mapping of the event keeps the clock running
// without one, at its last interval. Each function is safe in a signal handler.
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

struct task_clock {
    bool runs;
    bool is_paused; // It still `runs`, but counts nothing.
    bool has_file;
    int file; // Its signals carry this number, even if the descriptor is gone.
    int32_t tid;
    long seccomp_mode; // When it was opened.
    // The kernel rewrites this each time that the thread gets a CPU. Zeroes once the clock has
    // stopped, since a signal handler may stop it under code that is about to read here.
    struct perf_event_mmap_page *page;
};

// Call it under a descriptor guard, on a zeroed or stopped clock. The caller closes the descriptor
// that it gives, and until then no other event gets the number that the clock's signals carry.
int task_clock_start(struct task_clock *clock, uint64_t interval_ns);
// The next interval begins now. False if the clock can no longer be set.
bool task_clock_set(struct task_clock *clock, uint64_t interval_ns);
// Pauses the clock or lets it go on. False, with no change, where task_clock_set would fail.
bool task_clock_pause(struct task_clock *clock, bool pause);
void task_clock_stop(struct task_clock *clock);
// After task_clock_stop, or in a fork child.
void task_clock_deinit(struct task_clock *clock);
// In a fork child: closes the descriptors of all the parent's threads.
void task_clocks_close_inherited(void);
