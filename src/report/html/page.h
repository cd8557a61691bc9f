// The HTML report: one file that holds its scripts, its styles and the data of one or more runs.
//
// Call page_begin, page_add_run for each profile, and page_finish.
#pragma once

#include "analysis/filter.h"
#include "analysis/scaling/scaling.h"

struct page {
    FILE *file;
    VECTOR(const char *) names; // Of the runs; borrowed.
    struct scaling_runs scaling;
};

void page_begin(struct page *page, FILE *file);
// The run is compared with `before`, unless that is NULL. Its profile is not needed afterwards.
struct error *page_add_run(struct page *page, const char *name, const struct filter *filter,
                           const struct filter *before);
struct error *page_finish(struct page *page);
void page_deinit(struct page *page); // Suits SCOPED.
