// Shorthand for describing a table. Define ROW as the struct of its rows first, and list the
// columns in the order of its members.
//
// The last arguments of a column are its meaning and then any members of `struct stored_column`, as
// in PLAIN(span_s, "NULL unless followed", .fallback = NAN).
#pragma once

#include "profile/schema/schema.h"

// clang-format off
#define TYPE_OF(field)                                                                  \
    _Generic(((ROW *)0)->field, bool: STORED_BOOL, uint8_t: STORED_UINT8,               \
             int32_t: STORED_INT32, int64_t: STORED_INT64, double: STORED_REAL,         \
             const char *: STORED_TEXT)
#define MOST_OF(field)                                                                  \
    _Generic(((ROW *)0)->field, bool: 1, uint8_t: UINT8_MAX, int32_t: INT32_MAX,        \
             default: INT64_MAX)

#define COLUMN(stored_name, field, stored_type, from, to, table, ...)                   \
    {.name = stored_name, .offset = offsetof(ROW, field), .type = stored_type,          \
     .least = from, .most = to, .target = STORED_##table, .meaning = __VA_ARGS__}

#define RANGE(field, from, to, ...)                                                     \
    COLUMN(#field, field, TYPE_OF(field), from, to, NOTHING, __VA_ARGS__)
// An integer that is not negative, a real number or a text.
#define PLAIN(field, ...) RANGE(field, 0, MOST_OF(field), __VA_ARGS__)
#define SIGNED(field, ...) RANGE(field, -MOST_OF(field) - 1, MOST_OF(field), __VA_ARGS__)
// A number that adds up when rows are joined.
#define TOTAL(field, ...) PLAIN(field, __VA_ARGS__, .is_total = true)
#define BYTES(field, ...) COLUMN(#field, field, STORED_BYTES, 0, 0, NOTHING, __VA_ARGS__)
#define ONE_OF(field, count, kinds)                                                     \
    RANGE(field, 0, (count) - 1, "a number of the list '" #kinds "' in raw_names",      \
          .list = &stored_lists[LIST_##kinds])
#define REFERENCE(field, table, ...)                                                    \
    COLUMN(#field, field, STORED_INT32, 0, INT32_MAX, table, __VA_ARGS__, .fallback = NO_ID)
#define OPTIONAL(field, table, ...)                                                     \
    COLUMN(#field, field, STORED_INT32, NO_ID, INT32_MAX, table, __VA_ARGS__, .fallback = NO_ID)
// clang-format on

#define DESCRIBE_SHARED(table, identity, about, ...)                     \
    static const struct stored_column table##_columns[] = {__VA_ARGS__}; \
    const struct stored_table stored_##table = {                         \
        .name = #table,                                                  \
        .meaning = about,                                                \
        .vector_offset = offsetof(struct profile, table),                \
        .row_size = sizeof(ROW),                                         \
        .columns = table##_columns,                                      \
        .column_count = COUNT_OF(table##_columns),                       \
        .identity_count = identity,                                      \
    }
#define DESCRIBE(table, about, ...) DESCRIBE_SHARED(table, 0, about, __VA_ARGS__)
