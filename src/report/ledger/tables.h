// The tables of the ledger's views, other than those about regions.
#pragma once

#include "analysis/ledger/calls.h"
#include "analysis/ledger/events.h"
#include "analysis/ledger/groups.h"
#include "analysis/ledger/histograms.h"
#include "report/table/table.h"

// Each thread's states; scripts also get the kernel's figures and the samples here.
struct table *report_threads(struct document *document, const struct threads *threads);
// What the kernel did with each thread.
struct table *report_scheduling(struct document *document, const struct threads *threads);
// Where the team threads' time went.
struct table *report_states(struct document *document, const struct threads *threads);
struct table *report_histograms(struct document *document, const struct histograms *histograms);
struct table *report_events(struct document *document, const struct event_totals *totals,
                            const char *key, const char *title);
struct table *report_groups(struct document *document, const struct time_groups *groups);

// The columns that tell threads apart.
void thread_add_columns(struct table *table, const struct threads *threads, const char *title);
void thread_put(struct table *table, const struct thread_times *thread);
// Why CPU usage is below concurrency; NULL unless it is.
const char *histograms_explanation(struct pool *pool, const struct histograms *histograms);

struct table *report_locks(struct document *document, const struct calls *locks);
struct table *report_lock_holders(struct document *document, const struct call_place *locks,
                                  size_t count);
struct table *report_tasks(struct document *document, const struct calls *tasks);
struct table *report_task_sizes(struct document *document, const struct call_place *tasks,
                                size_t count, bool for_reading);
// Work, span and parallelism of the regions that have a span.
struct table *report_spans(struct document *document, const struct regions *regions);
struct table *report_mpi_calls(struct document *document, const struct calls *calls);

// One row of headline figures: the mean over ranks.
struct table *report_timing(struct document *document, const struct timing *timing);
struct table *report_ranks(struct document *document, const struct query *query,
                           const struct timing *timing);
// The least, mean and most of each figure.
struct table *report_rank_spread(struct document *document, const struct timing *timing);
// POP's tree of efficiencies, one a row. Those that were not measured are minor rows.
struct table *report_pop(struct document *document, const struct profile *profile,
                         const struct timing *timing);
