#include "agent/ledger/throttle.h"

#include "base/hash.h"

enum {
    // Calls are dense if they come this often. Timing them would then cost a percent or more. Calls
    // that may be long vary more, so they must come more often still before they are estimated.
    DENSE_SPACING_US = 10,
    DENSE_SPACING_IF_LONG_US = 2,
    // So many dense calls are timed before the first run, which keeps brief bursts exact.
    DENSE_CALLS_NEEDED = 256,
    // A run has at least this many calls, and more if they fit into this time.
    RUN_CALLS = 32,
    RUN_US = 12,
    // No run of calls that may be long takes this long, unless it has a gap.
    GAP_US = 200,
    // A long call is followed by full timing for this many times its length. Long calls that make
    // up more than one part in so many of the time therefore keep their site fully timed.
    BACKOFF_FACTOR = 16,
    // The evidence on where a site's gaps lie covers about this many of the latest gaps.
    GAPS_REMEMBERED = 256,
};

bool throttle_is_long(uint64_t ticks)
{
    return ticks >= GAP_US * ledger_scale.microsecond;
}

// `part / whole` of `ticks`, without overflow or floating point, which the program may trap.
static uint64_t share_of(uint64_t ticks, uint64_t part, uint64_t whole)
{
    return ticks * ((part << 10) / whole) >> 10;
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

static void back_off(struct timing_throttle *throttle, uint64_t ticks, uint64_t now)
{
    throttle->timed_until = GREATER(throttle->timed_until, now + BACKOFF_FACTOR * ticks);
}

void throttle_note_long_call(struct timing_throttle *throttle, uint64_t ticks, uint64_t now)
{
    throttle_interrupt(throttle);
    throttle->gaps.in_calls += ticks;
    back_off(throttle, ticks, now);
}

// Takes note of a gap before a timed call. Its place is known if no call went untimed, or if a
// signal looked at the thread meanwhile. A sleeping thread gets no signals.
static void note_gap(const struct thread_ledger *ledger, struct timing_throttle *throttle,
                     uint64_t gap, bool had_untimed, uint64_t now)
{
    struct throttle_gaps *gaps = &throttle->gaps;
    bool slept = ledger->slept_at > throttle->last_timed;
    if (!slept && ledger->preempted_at > throttle->last_timed)
        return;
    gaps->in_calls -= gaps->in_calls / GAPS_REMEMBERED;
    gaps->between_calls -= gaps->between_calls / GAPS_REMEMBERED;
    if (!had_untimed || (!slept && ledger->sampled_at > throttle->last_timed)) {
        gaps->between_calls += gap;
        return;
    }
    gaps->unplaced += gap;
    // Backing off as often as the gap is likely to be a call spares a site that merely pauses.
    uint64_t suspect = gaps->in_calls + gap;
    if (hash_mix(now) % (suspect + gaps->between_calls) < suspect)
        back_off(throttle, gap, now);
}

// Divides the gaps that nobody saw as those were divided that were seen. They wait for evidence of
// about their own size; if the back-off brings none, they stay where they were booked.
static void place_gaps(struct agent_thread *self, struct timing_throttle *throttle,
                       const struct timed_call *call, uint64_t now)
{
    struct throttle_gaps *gaps = &throttle->gaps;
    uint64_t seen = gaps->in_calls + gaps->between_calls;
    if (2 * seen >= gaps->unplaced)
        move_estimate(self, call->home, call->target,
                      share_of(gaps->unplaced, gaps->in_calls, seen));
    else if (now < throttle->timed_until)
        return;
    gaps->unplaced = 0;
}

// A call stands in for others unless it was timed for a special reason, or was lengthened by a
// signal. Long calls are accounted for as gaps.
static void update_stand_in(const struct thread_ledger *ledger, struct timing_throttle *throttle,
                            const struct timed_call *call, uint64_t now)
{
    if (!throttle->interrupted && !throttle_is_long(call->ticks) &&
        ledger->sampled_at + call->ticks < now) {
        throttle->stand_in = call->ticks;
        throttle->stand_in_state = call->booked_as;
    }
    throttle->interrupted = false;
}

// Each call earns the dense spacing as credit, and the time that passes uses credit up.
static bool stays_dense(struct timing_throttle *throttle, const struct timed_call *call,
                        uint32_t calls, uint64_t elapsed)
{
    uint64_t spacing = (call->may_be_long ? DENSE_SPACING_IF_LONG_US : DENSE_SPACING_US) *
                       ledger_scale.microsecond;
    uint64_t credit = throttle->credit + calls * spacing, needed = DENSE_CALLS_NEEDED * spacing;
    throttle->credit = LESSER(credit - LESSER(credit, elapsed), 2 * needed);
    return throttle->credit >= needed;
}

static uint32_t next_run_length(uint32_t calls, uint64_t elapsed, uint64_t now)
{
    uint64_t fitting = RUN_US * ledger_scale.microsecond * calls / GREATER(elapsed, 1);
    uint64_t length = GREATER(LESSER(fitting, 2 * calls), RUN_CALLS);
    // The random part keeps a periodic pattern from hiding between the timed calls.
    return (uint32_t)(length + hash_mix(now) % (length / 2));
}

uint32_t throttle_end_timed(struct agent_thread *self, struct timing_throttle *throttle,
                            const struct timed_call *call)
{
    struct thread_ledger *ledger = &self->ledger;
    uint64_t now = self->shared.position.since, elapsed = now - throttle->last_timed;
    // Recursive tasks come this way every time, and there is nothing to estimate.
    if (throttle->interrupted && throttle->granted == 0 && !throttle_is_long(elapsed)) {
        throttle->interrupted = false;
        throttle->last_timed = now;
        return 0;
    }
    uint32_t untimed = throttle->granted - throttle->skip;
    throttle->granted = throttle->skip = 0;
    update_stand_in(ledger, throttle, call, now);

    uint64_t before_call = elapsed - LESSER(elapsed, call->ticks);
    uint64_t estimate = untimed * throttle->stand_in;
    if (untimed > 0) {
        call->target.cell->shared.untimed += untimed;
        move_estimate(self, call->home,
                      (struct charge_target){call->target.cell, throttle->stand_in_state},
                      estimate);
        throttle->outside_run =
            LESSER(throttle->outside_run, 0) + (int64_t)before_call - (int64_t)estimate;
    }
    if (UNLIKELY(throttle_is_long(elapsed)) && call->may_be_long && throttle->last_timed) {
        if (throttle_is_long(before_call))
            note_gap(ledger, throttle, before_call, untimed > 0, now);
        if (throttle_is_long(call->ticks) && ledger->preempted_at != now)
            throttle_note_long_call(throttle, call->ticks, now);
        if (throttle->gaps.unplaced)
            place_gaps(self, throttle, call, now);
    }
    throttle->last_timed = now;
    if (stays_dense(throttle, call, untimed + 1, elapsed) && now >= throttle->timed_until) {
        throttle->granted = throttle->skip = next_run_length(untimed + 1, elapsed, now);
        throttle->gaps.unplaced = 0;
        ledger->untimed_at = now;
    }
    return untimed;
}

void throttle_on_sample(struct agent_thread *self, uint64_t now)
{
    struct thread_ledger *ledger = &self->ledger;
    if (self->shared.position.untimed_state && !ledger->sampled_call.at) {
        ledger->sampled_call.previous_sample = ledger->sampled_at;
        ledger->sampled_call.at = now;
    }
    ledger->sampled_at = now;
}

void throttle_end_sampled(struct agent_thread *self, struct timing_throttle *throttle,
                          struct charge_target call)
{
    struct sampled_call sample = self->ledger.sampled_call;
    self->ledger.sampled_call.at = 0;
    uint64_t now = agent_now();
    if (!throttle_is_long(now - sample.at))
        return;
    // A signal falls at a random point of a call, so as much is likely to lie before it as after.
    uint64_t began = sample.at - LESSER(now - sample.at, sample.at - sample.previous_sample);
    struct charge_target home = ledger_target(self);
    arena_ref team = self->shared.position.instance.team;
    struct late_interval intervals[] = {{home, began, team}, {call, now, team}};
    uint64_t preempted = ledger_book_late(self, intervals, COUNT_OF(intervals));
    ledger_relabel(self, home);
    throttle->last_timed = now;
    uint64_t ticks = now - intervals[0].until;
    throttle_note_long_call(throttle, ticks - LESSER(ticks, preempted), now);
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
    cell->throttle.before_bodies = 0;
    drain_if_standing_in(cell);
    struct charge_target before = ledger_enter(self, cell, state);
    drain_if_standing_in(cell);
    return before;
}

uint32_t throttled_end_timed(struct agent_thread *self, struct charge_target target,
                             struct charge_target before)
{
    struct timing_throttle *throttle = &target.cell->throttle;
    drain_if_standing_in(target.cell);
    uint64_t now = agent_now(), ticks = now - self->shared.position.since;
    struct timed_call call = {.target = target, .home = before, .booked_as = target.state};
    call.may_be_long = target.state == STATE_IMBALANCE ||
                       (target.state == STATE_LOCK && !throttle->sees_contention);
    // Taking a free lock is overhead, and no wait.
    if (target.state == STATE_LOCK && ticks < self->ledger.longest_free_lock) {
        call.booked_as = STATE_OTHER;
        ledger_relabel(self, (struct charge_target){target.cell, STATE_OTHER});
    }
    ledger_move_at(self, before, now);
    uint64_t own_cost = throttle->granted ? ledger_scale.drained_call : ledger_scale.cost_in_call;
    ticks += throttle->before_bodies;
    call.ticks = ticks - LESSER(ticks, own_cost);
    return throttle_end_timed(self, throttle, &call);
}
