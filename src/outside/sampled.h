// The sampled method: profiles processes that have no agent, from outside.
#pragma once

#include "stream/run_log.h"
#include "symbols/program.h"

// Its time comes from samples alone, so it takes more of them than an agent does.
enum { SAMPLED_DEFAULT_RATE_HZ = 250 };

// Whether a command is to be sampled, and so to run without the agent. `facts` are its program's.
bool sampled_is_needed(const struct program_facts *facts, const struct record_options *options);

struct sampled;

// `options` must outlive the result. With the agent preloaded, only static programs need sampling.
struct sampled *sampled_create(struct run_log *log, const struct record_options *options,
                               bool agent_preloaded);
void sampled_destroy(struct sampled *sampled); // Accepts NULL.

// With `before_exec`, the process is waiting to run the program.
struct error *sampled_add(struct sampled *sampled, pid_t pid, bool before_exec);
// Adds the processes that no agent can follow, among `root` and its descendants.
void sampled_add_agentless(struct sampled *sampled, pid_t root);
// Sends what has been seen. Call it a few times a second, before a checkpoint.
void sampled_report(struct sampled *sampled);

struct sampled_census {
    size_t all, stopped;
};

// Counts the processes that are being sampled, and those of them that a signal has stopped.
struct sampled_census sampled_count(const struct sampled *sampled);
bool sampled_is_running(struct sampled *sampled);
// Sends the rest, and leaves the processes running. False if one of them was killed.
bool sampled_finish(struct sampled *sampled);
