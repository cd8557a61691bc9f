// Folds threads that come and go into lanes, so that their number costs neither time nor space.
//
// Once many threads have ended in a process, an ending thread leaves its record vacant, and the
// next new thread with the same role goes on with it: the same counters, rings and sampler. Such a
// record is a lane. Its threads never overlap, so to the recorder it is one thread whose life has
// gaps, and a role has only as many lanes as it had threads at once.
#pragma once

#include "agent/threads/slot.h"

// Takes a vacant lane for a thread that is about to start; NULL if there is none. With a NULL role,
// any lane will do.
struct thread_slot *lane_claim(const struct thread_role *role);
// If that thread does not start after all.
void lane_unclaim(struct thread_slot *slot);
// Whether a claimed lane's last thread was brief, and has only just ended.
bool lane_is_churning(const struct thread_slot *slot);
// On the new thread: adds the last thread to the lane's sums, and begins the new one's life.
void lane_enter(struct thread_slot *slot, const struct arena_usage *first_usage);

// Asked once for each thread that ends: whether its record is to stay as a lane.
bool lane_is_wanted(const struct thread_slot *slot);
// An ending thread's last use of such a record.
void lane_vacate(struct thread_slot *slot);

void lanes_reset_after_fork(void);
