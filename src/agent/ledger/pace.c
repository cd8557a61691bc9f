#include "agent/ledger/pace.h"

#include "base/hash.h"

enum {
    FIRST_STREAK = 256,
    MOST_DISTRUST = 4, // Each step quadruples the streak.
    NEVER_UNTIMED = UINT8_MAX,
    LEAST_SKIP = 48, // With a random part, so that a periodic pattern cannot hide.
    SKIP_SPREAD = 32,
    LONG_CALL_US = 100,
    MOST_UNSEEN_US = 5000,
};

// A site is dense if its calls come this often. A barrier costs more than the other calls do.
static uint64_t dense_gap(struct place call)
{
    return call.state == STATE_IMBALANCE ? 2 * ledger_scale.microsecond
                                         : ledger_scale.microsecond / 2;
}

static void move_estimate(struct agent_thread *self, struct place from, struct place to,
                          uint64_t ticks)
{
    uint64_t *source = &from.cell->shared.time[from.state];
    ticks = LESSER(ticks, *source);
    *source -= ticks;
    to.cell->shared.time[to.state] += ticks;
    if (from.state == STATE_WORK)
        self->ledger.own_work -= LESSER(ticks, self->ledger.own_work);
}

static void learn_typical(struct pace *pace, struct place call, uint64_t ticks)
{
    ticks -= LESSER(ticks, ledger_scale.clock_read);
    ticks = LESSER(ticks, LESSER(4 * dense_gap(call), UINT16_MAX));
    pace->typical = (uint16_t)((pace->typical * 3 + ticks + 2) / 4);
}

uint32_t pace_end_timed(struct agent_thread *self, struct pace *pace, struct place call,
                        struct place home, uint64_t ticks)
{
    uint64_t now = self->shared.position.since, gap = now - pace->last_timed;
    uint32_t untimed = pace->unbooked;
    bool disturbed = self->ledger.disturbed_at > pace->last_timed;
    pace->last_timed = now;
    pace->unbooked = 0;
    learn_typical(pace, call, ticks);
    if (untimed > 0)
        move_estimate(self, home, call,
                      LESSER((uint64_t)untimed * pace->typical, gap - LESSER(gap, ticks)));

    if (gap <= (untimed + 1) * dense_gap(call)) {
        pace->streak += pace->streak < UINT32_MAX;
    } else if (disturbed ||
               gap < (untimed + 1) * dense_gap(call) + LONG_CALL_US * ledger_scale.microsecond) {
        // An interrupt, a sample or a preemption must not end a long streak, but steady slowness
        // must.
        pace->streak -= LESSER(pace->streak, GREATER(pace->streak / 16, 2));
    } else {
        pace->streak = 0;
        pace->distrust += untimed > 0 && pace->distrust < MOST_DISTRUST;
    }
    if (pace->distrust == NEVER_UNTIMED)
        return untimed;
    uint32_t needed = (uint32_t)FIRST_STREAK << 2 * pace->distrust;
    if (pace->streak >= needed) {
        pace->streak = LESSER(pace->streak, needed + needed / 4);
        pace->skip = LEAST_SKIP + hash_mix(now) % SKIP_SPREAD;
    }
    return untimed;
}

void pace_review_caught(struct agent_thread *self, struct pace *pace, struct place call)
{
    uint64_t caught_at = self->ledger.caught_at, now = agent_now();
    self->ledger.caught_at = 0;
    uint64_t seen = now - caught_at;
    if (seen < LONG_CALL_US * ledger_scale.microsecond)
        return;
    // The sample fell at a random point of a long call, whose beginning nobody saw.
    uint64_t unseen = LESSER(seen, MOST_UNSEEN_US * ledger_scale.microsecond);
    struct place home = ledger_place(self);
    arena_ref team = self->shared.position.instance.team;
    struct late_stretch stretches[] = {{home, caught_at - unseen, team}, {call, now, team}};
    ledger_book_late(self, stretches, COUNT_OF(stretches));
    ledger_relabel(self, home);
    pace_interrupt(pace);
    pace->distrust = NEVER_UNTIMED;
}

struct place paced_begin_timed(struct agent_thread *self, struct cell *cell,
                               enum thread_state state)
{
    return ledger_enter(self, cell, state);
}

uint32_t paced_end_timed(struct agent_thread *self, struct place call, struct place before)
{
    // Only the call's last stretch counts: task bodies may have run inside it.
    uint64_t since = self->shared.position.since;
    ledger_move(self, before);
    return pace_end_timed(self, &call.cell->pace, call, before,
                          self->shared.position.since - since);
}
