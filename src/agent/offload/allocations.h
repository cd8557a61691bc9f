// Keeps account of each device's memory: how much it holds, and what is allocated over and over.
#pragma once

#include "agent/offload/bookings.h"
#include "agent/offload/calls.h"

// The call is engaged.
void allocations_add(const struct device_call *call, struct device_request done, uint64_t ticks);
void allocations_free(const struct device_call *call, struct device_request done, uint64_t ticks);
