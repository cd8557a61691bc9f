// The recorder's entry point: runs a program under the agent, or attaches to one, and writes its
// profile.
//
// A recording has four steps. It prepares the environment, the shared memory and the destination;
// starts the program; follows it until it ends (watch/); and publishes the profile. Once the
// program has started, nothing that goes wrong here may disturb it or change its exit status. The
// spool is removed only after a whole profile is safely on disk.
//
// The caller owns the `struct recording`. Nothing is printed, unless memory runs out and the
// process has to end.
#pragma once

#include "profile/profile.h"
#include "stream/record_options.h"

struct recording {
    int exit_status;     // As `record` returns it; set even if there is an error.
    bool interrupted;    // The user or a batch system asked for an end, so start no further run.
    int rank;            // -1 without a launcher.
    char *folder;        // That of the job's profiles, under a launcher; else NULL.
    char *path;          // NULL unless a profile was written.
    char *earlier_spool; // Where a killed run's spool of the same name was moved, or NULL.
    char *kept_spool;    // This run's spool if it holds more than the profile does, or NULL.
    struct profile *profile;
};

// An error after the program has started leaves its own exit status in `ret`.
struct error *recorder_run(const struct record_options *options, struct recording *ret);
void recording_deinit(struct recording *recording);
