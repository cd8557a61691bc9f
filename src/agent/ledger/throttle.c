#include "agent/ledger/throttle.h"

#include "agent/ledger/cells.h"
#include "agent/ledger/split.h"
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
    RUN_US = 24,
    // No run of calls that may be long takes this long, unless it has a gap.
    GAP_US = 200,
    // A long call is followed by full timing for this many times its length. Long calls that make
    // up more than one part in so many of the time therefore keep their site fully timed.
    BACKOFF_FACTOR = 16,
    // The evidence on where a site's gaps lie covers about this many of the latest gaps.
    GAPS_REMEMBERED = 256,
    // Correcting the estimates takes several divisions, so it waits for this many runs.
    RUNS_BETWEEN_CORRECTIONS = 8,
};

// The split of a site's runs between its calls, the agent and their home.
struct run_split {
    struct split total;
    uint64_t runs;
    const struct site_counters *home;
    uint64_t home_before;               // What `home` held when the present run began.
    struct sample_total samples_before; // The thread's, when the present run began.
    uint64_t in_calls, in_other;        // The weights of that run's samples.
};

bool throttle_is_long(uint64_t ticks)
{
    return ticks >= GAP_US * ledger_scale.microsecond;
}

static uint64_t move_estimate(struct agent_thread *self, struct charge_target from,
                              struct charge_target to, uint64_t ticks)
{
    ticks = split_move(from, to, ticks);
    if (from.state == STATE_WORK)
        self->ledger.own_work -= LESSER(ticks, self->ledger.own_work);
    return ticks;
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
                      split_share(gaps->unplaced, gaps->in_calls, seen));
    else if (now < throttle->timed_until)
        return;
    gaps->unplaced = 0;
}

// Whether a signal fell into the call that ended at `now`, or the reporting of an earlier interval,
// which comes after the clock is read and may take system calls.
static bool was_disturbed(const struct thread_ledger *ledger, uint64_t ticks, uint64_t now)
{
    uint64_t most = ticks + ledger_scale.microsecond;
    return now - ledger->sampled_at <= most ||
           (ledger->reported_at != now && now - ledger->reported_at <= most);
}

// A call stands in for others unless it was timed for a special reason, or was disturbed.
// Long calls are accounted for as gaps.
static void update_stand_in(const struct thread_ledger *ledger, struct timing_throttle *throttle,
                            const struct timed_call *call, uint64_t now)
{
    if (!throttle->interrupted && !throttle_is_long(call->ticks) &&
        !was_disturbed(ledger, call->ticks, now)) {
        throttle->stand_in = call->ticks;
        throttle->stand_in_state = throttle->sees_contention ? STATE_OTHER : call->booked_as;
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

static void claim_other_samples(struct thread_ledger *ledger, struct run_split *split)
{
    split->in_other += ledger->sampled_call.in_other;
    ledger->sampled_call.in_other = 0;
}

// Samples overstate waiting: a thread that a signal has stopped makes the others wait just when
// their own signals arrive. A lock that is mostly free is overhead, though.
static bool samples_can_judge(const struct timed_call *call)
{
    const uint64_t *time = call->target.cell->shared.time;
    if (call->target.state == STATE_LOCK)
        return time[STATE_LOCK] < time[STATE_OTHER];
    return call->target.state != STATE_IMBALANCE && call->target.state != STATE_MPI;
}

// Books the untimed calls of the run that `call` ends, and returns their estimate.
static uint64_t book_run(struct agent_thread *self, const struct timing_throttle *throttle,
                         const struct timed_call *call, uint32_t untimed, uint64_t elapsed)
{
    struct site_counters *cell = call->target.cell;
    cell->shared.untimed += untimed;
    self->ledger.untimed_home = call->home.cell;
    uint64_t estimate = untimed * throttle->stand_in;
    // Where calls vary little, an estimate far beyond the run comes from an interrupt.
    if (!call->may_be_long)
        estimate = LESSER(estimate, 2 * elapsed);
    uint64_t moved = move_estimate(
        self, call->home, (struct charge_target){cell, throttle->stand_in_state}, estimate);
    struct run_split *split = throttle->split;
    if (!split)
        return estimate;
    claim_other_samples(&self->ledger, split);
    if (throttle_is_long(elapsed) || split->home != call->home.cell || !samples_can_judge(call))
        return estimate;
    struct split *total = &split->total;
    total->ticks += elapsed;
    total->calls += untimed + 1;
    total->samples.count += self->ledger.samples.count - split->samples_before.count;
    total->samples.weight += self->ledger.samples.weight - split->samples_before.weight;
    total->in_calls.timed += estimate;
    total->in_calls.corrected -= (int64_t)(estimate - moved);
    total->in_calls.weight += split->in_calls;
    total->in_other.weight += split->in_other;
    if (++split->runs % RUNS_BETWEEN_CORRECTIONS != 0)
        return estimate;
    struct charge_target other = {cell, STATE_OTHER};
    split_correct(total, &total->in_calls, call->home,
                  call->target.state == STATE_LOCK ? other : call->target);
    split_correct(total, &total->in_other, call->home, other);
    return estimate;
}

static void begin_run(struct agent_thread *self, struct timing_throttle *throttle,
                      const struct timed_call *call, uint32_t length)
{
    struct thread_ledger *ledger = &self->ledger;
    throttle->granted = throttle->skip = length;
    throttle->gaps.unplaced = 0;
    ledger->untimed_at = throttle->last_timed;
    if (!throttle->split && !(throttle->split = cells_allocate(self, sizeof *throttle->split)))
        return;
    struct run_split *split = throttle->split;
    // A correction must go back to the place where the time passed.
    if (split->home != call->home.cell)
        *split = (struct run_split){.home = call->home.cell};
    split->home_before = split->home->shared.time[call->home.state];
    split->samples_before = ledger->samples;
    split->in_calls = split->in_other = 0;
}

// How much of the time since the run began can have passed in its calls. They are booked at home,
// so a pause that was booked elsewhere, such as one between two regions, lies outside them.
static uint64_t time_at_home(const struct timing_throttle *throttle, const struct timed_call *call)
{
    const struct run_split *split = throttle->split;
    if (!split || split->home != call->home.cell)
        return UINT64_MAX;
    uint64_t booked = split->home->shared.time[call->home.state];
    return booked - LESSER(booked, split->home_before);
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
    uint64_t gap = untimed > 0 ? LESSER(before_call, time_at_home(throttle, call)) : before_call;
    if (untimed > 0) {
        uint64_t estimate = book_run(self, throttle, call, untimed, elapsed);
        throttle->outside_run =
            LESSER(throttle->outside_run, 0) + (int64_t)before_call - (int64_t)estimate;
    }
    if (UNLIKELY(throttle_is_long(elapsed)) && call->may_be_long && throttle->last_timed) {
        if (throttle_is_long(gap))
            note_gap(ledger, throttle, gap, untimed > 0, now);
        if (throttle_is_long(call->ticks) && ledger->preempted_at != now)
            throttle_note_long_call(throttle, call->ticks, now);
        if (throttle->gaps.unplaced)
            place_gaps(self, throttle, call, now);
    }
    throttle->last_timed = now;
    if (stays_dense(throttle, call, untimed + 1, elapsed) && now >= throttle->timed_until)
        begin_run(self, throttle, call, next_run_length(untimed + 1, elapsed, now));
    return untimed;
}

void throttle_on_signal(struct agent_thread *self, uint64_t now)
{
    struct thread_ledger *ledger = &self->ledger;
    if (self->shared.position.untimed_state && !ledger->sampled_call.at) {
        ledger->sampled_call.previous_sample = ledger->sampled_at;
        ledger->sampled_call.at = now;
        ledger->sampled_call.pending = true;
    }
    ledger->sampled_at = now;
}

bool throttle_on_sample(struct agent_thread *self, enum code_owner owner, uint64_t weight,
                        uint64_t now)
{
    struct thread_ledger *ledger = &self->ledger;
    const struct arena_position *position = &self->shared.position;
    ledger->samples.count++;
    ledger->samples.weight += weight;
    if (position->state != STATE_WORK || throttle_is_long(now - ledger->untimed_at) ||
        (!position->untimed_state && ledger->cell != ledger->untimed_home))
        return false;
    enum thread_state state = position->untimed_state ? position->untimed_state - 1 : STATE_WORK;
    if (owner == CODE_AGENT || (owner == CODE_RUNTIME && state == STATE_WORK)) {
        ledger->sampled_call.in_other += weight;
    } else if (position->untimed_state) {
        if (ledger->sampled_call.state != state)
            ledger->sampled_call.in_call = 0;
        ledger->sampled_call.state = (uint8_t)state;
        ledger->sampled_call.in_call += weight;
    }
    ledger->sampled_call.pending = true;
    return true;
}

// A sample in a call that creates a task is not for the body that ends inside that call.
static void claim_samples(struct thread_ledger *ledger, struct run_split *split,
                          enum thread_state state)
{
    claim_other_samples(ledger, split);
    if (ledger->sampled_call.state == state) {
        split->in_calls += ledger->sampled_call.in_call;
        ledger->sampled_call.in_call = 0;
    }
    ledger->sampled_call.pending = state == STATE_WORK && ledger->sampled_call.in_call;
}

void throttle_end_sampled(struct agent_thread *self, struct timing_throttle *throttle,
                          struct charge_target call)
{
    struct sampled_call sample = self->ledger.sampled_call;
    self->ledger.sampled_call.at = 0;
    if (throttle->split)
        claim_samples(&self->ledger, throttle->split, call.state);
    uint64_t now = agent_now();
    if (!sample.at || !throttle_is_long(now - sample.at))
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
