// Plans which settings are worth trying without a rebuild, and tests whether one really is faster.
// A plan comes from one profile's findings, and owns its texts. search.h carries it out.
#pragma once

#include "analysis/summary.h"

enum { SETTING_VARIABLES_MOST = 2 };

// Settings of one group exclude each other.
enum setting_group {
    GROUP_THREADS,
    GROUP_SCHEDULE,
    GROUP_MALLOC,
    GROUP_BINDING,
    GROUP_WAITING,
    SETTING_GROUP_COUNT
};

struct setting {
    enum setting_group group;
    const char *variables[SETTING_VARIABLES_MOST]; // "NAME=VALUE"; those left over are NULL.
    const char *reason;                            // The finding that suggests it, or "".
    double finding_gain_s;                         // That finding's gain.
};

struct tuning_plan {
    VECTOR(struct setting) settings; // Most promising first; none is in force already.
    struct pool pool;
};

void tuning_plan_init(struct tuning_plan *plan, struct summary *summary);
void tuning_plan_deinit(struct tuning_plan *plan); // Suits SCOPED.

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

struct trial {
    const char *environment; // As a shell takes it; "" for the baseline.
    const char *reason;
    int runs;
    double elapsed_s; // The fastest run's, since noise only adds time.
    double change;    // Against the baseline's.
    bool kept;
};

struct tuning {
    VECTOR(struct trial) trials; // The baseline first.
    const char *winner;          // The environment of the best trial; "" if that is the baseline.
    struct measured_gain gain;   // The winner's, in fresh runs.
    size_t untried;              // Settings that the budget or an early end left out.
};
