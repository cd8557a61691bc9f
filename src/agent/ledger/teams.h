// The life of a region's instance: fork, join, arrival at the closing barrier, and close.
//
// No runtime tells a worker when the closing barrier ends. The opener therefore writes the end into
// each worker's record, and the worker books its wait, its idle time and its waking when it next
// joins a team.
#pragma once

#include "agent/ledger/cells.h"
#include "agent/ledger/span.h"

enum { MEMBERS_PER_PAGE = 256, MEMBER_PAGES = 256, FIRST_MEMBERS = 16 };

// What the opener tells its team. It seldom changes, so it stays in the workers' caches.
struct fork_order {
    void *data;
    struct site site;
    const struct binding *binding;
    uint32_t level;
};

// A worksharing construct that is combined with the region, and so has no call of its own.
struct combined_workshare {
    struct loop_schedule schedule;
    uint64_t iterations;
};

// What changes with each instance: the one cache line that a worker must fetch. Two take turns, so
// that the opener can claim the next one while it waits. The padding keeps prefetchers off them.
struct posting {
    CACHE_ALIGNED void *reductions; // libgomp reads task reductions from its data's first word.
    struct team *team;
    uint64_t begin;
    uint64_t previous_begin, previous_end;
    CACHE_ALIGNED char padding[64];
};

struct team {
    struct posting postings[2];
    struct fork_order order;
    CACHE_ALIGNED struct arena_team shared;
    arena_ref ref;
    struct combined_workshare combined;
    const void *announced_at; // The address that OMPT gave for the fork.
    struct agent_thread *_Atomic first_members[FIRST_MEMBERS];
    struct member_page *_Atomic *_Atomic member_pages;

    // The opener's alone.
    CACHE_ALIGNED unsigned size;
    unsigned turn;
    uint64_t begin, end;
    struct site_counters *cell;
    struct region_stats *stats;
    uint64_t shared_clock;
    struct team *inner, *outer;
    struct {
        struct charge_target place;
        struct membership member;
        struct instance_key instance;
        uint64_t own_work;
        bool parked;
    } set_aside;

    CACHE_ALIGNED struct span_team span;
};

// The opener is about to call the runtime; the order's level is filled in here.
// NULL when the arena is full.
struct posting *team_fork(struct agent_thread *self, const struct fork_order *order);
// Any member, the opener too, is about to run the region's body.
void team_join(struct agent_thread *self, const struct posting *posting, unsigned position,
               unsigned size);
// A parked worker has been woken, most likely for its last team's next instance.
void team_expect_join(const struct agent_thread *self);
// A member has finished the body.
void team_arrive(struct agent_thread *self);
// The runtime has returned to the opener.
void team_close(struct agent_thread *self, struct team *team);

// The thread is ending.
void team_leave_for_good(struct agent_thread *self);
// Books a parked worker's time up to `now`, and leaves it idle if its instance has ended.
void team_settle(struct agent_thread *self, uint64_t now);
