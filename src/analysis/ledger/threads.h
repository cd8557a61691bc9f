// The ledger by thread, beside the kernel's figures and the samples.
#pragma once

#include "query/query.h"

// CPU samples. Counts are fractions only under a filter by time.
struct sample_tally {
    double samples, sampled_s;
    double kernel_s;   // Part of `sampled_s`.
    double incomplete; // Samples whose stack was not walked to its end.
    double unnamed_s;  // In code outside the runtime that has no symbol.
};

struct thread_times {
    const struct thread_row *row;
    row_id id;
    int32_t number, pid, rank; // The number is what --thread takes.
    bool measured;             // It has a ledger.
    bool is_minor;             // One of many threads, with next to none of their time.
    bool from_outside;         // It had no agent, and the recorder sampled it.
    // The kernel's own figures; under a filter that cuts into the thread, the ledger's parts.
    double lifetime_s, cpu_s, preempted_s, blocked_s;
    double agent_cost_s;       // Its set-up, its ledger and its samples; NAN from outside.
    double setup_s, sampler_s; // Parts of that. Set-up lies outside the lifetime and `cpu_s`.
    struct sample_tally tally;
    struct account account;
};

struct threads {
    VECTOR(struct thread_times) rows; // By rank, process and number.
    struct thread_times total;        // Only its figures are set.
    struct account in_teams;          // Of the threads that count in efficiency and histograms.
    size_t outsiders;                 // The others.
    bool many_processes, many_ranks;
    bool has_lanes; // Some rows stand for several threads.
    bool estimated;
};

void threads_init(struct threads *threads, struct query *query);
void threads_deinit(struct threads *threads); // Suits SCOPED.

// Its sampled time ÷ the kernel's CPU time.
double thread_coverage(const struct thread_times *thread);
// Of the CPU time of its whole life, whatever the filters.
double thread_kernel_share(const struct thread_times *thread);
// Of its sampled time.
double thread_unnamed_share(const struct thread_times *thread);
// "3", or among several processes "3 of rank 1" or "3 of process 4711".
const char *thread_label(const struct threads *threads, struct pool *pool,
                         const struct thread_times *thread);
