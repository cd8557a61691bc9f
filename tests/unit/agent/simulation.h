// A simulated process for the ledger: an arena, a clock that the test advances, and the kernel's
// view of one thread. A tick is a nanosecond. Threads are records on which the test acts in turn.
#pragma once

#include "agent/hooks/code_owner.h"
#include "agent/ledger/cells.h"
#include "support/unit.h"

enum { MICROSECOND = 1000, MILLISECOND = 1000 * MICROSECOND, SIGNAL_PERIOD = 4 * MILLISECOND };

// Begins a new process, in which reading the clock takes `clock_read` ticks.
void simulation_begin(uint64_t clock_read);
// From now on each signal is a sample too. Until then the ledger has only its own timing.
void simulation_take_samples(void);
struct agent_thread *simulation_add_thread(bool pool_thread);
// Ends the thread, and asserts that its states sum to its lifetime.
void simulation_end_thread(struct agent_thread *thread);

uint64_t simulation_now(void);
// Lets time pass on a CPU. The thread, unless it is NULL, gets a signal every SIGNAL_PERIOD.
void simulation_compute(struct agent_thread *thread, uint64_t ticks);
void simulation_compute_in(struct agent_thread *thread, enum code_owner owner, uint64_t ticks);
// Lets time pass off the CPU, where there are no signals.
void simulation_sleep(uint64_t ticks);

// The thread's cell for the made-up site with this number.
struct site_counters *simulation_site(struct agent_thread *thread, enum site_kind kind, int number);
// Over all of the thread's cells.
uint64_t simulation_time_in(const struct agent_thread *thread, enum thread_state state);

#define assert_near(value, truth, margin)                               \
    assert_in_range(value, (truth)-LESSER((uint64_t)(margin), (truth)), \
                    (truth) + (uint64_t)(margin))
