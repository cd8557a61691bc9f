// Emits the records about a run as a whole: its start and end, the settings in force, and the
// machine's state from time to time. The log owns the run's clock, and borrows the stream.
#pragma once

#include "host/cgroup.h"
#include "host/clock.h"
#include "host/launcher.h"
#include "stream/cpus.h"
#include "stream/record_options.h"
#include "stream/stream.h"

struct run_log {
    struct stream *stream;
    struct run_clock clock;
    struct stopwatch *own_stopwatch; // For the tracer of an attached process, which has no session.
    struct snapshot_grid snapshots;  // Its origin is the start of the run.
    struct cpus cpus;
    struct cgroup cgroup;
    double first_throttled_s;
    uint64_t first_cpu_ns, cpus_reported_ns;
};

// Starts the run's clock, so call it last of all before the program starts.
void run_log_begin(struct run_log *log, struct stream *stream, const struct record_options *options,
                   const struct launcher *launcher, const char *command);
void run_log_deinit(struct run_log *log);
// Emits the facts that take milliseconds to gather. Call it once the program has started.
void run_log_describe_machine(struct run_log *log, char *const *environment);
// Without the time for which the run was suspended.
uint64_t run_log_elapsed_ns(struct run_log *log);
// Writes all records so far to the spool, as the state of the run at this time.
void run_log_flush(struct run_log *log);
void run_log_end(struct run_log *log, struct end_record end);
