// Perf events on the calling thread. Call these under a descriptor guard.
#pragma once

#include "protocol/event_attributes.h"

#include <stddef.h>

// Negative on failure.
int perf_open(struct perf_event_attr attributes);

// Has the event raise the sample signal on this thread, and maps it: the mapping keeps it alive
// after its descriptor is closed, and unmapping ends it. NULL on failure.
struct perf_event_mmap_page *perf_raise_signals(int file, size_t bytes);
