// Barriers, waits for tasks and reductions, as OMPT reports them.
#include "agent/ledger/teams.h"
#include "agent/ledger/workshare.h"
#include "agent/ompt/callbacks.h"
#include "agent/ompt/frames.h"

// Before version 5.1 one kind served for the ends of regions and of worksharing constructs.
static bool closes_region(const struct team *team, int kind, const void *code)
{
    if (kind == OMPT_SYNC_BARRIER_PARALLEL || kind == OMPT_SYNC_BARRIER_TEAMS)
        return true;
    return (kind == OMPT_SYNC_BARRIER_IMPLICIT || kind == OMPT_SYNC_BARRIER) &&
           (!code || (team && code == team->announced_at));
}

static struct site_counters *cell_of_wait(struct agent_thread *self, int kind, const void *code)
{
    struct membership *member = &self->ledger.member;
    bool for_tasks = kind == OMPT_SYNC_TASKWAIT || kind == OMPT_SYNC_TASKGROUP;
    bool closes_workshare = kind == OMPT_SYNC_BARRIER_IMPLICIT ||
                            kind == OMPT_SYNC_BARRIER_WORKSHARE || self->ledger.ompt.reducing;
    if (!for_tasks && closes_workshare && member->last_workshare)
        return member->last_workshare;
    enum site_kind site = kind == OMPT_SYNC_TASKWAIT    ? SITE_TASKWAIT
                          : kind == OMPT_SYNC_TASKGROUP ? SITE_TASKGROUP
                                                        : SITE_BARRIER;
    struct site_counters *cell = cell_of_site(self, site, ompt_site(self, code));
    cell->shared.count++;
    return cell;
}

static void begin_wait(struct agent_thread *self, int kind, const void *code)
{
    struct ompt_frame *frame = frame_push(self, FRAME_WAIT);
    if (!frame)
        return;
    struct site_counters *cell = cell_of_wait(self, kind, code);
    self->shared.position.untimed_state = 0;
    if (kind == OMPT_SYNC_TASKWAIT || kind == OMPT_SYNC_TASKGROUP)
        frame->after = ledger_enter(self, cell, STATE_TASK_WAIT);
    else
        throttled_keep(&frame->barrier, barrier_begin(self, cell));
}

static void end_wait(struct agent_thread *self, int kind)
{
    const struct ompt_frame *frame = frame_pop(self, FRAME_WAIT);
    if (!frame)
        return;
    if (kind != OMPT_SYNC_TASKWAIT && kind != OMPT_SYNC_TASKGROUP) {
        barrier_end(self, frame->barrier);
        return;
    }
    ledger_move(self, frame->after);
    if (kind == OMPT_SYNC_TASKWAIT && self->ledger.member.span_task)
        span_taskwait_end(self);
}

void on_sync_region_wait(int kind, int endpoint, ompt_data *parallel, ompt_data *task,
                         const void *code)
{
    struct agent_thread *self = thread_self();
    if (!self || kind == OMPT_SYNC_REDUCTION)
        return;
    if (UNLIKELY(frame_top(self, FRAME_TASK)) && endpoint == OMPT_END)
        frames_end_stray_tasks(self, task);
    // The runtime's hidden threads wait for work at barriers of their own.
    if (self->shared.position.state == STATE_IDLE)
        return;
    const struct team *team = self->ledger.member.team;
    if (endpoint == OMPT_END) {
        // The end of a closing barrier comes without a region, and for a worker far too late.
        if (parallel && !closes_region(team, kind, code))
            end_wait(self, kind);
        else if (self->shared.position.parked)
            team_expect_join(self);
    } else if (!closes_region(team, kind, code)) {
        begin_wait(self, kind, code);
    } else if (team && !self->shared.position.parked) {
        team_arrive(self);
    }
}

// Only asked for when the span is followed.
void on_sync_region(int kind, int endpoint, ompt_data *parallel IGNORED, ompt_data *task IGNORED,
                    const void *code IGNORED)
{
    struct agent_thread *self = thread_self();
    if (!self || kind != OMPT_SYNC_TASKGROUP || !self->ledger.member.span_task)
        return;
    if (endpoint == OMPT_BEGIN)
        span_group_begin(self);
    else
        span_group_end(self);
}

void on_reduction(int kind IGNORED, int endpoint, ompt_data *parallel IGNORED,
                  ompt_data *task IGNORED, const void *code IGNORED)
{
    struct agent_thread *self = thread_self();
    if (!self)
        return;
    // Outside a barrier the two events lie in different calls, which hooks have timed already.
    struct ompt_frame *frame;
    if (endpoint == OMPT_BEGIN && self->shared.position.state == STATE_IMBALANCE &&
        (frame = frame_push(self, FRAME_REDUCTION)))
        frame->after = ledger_enter(self, self->ledger.cell, STATE_REDUCTION);
    else if (endpoint == OMPT_END && (frame = frame_pop(self, FRAME_REDUCTION)))
        ledger_move(self, frame->after);
}
