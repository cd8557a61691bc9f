// Rows that describe what target constructs did with devices. Conventions are in profile.h, and
// docs/offload.md tells how it is measured. No row holds an address or a value of the program.
#pragma once

#include "profile/rows_run.h"
#include "protocol/devices.h"

// The operations of one kind that one thread's construct caused, for one variable on one device.
struct device_operation_row {
    row_id thread, site;
    int32_t device;       // May be NO_DEVICE.
    int32_t operation;    // enum device_operation
    int32_t remark;       // enum device_remark
    int32_t item;         // Its place among the construct's map items, or NO_MAP_ITEM.
    const char *variable; // "" if unknown.
    const char *section;  // The same with its bounds, as a clause would have it.
    int64_t count, bytes;
    int64_t unproved;   // How many got their remark from a sample of their bytes alone.
    int64_t peak_bytes; // Of allocations: the most that the device held right after one.
    double time_s, shortest_s;
    // Of round trips: the time of their fetches, where the host had no time to read the data.
    double unread_s;
    bool is_nowait;
};

// An interval in which every snapshot found a device busy with one kind of operation. Rows are in
// order of process, device and time, and those of one device do not overlap.
struct device_activity_row {
    row_id site;
    int32_t device;
    double from_s, to_s;
    int32_t operation; // enum device_operation
};
