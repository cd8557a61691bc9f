// Builds the profile of a team of threads from the seconds that each spent where.
#pragma once

#include "analysis/advice/findings.h"
#include "analysis/summary.h"
#include "protocol/sites.h"
#include "stack_sketch.h"

enum { TEAM_REGION_LINE = 50 };

struct team {
    struct sketch sketch;
    struct profile *profile;
    int threads;
    // Set by `team_advise`.
    struct filter *filter;
    struct summary summary;
    struct findings findings;
};

// The run is `serial_s` of serial code, then one region, SKETCH_REGION_SITE, with nothing booked.
// It has a core for each thread.
void team_init(struct team *team, int threads, double serial_s, double region_s, int instances);
void team_deinit(struct team *team);
// Gives the machine this many CPUs, on this many cores.
void team_set_machine(struct team *team, int cpus, int cores);
// The source, whose first line is the region's.
void team_set_source(struct team *team, const char *text);

// Adds a construct to the region.
row_id team_site(struct team *team, enum site_kind kind, int line);
// Adds a loop whose instances have this many iterations, and hand them out if `chunk` is above 0.
row_id team_loop(struct team *team, int line, int64_t iterations, int64_t chunk);
// Adds to a thread's time at a site. The result lasts until the next booking.
struct ledger_row *team_book(struct team *team, int thread, row_id site, enum thread_state state,
                             double seconds);
// Books each thread's work.
void team_work(struct team *team, row_id site, const double *work_s);
// Part of a booked time was spent waiting for a CPU.
void team_preempt(struct team *team, int thread, row_id site, enum thread_state state,
                  double seconds);

// Makes the profile whole: the rest of each thread's time in the region is a wait at its end.
void team_finish(struct team *team);
// Finishes it, and gives the findings as "ID/CAUSE:LINE", parted by blanks.
const char *team_advise(struct team *team);

#define assert_says(text, part) assert_non_null(strstr(text, part))
