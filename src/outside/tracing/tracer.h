// Samples a process through ptrace, from a process of its own.
//
// A stopped thread thus never waits for the recorder, and the recorder's own waits see no stops.
// The tracer detaches by exiting, the only way that does not interrupt every thread's system call.
#pragma once

#include "base/error.h"
#include "outside/tracing/trace.h"

#include <limits.h>

struct tracer {
    pid_t pid; // 0 once it has been waited for.
    struct trace *trace;
};

union trace_tail {
    code_ref frames[STACK_MOST_FRAMES];
    char path[PATH_MAX];
};

// `settings` has the fields of a trace before `end`.
struct error *tracer_start(struct tracer *tracer, const struct trace *settings);
bool tracer_next_event(struct tracer *tracer, struct trace_event *event, union trace_tail *tail);
bool tracer_has_ended(struct tracer *tracer);
// Leaves the process running. Events that remain can still be read.
void tracer_stop(struct tracer *tracer);
void tracer_deinit(struct tracer *tracer);
