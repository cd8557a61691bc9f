// The audit says how far a profile can be trusted, and whether the machine got in the program's
// way.
//
// It runs three sets of checks (checks.h): on the recording, on the samples and on the machine.
// Each problem that they find is a warning, which casts doubt on a figure or on the run, or a
// notice, which does not. The audit changes no figure. It owns its two lists, and its texts belong
// to the query.
#pragma once

#include "analysis/audit/placement.h"
#include "analysis/ledger/timing.h"
#include "protocol/warnings.h"

struct problem {
    const char *code; // A stable word.
    enum culprit culprit;
    const char *message; // Whole sentences: what was seen, then what mends it.
    int32_t rank;        // The first rank that has it, or -1.
    int other_ranks;
};

struct audit {
    const char *trigger; // "perf", "timer", "mixed" or "none".
    int32_t rate_hz;
    double samples, lost_samples, incomplete_stacks;
    double period_s; // The CPU time that one sample stands for, on average; at least 1 ÷ rate.
    double coverage; // Sampled time ÷ the kernel's CPU time.
    double preempted_share; // Of the time in which threads could run.
    double cost_s;          // The profiler's own CPU time inside the program; NAN without an agent.
    double cost_share;      // Of the program's CPU time.
    double recorder_s;      // The recorder's, beside it; 0 under filters.
    double recorder_delay_s; // The part of that for which the program's threads may have queued.
    double setup_s;          // The part of `cost_s` in starting and ending threads.
    VECTOR(struct problem) warnings;
    VECTOR(struct problem) notices; // Worth knowing, but no reason to doubt a figure.
    const char *verdict;            // One line.
    struct placement placement;
};

// The analyses that an audit rests on. Regions are across ranks.
struct audit_basis {
    struct query *query;
    const struct regions *regions;
    const struct timing *timing;
    const struct threads *threads;
};

// The result borrows from the query.
void audit_init(struct audit *audit, const struct audit_basis *basis);
void audit_deinit(struct audit *audit); // Suits SCOPED.

// The message, after the ranks that it is about.
const char *problem_text(struct pool *pool, const struct problem *problem);

const char *trigger_name(int32_t trigger);
// Whether a thread's sampled time is further from the kernel's figure than sampling allows.
bool thread_is_missampled(const struct query *query, const struct thread_times *thread);
