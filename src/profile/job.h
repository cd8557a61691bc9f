// Sorts profile files into jobs by what they hold, whatever their names. A job is one launch of a
// command: the files of its ranks, or a single file if it had no launcher or was merged.
#pragma once

#include "profile/profile.h"
#include "protocol/warnings.h"

struct job_member {
    const char *path;
    const char *folder;   // In which it was found; NULL if it was named itself.
    const char *name;     // The launcher's name for the job.
    const char *identity; // Of its first run: the same in every copy of the file.
    int32_t rank, rank_count;
    double began, ended; // Seconds since 1970.
    size_t runs;         // More than one in a merged file.
    size_t position;     // Among the files, in the order in which they were added.
};

struct job {
    VECTOR(struct job_member) members; // In order of rank; at least one.
    const char *folder;                // That of its first file.
    double began;                      // When its last rank did.
    size_t position;                   // Its first file's.
};

struct job_warning {
    const char *folder; // NULL if it is about a file that was named itself.
    enum warning kind;
    const char *message;
};

// A zeroed list is empty. Add files and folders, and then call job_list_group once.
struct job_list {
    struct pool pool;
    VECTOR(struct job_member) files;
    VECTOR(struct job) jobs; // In the order in which they were added.
    VECTOR(struct job_warning) warnings;
};

void job_list_deinit(struct job_list *list); // Suits SCOPED.
// Adds a file, or a folder's files. The list borrows `path`.
struct error *job_list_add(struct job_list *list, const char *path);
// Adds a job of one file that this layer cannot read, such as a spool.
void job_list_add_unread(struct job_list *list, const char *path);
// A run that was added twice, even as a copy or within a merged file, counts once.
void job_list_group(struct job_list *list);

// Whether a launcher such as mpirun started it.
bool job_has_ranks(const struct job *job);
// The newest job of a folder. One with ranks takes precedence over others.
const struct job *job_list_newest(const struct job_list *list, const char *folder);
// Of each folder that has a job with ranks, keeps only the newest such job.
void job_list_drop_earlier_jobs(struct job_list *list);
// Fails with a message that says what to name instead, unless the list has exactly one job.
struct error *job_list_check_single(const struct job_list *list);
