// Records a process that is already running (`record --pid`). Such a process has no agent, so it is
// sampled from outside, and is left running afterwards.
#pragma once

#include "base/pool.h"
#include "record/launch/child.h"

#include "outside/sampled.h"

struct attach_target {
    char *name, *command;
    struct pool pool;
    VECTOR(char *) environment; // Ends in NULL.
};

// Fails unless `pid` is a process that can be sampled.
struct error *attach_target_init(struct attach_target *target, pid_t pid);
void attach_target_deinit(struct attach_target *target);

// Returns when the process ends, `duration_s` (unless it is 0) has passed, or the user asks for an
// end. `signals` is a child that was never started.
void attach_follow(struct sampled *sampled, struct run_log *log, struct child *signals,
                   double duration_s);
