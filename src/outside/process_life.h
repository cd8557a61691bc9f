// Starts, reports on and finishes the sampling of one process.
#pragma once

#include "outside/process.h"

struct process_plan {
    pid_t pid;
    uint32_t parent; // A process's number, or 0.
    bool before_exec;
};

struct error *sampled_process_create(struct run_log *log, const struct record_options *options,
                                     struct process_plan plan, struct sampled_process **ret);
void sampled_process_report(struct sampled_process *process);
// Leaves the process running, and destroys `process`.
enum trace_end sampled_process_finish(struct sampled_process *process);
