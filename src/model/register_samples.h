// Keeps some samples' registers in memory, for the step that works out what the hot loops do.
//
// Registers are the program's data. They reach neither the spool nor the profile, so `recover` has
// none, and whatever is derived from them must not repeat their values.
//
// The store is bounded. It keeps whole instants, so that threads can be compared, and each instant
// of the run has a chance in proportion to the time that it stands for.
#pragma once

#include "base/vector.h"
#include "profile/profile.h"
#include "protocol/arena.h"

struct build;

// One thread, interrupted in user mode in the state `work`.
//
// Some samples are the first of a pair: the thread is interrupted again about 200 µs later, which
// shows how fast its registers advance. The second has the first's instant and no weight. It may be
// in other code, and is missing if the thread had left `work` by then.
struct register_sample {
    row_id process, thread, site; // Rows of the profile.
    // Samples of one process with the same number were taken together. A thread that had to be
    // sampled on its own has the number of that period's instant, so compare `time_s` too.
    uint64_t instant;
    double time_s;    // Since the start of the run.
    double segment_s; // When it left the last barrier or entered the region, likewise.
    double weight_s;  // The CPU time that it stands for, with that of the instants not kept.
    code_ref code;    // The instruction that was to run next. See build_address().
    uint64_t bias;    // Of that module: a run-time address less this is one of its ELF file.
    int32_t partner;  // The position of the pair's other sample, or -1.
    bool is_second;
    double pair_run_s; // In both of a pair: how long the thread ran from one to the other.
    const struct arch_registers *registers; // Borrowed from the store.
};

typedef VECTOR(struct register_sample) register_samples;

// What the model holds until then. model_add_registers() fills it.
struct kept_registers {
    row_id thread, cell;
    uint64_t time, segment_began, weight;
    struct arena_registers taken;
};

struct register_store {
    VECTOR(struct kept_registers) kept;
    unsigned halvings; // How often it has been full.
};

void register_store_deinit(struct register_store *store);

// Ordered by process, instant, thread and time. Call after build_sites(); the caller frees the
// vector.
register_samples register_samples_build(const struct build *build);
