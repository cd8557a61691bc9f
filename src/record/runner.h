// Runs one program many times, with or without the agent, for commands that compare runs.
//
// No process of a run outlives that run, so none competes with the next. Ending a process group
// would miss the processes that leave it, as MPI ranks and `timeout` do, and would cut the run off
// from the terminal. Instead ompscope adopts the run's orphans, so all stay its descendants.
#pragma once

#include "record/recorder.h"

typedef VECTOR(pid_t) pid_list;

struct runner {
    // The standard input of every run, and the file that takes its output. Both are borrowed.
    const char *input_path, *log_path;
    // The children that ompscope had before, such as the `tee` of a shell's `> >(tee log)`.
    pid_list inherited;
};

void runner_init(struct runner *runner, const char *input_path, const char *log_path);
void runner_deinit(struct runner *runner); // Accepts a zeroed runner.

// In both functions below, `command` ends in NULL, and `environment` is as in `record_options`.

// Records a run into the profile `output`.
struct error *runner_record(struct runner *runner, char *const *command,
                            const char *const *environment, const char *output,
                            struct recording *ret);

struct timed_run {
    double elapsed_s; // INFINITY if the run was ended early.
    int exit_status;  // 0 if it was ended early.
    bool interrupted; // The user asked for an end.
    bool suspended;   // The run was stopped and continued, so its time means nothing.
};

// Times a run without the agent, and ends it after `limit_s`. Sets `ret` even on an error.
struct error *runner_time(struct runner *runner, char *const *command,
                          const char *const *environment, double limit_s, struct timed_run *ret);
