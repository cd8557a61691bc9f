// A whole profile in memory: plain rows, one vector for each table of the file.
//
// A row's id is its position in its vector, and a reference is such an id or NO_ID. Times are
// seconds; instants count from the start of their run. NAN is a figure that was not measured.
// Strings belong to the profile's pool and are never NULL unless a field says so.
#pragma once

#include "base/error.h"
#include "base/pool.h"
#include "base/readers.h"
#include "base/vector.h"
#include "profile/rows_code.h"
#include "profile/rows_ledger.h"
#include "profile/rows_loops.h"
#include "profile/rows_offload.h"
#include "profile/rows_run.h"
#include "profile/rows_sharing.h"

struct profile {
    struct pool pool;
    // Who may read the files that it was made from, and so what is written from it. Not stored.
    struct readers readers;
    // The file that holds just these rows under today's schema, or NULL. Not stored.
    const char *file;

    VECTOR(struct run_row) runs;
    VECTOR(struct fact_row) facts;
    VECTOR(struct cpu_row) cpus;
    VECTOR(struct roof_row) roofs;
    VECTOR(struct warning_row) warnings;
    VECTOR(struct event_row) events;
    VECTOR(struct process_row) processes;
    VECTOR(struct thread_row) threads;
    VECTOR(struct placement_row) placements;
    VECTOR(struct phase_row) phases;

    VECTOR(struct module_row) modules;
    VECTOR(struct load_row) loads;
    VECTOR(struct file_row) files;
    VECTOR(struct function_row) functions;
    VECTOR(struct frame_row) frames;
    VECTOR(struct location_row) locations;
    VECTOR(struct stack_row) stacks;
    VECTOR(struct label_row) labels;
    VECTOR(struct sample_row) samples;
    VECTOR(struct instruction_row) instructions;

    VECTOR(struct site_row) sites;
    VECTOR(struct ledger_row) ledger;
    VECTOR(struct off_cpu_row) off_cpu;
    VECTOR(struct region_stats_row) region_stats;
    VECTOR(struct duration_row) durations;
    VECTOR(struct slow_instance_row) slow_instances;
    VECTOR(struct span_part_row) span_parts;
    VECTOR(struct activity_row) activity;
    VECTOR(struct event_count_row) event_counts;
    VECTOR(struct snapshot_row) snapshots;

    VECTOR(struct loop_row) loops;
    VECTOR(struct loop_access_row) loop_accesses;
    VECTOR(struct loop_thread_row) loop_threads;
    VECTOR(struct shared_data_row) shared_data;
    VECTOR(struct shared_access_row) shared_accesses;

    VECTOR(struct device_operation_row) device_operations;
    VECTOR(struct device_activity_row) device_activity;
};

// Parts that only some views need.
enum profile_parts {
    PROFILE_BASIC = 0,
    PROFILE_INSTRUCTIONS = 1,
    PROFILE_ALL = PROFILE_INSTRUCTIONS,
};

struct profile *profile_create(void);
void profile_destroy(struct profile *profile); // Accepts NULL.
// For SCOPED.
void profile_release(struct profile **profile);

// Reads a file, or a folder of them as one profile, and never changes it. On success every
// reference and enumeration is in range, and a stack's or frame's caller comes before it.
struct error *profile_read(const char *path, enum profile_parts parts, struct profile **ret);
// Fills `path`, which is an empty file or does not exist.
struct error *profile_write(const struct profile *profile, const char *path);

// The frame of the function that holds the machine code, whatever was inlined into it.
static inline const struct frame_row *outermost_frame(const struct profile *profile, row_id frame)
{
    while (profile->frames.items[frame].inlined_into != NO_ID)
        frame = profile->frames.items[frame].inlined_into;
    return &profile->frames.items[frame];
}

static inline const struct function_row *function_at(const struct profile *profile, row_id location)
{
    row_id frame = profile->locations.items[location].frame;
    return &profile->functions.items[outermost_frame(profile, frame)->function];
}
