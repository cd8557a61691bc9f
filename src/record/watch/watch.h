// Watches a launched program until it ends.
#pragma once

#include "outside/sampled.h"
#include "record/launch/child.h"
#include "record/watch/shared_memory.h"

// Tells the agents what to do. Call it before the program starts.
void watch_configure(struct session *session, struct run_log *log,
                     const struct record_options *options);
// Gives the time at which the program ended.
uint64_t watch_program(struct run_log *log, const struct shared_memory *memory, struct child *child,
                       struct sampled *sampled, const struct record_options *options);
