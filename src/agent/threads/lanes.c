#include "agent/threads/lanes.h"

#include "base/hash.h"

enum {
    // A program with no more ended threads than this has a track for each.
    UNFOLDED_THREADS = 64,
    BUCKETS = 256,
    // A full set-up takes 0.2 ms, which is little beside a life of 10 ms or a pause of 100 ms.
    BRIEF_LIVES_PER_SECOND = 100,
    BRIEF_PAUSES_PER_SECOND = 10,
};

static _Atomic uint32_t unfolded_threads;
// Lists of lanes by role, which only grow.
static struct thread_slot *_Atomic buckets[BUCKETS];

static struct thread_slot *_Atomic *bucket_of(const struct thread_role *role)
{
    uint64_t place =
        (uint64_t)role->ordinal << 32 | (uint64_t)role->level << 16 | role->opener_position;
    return &buckets[hash_mix((uintptr_t)role->routine + hash_mix(place)) % BUCKETS];
}

static bool roles_match(const struct thread_role *a, const struct thread_role *b)
{
    return a->routine == b->routine && a->level == b->level &&
           a->opener_position == b->opener_position && a->ordinal == b->ordinal;
}

static struct thread_slot *claim_among(struct thread_slot *lane, const struct thread_role *role)
{
    for (; lane; lane = lane->next_lane)
        if (lane->is_claimable && (!role || roles_match(&lane->lane_role, role)) &&
            atomic_exchange(&lane->is_claimable, false))
            return lane;
    return NULL;
}

struct thread_slot *lane_claim(const struct thread_role *role)
{
    if (role)
        return claim_among(*bucket_of(role), role);
    struct thread_slot *lane = NULL;
    for (size_t at = 0; at < BUCKETS && !lane; at++)
        lane = claim_among(buckets[at], NULL);
    return lane;
}

void lane_unclaim(struct thread_slot *slot)
{
    slot->is_claimable = true;
}

bool lane_is_churning(const struct thread_slot *slot)
{
    const struct arena_thread *last = &slot->thread.shared;
    uint64_t second = agent.session->ticks_per_second;
    return last->ended < last->began + second / BRIEF_LIVES_PER_SECOND &&
           agent_now() < last->ended + second / BRIEF_PAUSES_PER_SECOND;
}

void lane_enter(struct thread_slot *slot, const struct arena_usage *first_usage)
{
    struct arena_thread *thread = &slot->thread.shared;
    struct arena_lane *lane = &thread->lane;
    // The last thread read the clock on another CPU, which may be slightly ahead.
    uint64_t now = GREATER(agent_now(), thread->ended);
    thread->use = THREAD_STARTING;
    if (lane->earlier_threads == 0)
        lane->began = thread->began;
    lane->usage = arena_usage_add_growth(lane->usage, &thread->first_usage, &thread->last_usage);
    lane->vacant += now - thread->ended;
    lane->earlier_threads++;
    thread->first_usage = *first_usage;
    thread->last_usage = (struct arena_usage){0};
    thread->began = now;
    thread->ended = 0;
}

bool lane_is_wanted(const struct thread_slot *slot)
{
    if (slot->thread.shared.serial == 1)
        return false;
    return unfolded_threads >= UNFOLDED_THREADS || unfolded_threads++ >= UNFOLDED_THREADS;
}

void lane_vacate(struct thread_slot *slot)
{
    if (!slot->is_lane) {
        slot->is_lane = true;
        slot->lane_role = slot->origin.role;
        struct thread_slot *_Atomic *bucket = bucket_of(&slot->lane_role);
        struct thread_slot *first = *bucket;
        do
            slot->next_lane = first;
        while (!atomic_compare_exchange_weak(bucket, &first, slot));
    }
    slot->thread.shared.use = THREAD_VACANT;
    slot->is_claimable = true;
}

void lanes_reset_after_fork(void)
{
    unfolded_threads = 0;
    for (size_t at = 0; at < BUCKETS; at++)
        buckets[at] = NULL;
}
