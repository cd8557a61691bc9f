// The HTML report: one file that holds its scripts, its styles and the data of one or more runs.
//
// Call page_begin, page_add_run for each profile, and page_finish.
#pragma once

#include "analysis/diff/run.h"
#include "analysis/scaling/scaling.h"
#include "query/filter.h"

struct page_run {
    const char *path; // Borrowed.
    struct diff_run figures;
};

struct page {
    FILE *file;
    size_t run_count;
    VECTOR(const char *) names; // Of the runs; borrowed.
    VECTOR(struct page_run) runs;
    struct scaling_runs scaling;
};

void page_begin(struct page *page, FILE *file, size_t run_count);
// Each run is compared with the first. Runs that repeat each other and lie in one folder are
// compared together. `path` is that of the run's first file, beside which `tune` may have left its
// results. The profile is not needed afterwards.
struct error *page_add_run(struct page *page, const char *name, const char *path,
                           const struct filter *filter);
struct error *page_finish(struct page *page);
void page_deinit(struct page *page); // Suits SCOPED.
