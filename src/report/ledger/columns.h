// The columns and headlines that the ledger's tables share.
#pragma once

#include "analysis/ledger/durations.h"
#include "query/places.h"
#include "query/query.h"
#include "report/table/table.h"

// Says which filters apply, and whether they made the figures estimates.
void ledger_headline(struct document *document, struct query *query);

// The split of thread time by state: shares for reading, and "time.STATE" in seconds for scripts.
void states_add_columns(struct table *table, int work_expendable);
void state_add_seconds_column(struct table *table, enum thread_state state);
// `account` is NULL if it was not measured.
void states_put(struct table *table, const struct account *account);

// The split of work into its parts: "work_parts.PART" in seconds for scripts, and for reading the
// share of each part but computing, if any row has a notable one.
void work_parts_add_columns(struct table *table);
void work_parts_put(struct table *table, const struct account *account);
struct column work_part_column(struct table *table, enum work_part part, struct metric metric);

// What the kernel did with that time. `traits` and `expendable` apply to each column.
void off_cpu_add_columns(struct table *table, int traits, int expendable);
void off_cpu_put(struct table *table, const struct account_totals *totals);

// A site's name for reading, and its parts for scripts.
void site_add_columns(struct table *table, const char *title);
void site_put(struct table *table, const char *shown, const struct source_location *place);

// One row for each bucket, after a first cell that holds `owner`. Classes are left out of text
// unless `limits` is given. For reading, neighbouring buckets are joined.
void histogram_add_columns(struct table *table, const char *owner_key, const char *owner_title,
                           const char *counted);
void histogram_put(struct table *table, const char *owner, const struct durations *durations,
                   const struct duration_limits *limits, bool for_reading);

struct table_cell *table_put_estimate(struct table *table, double number, bool estimate);
// Fills the next cell with the value of its column's metric.
struct table_cell *table_put_metric(struct table *table, const struct account *account,
                                    bool estimate);
// A copy that lasts as long as the table.
const struct metric *table_keep_metric(struct table *table, struct metric metric);
// Gives the first row of each owner its name, and leaves the following ones blank in text.
void owner_add_columns(struct table *table, const char *key, const char *title);
void owner_put(struct table *table, const char *owner, bool first);
