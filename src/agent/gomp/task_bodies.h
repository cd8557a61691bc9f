// Runs libgomp's task bodies inside the ledger, and leaves their argument blocks as they are.
//
// The runtime reads and writes the head of a block, so nothing can be put in front of it. Each
// construct instead gets a trampoline of its own, which knows the body to call.
#pragma once

#include "agent/ledger/constructs.h"
#include "agent/ledger/span.h"
#include "base/arch.h"

extern INTERNAL const char task_trampolines[];

typedef void task_function(void *block);

static inline task_function *task_trampoline(const struct task_construct *construct)
{
    return (task_function *)(task_trampolines + (construct - task_constructs) * ARCH_STUB_BYTES);
}
void task_body_run(const struct task_construct *construct, void *block, struct span_task *span);
