// Plans which changes are worth trying, and tests whether one really is faster. A plan comes from
// one profile and owns its texts, but for the profile's source files. search.h carries it out.
#pragma once

#include "analysis/summary.h"

enum { CANDIDATE_VARIABLES_MOST = 2 };

// Puts `text` in place of a file's bytes from `from` up to `to`, and so leaves the rest as it is.
struct edit {
    size_t from, to;
    const char *text;
};

// One change to try: environment settings, compiler flags, or edits of one source file.
struct tuning_candidate {
    const char *title;
    const char *group;  // Candidates of one group exclude each other.
    const char *reason; // The finding that suggests it, or "".
    double promise_s;   // A guess at its gain, which only orders the trials.
    const char *variables[CANDIDATE_VARIABLES_MOST]; // "NAME=VALUE"; those left over are NULL.
    const char *flags;                               // May be NULL.
    const struct file_row *file;                     // May be NULL.
    const struct edit *edits;
    size_t edit_count;
};

static inline bool candidate_needs_build(const struct tuning_candidate *candidate)
{
    return candidate->flags || candidate->file;
}

typedef VECTOR(struct tuning_candidate) candidate_list;

// What a rebuild can change. Zeroed, it leaves only the environment.
struct tuning_scope {
    bool has_flags;
    const bool *is_editable; // By the profile's file row; may be NULL.
};

struct tuning_plan {
    candidate_list candidates; // Most promising first; no setting is in force already.
    struct pool pool;
};

void tuning_plan_init(struct tuning_plan *plan, struct summary *summary, struct tuning_scope scope);
void tuning_plan_deinit(struct tuning_plan *plan); // Suits SCOPED.

enum { CHOICE_PARTS_MOST = 16 };

// Candidates that are in force together. A zeroed choice is the baseline.
struct choice {
    const struct tuning_candidate *parts[CHOICE_PARTS_MOST];
    size_t count;
};

// Runs of the baseline and the candidate, made side by side so that slow spells hit both.
struct run_pair {
    double baseline_s, candidate_s;
};

struct measured_gain {
    size_t pairs;
    double baseline_s, candidate_s; // Means.
    double gain_s, margin_s;        // The 95% interval; the margin is infinite for one pair.
    double share, least_share, most_share;
    bool is_real; // The whole interval is a gain.
};

struct measured_gain measured_gain_of(const struct run_pair *pairs, size_t count);

#define TRIAL_OUTCOMES(X)                                                   \
    X(NONE, "")                                                             \
    X(KEPT, "kept")                                                         \
    X(NO_FASTER, "no faster")                                               \
    X(UNPROVED, "within noise") /* It led, but not clearly. */              \
    X(NOT_NEEDED, "not needed") /* It was kept, but the rest do as well. */ \
    X(NO_BUILD, "does not build")                                           \
    X(SAME_PROGRAM, "same program")                                         \
    X(FAILS, "fails")                                                       \
    X(DIFFERS, "result differs")

#define AS_ENUM(id, name) OUTCOME_##id,
enum trial_outcome { TRIAL_OUTCOMES(AS_ENUM) };
#undef AS_ENUM

struct tuning_trial {
    const struct tuning_candidate *candidate; // NULL for the baseline.
    const char *environment;                  // The candidate's own, as a shell takes it.
    int runs;
    double elapsed_s;  // The fastest run's, since noise only adds time.
    double change;     // Of it and the changes kept before it, against the baseline.
    double own_change; // Against those changes.
    enum trial_outcome outcome;
    const char *detail; // Such as the compiler's message; may be NULL.
};

#define TUNING_UNCHECKED                                                                         \
    "No result was checked, since the program prints no number that stays the same from run to " \
    "run; give --check."

struct tuning {
    VECTOR(struct tuning_trial) trials; // The baseline first.
    struct choice winner;
    const char *title, *environment, *flags; // The winner's; "" where it has none.
    struct measured_gain gain;               // The winner's, in fresh runs.
    const char *refutation; // Why one of those runs ruled the winner out; else NULL.
    size_t untried;         // Candidates that the budget or an early end left out.
    const char *build;      // The command that builds the winner; NULL without rebuilds.
    bool is_unchecked;      // It was rebuilt, but its output has nothing to compare.
    const char *patch;      // The path of the winner's edits, once they are written; else NULL.
};
