// The ledger by place of call, over all regions and processes: locks, tasks and MPI calls.
#pragma once

#include "analysis/ledger/durations.h"
#include "protocol/sites.h"
#include "query/places.h"
#include "query/query.h"

enum call_family { CALLS_LOCKS, CALLS_TASKS, CALLS_MPI, CALLS_ANY };

// Whether time in this state at this kind of site belongs to the family.
bool call_family_has(enum call_family family, enum site_kind kind, enum thread_state state);

// A function that ran with a lock held while others waited for it.
struct lock_holder {
    const char *function;
    double blame_s, share; // The share is of its lock's blame.
};

struct call_place {
    row_id site; // The first of those that share its kind and line.
    struct source_location place;
    enum site_kind kind;
    const char *label; // The name of an MPI call, or of what the program called to wait in libc.
    double count;      // Acquisitions, task bodies or calls; NAN by the sampled method.
    double time_s;     // A lock's wait, a task's own work, or the time in MPI.
    bool is_costly;    // Of a task: the runtime's time for them is over a quarter of their work.
    bool estimated;
    // Of a lock inside a library: `place` is the program's calling line, and `label` what it
    // called. If only samples show the lock, `site` is NO_ID and the account has nothing but the
    // waiting.
    bool is_in_library;
    struct account account;

    double least_s, mean_s, most_s; // The `time_s` of any one rank.
    int32_t most_rank;

    struct durations sizes;             // Of a task.
    VECTOR(struct lock_holder) holders; // Of a lock taken here, most blame first.
    double blame_s;                     // Their sum.
};

// A loop of the program's own that waits. Only samples show one, as they do some libraries' locks.
static inline bool call_is_spin_loop(const struct call_place *call)
{
    return call->site == NO_ID && !call->is_in_library;
}

struct calls {
    VECTOR(struct call_place) rows; // Most time first; no library's mutex that nobody waited for.
    int rank_count;
};

// The result borrows from the query. `family` is not CALLS_ANY.
void calls_init(struct calls *calls, struct query *query, enum call_family family);
void calls_deinit(struct calls *calls); // Suits SCOPED.
