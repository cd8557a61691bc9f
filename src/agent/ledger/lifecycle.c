#include "agent/ledger/lifecycle.h"

#include "agent/ledger/region_stats.h"
#include "agent/ledger/teams.h"
#include "agent/ledger/transition.h"
#include "agent/sampling/sampler.h"

#include <string.h>

enum { COST_ROUNDS = 4, COST_STEPS = 50 };

static void set_scale(void)
{
    uint64_t clock_read = UINT64_MAX;
    for (int round = 0; round < COST_STEPS; round++) {
        uint64_t before = agent_now();
        clock_read = LESSER(clock_read, agent_now() - before);
    }
    ledger_scale = (struct ledger_scale){
        .microsecond = GREATER(agent.session->ticks_per_second / 1000000, 1),
        .long_interval = agent.session->snapshots.period,
        .clock_read = clock_read,
    };
}

// The best of a few rounds, so that an interrupt does not count.
static void measure_transition_cost(struct agent_thread *self)
{
    uint64_t best = UINT64_MAX;
    for (int round = 0; round < COST_ROUNDS; round++) {
        uint64_t before = agent_now();
        for (int step = 0; step < COST_STEPS; step++) {
            ledger_move(self, ledger_target(self));
            atomic_signal_fence(memory_order_seq_cst);
        }
        best = LESSER(best, agent_now() - before);
    }
    // Finding the site and keeping its counts costs about as much again as the transition.
    best *= 2;
    ledger_scale.hook_residue = best / COST_STEPS;
    self->shared.transitions = 0;
    agent.process->event_cost = (uint32_t)GREATER(best * (1000 / COST_STEPS), 1);
}

static void forget_previous_thread(struct agent_thread *self)
{
    struct thread_ledger *ledger = &self->ledger;
    struct ompt_notes kept = {.frames = ledger->ompt.frames,
                              .frame_capacity = ledger->ompt.frame_capacity};
    memset(ledger, 0, offsetof(struct thread_ledger, memory));
    ledger->ompt = kept;
    cells_reset(self);
    memset(&self->shared.position, 0, sizeof self->shared.position);
    self->shared.transitions = 0;
    self->shared.in_team = false;
}

bool ledger_thread_begin(struct agent_thread *self, bool pool_thread)
{
    bool first = agent.process->event_cost == 0;
    if (first)
        set_scale();
    forget_previous_thread(self);
    struct site_counters *serial = cells_create_serial(self);
    if (!serial)
        return false;
    self->ledger.serial = serial;
    membership_begin(&self->ledger.member, NULL, serial);
    self->shared.position.serial_cell = serial->ref;
    self->shared.position.since = self->shared.began;
    ledger_relabel(self, (struct charge_target){serial, pool_thread ? STATE_IDLE : STATE_WORK});
    ledger_start_clocks(self);
    if (first)
        measure_transition_cost(self);
    return true;
}

void ledger_thread_end(struct agent_thread *self)
{
    if (self->shared.position.parked)
        team_settle(self, self->shared.ended);
    else
        ledger_book_noteworthy(self, self->shared.ended);
    if (agent.session->event_count > 0)
        sampler_book_events(self, &self->ledger.member.region->shared);
}

bool ledger_is_forking(const struct agent_thread *self)
{
    return self->shared.position.state == STATE_CREATION;
}

void ledger_reset_after_fork(void)
{
    shared_clock_reset();
}

bool ledger_relies_on_signals(const struct agent_thread *self)
{
    return self->ledger.untimed_at &&
           agent_now() - self->ledger.untimed_at < agent.session->ticks_per_second;
}

void ledger_on_sample(struct agent_thread *self)
{
    struct thread_ledger *ledger = &self->ledger;
    uint64_t now = agent_now();
    if (self->shared.position.untimed_state && !ledger->caught_at) {
        ledger->before_catch = now - ledger->sampled_at;
        ledger->caught_at = now;
    }
    ledger->sampled_at = ledger->disturbed_at = now;
    self->ledger.repeated_lock.from = NULL;
    struct arena_position *position = &self->shared.position;
    for (int at = 0; at < LESSER(position->held_count, MOST_HELD_LOCKS); at++)
        if (!position->held[at].since)
            position->held[at].since = now;
}
