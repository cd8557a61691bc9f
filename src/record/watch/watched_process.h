// Follows one process from the moment that its slot goes live.
#pragma once

#include "record/watch/watched.h"

// `arena` stays the caller's. `parent` is the process that forked or was replaced by this one, or
// 0.
struct watched_process *watched_process_create(struct watch_context *context, struct arena arena,
                                               uint32_t parent);
// Takes whatever may be lost if it waits: marks, filling rings, and threads that have ended.
void watched_process_drain(struct watched_process *process);
// Sends the counters, so that the spool holds the process as it is now.
void watched_process_report(struct watched_process *process);
// Whether an exec has put a program without an agent in the process's place.
bool watched_process_was_replaced(const struct watched_process *process);

#define KEEP_IN_FOREGROUND "to record all of it, keep it in the foreground or wait for it"

enum process_fate {
    PROCESS_GONE,     // It ended, or ran another program, at the given time.
    PROCESS_MISSED,   // The same, but at some time before the recorder first saw it.
    PROCESS_OUTLIVES, // It is still running as the recording ends.
};

// Sends its last records and destroys it. True if it ended by exit, and so has no successor.
bool watched_process_finish(struct watched_process *process, enum process_fate fate, uint64_t time);
