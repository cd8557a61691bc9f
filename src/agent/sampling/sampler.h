// Samples one thread: its triggers, the weights of its samples and their stacks.
// Each function is called on the thread itself.
#pragma once

#include "base/arena.h"

struct agent_thread;

// Writes a SAMPLE_INSTANCE or SAMPLE_OPENER record with the caller's stack. The caller fills in
// kind, time, weight, instance, outer and cell. Not for signal handlers.
void sampler_report_opener(struct agent_thread *self, const struct arena_sample *record);
// Adds the events counted since the last call to a region or serial cell.
void sampler_book_events(struct agent_thread *self, struct arena_cell *cell);
