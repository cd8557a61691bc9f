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

__attribute__((used)) INTERNAL void task_body_run_numbered(void *block, unsigned number);
void task_body_run_numbered(void *block, unsigned number)
{
    task_body_run(&task_constructs[number], block, NULL);
}

_Static_assert(MOST_TASK_CONSTRUCTS == 4096, "there must be a trampoline for each construct");
ARCH_NUMBERED_STUBS("task_trampolines", "4096", "task_body_run_numbered");
extern INTERNAL const char task_trampolines[];

task_function *task_trampoline(const struct task_construct *construct)
{
    return (task_function *)(task_trampolines + (construct - task_constructs) * ARCH_STUB_BYTES);
}
