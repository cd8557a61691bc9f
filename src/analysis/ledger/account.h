// Thread time by state, and by what the kernel did with it.
#pragma once

#include "protocol/states.h"

// Thread-seconds. The preempted and blocked times are parts of `time_s`; the rest was on a CPU.
struct account {
    double time_s[STATE_COUNT], preempted_s[STATE_COUNT], blocked_s[STATE_COUNT];
    double machine_wait_s[STATE_COUNT]; // Waiting while the awaited thread was preempted.
};

struct account_totals {
    double time_s, on_cpu_s, preempted_s, blocked_s;
    double wait_s, overhead_s;
    double spin_s, sleep_s; // The waits on a CPU, and the blocked ones.
    double machine_wait_s;
    enum thread_state worst_loss; // The largest state that a better program would not have.
    bool lost_to_machine;         // Most of that state was lost to the machine.
};

void account_add(struct account *sum, const struct account *part, double factor);
struct account_totals account_totals_of(const struct account *account);
// The totals of one state alone.
struct account_totals account_totals_in(const struct account *account, enum thread_state state);

// Some of the time that the totals cover, as a share of it.
double account_share(const struct account_totals *totals, double time_s);

// The part of a loss that preemption explains: machine wait, or the thread's own wait for a CPU.
double account_lost_to_machine(const struct account *account, enum thread_state state);

// Time in MPI is no loss of the region's: perfect balance and a free runtime would leave it.
static inline bool state_is_loss(enum thread_state state)
{
    return !state_is_working(state);
}
