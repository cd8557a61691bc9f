// Describes each table and column once, for writing, reading, checking and merging profiles.
#pragma once

#include "profile/profile.h"

// Shared tables come first, and refer only to earlier tables and to their own earlier rows.
// clang-format off
#define PROFILE_TABLES(X)                                                                         \
    X(events) X(modules) X(files) X(functions) X(frames) X(locations) X(stacks) X(instructions)   \
    X(runs) X(facts) X(cpus) X(warnings) X(processes) X(loads) X(threads) X(placements) X(phases) \
    X(sites) X(ledger) X(off_cpu) X(region_stats) X(durations) X(slow_instances) X(span_parts)        \
    X(event_counts) X(samples) X(snapshots)
// clang-format on

#define AS_ENUM(name) STORED_##name,
enum stored_table_id { PROFILE_TABLES(AS_ENUM) STORED_TABLE_COUNT, STORED_NOTHING };
#undef AS_ENUM

enum { STORED_MOST_COLUMNS = 48 };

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
};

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
// Appends a zeroed row and gives its address.
void *stored_rows_add(struct profile *profile, const struct stored_table *table);
void stored_rows_drop_last(struct profile *profile, const struct stored_table *table);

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
