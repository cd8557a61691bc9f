#include "agent/ledger/lifecycle.h"

#include "agent/ledger/calibration.h"
#include "agent/ledger/locks.h"
#include "agent/ledger/region_stats.h"
#include "agent/ledger/tasks.h"
#include "agent/ledger/teams.h"
#include "agent/sampling/sampler.h"

#include <string.h>

static void forget_position(struct agent_thread *self)
{
    struct thread_ledger *ledger = &self->ledger;
    struct ompt_notes kept = {.frames = ledger->ompt.frames,
                              .frame_capacity = ledger->ompt.frame_capacity};
    memset(ledger, 0, offsetof(struct thread_ledger, memory));
    ledger->ompt = kept;
    memset(&self->shared.position, 0, sizeof self->shared.position);
}

static void forget_previous_thread(struct agent_thread *self)
{
    forget_position(self);
    cells_reset(self);
    self->shared.transitions = 0;
    self->shared.in_team = false;
}

static void enter_serial_code(struct agent_thread *self, struct site_counters *serial,
                              bool pool_thread)
{
    self->ledger.serial = serial;
    membership_begin(&self->ledger.member, NULL, serial);
    self->shared.position.serial_cell = serial->ref;
    self->shared.position.since = self->shared.began;
    ledger_relabel(self, (struct charge_target){serial, pool_thread ? STATE_IDLE : STATE_WORK});
}

void ledger_prepare(struct agent_thread *self)
{
    if (agent.process->event_cost != 0)
        return;
    forget_previous_thread(self);
    ledger_calibrate(self);
}

bool ledger_thread_begin(struct agent_thread *self, bool pool_thread)
{
    forget_previous_thread(self);
    struct site_counters *serial = cells_create_serial(self);
    if (!serial)
        return false;
    enter_serial_code(self, serial, pool_thread);
    ledger_start_clocks(self);
    return true;
}

void ledger_thread_resume(struct agent_thread *self, bool pool_thread)
{
    struct site_counters *serial = self->ledger.serial;
    forget_position(self);
    enter_serial_code(self, serial, pool_thread);
    ledger_start_clocks_from(self, &self->shared.first_usage);
}

void ledger_thread_end(struct agent_thread *self)
{
    team_leave_for_good(self);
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

void ledger_on_signal(struct agent_thread *self)
{
    uint64_t now = agent_now();
    throttle_on_signal(self, now);
    locks_on_signal(self, now);
    self->ledger.member.segment.is_observed = true;
}

void ledger_on_sample(struct agent_thread *self, enum code_owner owner, uint64_t weight,
                      uint64_t now)
{
    if (!throttle_on_sample(self, owner, weight, now))
        tasks_on_sample(self, owner, weight, now);
}
