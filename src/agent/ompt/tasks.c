// Tasks, as OMPT reports them.
#include "agent/ompt/callbacks.h"
#include "agent/ompt/frames.h"

// A task's word is a pointer to its record for the span, which then holds the word; or else these
// flags, the construct's number, and the work of the task's earlier runs.
enum {
    WORD_PACKED = 1,
    WORD_STARTED = 2,
    WORD_UNTIED = 4,
    WORD_CONSTRUCT_SHIFT = 4,
    WORD_WORK_SHIFT = 16,
};

static struct span_task *span_of(const ompt_data *task)
{
    return task->value & WORD_PACKED ? NULL : task->pointer;
}

static uint64_t *word_of(ompt_data *task)
{
    return span_of(task) ? span_task_note(task->pointer) : &task->value;
}

// A large taskloop is split by tasks of the runtime's own, which look like the loop's.
static const struct task_construct *unmask_splitter(struct agent_thread *self)
{
    struct ompt_frame *frame = frame_top(self, FRAME_TASK);
    if (!frame)
        return NULL;
    if (!frame->run.is_runtimes_own) {
        frame->run.is_runtimes_own = true;
        frame->run.cell->shared.count--;
        if (frame->run.timed)
            ledger_relabel(self, (struct charge_target){frame->run.cell, STATE_TASKING});
    }
    return frame->construct;
}

// `omp_all_memory` had a null address in libomp for some releases before it had a type.
static enum span_dependence decode_dependence(struct ompt_dependence dependence)
{
    if (dependence.type == OMPT_DEPEND_IN)
        return SPAN_DEPEND_IN;
    if (dependence.type == OMPT_DEPEND_INOUTSET)
        return SPAN_DEPEND_INOUTSET;
    bool is_all = !dependence.variable.pointer || dependence.type == OMPT_DEPEND_OUT_ALL_MEMORY ||
                  dependence.type == OMPT_DEPEND_INOUT_ALL_MEMORY;
    return is_all ? SPAN_DEPEND_ALL_MEMORY : SPAN_DEPEND_OUT;
}

static void begin_wait_for_dependences(struct agent_thread *self, const void *code)
{
    struct ompt_frame *frame = frame_push(self, FRAME_DEPENDENCES);
    if (!frame)
        return;
    struct site_counters *cell = cell_of_site(self, SITE_TASKWAIT, ompt_site(self, code));
    cell->shared.count++;
    frame->after = ledger_enter(self, cell, STATE_TASK_WAIT);
    frame->dependence_count = 0;
}

static void end_wait_for_dependences(struct agent_thread *self)
{
    const struct ompt_frame *frame = frame_pop(self, FRAME_DEPENDENCES);
    if (!frame)
        return;
    ledger_move(self, frame->after);
    for (int at = 0; at < frame->dependence_count && self->ledger.member.span_task; at++)
        span_wait_for(self, frame->dependences[at].variable.pointer,
                      decode_dependence(frame->dependences[at]));
}

void on_task_create(ompt_data *parent IGNORED, const void *frame IGNORED, ompt_data *task,
                    int flags, int has_dependences IGNORED, const void *code)
{
    task->value = 0;
    struct agent_thread *self = thread_self();
    if (!self)
        return;
    if (UNLIKELY(flags & OMPT_TASK_TASKWAIT)) {
        begin_wait_for_dependences(self, code);
        return;
    }
    if (!(flags & (OMPT_TASK_EXPLICIT | OMPT_TASK_TARGET)))
        return;
    struct ompt_notes *notes = &self->ledger.ompt;
    const struct task_construct *construct = notes->creating ? notes->creating : notes->undeferred;
    notes->undeferred = NULL;
    if (UNLIKELY(!construct))
        construct = ompt_is_program_code(code) ? construct_of(site_of_call(self, code))
                                               : unmask_splitter(self);
    if (!construct)
        return;
    uint64_t packed = WORD_PACKED | (flags & OMPT_TASK_UNTIED ? WORD_UNTIED : 0) |
                      (uint64_t)(construct - task_constructs) << WORD_CONSTRUCT_SHIFT;
    if (UNLIKELY(self->ledger.member.span_task))
        task->pointer = span_task_create(self, cell_of_construct(self, construct)->shared.code);
    *word_of(task) = packed;
}

// Only asked for when the span is followed.
void on_dependences(ompt_data *task, const struct ompt_dependence *dependences, int count)
{
    struct agent_thread *self = thread_self();
    struct ompt_frame *wait = self && !task->value ? frame_top(self, FRAME_DEPENDENCES) : NULL;
    for (int at = 0; self && at < count; at++) {
        int type = dependences[at].type;
        if (type == OMPT_DEPEND_SOURCE || type == OMPT_DEPEND_SINK)
            continue;
        if (span_of(task))
            span_task_depend(self, span_of(task), dependences[at].variable.pointer,
                             decode_dependence(dependences[at]));
        else if (wait && wait->dependence_count < (int)COUNT_OF(wait->dependences))
            wait->dependences[wait->dependence_count++] = dependences[at];
    }
}

static void begin_run(struct agent_thread *self, ompt_data *task, ompt_data *suspended)
{
    struct ompt_frame *frame = task->value ? frame_push(self, FRAME_TASK) : NULL;
    if (!frame)
        return;
    uint64_t *word = word_of(task);
    frame->task = task;
    frame->suspended = suspended;
    frame->construct = &task_constructs[(*word >> WORD_CONSTRUCT_SHIFT) % MOST_TASK_CONSTRUCTS];
    frame->untied = *word & WORD_UNTIED;
    frame->outer_creating = self->ledger.ompt.creating;
    self->ledger.ompt.creating = NULL;
    struct site_counters *cell = cell_of_construct(self, frame->construct);
    cell->shared.count += !(*word & WORD_STARTED);
    *word |= WORD_STARTED;
    task_run_begin(self, &frame->run, cell, span_of(task));
}

static void end_run(struct agent_thread *self, bool finished)
{
    const struct ompt_frame *frame = frame_pop(self, FRAME_TASK);
    self->ledger.ompt.creating = frame->outer_creating;
    uint64_t *word = word_of(frame->task), before = *word;
    // Ending a task frees its record for the span, to which its word must then not point.
    if (finished)
        frame->task->value = 0;
    uint64_t work = task_run_end(self, &frame->run, finished, before >> WORD_WORK_SHIFT);
    if (!finished)
        *word = (before & ((1U << WORD_WORK_SHIFT) - 1)) | work << WORD_WORK_SHIFT;
}

void on_task_schedule(ompt_data *prior, int status, ompt_data *next)
{
    struct agent_thread *self = thread_self();
    if (!self)
        return;
    if (UNLIKELY(status == OMPT_TASKWAIT_COMPLETE)) {
        end_wait_for_dependences(self);
        return;
    }
    bool switches = status == OMPT_TASK_SWITCH || status == OMPT_TASK_YIELD;
    bool ends =
        status == OMPT_TASK_COMPLETE || status == OMPT_TASK_DETACH || status == OMPT_TASK_CANCEL;
    if (!switches && !ends)
        return;
    const struct ompt_frame *top = frame_top(self, FRAME_TASK);
    if (UNLIKELY(top && top->task != prior)) {
        frames_end_stray_tasks(self, prior);
        top = frame_top(self, FRAME_TASK);
    }
    // An untied task also leaves by a switch, back to the task that it suspended.
    if (top && top->task == prior && (ends || next == top->suspended))
        end_run(self, ends);
    else if (switches && next)
        begin_run(self, next, prior);
}
