// What the model holds about target constructs between records. rows.c makes the profile's rows of
// it, and names.h names the variables.
#pragma once

#include "base/keyed.h"
#include "profile/profile.h"
#include "protocol/records.h"

struct model_mapped_variable {
    struct arena_mapped_variable account;
    row_id cell;
    const char *name; // As Clang gave it, or "".
};

// It is the program's data, and so is in no checkpoint.
struct model_variable_clue {
    struct arena_variable_clue clue;
    struct arch_registers caller;
};

struct model_device_counters {
    struct arena_device_counters account;
    row_id variable;
};

// It holds a snapshot instant of the store's level. Its counters may have had no record yet.
struct model_device_interval {
    uint64_t from, to;
    row_id process;
    arena_ref counters;
};

struct offload_store {
    KEYED(struct model_mapped_variable) variables; // By process and arena_ref, as are the counters.
    KEYED(struct model_device_counters) counters;
    KEYED(struct model_variable_clue) clues; // By the variable's position.
    VECTOR(struct model_device_interval) intervals;
    unsigned level;
};

struct model;

void offload_store_deinit(struct offload_store *store);
void gather_mapped_variable(struct model *model, row_id thread, const struct record *record);
void gather_device_counters(struct model *model, row_id thread, const struct record *record);
void gather_device_interval(struct model *model, row_id thread,
                            const struct arena_state_interval *interval);
// Raises the level until the run up to `time` has few enough snapshots for a device's track.
void offload_store_advance(struct model *model, uint64_t time);
