// Profiles of one program at several thread counts: finding them, reading them and showing them.
#pragma once

#include "analysis/scaling/scaling.h"
#include "cli/view.h"

#include <glob.h>

// Lists the folder's profiles, and tells whether it has any. The caller frees `ret` in any case.
bool profiles_in_folder(const char *folder, glob_t *ret);
// The name, without its extension, of one of the profiles that `scale` writes.
const char *series_name(struct pool *pool, int threads, int round);

// Adds each job of the list.
struct error *series_read(const struct job_list *list, struct scaling_runs *runs);
// Prints the document, and for reading puts the findings before or after it.
struct error *print_with_findings(struct invocation *call, struct document *document,
                                  const struct findings *findings, bool findings_first);
// Reads --threads, a list such as 1,2,4-6. `ret` stays empty if the option was not given.
struct thread_counts {
    VECTOR(int) rows; // Rising, without repeats.
};
struct error *thread_counts_read(struct invocation *call, struct thread_counts *ret);
void thread_counts_add(struct thread_counts *counts, int threads);
