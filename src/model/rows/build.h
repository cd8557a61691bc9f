// The steps from a model to its profile, and what they share.
#pragma once

#include "model/naming/naming.h"
#include "model/rows/decoding.h"
#include "model/rows/divisions.h"
#include "model/rows/generated.h"
#include "model/rows/unhooked_time.h"
#include "model/state.h"

struct build {
    struct model *model;
    struct profile *profile;
    struct naming *naming;
    struct generated_names *generated;
    double tick_s;
    uint64_t origin, end;
    VECTOR(row_id) file_modules; // The module row of each of the model's files.
    VECTOR(row_id) serial_sites; // Of each process.
    row_id *cell_sites;          // Of each cell.
    struct index stack_index;    // Beside the profile's stacks.
    struct index task_index;     // By region site and code.
    VECTOR(row_id) task_sites;
    division_table divisions;
    unhooked_time unhooked;
    own_functions own_functions;
    struct index label_index; // For profile/labels.h.
};

static inline double build_seconds(const struct build *build, uint64_t ticks)
{
    return (double)ticks * build->tick_s;
}

// Moves a time into the run.
static inline uint64_t build_within(const struct build *build, uint64_t time)
{
    return LESSER(GREATER(time, build->origin), build->end);
}

static inline double build_instant(const struct build *build, uint64_t time)
{
    return build_seconds(build, build_within(build, time) - build->origin);
}

// The row of the stack that goes on from `caller`, or NO_ID, to `location`.
static inline row_id build_stack(struct build *build, row_id caller, row_id location)
{
    struct stack_row *row =
        UPSERT(&build->stack_index, &build->profile->stacks, KEY(caller, location));
    *row = (struct stack_row){caller, location};
    return POSITION_IN(&build->profile->stacks, row);
}

// Whether the site's states were read from samples, which count nothing.
static inline bool build_is_sampled(const struct build *build, row_id site)
{
    return build->model->processes.items[build->profile->sites.items[site].process].info.sampled;
}

// The state that the profile shows for a state of this cell.
static inline enum thread_state build_state(const struct build *build, row_id cell,
                                            enum thread_state state)
{
    return build->model->cells.items[cell].runtimes_own ? STATE_OTHER : state;
}

// An array of NO_ID, which the caller frees.
static inline row_id *build_no_ids(size_t count)
{
    row_id *ids = memory_zeroed(count, sizeof *ids);
    for (size_t at = 0; at < count; at++)
        ids[at] = NO_ID;
    return ids;
}

static inline struct naming_address build_address(const struct build *build, row_id process,
                                                  code_ref code)
{
    const struct model *model = build->model;
    int32_t load = KEYED_FIND(&model->loads, process, code_ref_module(code));
    if (load == INDEX_ABSENT)
        return generated_address(build->generated, process, code);
    row_id module = build->file_modules.items[model->loads.items[load].file];
    return (struct naming_address){module, code_ref_address(code)};
}

// In this order.
void build_processes(struct build *build);
// Books the time since each thread's last transition, so that its cells sum to its lifetime.
void build_close_ledgers(struct build *build);
void build_sites(struct build *build);
void build_threads(struct build *build);
void build_instances(struct build *build);
// Moves work and waits to the constructs that they belong to. It adds sites and cells.
void build_segments(struct build *build);
void build_ledger(struct build *build);
void build_event_counts(struct build *build);
void build_activity(struct build *build);
void build_exited_workers(struct build *build);
void build_timelines(struct build *build);
void build_samples(struct build *build);
void build_lead_process(struct build *build);
void build_phases(struct build *build);
void build_offload(struct build *build);
void build_loops(struct build *build);
// Overrides other parts of work, since a loop may spend its wait in the kernel or on a cache line.
void build_spin_loops(struct build *build);
void build_module_warnings(struct build *build);
