// Creating tasks and running their bodies.
//
// Both are booked to the task construct's cell: creating as `tasking`, a body as `work`. Bodies
// nest, since a task that waits runs others, so each run sets aside the state of the one around it
// in a `task_run` that the adapter keeps. A task's size is its own work, without those inside it.
//
// A body goes untimed only inside a creating call that is untimed too, where the runtime runs it at
// once. Its time then lands in the creator's work, and so can never pass for overhead or a wait.
//
// Tasks that create tasks are always timed. The agent's cost can then exceed their work, and no
// calibration knows it well enough, so samples correct it (split.h).
#pragma once

#include "agent/ledger/constructs.h"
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

// Inside a task, an estimate would blur that task's size.
static ALWAYS_INLINE bool task_creation_must_be_timed(const struct agent_thread *self)
{
    return self->ledger.member.span_task || self->ledger.cell->shared.kind == SITE_TASK;
}

// `creation` is a CREATION_ value: whether the runtime may also wait inside the call.
static ALWAYS_INLINE struct task_creation
task_creation_begin(struct agent_thread *self, struct site_counters *cell, int creation)
{
    if (UNLIKELY(creation != CREATION_PLAIN || task_creation_must_be_timed(self)))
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

// The shortcut for a flood of tasks: begins an untimed creation, if the thread's latest site is the
// task with this function and its turn has come. Returns the task's counters, or NULL.
static ALWAYS_INLINE struct site_counters *task_creation_repeat(struct agent_thread *self,
                                                                const void *function)
{
    struct site_counters *cell = self->ledger.member.recent;
    bool repeats = cell->address == function && cell->construct && cell_is_current(cell) &&
                   !task_creation_must_be_timed(self) && self->ledger.creation == CREATION_PLAIN;
    return LIKELY(repeats && throttle_begin_untimed(self, &cell->throttle, STATE_TASKING)) ? cell
                                                                                           : NULL;
}

static ALWAYS_INLINE void task_creation_end_repeat(struct agent_thread *self,
                                                   struct site_counters *cell)
{
    throttle_end_untimed(self, &cell->throttle, (struct charge_target){cell, STATE_TASKING});
}

// Notes a sample that fell into a timed interval of a task. For the signal handler.
void tasks_on_sample(struct agent_thread *self, enum code_owner owner, uint64_t weight,
                     uint64_t now);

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

// Whether a body is to go untimed. If so, task_body_end_untimed ends it.
static ALWAYS_INLINE bool task_body_begin_untimed(struct agent_thread *self,
                                                  struct site_counters *cell)
{
    if (!cell->task || self->shared.position.untimed_state != STATE_TASKING + 1 ||
        !throttle_begin_untimed(self, &cell->task->bodies, STATE_WORK))
        return false;
    cell->task->creator = self->ledger.cell;
    return true;
}

static ALWAYS_INLINE void task_body_end_untimed(struct agent_thread *self,
                                                struct site_counters *cell)
{
    // Any call into the runtime shows that this body was no tiny leaf.
    if (UNLIKELY(self->shared.position.untimed_state != STATE_WORK + 1))
        throttle_interrupt(&cell->task->bodies);
    throttle_end_untimed(self, &cell->task->bodies, (struct charge_target){cell, STATE_WORK});
    self->shared.position.untimed_state = STATE_TASKING + 1;
}

// `span` is the task's record, if the span is followed. The caller counts the task.
static ALWAYS_INLINE void task_run_begin(struct agent_thread *self, struct task_run *run,
                                         struct site_counters *cell, struct span_task *span)
{
    run->cell = cell;
    run->is_runtimes_own = false;
    run->timed = span || !task_body_begin_untimed(self, cell);
    if (run->timed)
        task_run_begin_timed(self, run, span);
}

// `earlier_work` is that of the task's earlier runs; returns the work of all of them.
static ALWAYS_INLINE uint64_t task_run_end(struct agent_thread *self, const struct task_run *run,
                                           bool finished, uint64_t earlier_work)
{
    if (run->timed)
        return task_run_end_timed(self, run, finished, earlier_work);
    task_body_end_untimed(self, run->cell);
    return earlier_work;
}
