// Creating tasks and running their bodies.
//
// Both are booked to the task construct's cell: creating as `tasking`, a body as `work`. Bodies
// nest, since a task that waits runs others, so each run sets aside the state of the one around it
// in a `task_run` that the adapter keeps. A task's size is its own work, without those inside it.
//
// A body goes untimed only inside a creating call that is untimed too, where the runtime runs it at
// once. Its time then lands in the creator's work, and so can never pass for overhead or a wait.
#pragma once

#include "agent/ledger/histogram.h"
#include "agent/ledger/span.h"
#include "agent/ledger/throttle.h"

struct task_detail {
    struct timing_throttle bodies;
    struct site_counters *creator; // Whose work holds the time of the untimed bodies.
    struct octave_index sizes;
};

// A call that creates tasks, and may run some.
struct task_creation {
    struct throttled_call call;
    int outer_creation;
};

// `creation` is a CREATION_ value: whether the runtime may also wait inside the call.
static ALWAYS_INLINE struct task_creation
task_creation_begin(struct agent_thread *self, struct site_counters *cell, int creation)
{
    // Inside a task, an estimate would blur that task's size.
    if (UNLIKELY(creation != CREATION_PLAIN || self->ledger.member.span_task ||
                 self->ledger.cell->shared.kind == SITE_TASK))
        throttle_interrupt(&cell->throttle);
    struct task_creation begun = {throttled_begin(self, cell, STATE_TASKING),
                                  self->ledger.creation};
    self->ledger.creation = creation;
    return begun;
}

static ALWAYS_INLINE void task_creation_end(struct agent_thread *self, struct task_creation begun)
{
    self->ledger.creation = begun.outer_creation;
    throttled_end(self, begun.call, STATE_TASKING);
}

// One uninterrupted run of a task's body. An untied task may have several.
struct task_run {
    struct site_counters *cell;
    bool timed;
    bool is_runtimes_own; // It only makes more tasks, and so has no size.
    uint8_t outer_untimed_state;
    uint8_t outer_creation;
    struct charge_target before;
    uint64_t outer_work, transitions;
    struct span_task *outer_span_task;
};

void task_run_begin_timed(struct agent_thread *self, struct task_run *run, struct span_task *span);
uint64_t task_run_end_timed(struct agent_thread *self, const struct task_run *run, bool finished,
                            uint64_t earlier_work);

// `span` is the task's record, if the span is followed. The caller counts the task.
static ALWAYS_INLINE void task_run_begin(struct agent_thread *self, struct task_run *run,
                                         struct site_counters *cell, struct span_task *span)
{
    run->cell = cell;
    run->is_runtimes_own = false;
    run->outer_untimed_state = self->shared.position.untimed_state;
    run->timed = span || !cell->task || run->outer_untimed_state != STATE_TASKING + 1 ||
                 !throttle_begin_untimed(self, &cell->task->bodies, STATE_WORK);
    if (run->timed)
        task_run_begin_timed(self, run, span);
    else
        cell->task->creator = self->ledger.cell;
}

// `earlier_work` is that of the task's earlier runs; returns the work of all of them.
static ALWAYS_INLINE uint64_t task_run_end(struct agent_thread *self, const struct task_run *run,
                                           bool finished, uint64_t earlier_work)
{
    if (run->timed) {
        earlier_work = task_run_end_timed(self, run, finished, earlier_work);
    } else {
        // Any call into the runtime shows that this body was no tiny leaf.
        if (UNLIKELY(self->shared.position.untimed_state != STATE_WORK + 1))
            throttle_interrupt(&run->cell->task->bodies);
        throttle_end_untimed(self, &run->cell->task->bodies,
                             (struct charge_target){run->cell, STATE_WORK});
    }
    self->shared.position.untimed_state = run->outer_untimed_state;
    return earlier_work;
}
