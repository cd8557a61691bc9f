#include "agent/gomp/task_bodies.h"

#include "agent/ledger/tasks.h"
#include "base/arch.h"

__attribute__((noinline)) void task_body_run(const struct task_construct *construct, void *block,
                                             struct span_task *span)
{
    task_function *body = (task_function *)construct->address;
    struct agent_thread *self = thread_self();
    if (!self) {
        body(block);
        return;
    }
    struct site_counters *cell = cell_of_construct(self, construct);
    cell->shared.count++;
    struct task_run run;
    task_run_begin(self, &run, cell, span);
    body(block);
    task_run_end(self, &run, true, 0);
}

// The untimed case stands apart, so that it saves few registers.
__attribute__((used)) INTERNAL void task_body_run_numbered(void *block, unsigned number);
void task_body_run_numbered(void *block, unsigned number)
{
    const struct task_construct *construct = &task_constructs[number];
    struct agent_thread *self = agent_thread;
    struct site_counters *cell = self ? self->ledger.member.recent : NULL;
    if (!cell || cell->construct != construct || !task_body_begin_untimed(self, cell)) {
        task_body_run(construct, block, NULL);
        return;
    }
    cell->shared.count++;
    ((task_function *)cell->address)(block);
    task_body_end_untimed(self, cell);
}

_Static_assert(MOST_TASK_CONSTRUCTS == 4096, "there must be a trampoline for each construct");
ARCH_NUMBERED_STUBS("task_trampolines", "4096", "task_body_run_numbered");
