#include "agent/ledger/tasks.h"

#include "agent/ledger/cells.h"
#include "agent/ledger/histogram.h"
#include "agent/ledger/split.h"

// A wait this short that ends with a task was the runtime fetching that task.
enum { LONGEST_SWITCH_US = 2 };

static bool is_waiting_for_tasks(enum thread_state state)
{
    return state == STATE_IMBALANCE || state == STATE_TASK_WAIT;
}

// A body that starts inside a creating call shows that the call has been waiting, or will be.
static void explain_time_before(struct agent_thread *self, struct task_run *run, uint64_t now)
{
    struct thread_ledger *ledger = &self->ledger;
    uint64_t waited = now - self->shared.position.since;
    bool brief = waited <= LONGEST_SWITCH_US * ledger_scale.microsecond;
    if (run->before.state == STATE_TASKING && ledger->creation != CREATION_PLAIN) {
        run->before.state = STATE_TASK_WAIT;
        if (ledger->creation == CREATION_MAY_WAIT_FIRST && !brief)
            ledger_relabel(self, run->before);
    } else if (run->before.state == STATE_TASKING) {
        run->before.cell->throttle.before_bodies +=
            waited - LESSER(waited, ledger_scale.cost_in_call);
    } else if (is_waiting_for_tasks(run->before.state) && brief) {
        ledger_relabel(self, (struct charge_target){run->cell, STATE_TASKING});
    }
}

void task_run_begin_timed(struct agent_thread *self, struct task_run *run, struct span_task *span)
{
    struct thread_ledger *ledger = &self->ledger;
    if (!run->cell->task)
        run->cell->task = cells_allocate(self, sizeof *run->cell->task);
    run->outer_untimed_state = self->shared.position.untimed_state;
    self->shared.position.untimed_state = 0;
    ledger->sampled_call.at = 0;
    run->outer_span_task = ledger->member.span_task;
    if (span)
        span_task_resume(span);

    uint64_t now = agent_now();
    run->before = ledger_target(self);
    explain_time_before(self, run, now);
    ledger_move_at(self, (struct charge_target){run->cell, STATE_WORK}, now);

    run->outer_work = ledger->own_work;
    run->outer_creation = ledger->creation;
    run->transitions = self->shared.transitions;
    ledger->own_work = 0;
    ledger->creation = CREATION_PLAIN;
    ledger->member.span_task = span;
}

void tasks_on_sample(struct agent_thread *self, enum code_owner owner, uint64_t weight,
                     uint64_t now)
{
    const struct arena_position *position = &self->shared.position;
    struct site_counters *cell = self->ledger.cell;
    volatile struct sampled_interval *sample = &self->ledger.sampled_interval;
    if (owner == CODE_UNKNOWN || sample->cell ||
        (cell->shared.kind != SITE_TASK && cell->shared.kind != SITE_TASKWAIT) ||
        now - position->since >= ledger_scale.long_interval)
        return;
    sample->works = position->state == STATE_WORK;
    sample->in_other = owner == CODE_AGENT || (owner == CODE_RUNTIME && sample->works);
    sample->weight = weight;
    sample->cell = cell;
}

static void correct_agent_cost(struct agent_thread *self)
{
    struct sampled_interval sample = self->ledger.sampled_interval;
    self->ledger.sampled_interval.cell = NULL;
    struct site_counters *cell = sample.cell;
    if (!cell->brief_splits)
        cell->brief_splits = cells_allocate(self, COUNT_OF(cell->brief) * sizeof(struct split));
    if (!cell->brief_splits)
        return;
    struct split *split = &cell->brief_splits[sample.works];
    split->ticks = cell->brief[sample.works].ticks;
    split->calls = cell->brief[sample.works].count;
    split->samples.count++;
    split->samples.weight += sample.weight;
    split->in_other.weight += sample.in_other ? sample.weight : 0;
    split->in_other.timed =
        split->calls * (sample.works ? ledger_scale.cost_in_work : ledger_scale.cost_in_call);
    enum thread_state outside_work =
        cell->shared.kind == SITE_TASK ? STATE_TASKING : STATE_TASK_WAIT;
    split_correct(split, &split->in_other,
                  (struct charge_target){cell, sample.works ? STATE_WORK : outside_work},
                  (struct charge_target){cell, STATE_OTHER});
}

uint64_t task_run_end_timed(struct agent_thread *self, const struct task_run *run, bool finished,
                            uint64_t earlier_work)
{
    struct thread_ledger *ledger = &self->ledger;
    bool leaf = self->shared.transitions == run->transitions;
    ledger_move(self, run->before);
    if (ledger->member.span_task)
        span_task_pause(self, finished);
    uint64_t work = ledger->own_work;
    ledger->own_work = run->outer_work;
    ledger->creation = run->outer_creation;
    ledger->member.span_task = run->outer_span_task;
    self->shared.position.untimed_state = run->outer_untimed_state;
    if (UNLIKELY(ledger->sampled_interval.cell))
        correct_agent_cost(self);

    struct task_detail *detail = run->cell->task;
    if (!detail || run->is_runtimes_own)
        return earlier_work + work;
    struct timed_call body = {.target = {run->cell, STATE_WORK},
                              .home = {detail->creator ? detail->creator : run->cell, STATE_WORK},
                              .booked_as = STATE_WORK,
                              .may_be_long = true,
                              .ticks = work};
    uint32_t untimed = throttle_end_timed(self, &detail->bodies, &body);
    if (!leaf || !finished || earlier_work)
        throttle_interrupt(&detail->bodies);
    if (untimed)
        histogram_add(self, &detail->sizes, &run->cell->shared.sizes, detail->bodies.stand_in,
                      untimed);
    if (finished)
        histogram_add(self, &detail->sizes, &run->cell->shared.sizes, earlier_work + work, 1);
    return earlier_work + work;
}
