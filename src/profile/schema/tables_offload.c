// The tables of rows_offload.h.
#include "profile/schema/describe.h"

// clang-format off
#define ROW struct device_operation_row
DESCRIBE(device_operations, "What target constructs did with devices. Times are the host's view.",
    REFERENCE(thread, threads, "the one that reached the construct"),
    REFERENCE(site, sites, ""),
    RANGE(device, NO_DEVICE, INT16_MAX, "its OpenMP number; -1 for none"),
    ONE_OF(operation, DEVICE_OPERATION_COUNT, device_operation),
    ONE_OF(remark, REMARK_COUNT, device_remark),
    RANGE(item, NO_MAP_ITEM, INT16_MAX, "its place among the construct's map items; -1 for none"),
    PLAIN(variable, "empty if unknown"),
    PLAIN(section, "the same with its bounds"),
    PLAIN(count, ""),
    PLAIN(bytes, ""),
    PLAIN(unproved, "how many got their remark from a sample of their bytes alone"),
    PLAIN(peak_bytes, "of allocations: the most that the device held right after one"),
    PLAIN(time_s, ""),
    PLAIN(shortest_s, "of one operation"),
    PLAIN(unread_s, "of round trips: their fetches, where the host had no time to read the data"),
    PLAIN(is_nowait, "of the construct"));
#undef ROW

#define ROW struct device_activity_row
DESCRIBE(device_activity, "What a device was doing at consecutive snapshot instants.",
    REFERENCE(site, sites, ""),
    RANGE(device, 0, INT16_MAX, "its OpenMP number"),
    PLAIN(from_s, "instant"),
    PLAIN(to_s, "instant"),
    ONE_OF(operation, DEVICE_OPERATION_COUNT, device_operation));
// clang-format on
