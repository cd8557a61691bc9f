// The tracer's loop. It serves threads that have stopped for a sample, and at jittered instants
// makes a round of all threads: which are runnable, and where the others are blocked.
#pragma once

#include "outside/tracing/trace.h"

// The first thread must have been seized, and all signals blocked. Runs until the process ends or
// SIGTERM comes.
enum trace_end rounds_run(struct trace *trace);
