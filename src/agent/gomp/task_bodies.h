// Runs libgomp's task bodies inside the ledger, and leaves their argument blocks as they are.
//
// The runtime reads and writes the head of a block, so nothing can be put in front of it. Each
// construct instead gets a trampoline of its own, which knows the body to call.
#pragma once

#include "agent/ledger/constructs.h"
#include "agent/ledger/span.h"

typedef void task_function(void *block);

task_function *task_trampoline(const struct task_construct *construct);
void task_body_run(const struct task_construct *construct, void *block, struct span_task *span);
