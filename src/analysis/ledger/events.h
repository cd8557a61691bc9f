// The totals of counted perf events, by region or by thread.
#pragma once

#include "analysis/ledger/regions.h"
#include "analysis/ledger/threads.h"

struct event_total {
    const char *label;
    double *counts;                // In the order of the names; NAN where one never had a counter.
    double instructions_per_cycle; // NAN unless both were counted.
};

struct event_totals {
    VECTOR(const char *) names;
    VECTOR(struct event_total) rows; // Empty if nothing was counted.
    bool estimated;
};

// The names of the two events whose ratio is the instructions per cycle; "" for one that is
// missing.
struct cycle_events {
    const char *instructions, *cycles;
};

struct cycle_events cycle_events_find(const struct profile *profile, bool sampled);

// The results borrow from the query. Serial code has a row after the regions'.
void event_totals_by_region(struct event_totals *totals, struct query *query,
                            const struct regions *regions);
void event_totals_by_thread(struct event_totals *totals, struct query *query,
                            const struct threads *threads);
void event_totals_deinit(struct event_totals *totals); // Suits SCOPED.
