// Words the evidence and the remedy for needless transfers and allocations.
//
// A profile sees what crosses to the device and back, but not what a kernel does to its own copy or
// what the host reads. So a remedy says what it takes for granted, and no line is offered.
#pragma once

#include "analysis/advice/advisor.h"

// One variable, over the constructs of a group.
struct wasted_variable {
    const char *name, *section;
    struct device_account account;
    bool is_always;          // A clause maps it with `always`.
    bool is_written;         // A kernel's text assigns to it.
    bool has_other_sections; // In the clauses of other constructs.
    bool makes_round_trips;
    bool is_result; // It comes back from the device, here or anywhere else.
    double gain_s;
};

// The constructs that one change mends.
struct construct_group {
    const struct offload_construct *heaviest;
    const struct source_loop *loop; // NULL if they are in none of their own function.
    double heaviest_s;
    double least_s; // A variable with less waste is not worth a mention.
    bool has_several_lines, is_nowait, only_updates, names_device;
    struct device_account account;
    VECTOR(struct wasted_variable) variables; // Most waste first.
};

// Whether every repeated transfer was compared whole.
static inline bool construct_group_is_proved(const struct construct_group *group)
{
    return !(device_repeats_of(&group->account).unproved > 0);
}

const char *device_waste_evidence(struct advisor *advisor, const struct construct_group *group);
const char *device_waste_remedy(struct advisor *advisor, const struct construct_group *group);
