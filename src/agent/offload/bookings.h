// Adds operations on a device to the counters of their variable, and to the device's track.
#pragma once

#include "agent/offload/memory.h"
#include "agent/offload/variables.h"

struct booking {
    struct arena_mapped_variable *variable;
    int device;
    enum device_operation kind;
    enum device_remark remark;
    uint64_t count, bytes, ticks;
};

// The caller holds the lock of memory.h. Gives the counters, for figures that only some have.
struct arena_device_counters *booking_add(struct booking booking);
// Puts an interval on the device's track, if a snapshot instant falls into it. Takes the lock.
void booking_report_interval(struct agent_thread *self, struct device_memory *memory,
                             struct booking booking, uint64_t from, uint64_t to);
