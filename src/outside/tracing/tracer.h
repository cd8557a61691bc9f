// The tracer is a process of its own that samples one target through ptrace. A stopped thread thus
// never waits for the recorder, and the recorder's own waits see no ptrace stops.
//
// The tracer takes a stack from each thread that stops for a sample. At jittered instants it also
// makes a round of all threads, to see which are runnable and where the others are blocked. Events
// reach the recorder through a ring in shared memory, which `struct tracer` owns. The tracer
// detaches by exiting, the only way that does not interrupt every thread's system call.
#pragma once

#include "base/error.h"
#include "host/clock.h"
#include "host/task_files.h"
#include "outside/identity.h"
#include "protocol/arena.h"

#include <limits.h>

enum trace_kind {
    TRACE_MODULE, // Its tail is the path.
    // Each round has one of these three for every thread, in order of discovery, and then its end.
    TRACE_RUNNABLE,
    TRACE_BLOCKED,       // Its tail is the stack.
    TRACE_STILL_BLOCKED, // It has not run since the last round.
    TRACE_ROUND_END,
    TRACE_SAMPLE, // A running thread's stack, at a time of its own.
};

struct trace_event {
    uint64_t time;
    uint32_t thread; // From 1, in order of discovery.
    int32_t tid;
    uint32_t tail_bytes;
    uint8_t kind, trigger;
    bool complete, in_kernel;
    bool has_run, yields; // What a runnable thread has done since the last round.
    union {
        struct arena_module module;
        struct {
            struct task_times times; // As of the thread's last round.

            uint64_t weight_ns; // Of a sample.
            uint16_t cpu;
        };
    };
};

enum trace_end {
    TRACE_GOES_ON,
    TRACE_DETACHED,
    TRACE_EXITED,
    TRACE_KILLED,
    TRACE_REPLACED, // By exec.
};

// The start of the memory that tracer and recorder share. Its ring holds the events, each followed
// by a tail of `tail_bytes`.
struct trace {
    pid_t pid;
    int rate_hz;
    bool without_perf;
    bool before_exec;       // The process is about to run the program.
    struct run_clock clock; // The tracer's own copy, with the run's stopwatch.

    _Atomic bool stopped;     // By job control. There are no rounds meanwhile.
    _Atomic uint32_t end;     // enum trace_end
    struct identity identity; // Filled in before the first event.
    struct arena memory;
    struct arena_ring ring;
};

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
