#include "agent/ledger/lifecycle.h"

#include "agent/ledger/calibration.h"
#include "agent/ledger/locks.h"
#include "agent/ledger/region_stats.h"
#include "agent/ledger/teams.h"
#include "agent/sampling/sampler.h"

#include <string.h>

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
    if (agent.process->event_cost == 0) {
        forget_previous_thread(self);
        ledger_calibrate(self);
    }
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
    uint64_t now = agent_now();
    throttle_on_sample(self, now);
    locks_on_sample(self, now);
    self->ledger.member.segment.is_observed = true;
}
