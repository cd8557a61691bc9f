// Sampling from outside: profiles the processes that cannot take an agent, such as static programs
// and those that are already running.
//
// For each process, a tracer (tracing/) takes stacks through ptrace. reading/ infers a thread's
// state and region from its stack, and round.h turns those readings into the same records that an
// agent gives. Later stages therefore differ only in that times are estimates and nothing is
// counted.
//
// A `struct sampled` owns the sampled processes of one run, and their tracers.
#pragma once

#include "outside/process.h"
#include "stream/run_log.h"
#include "symbols/program.h"

struct process_plan {
    pid_t pid;
    uint32_t parent; // A process's number, or 0.
    bool before_exec;
};

// All times come from samples here, so the default rate is higher than the agent's.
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

struct sampled_counts {
    size_t all, stopped;
};

// Counts the processes that are being sampled, and those of them that a signal has stopped.
struct sampled_counts sampled_count(const struct sampled *sampled);
bool sampled_is_running(struct sampled *sampled);
// Sends the rest, and leaves the processes running. False if one of them was killed.
bool sampled_finish(struct sampled *sampled);
