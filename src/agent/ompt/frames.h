// What a callback leaves for the one that ends the same wait or task. A hook has its own stack
// frame for this; callbacks need a stack of their own.
#pragma once

#include "agent/ledger/constructs.h"
#include "agent/ledger/tasks.h"
#include "agent/ompt/interface.h"

enum frame_kind { FRAME_WAIT, FRAME_REDUCTION, FRAME_DEPENDENCES, FRAME_TASK };

struct ompt_frame {
    enum frame_kind kind;
    union {
        struct {
            struct charge_target after;
            struct throttled_call barrier;
            // For the span, the first of those that a taskwait names.
            int dependence_count;
            struct ompt_dependence dependences[6];
        };
        struct {
            struct task_run run;
            ompt_data *task, *suspended;
            const struct task_construct *construct, *outer_creating;
            bool untied;
        };
    };
};

bool frames_grow(struct ompt_notes *notes);

// Valid until the next push. NULL when the arena is full.
static inline struct ompt_frame *frame_push(struct agent_thread *self, enum frame_kind kind)
{
    struct ompt_notes *notes = &self->ledger.ompt;
    if (UNLIKELY(notes->frame_count == notes->frame_capacity) && !frames_grow(notes))
        return NULL;
    struct ompt_frame *frame = &notes->frames[notes->frame_count++];
    frame->kind = kind;
    return frame;
}

// NULL unless the top frame is of this kind.
static inline struct ompt_frame *frame_top(struct agent_thread *self, enum frame_kind kind)
{
    struct ompt_notes *notes = &self->ledger.ompt;
    struct ompt_frame *frame = notes->frame_count ? &notes->frames[notes->frame_count - 1] : NULL;
    return frame && frame->kind == kind ? frame : NULL;
}

static inline struct ompt_frame *frame_pop(struct agent_thread *self, enum frame_kind kind)
{
    struct ompt_frame *frame = frame_top(self, kind);
    self->ledger.ompt.frame_count -= frame != NULL;
    return frame;
}

// Ends the runs of untied tasks that left this thread without an event, down to task `keep`.
void frames_end_stray_tasks(struct agent_thread *self, const ompt_data *keep);
