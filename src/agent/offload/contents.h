// Tells whether a transfer moved the same bytes as the previous one of its buffer.
//
// Reading all of a buffer takes about as long as copying it, so by default a large one is judged by
// a sample of 4 KB. That misses a change to a few elements. A buffer whose sample repeats is
// therefore checked now and then: three transfers in a row are read whole, which compares both
// directions. Checks keep to a small share of the run. Only digests are kept, and they never leave
// the agent.
#pragma once

#include "agent/offload/memory.h"

struct buffer_transfer {
    struct buffer_key buffer;
    bool is_fetch;
    uint64_t ticks;
    uint64_t host_time; // A clock that stands still inside target constructs.
};

struct transfer_verdict {
    enum device_remark remark;
    bool is_unproved;
    uint64_t unread; // See arena_device_counters.
};

// The host's memory must hold what was transferred. These take the lock themselves.
struct transfer_verdict contents_compare(struct device_memory *memory,
                                         struct buffer_transfer transfer);
// For a transfer whose bytes cannot be read.
void contents_forget(struct device_memory *memory, struct buffer_key key);
