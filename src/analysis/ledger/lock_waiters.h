// Whose waiting the holders of a lock caused.
//
// A holder's sample has the number of threads that waited for its lock, but not who they were. So
// its blame is shared among the other threads of its process that were sampled waiting for a lock
// of that kind in the same bucket of time. Two such locks that are contended at once are mixed.
#pragma once

#include "analysis/ledger/calls.h"

// The threads that waited at one place while the lock was held from another, or from the same.
struct lock_waiter {
    int32_t held, waited;    // Positions among the locks' rows.
    double blame_s, share;   // The share is of all that `held` has waiters for.
    VECTOR(int32_t) threads; // Their numbers, in order.
};

struct lock_waiters {
    VECTOR(struct lock_waiter) rows; // By `held`, and then most blame first.
};

void lock_waiters_init(struct lock_waiters *waiters, struct query *query,
                       const struct calls *locks);
void lock_waiters_deinit(struct lock_waiters *waiters); // Suits SCOPED.
