// Watches a launched program until it ends, and turns what it finds into records.
//
// The recorder sleeps, and wakes for three jobs (poll_schedule.h says when). A drain takes what may
// be lost if it waits: new processes and threads, and rings that are filling. A poll reads the
// kernel's figures for each thread, and samples the blocked ones. A report sends the counters that
// have changed, and flushes the spool.
//
// The work goes down from the tree of processes (watched_tree.h) to one process
// (watched_process.h) and its threads (threads.h). Nothing in the shared memory is trusted.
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
