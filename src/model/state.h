// What the model holds between records. gather/ fills it in, and rows/ makes the profile from it.
//
// Times are ticks. Processes, threads and cells are known by their positions here, or NO_ID; the
// positions of processes and threads are also their rows in the profile. A new table,
// string or reference here needs a line in checkpoint.c.
#pragma once

#include "model/gather/activity.h"
#include "model/gather/intervals.h"
#include "model/gather/samples.h"
#include "model/model.h"
#include "model/offload/store.h"
#include "model/register_samples.h"
#include "model/shedding.h"
#include "protocol/warnings.h"

struct model_process {
    struct process_record info;
    const char *command, *executable;
};

// An ELF file, opened early since it may be gone or replaced by the end of the run.
struct model_file {
    const char *path;
    uint8_t build_id[BUILD_ID_MOST_BYTES];
    uint8_t build_id_bytes;
    int descriptor;
};

struct model_load {
    row_id process, file;
    uint64_t bias;
};

struct model_python_line {
    const char *function, *file;
    int32_t first_line, line;
};

struct model_mark {
    row_id process; // NO_ID for the whole run.
    const char *name;
    uint64_t time;
    uint32_t kind;
};

// The part of a thread's life that is in no cell yet.
struct open_position {
    uint64_t since;
    uint64_t idle_since; // 0 unless it is a worker that was released.
    row_id cell, serial_cell, opener;
    uint8_t state;
};

struct model_thread {
    row_id process;
    int32_t tid;
    const char *name, *affinity;
    uint64_t began, ended;
    uint64_t earlier_threads, vacant; // Of a lane.
    code_ref start_routine;
    uint64_t transitions, setup_ticks, sampler_ticks, lost_samples, lost_intervals;
    uint8_t trigger;
    bool in_team;
    struct thread_usage usage;
    double sampled_ns;
    double unbooked; // Known once its ledger is closed.
    row_id newest_cell;
    struct open_position position;
    uint64_t quiet_until; // Its counts stayed as they were last reported until at least then.
    struct thread_timeline timeline;
};

// The calls that led to a region, innermost first.
struct model_context {
    row_id process;
    uint32_t count;
    code_ref calls[CONTEXT_MOST_CALLS];
};

// Until its record comes it is all zero, which is a serial cell.
struct model_site_counters {
    struct arena_site_counters account;
    const char *label;
    row_id thread, older; // The thread's next older cell.
    row_id region;
    row_id closed_by;    // Of a loop or sections: the barrier that mostly comes next.
    row_id part_of;      // For counters that the model made: those that they were split off from.
    row_id opened_from;  // Of an opener's cell in a region.
    row_id opener_stack; // Likewise: the raw stack of the last fork seen.
    uint64_t held_since; // Of a lock that is still held, as of the thread's `position.since`...
    uint64_t held_as_of; // ...if that is this.
    uint64_t nested;
    activity_intervals activity;
    bool runtimes_own; // A mutex that an OpenMP runtime takes for itself, which is no site.
    bool is_uncounted; // Only samples have found its site.
};

struct model_region_stats {
    struct arena_region_stats account;
    row_id cell, from; // NO_ID until its record comes.
};

struct model_octave {
    struct arena_octave octave;
    row_id owner; // A task's cell or a region's statistics.
    bool of_task;
};

struct model_span_part {
    row_id stats;
    code_ref task;
    uint64_t ticks;
};

struct model_counts {
    row_id cell;
    struct event_reading counts[SESSION_MOST_EVENTS];
};

struct model_team {
    row_id opener;
    uint64_t newest_begin; // Of the instances that records have named.
    uint64_t stale_before; // The records of earlier instances are overdue.
};

struct model_placement {
    row_id thread;
    int32_t cpu;
    double nanoseconds;
};

struct model {
    // Takes the rows that need no conversion as they come: run, facts, CPUs, events and warnings.
    struct profile *profile;
    struct index fact_index, cpu_index, warning_index;

    bool started, ended, has_clock;
    struct run_record run;
    struct clock_record first_clock, last_clock;
    struct end_record end;

    struct index strings;
    KEYED(struct model_process) processes;
    KEYED(struct model_file) files;
    KEYED(struct model_load) loads;
    KEYED(struct model_python_line) python_lines; // By code_ref.
    VECTOR(struct model_mark) marks;
    KEYED(struct model_thread) threads;
    KEYED(struct model_team) teams;
    KEYED(struct model_site_counters) cells;
    KEYED(struct model_context) contexts; // By process and arena_ref.
    KEYED(struct model_region_stats) region_stats;
    KEYED(struct model_octave) octaves;
    KEYED(struct model_span_part) span_parts;
    KEYED(struct model_counts) counts;
    KEYED(struct model_placement) placements;

    struct sample_store samples;
    struct register_store registers;
    struct interval_store intervals;
    struct offload_store offload;
    struct shedding shedding;
};

// These add what is not there yet.
row_id model_site_counters(struct model *model, row_id thread, arena_ref ref);
// The part of a thread's counters that belongs to another site.
row_id model_part_of(struct model *model, row_id cell, row_id site);
// The counters for the region's own work in the segments that a thread ended at this barrier.
static inline row_id model_segments_before(struct model *model, row_id barrier)
{
    return model_part_of(model, barrier, NO_ID);
}

struct model_team *model_team(struct model *model, row_id process, arena_ref ref);
bool model_cell_is_used(const struct model_site_counters *cell); // It has a count or some time.
// Says each thing once. `process` may be NO_ID.
void model_warn(struct model *model, row_id process, enum warning warning, const char *message);
// For a warning that comes as a record, perhaps from the spool of another version.
void model_warn_by_code(struct model *model, row_id process, const char *code, const char *message);

static inline enum thread_state model_state(unsigned state)
{
    return state < STATE_COUNT ? (enum thread_state)state : STATE_OTHER;
}

// Ticks from `from` to `to`, or 0 if they are the wrong way round.
static inline uint64_t ticks_between(uint64_t from, uint64_t to)
{
    return to > from ? to - from : 0;
}

static inline uint64_t model_thread_lifetime(const struct model_thread *thread)
{
    return ticks_between(thread->vacant, ticks_between(thread->began, thread->ended));
}

// The model's own copy, which is shared with equal strings.
const char *model_string(struct model *model, const char *text);

// No true count comes near this bound.
static inline int64_t model_count(uint64_t count)
{
    return (int64_t)LESSER(count, 1ULL << 52);
}

static inline void model_add_count(int64_t *sum, uint64_t count)
{
    *sum += LESSER(model_count(count), INT64_MAX - GREATER(*sum, 0));
}
