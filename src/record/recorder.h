// Runs a program under the agent and writes its profile. Prints nothing, unless it has to end
// the process because memory has run out.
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
