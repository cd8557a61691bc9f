// Reads the files of one job, which are mostly those of a folder, as one profile.
// What is missing or left out becomes a warning of the first run.
#pragma once

#include "profile/job.h"

// Told after each file; may be NULL.
typedef void folder_progress(size_t done, size_t total);

struct error *job_read(const struct job_list *list, const struct job *job, enum profile_parts parts,
                       folder_progress *progress, struct profile **ret);
// Reads the newest job with ranks, or the only run. Several runs without ranks are an error.
struct error *folder_read(const char *path, enum profile_parts parts, folder_progress *progress,
                          struct profile **ret);
// Whether the warning is about the job's files, rather than about its run.
bool folder_made_warning(const struct warning_row *warning);
