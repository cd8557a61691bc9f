// A series of runs for `scale` and `tune`: its options, folder, progress and exit status.
//
// The program's output goes to a file, and is shown only if a run fails. After a failure or Ctrl-C
// the series is over, and the command reports what it has.
#pragma once

#include "cli/options.h"
#include "profile/profile.h"
#include "record/runner.h"

extern const struct option_group rerun_group; // --output, --input

// Declare it as `SCOPED(rerun_deinit) struct rerun rerun = {0};`.
struct rerun {
    struct invocation *call;
    struct runner runner;
    const char *folder;
    size_t done, planned; // For the progress shown; `planned` may be 0.
    struct error *failure;
};

// One run's differences from the command as it was typed.
struct variation {
    const char *const *environment; // "NAME=VALUE", ending in NULL; may be NULL.
    int threads;                    // Stands in for {threads} in the arguments, unless it is 0.
    const char *title;              // For messages; by default the environment.
    int *exit_status; // If set, it takes a timed run's status, and no status ends the series.
};

// Checks that the program exists, unless --build makes it, and makes the folder, which has no
// profiles yet.
struct error *rerun_init(struct rerun *rerun, struct invocation *call);
void rerun_deinit(struct rerun *rerun);
// Such as "./heat 2000".
const char *rerun_command(struct rerun *rerun);

bool rerun_is_over(const struct rerun *rerun);
// These give NULL or NAN once the series is over. The profile is NAME.ompscope in the folder.
struct profile *rerun_recorded(struct rerun *rerun, struct variation variation, const char *name);
// A run is ended after `limit_s`, which is no failure and gives INFINITY.
double rerun_timed(struct rerun *rerun, struct variation variation, double limit_s);
// Runs a command other than the program, such as a build, with its output in the file `log`. Gives
// its exit status. It runs even once the series is over; Ctrl-C during it ends the series.
int rerun_step(struct rerun *rerun, const char *title, const char *const *command,
               const char *input, const char *log);
// Call last: shows a failed run's output, sets the exit status, and gives the failure.
struct error *rerun_conclude(struct rerun *rerun);
