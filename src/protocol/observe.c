#include "protocol/observe.h"

#include "base/hash.h"

// Blame follows this many teams outward from a thread.
enum { MOST_LEVELS = 8 };

// A census reads at least the first number of threads. A wait is shared among those who work, so
// where it has found fewer than the last number at work, it goes on up to the second.
enum { LEAST_READ = 16, MOST_READ = 64, ENOUGH_WORKING = 4 };

// Threads are counted in fixed point, since an inexact division could trap in a program that asks
// for that.
enum { WHOLE = 1 << 12, MOST_EXACT_FLOAT = 1 << 24 };

// The teams that the observed thread works for, innermost first, and what their threads are doing.
struct census {
    const struct arena *arena;
    const struct arena_thread *observed;
    uint64_t now, delay; // The thread was interrupted at least `delay` ticks before `now`.
    uint64_t scale;      // How many threads each one that was read stands for, of WHOLE.
    int levels;
    struct {
        arena_ref team, opener;
        unsigned working; // Beside the observed thread.
        uint64_t waiting; // Of WHOLE.
    } teams[MOST_LEVELS];
    unsigned idle;
    unsigned lock_waiters[MOST_HELD_LOCKS];
    unsigned turn_waiters; // In the innermost team, at an ordered construct or for another thread.
    bool turn_is_taken;
};

enum thread_state observe_state(const struct arena_position *position)
{
    if (observe_idle_since(position))
        return STATE_IDLE;
    unsigned state = position->untimed_state ? position->untimed_state - 1U : position->state;
    return state < STATE_COUNT ? (enum thread_state)state : STATE_OTHER;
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

// A signal's handler starts well after the interrupt, and the thread makes no transition in
// between. So the shortest time ever seen from a transition to a sample bounds that delay.
static uint64_t shortest_delay(const struct arena *arena, uint64_t since, uint64_t now)
{
    static _Atomic uint64_t shortest = UINT64_MAX;
    uint64_t seen = atomic_load_explicit(&shortest, memory_order_relaxed);
    if (now > since && now - since < seen)
        atomic_store_explicit(&shortest, seen = now - since, memory_order_relaxed);
    // Long intervals tell nothing; even a virtual machine takes less than a thousand transitions.
    return LESSER(seen, ((const struct arena_process *)arena->base)->event_cost);
}

static uint64_t usual_delay(uint64_t shortest)
{
    return 2 * shortest;
}

// The chance, of WHOLE, that a wait began before the interrupt. One that began later is the
// sample's own doing, and would put a whole period of blame on code that delays nobody.
static uint64_t waited_before_interrupt(const struct census *census, uint64_t since)
{
    if (census->delay == 0 || since <= census->observed->position.since)
        return WHOLE;
    uint64_t latest = census->now - census->delay,
             spread = 2 * (usual_delay(census->delay) - census->delay);
    return since < latest ? LESSER(latest - since, spread) * WHOLE / spread : 0;
}

static bool has_kind(const struct arena *arena, arena_ref ref, enum site_kind kind)
{
    const struct arena_site_counters *cell = ARENA_AT(arena, struct arena_site_counters, ref);
    return cell && cell->kind == kind;
}

static bool awaits_turn(const struct arena *arena, arena_ref ref)
{
    const struct arena_site_counters *cell = ARENA_AT(arena, struct arena_site_counters, ref);
    return cell && (cell->kind == SITE_ORDERED || cell->kind == SITE_LOOP ||
                    site_awaits_thread(cell->kind));
}

static void count_turns(struct census *census, const struct arena_position *position)
{
    for (int at = 0; at < LESSER(position->held_count, MOST_HELD_LOCKS); at++)
        census->turn_is_taken |= has_kind(census->arena, position->held[at].cell, SITE_ORDERED);
    census->turn_waiters +=
        position->state == STATE_LOCK && awaits_turn(census->arena, position->cell);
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
            census->teams[level].working += outward > 0 || state_is_working(state);
            if (outward == 0 && (state == STATE_IMBALANCE || state == STATE_TASK_WAIT))
                census->teams[level].waiting +=
                    waited_before_interrupt(census, thread->position.since);
            if (outward == 0 && level == 0)
                count_turns(census, &thread->position);
        }
        const struct arena_team *team = ARENA_AT(census->arena, struct arena_team, ref);
        ref = team && team->opener == ref_of(census->arena, thread) ? team->outer : 0;
    }
}

static void count_thread(struct census *census, const struct arena_thread *thread)
{
    enum thread_state state = observe_state(&thread->position);
    if (state == STATE_IDLE) {
        const struct arena_team *last =
            ARENA_AT(census->arena, struct arena_team, thread->position.instance.team);
        census->idle += last && last->opener == ref_of(census->arena, census->observed);
        return;
    }
    count_member(census, thread, state);
    const struct arena_position *holder = &census->observed->position;
    if (state != STATE_LOCK)
        return;
    for (int at = 0; at < LESSER(holder->held_count, MOST_HELD_LOCKS); at++) {
        if (holder->held[at].lock == thread->position.awaited_lock) {
            census->lock_waiters[at]++;
            break;
        }
    }
}

static uint32_t greatest_common_divisor(uint32_t a, uint32_t b)
{
    return b ? greatest_common_divisor(b, a % b) : a;
}

// Neighbouring threads often have like work. Steps of about the golden section spread evenly over
// them, and reach each once if they have no factor in common with the count.
static uint32_t spreading_step(uint32_t count)
{
    uint32_t step = count * 618 / 1000;
    while (greatest_common_divisor(count, step) > 1)
        step++;
    return step;
}

static bool has_read_enough(const struct census *census, uint32_t read)
{
    bool shares_known = census->levels == 0 || census->teams[0].working >= ENOUGH_WORKING;
    return read >= (shares_known ? LEAST_READ : MOST_READ);
}

static void take_census(struct census *census)
{
    const struct arena_process *process = (const struct arena_process *)census->arena->base;
    uint32_t count = process->thread_records, read = 0;
    count = LESSER(GREATER(count, 1), LISTED_THREADS);
    uint32_t step = spreading_step(count), at = (uint32_t)(hash_mix(census->now) % count);
    for (uint32_t left = count; left > 0 && !has_read_enough(census, read); left--) {
        at = (at + step) % count;
        const struct arena_thread *thread =
            ARENA_AT(census->arena, struct arena_thread, process->listed_threads[at]);
        if (thread == census->observed)
            continue;
        read++;
        if (thread && thread->use == THREAD_LIVE)
            count_thread(census, thread);
    }
    census->scale = GREATER((uint64_t)(count - 1) * WHOLE / GREATER(read, 1), WHOLE);
}

// Of WHOLE, and with the observed thread.
static uint64_t threads_working(const struct census *census, int level)
{
    return WHOLE + census->teams[level].working * census->scale;
}

static float as_threads(uint64_t count)
{
    return (float)LESSER(count, MOST_EXACT_FLOAT) / WHOLE;
}

static float idle_waiters(const struct census *census)
{
    uint64_t share = census->scale, waiters = census->idle * census->scale;
    for (int level = 0; level < census->levels; level++) {
        share = share * WHOLE / threads_working(census, level);
        waiters += share * census->teams[level].waiting / WHOLE;
    }
    return as_threads(waiters);
}

// With no thread in the ordered block, or with doacross, the turn awaits those who still work.
static uint64_t turn_waiters(const struct census *census)
{
    if (census->turn_is_taken)
        return 0;
    return census->turn_waiters * census->scale * WHOLE / threads_working(census, 0);
}

static void share_out_blame(const struct arena *arena, const struct arena_thread *thread,
                            struct arena_sample *sample, uint64_t delay)
{
    bool blamable = thread->in_team && state_is_working(sample->state);
    if (!blamable && thread->position.held_count == 0)
        return;
    struct census census = {
        .arena = arena, .observed = thread, .now = sample->time, .delay = delay};
    list_teams(&census);
    count_turns(&census, &thread->position);
    take_census(&census);
    if (blamable)
        sample->idle_waiters = idle_waiters(&census);
    uint64_t lock_waiters = blamable ? turn_waiters(&census) : 0;
    for (int at = 0; at < MOST_HELD_LOCKS; at++) {
        if (census.lock_waiters[at] == 0)
            continue;
        lock_waiters += census.lock_waiters[at] * census.scale;
        sample->held_cell = thread->position.held[at].cell;
    }
    sample->lock_waiters = as_threads(lock_waiters);
}

void observe_thread(const struct arena *arena, const struct arena_thread *thread,
                    struct arena_sample *sample)
{
    const struct arena_position *position = &thread->position;
    uint64_t delay =
        sample->kind == SAMPLE_BLOCKED ? 0 : shortest_delay(arena, position->since, sample->time);
    sample->state = observe_state(position);
    // The region's end may have overtaken a signal that found the worker at its barrier.
    if (delay > 0 && observe_idle_since(position) + usual_delay(delay) > sample->time)
        sample->state = STATE_IMBALANCE;
    sample->idle_waiters = sample->lock_waiters = 0;
    sample->held_cell = 0;
    if (sample->state == STATE_IDLE) {
        sample->cell = position->serial_cell;
        sample->instance = (struct instance_key){0};
        return;
    }
    sample->cell = position->cell;
    sample->instance = position->instance;
    sample->segment_began = position->segment_began;
    struct arena_team *team = ARENA_AT(arena, struct arena_team, sample->instance.team);
    if (team && !atomic_load_explicit(&team->sampled, memory_order_relaxed))
        atomic_store_explicit(&team->sampled, 1, memory_order_relaxed);
    share_out_blame(arena, thread, sample, delay);
}
