#include "base/observe.h"

// Blame follows this many teams outward from a thread.
enum { MOST_LEVELS = 8 };

// The teams that the observed thread works for, innermost first, and what their threads are doing.
struct census {
    const struct arena *arena;
    const struct arena_thread *observed;
    int levels;
    struct {
        arena_ref team, opener;
        unsigned working, waiting;
    } teams[MOST_LEVELS];
    unsigned idle;
    unsigned lock_waiters[MOST_HELD_LOCKS];
};

static enum thread_state state_of(const struct arena_position *position)
{
    if (observe_idle_since(position))
        return STATE_IDLE;
    unsigned state = position->untimed_state ? position->untimed_state - 1U : position->state;
    return state < STATE_COUNT ? (enum thread_state)state : STATE_OTHER;
}

static bool is_working(enum thread_state state)
{
    return state == STATE_WORK || state == STATE_MPI;
}

static arena_ref ref_of(const struct arena *arena, const struct arena_thread *thread)
{
    return (arena_ref)((const char *)thread - arena->base);
}

static void list_teams(struct census *census)
{
    arena_ref ref = census->observed->position.instance.team;
    const struct arena_team *team;
    while (census->levels < MOST_LEVELS &&
           (team = ARENA_AT(census->arena, struct arena_team, ref))) {
        census->teams[census->levels].team = ref;
        census->teams[census->levels++].opener = team->opener;
        ref = team->outer;
    }
}

// A thread belongs to its innermost team, and works for the team around each one that it opened.
static void count_member(struct census *census, const struct arena_thread *thread,
                         enum thread_state state)
{
    arena_ref ref = thread->position.instance.team;
    for (int outward = 0; ref && outward < MOST_LEVELS; outward++) {
        for (int level = 0; level < census->levels; level++) {
            if (census->teams[level].team != ref)
                continue;
            census->teams[level].working += outward > 0 || is_working(state);
            census->teams[level].waiting +=
                outward == 0 && (state == STATE_IMBALANCE || state == STATE_TASK_WAIT);
        }
        const struct arena_team *team = ARENA_AT(census->arena, struct arena_team, ref);
        ref = team && team->opener == ref_of(census->arena, thread) ? team->outer : 0;
    }
}

static void count_thread(struct census *census, const struct arena_thread *thread)
{
    enum thread_state state = state_of(&thread->position);
    if (state == STATE_IDLE) {
        const struct arena_team *last =
            ARENA_AT(census->arena, struct arena_team, thread->position.instance.team);
        census->idle += last && last->opener == ref_of(census->arena, census->observed);
        return;
    }
    count_member(census, thread, state);
    const struct arena_position *holder = &census->observed->position;
    if (state != STATE_LOCK || thread == census->observed)
        return;
    for (int at = 0; at < LESSER(holder->held_count, MOST_HELD_LOCKS); at++) {
        if (holder->held[at].lock == thread->position.awaited_lock) {
            census->lock_waiters[at]++;
            break;
        }
    }
}

static void take_census(struct census *census)
{
    const struct arena *arena = census->arena;
    const struct arena_image *image = (const struct arena_image *)arena->base;
    size_t most = arena->size / sizeof(struct arena_thread);
    const struct arena_thread *thread = ARENA_AT(arena, struct arena_thread, image->threads);
    for (; thread && most > 0; most--, thread = ARENA_AT(arena, struct arena_thread, thread->next))
        if (thread->use == THREAD_LIVE)
            count_thread(census, thread);
}

// Integer arithmetic, since an inexact division could trap in a program that asks for that.
static float idle_waiters(const struct census *census)
{
    enum { WHOLE = 1 << 12 };
    uint64_t share = WHOLE, waiters = (uint64_t)census->idle * WHOLE;
    for (int level = 0; level < census->levels; level++) {
        share /= GREATER(census->teams[level].working, 1);
        waiters += share * census->teams[level].waiting;
    }
    return (float)LESSER(waiters, 1 << 24) / WHOLE;
}

static void share_out_blame(const struct arena *arena, const struct arena_thread *thread,
                            struct arena_sample *sample)
{
    bool blamable = thread->in_team && is_working(sample->state);
    if (!blamable && thread->position.held_count == 0)
        return;
    struct census census = {.arena = arena, .observed = thread};
    list_teams(&census);
    take_census(&census);
    if (blamable)
        sample->idle_waiters = idle_waiters(&census);
    for (int at = 0; at < MOST_HELD_LOCKS; at++) {
        if (census.lock_waiters[at] == 0)
            continue;
        sample->lock_waiters += (float)census.lock_waiters[at];
        sample->held_cell = thread->position.held[at].cell;
    }
}

void observe_thread(const struct arena *arena, const struct arena_thread *thread,
                    struct arena_sample *sample)
{
    const struct arena_position *position = &thread->position;
    sample->state = state_of(position);
    sample->idle_waiters = sample->lock_waiters = 0;
    sample->held_cell = 0;
    if (sample->state == STATE_IDLE) {
        sample->cell = position->serial_cell;
        sample->instance = (struct instance_key){0};
        return;
    }
    sample->cell = position->cell;
    sample->instance = position->instance;
    struct arena_team *team = ARENA_AT(arena, struct arena_team, sample->instance.team);
    if (team)
        atomic_store_explicit(&team->sampled, 1, memory_order_relaxed);
    share_out_blame(arena, thread, sample);
}
