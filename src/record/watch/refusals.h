// Warns of the processes that had the agent and still ran unrecorded, once for each cause.
#pragma once

#include "record/watch/shared_memory.h"
#include "stream/stream.h"

// `unmapped` counts those whose arenas the recorder itself had no room for.
void refusals_warn(struct stream *stream, const struct shared_memory *memory, uint32_t unmapped);
