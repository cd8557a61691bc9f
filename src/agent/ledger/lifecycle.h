// What the rest of the agent tells the ledger: that a thread begins, ends or is interrupted.
//
// The ledger accounts for all of a thread's time (transition.h) in one cell for each site
// (cells.h). Adapters drive it through teams.h, workshare.h, locks.h and tasks.h.
#pragma once

#include "agent/hooks/code_owner.h"

#include <stdbool.h>

struct agent_thread;

// On the thread itself, before its life begins. The first thread of a process calibrates the
// ledger.
void ledger_prepare(struct agent_thread *self);
// On the thread itself, with `shared.began` set and `ledger` zeroed or left by an ended thread.
// A pool thread starts idle. False if the arena is full.
bool ledger_thread_begin(struct agent_thread *self, bool pool_thread);
// The same for a thread that goes on with the cells of an ended one, with `shared.first_usage` set.
void ledger_thread_resume(struct agent_thread *self, bool pool_thread);
// On the thread itself: closes its accounts at `shared.ended`.
void ledger_thread_end(struct agent_thread *self);
// Whether a thread that `self` creates now is the OpenMP runtime's.
bool ledger_is_forking(const struct agent_thread *self);
// In a fork child, before its thread begins.
void ledger_reset_after_fork(void);
// The ledger's parts of the signal handler: for every signal, and for each sample of CPU time.
void ledger_on_signal(struct agent_thread *self);
void ledger_on_sample(struct agent_thread *self, enum code_owner owner, uint64_t weight,
                      uint64_t now);
// Whether calls have lately gone untimed: only a signal can find a long one among them.
bool ledger_relies_on_signals(const struct agent_thread *self);
