// Adds up samples, and joins each with the stacks that opened the instances it was taken in.
//
// Those stacks come when the instances end, from other threads and in any order. Until then a
// sample waits, added up with its like, so even a region that lasts for days takes little memory.
// A sample of a region's own code also waits to learn at which barrier its segment ended.
#pragma once

#include "model/gather/stacks.h"

struct model;

// A stack that goes on under another, and so on inward to a sample's own.
struct stack_chain {
    row_id stack; // The raw stack of an opener.
    row_id inner; // The next chain inward; NO_ID if the sample's own stack is next.
};

// Has no padding, since it is compared bytewise.
struct sample_sum_key {
    int32_t bucket;         // Comes first, so that thinning can compare the rest.
    row_id labels;          // A set of the profile's, made with profile/labels.h; may be NO_ID.
    uint64_t awaited_begin; // With `awaited_team`, the next instance outward; 0 if none.
    uint64_t segment_began; // Of the segment whose end it awaits; 0 if none.
    arena_ref awaited_team;
    row_id thread, stack, cell, held_cell;
    row_id chain;      // The outermost opener so far; may be NO_ID.
    row_id outer_cell; // Where the outermost thread so far was; NO_ID once the stack is whole.
    int32_t duration;  // The innermost instance's duration bucket; -1 if unknown.
    uint16_t kind, event, state, complete;
};

struct sample_sum {
    struct sample_sum_key key;
    int64_t count;
    double weight, idle_blame, lock_blame; // Nanoseconds, or occurrences of the event.
};

struct ended_instance {
    struct instance_key outer;
    row_id cell, stack; // The opener's.
    int32_t duration;
};

typedef KEYED(struct sample_sum) tallies;
typedef KEYED(struct ended_instance) ended_instances;
// By the region's cell and the segment's beginning: the cell that the segment's work goes to.
typedef KEYED(row_id) ended_segments;
typedef KEYED(struct stack_chain) stack_chains;

// What the sweeps, the thinning and the subsampling remember of their last turns.
struct sample_progress {
    uint64_t swept_at;
    size_t waiting_after_sweep, after_thinning;
    unsigned doublings; // Of the time buckets' width.
    size_t frames_kept, sums_kept;
    double batch_share; // 0 until the first subsampling.
    uint64_t draws;
};

struct sample_store {
    struct raw_stacks stacks;
    stack_chains chains;
    tallies settled, waiting;
    ended_instances ended, ended_earlier;      // Since the last sweep, and before it.
    ended_segments segments, segments_earlier; // Likewise.
    struct sample_progress progress;
};

void samples_deinit(struct sample_store *store);
void gather_sample(struct model *model, row_id thread, const struct record *record);
// Sends the samples of the region's own work in the segment that began then to `segments`.
void samples_end_segment(struct model *model, row_id region, row_id segments, uint64_t began);
// Tells that the records up to `now` have come.
void samples_advance(struct model *model, uint64_t now);
// Leaves every sample in `settled`.
void samples_finish(struct model *model);
uint64_t samples_bucket_ticks(const struct model *model);
