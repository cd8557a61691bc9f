#include "agent/ledger/throttle.h"

#include "base/hash.h"

enum {
    FIRST_STREAK = 256,
    MOST_BACKOFF = 4, // Each step quadruples the streak.
    NEVER_UNTIMED = UINT8_MAX,
    ALLOWANCE_EARNED = 4, // By one long gap that timing shows to lie between the calls.
    MOST_ALLOWANCE = 16,
    LEAST_SKIP = 32,
    UNTIMED_RUN_US = 12, // The denser the calls, the more of them go untimed.
    LONG_CALL_US = 100,
    TICK_US = 5000,
    MOST_UNSEEN_US = 20000, // Half of the longest default period.
};

// A site is dense if its calls come this often. Where the call is itself the program's work or a
// wait for others, its length varies more, and estimates are a last resort.
static uint64_t dense_gap(struct charge_target call)
{
    bool varies = call.state == STATE_WORK || call.state == STATE_IMBALANCE;
    return (varies ? 2 : 10) * ledger_scale.microsecond;
}

uint64_t throttle_stand_in(struct charge_target call, uint64_t ticks)
{
    // An interval of work has had the agent's share taken out already.
    ticks -= call.state == STATE_WORK ? 0 : LESSER(ticks, ledger_scale.clock_read);
    return LESSER(ticks, 2 * dense_gap(call));
}

static void move_estimate(struct agent_thread *self, struct charge_target from,
                          struct charge_target to, uint64_t ticks)
{
    uint64_t *source = &from.cell->shared.time[from.state];
    ticks = LESSER(ticks, *source);
    *source -= ticks;
    to.cell->shared.time[to.state] += ticks;
    if (from.state == STATE_WORK)
        self->ledger.own_work -= LESSER(ticks, self->ledger.own_work);
}

// A long call cannot have hidden in a gap that a signal or a preemption explains, unless the
// thread also slept. Nor is a wait for a lock that looked free a long one.
static bool may_hide_long_call(const struct thread_ledger *ledger,
                               const struct timing_throttle *throttle)
{
    return ledger->slept_at > throttle->last_timed ||
           (!throttle->sees_contention && ledger->disturbed_at <= throttle->last_timed);
}

// Whether a gap of LONG_CALL_US or more, which ends with a call of `ticks`, leaves the site
// trusted.
static bool tolerate_gap(const struct thread_ledger *ledger, struct timing_throttle *throttle,
                         uint64_t ticks, bool had_untimed)
{
    if (!may_hide_long_call(ledger, throttle))
        return true;
    if (ticks >= LONG_CALL_US * ledger_scale.microsecond) {
        throttle->gap_allowance = 0;
        return false;
    }
    if (!had_untimed) {
        throttle->gap_allowance =
            LESSER(throttle->gap_allowance + ALLOWANCE_EARNED, MOST_ALLOWANCE);
        return true;
    }
    bool tolerated = throttle->gap_allowance > 0;
    throttle->gap_allowance -= tolerated;
    return tolerated;
}

static void update_streak(struct agent_thread *self, struct timing_throttle *throttle,
                          struct charge_target call, uint64_t gap, uint64_t ticks, uint32_t untimed)
{
    uint64_t allowed = (untimed + 1) * dense_gap(call);
    if (gap <= allowed) {
        throttle->streak += throttle->streak < UINT32_MAX;
    } else if (gap < allowed + LONG_CALL_US * ledger_scale.microsecond ||
               tolerate_gap(&self->ledger, throttle, ticks, untimed > 0)) {
        // A pause must not end a long streak, but steady slowness must.
        throttle->streak -= LESSER(throttle->streak, GREATER(throttle->streak / 16, 2));
    } else {
        throttle->streak = 0;
        throttle->backoff += untimed > 0 && throttle->backoff < MOST_BACKOFF;
    }
}

static void grant_untimed_calls(struct timing_throttle *throttle, uint64_t gap, uint32_t untimed)
{
    if (throttle->backoff == NEVER_UNTIMED)
        return;
    uint32_t needed = (uint32_t)FIRST_STREAK << 2 * throttle->backoff;
    if (throttle->streak < needed)
        return;
    throttle->streak = LESSER(throttle->streak, needed + needed / 4);
    uint64_t skip = UNTIMED_RUN_US * ledger_scale.microsecond * (untimed + 1) / GREATER(gap, 1);
    skip = GREATER(LESSER(skip, 2 * untimed), LEAST_SKIP);
    // The random part keeps a periodic pattern from hiding.
    throttle->granted = throttle->skip =
        (uint32_t)(skip + hash_mix(throttle->last_timed) % (skip / 2));
}

uint32_t throttle_end_timed(struct agent_thread *self, struct timing_throttle *throttle,
                            struct charge_target call, struct charge_target home, uint64_t ticks)
{
    uint64_t now = self->shared.position.since, gap = now - throttle->last_timed;
    uint32_t untimed = throttle->granted - throttle->skip;
    throttle->granted = throttle->skip = 0;
    if (untimed > 0) {
        call.cell->shared.untimed += untimed;
        uint64_t untimed_run = gap - LESSER(gap, ticks);
        uint64_t estimate = LESSER(untimed * throttle_stand_in(call, ticks), untimed_run);
        move_estimate(self, home, call, estimate);
        throttle->between_calls = untimed_run - estimate;
    }
    update_streak(self, throttle, call, gap, ticks, untimed);
    throttle->last_timed = now;
    grant_untimed_calls(throttle, gap, untimed);
    if (throttle->granted)
        self->ledger.untimed_at = now;
    return untimed;
}

void throttle_disable_if_long(struct timing_throttle *throttle, uint64_t seen)
{
    if (seen < LONG_CALL_US * ledger_scale.microsecond)
        return;
    throttle_interrupt(throttle);
    throttle->backoff = NEVER_UNTIMED;
}

void throttle_review_caught(struct agent_thread *self, struct timing_throttle *throttle,
                            struct charge_target call)
{
    uint64_t caught_at = self->ledger.caught_at, now = agent_now();
    self->ledger.caught_at = 0;
    uint64_t seen = now - caught_at;
    if (seen < LONG_CALL_US * ledger_scale.microsecond)
        return;
    // The signal fell at a random point of a long call, whose beginning nobody saw.
    uint64_t likely = GREATER(self->ledger.before_catch / 2, TICK_US * ledger_scale.microsecond);
    uint64_t unseen = LESSER(seen, LESSER(likely, MOST_UNSEEN_US * ledger_scale.microsecond));
    struct charge_target home = ledger_target(self);
    arena_ref team = self->shared.position.instance.team;
    struct late_interval intervals[] = {{home, caught_at - unseen, team}, {call, now, team}};
    uint64_t preempted = ledger_book_late(self, intervals, COUNT_OF(intervals));
    ledger_relabel(self, home);
    throttle_disable_if_long(throttle, seen - LESSER(seen, preempted));
}

// The processor would read the clock while a cache miss is still under way, and an estimate would
// multiply the error.
static void drain_if_standing_in(const struct site_counters *cell)
{
    if (cell->throttle.granted)
        arch_drain_pipeline();
}

struct charge_target throttled_begin_timed(struct agent_thread *self, struct site_counters *cell,
                                           enum thread_state state)
{
    drain_if_standing_in(cell);
    struct charge_target before = ledger_enter(self, cell, state);
    drain_if_standing_in(cell);
    return before;
}

uint32_t throttled_end_timed(struct agent_thread *self, struct charge_target call,
                             struct charge_target before)
{
    drain_if_standing_in(call.cell);
    // Only the call's last interval counts: task bodies may have run inside it.
    uint64_t now = agent_now(), ticks = now - self->shared.position.since;
    // Taking a free lock is overhead, and no wait.
    if (call.state == STATE_LOCK && ticks < self->ledger.longest_free_lock) {
        call.state = STATE_OTHER;
        ledger_relabel(self, call);
    }
    ledger_move_at(self, before, now);
    return throttle_end_timed(self, &call.cell->throttle, call, before, ticks);
}
