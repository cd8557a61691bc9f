// The arguments of GOMP_task and GOMP_taskloop, which the agent passes on with few changes.
#pragma once

#include "agent/gomp/task_bodies.h"
#include "agent/hooks/hook.h"

enum {
    GOMP_TASK_DEPENDS = 8,
    GOMP_TASK_NO_GROUP = 2048,
    GOMP_TASK_REDUCES = 4096,
    GOMP_TASK_DETACHED = 8192,
};

typedef void copy_function(void *block, void *source);

struct task_call {
    task_function *body;
    void *data;
    copy_function *copy;
    size_t size, alignment;
    // A task: if, flags, depend, priority, detach. A taskloop: flags, tasks, priority, its bounds.
    word rest[6];
};

static ALWAYS_INLINE void task_call_make(any_function *real, const struct task_call *call)
{
    typedef void creator(task_function *, void *, copy_function *, size_t, size_t, WORDS_6);
    const word *rest = call->rest;
    ((creator *)real)(call->body, call->data, call->copy, call->size, call->alignment, rest[0],
                      rest[1], rest[2], rest[3], rest[4], rest[5]);
    PREVENT_TAIL_CALL(); // As in CALL_WORDS.
}

// Makes the call so that each task carries its record for the span.
void task_call_following_span(struct agent_thread *self, any_function *real, struct task_call *call,
                              const struct task_construct *construct, code_ref code, bool is_loop);
// Once a taskwait with these dependences is over.
void task_dependences_awaited(struct agent_thread *self, void **depend);
