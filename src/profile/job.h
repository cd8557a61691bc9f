// Picks from a folder the profiles that belong together.
#pragma once

#include "profile/profile.h"

// The codes of warnings about a folder start with this.
#define JOB_WARNING "folder_"

struct job_member {
    const char *path;
    const char *name; // The job's.
    int32_t rank, rank_count;
    double began, ended; // Seconds since 1970.
    bool merged;
};

// A zeroed job is empty.
struct job {
    struct pool pool;
    VECTOR(struct job_member) members; // In order of rank.
    VECTOR(struct warning_row) warnings;
};

void job_deinit(struct job *job);
// Ranks take precedence over other profiles, and those over merged ones. Finds at least one.
struct error *job_find(const char *folder, struct job *job);
void job_warn(struct job *job, const char *code, const char *format, ...) PRINTF_LIKE(3);
