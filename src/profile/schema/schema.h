// Describes each table and column once. Writing, reading, checking, merging and thinning a profile
// all follow from this description.
//
// A new table needs its row in rows_*.h, its vector in `struct profile`, its name in the list below
// and its description in tables_*.c. A new column needs its member and one line of description.
// Neither changes the format: in a file from before, the table is empty and the column has its
// `fallback`.
#pragma once

#include "profile/profile.h"

// Shared tables come first, and refer only to earlier tables and to their own earlier rows.
// clang-format off
#define PROFILE_TABLES(X)                                                                         \
    X(events) X(modules) X(files) X(functions) X(frames) X(locations) X(stacks) X(instructions)   \
    X(labels)                                                                                     \
    X(runs) X(facts) X(cpus) X(warnings) X(processes) X(loads) X(threads) X(placements) X(phases) \
    X(sites) X(ledger) X(off_cpu) X(region_stats) X(durations) X(slow_instances) X(span_parts)    \
    X(activity) X(event_counts) X(samples) X(snapshots) X(loops) X(loop_accesses) X(loop_threads) \
    X(roofs) X(shared_data) X(shared_accesses) X(device_operations) X(device_activity)
// clang-format on

#define AS_ENUM(name) STORED_##name,
enum stored_table_id { PROFILE_TABLES(AS_ENUM) STORED_TABLE_COUNT, STORED_NOTHING };
#undef AS_ENUM

enum { STORED_MOST_COLUMNS = 48 };

enum stored_list_id {
    LIST_state,
    LIST_counter,
    LIST_site_kind,
    LIST_schedule,
    LIST_fact_kind,
    LIST_roof_kind,
    LIST_method,
    LIST_trigger,
    LIST_module_kind,
    LIST_function_kind,
    LIST_sample_kind,
    LIST_dependence,
    LIST_access_pattern,
    LIST_device_operation,
    LIST_device_remark,
    LIST_COUNT
};

// The words for the numbers of an enumeration. A file holds its own lists and is read by their
// words, so an enumeration may gain members or change its order.
struct stored_list {
    const char *name;
    const char *const *words;
    int count;
    int catch_all; // What a word that only a later release knows is read as; may be NO_ID.
};

extern const struct stored_list stored_lists[LIST_COUNT];

enum stored_type {
    STORED_BOOL,
    STORED_UINT8,
    STORED_INT32,
    STORED_INT64,
    STORED_REAL, // NAN is NULL in the file.
    STORED_TEXT,
    STORED_BYTES, // A string in any encoding, or NULL.
};

struct stored_column {
    const char *name;
    size_t offset;
    enum stored_type type;
    int64_t least, most;         // Of an integer.
    enum stored_table_id target; // Of a reference; NO_ID is NULL in the file.
    const char *meaning;
    // The number's value in a file that lacks the column. There a text is empty and bytes are NULL.
    double fallback;
    const struct stored_list *list; // Of an integer that stands for a kind.
    // Keyed columns come in runs, with one column for each word of this list, in its order. The
    // file has their values as the rows of a table of their own, called KEYED_TABLE.
    const struct stored_list *keyed_by;
    // Rows that agree in all other columns may be joined, and this one is then summed.
    bool is_total;
};

// A format for the names of a table and of a list.
#define KEYED_TABLE "%s_by_%s"

struct stored_table {
    const char *name; // In the file it has the prefix "raw_".
    const char *meaning;
    size_t vector_offset, row_size;
    const struct stored_column *columns;
    int column_count;
    // Runs share the rows that agree in this many leading columns; 0 if they share none.
    int identity_count;
};

extern const struct stored_table *const stored_tables[STORED_TABLE_COUNT];

// A table's vector, without its type.
struct stored_rows {
    char *items;
    size_t count, capacity;
};

struct stored_rows stored_rows_of(const struct profile *profile, const struct stored_table *table);
void stored_rows_reserve(struct profile *profile, const struct stored_table *table, size_t more);
// Appends a zeroed row and gives its address.
void *stored_rows_add(struct profile *profile, const struct stored_table *table);
void stored_rows_drop_last(struct profile *profile, const struct stored_table *table);
// A row in which each column has its fallback. The caller frees it.
void *stored_blank_row(const struct stored_table *table);
// The first column of the next run of keyed columns after the run at `first`, or of the table's
// first run if that is NULL. Returns NULL if there is none.
const struct stored_column *stored_next_keyed(const struct stored_table *table,
                                              const struct stored_column *first);

static inline void *stored_field(const struct stored_column *column, const void *row)
{
    return (char *)row + column->offset;
}

static inline bool stored_is_string(const struct stored_column *column)
{
    return column->type == STORED_TEXT || column->type == STORED_BYTES;
}

static inline int64_t stored_integer(const struct stored_column *column, const void *row)
{
    const void *field = stored_field(column, row);
    if (column->type == STORED_INT32)
        return *(const int32_t *)field;
    return column->type == STORED_INT64 ? *(const int64_t *)field : *(const uint8_t *)field;
}

static inline void stored_set_integer(const struct stored_column *column, void *row, int64_t value)
{
    void *field = stored_field(column, row);
    if (column->type == STORED_INT32)
        *(int32_t *)field = (int32_t)value;
    else if (column->type == STORED_INT64)
        *(int64_t *)field = value;
    else
        *(uint8_t *)field = (uint8_t)value;
}
