#include "agent/ompt/frames.h"

#include <string.h>

enum { FIRST_CAPACITY = 16 };

bool frames_grow(struct ompt_notes *notes)
{
    uint32_t capacity = GREATER(notes->frame_capacity * 4, FIRST_CAPACITY);
    struct ompt_frame *frames = agent_allocate(capacity * sizeof *frames);
    if (!frames) {
        agent_count_trouble(TROUBLE_TOO_DEEP);
        return false;
    }
    if (notes->frame_count)
        memcpy(frames, notes->frames, notes->frame_count * sizeof *frames);
    notes->frames = frames;
    notes->frame_capacity = capacity;
    return true;
}

void frames_end_stray_tasks(struct agent_thread *self, const ompt_data *keep)
{
    struct ompt_frame *frame;
    while ((frame = frame_top(self, FRAME_TASK)) && frame->task != keep && frame->untied) {
        frame_pop(self, FRAME_TASK);
        // Another thread may have finished the task and freed its record.
        self->ledger.member.span_task = NULL;
        task_run_end(self, &frame->run, false, 0);
        self->ledger.ompt.creating = frame->outer_creating;
    }
}
