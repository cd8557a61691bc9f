// Resolves each option that chooses rows of the profile. Private to the filter.
#pragma once

#include "analysis/filter.h"

// Each marks what one term of its option's list names, and fails if that is nothing.
struct error *choose_rank(struct filter *filter, const char *term);
struct error *choose_thread(struct filter *filter, const char *term);
struct error *choose_region(struct filter *filter, const char *term);
struct error *choose_state(struct filter *filter, const char *term);

// Sets `from_s` and `to_s`, by the processes that are already chosen.
struct error *choose_phase(struct filter *filter, const char *term);

// Adds what lies inside the chosen regions.
void choose_nested_sites(struct filter *filter);
