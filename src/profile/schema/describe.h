// Shorthand for describing a table. Define ROW as the struct of its rows first.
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

#define NAMED(name, field, least, most, target, meaning) \
    {name, offsetof(ROW, field), TYPE_OF(field), least, most, target, meaning}
#define BYTES(field, meaning) \
    {#field, offsetof(ROW, field), STORED_BYTES, 0, 0, STORED_NOTHING, meaning}
// clang-format on

#define RANGE(field, least, most, meaning) \
    NAMED(#field, field, least, most, STORED_NOTHING, meaning)
// An integer that is not negative, a real number or a text.
#define PLAIN(field, meaning) RANGE(field, 0, MOST_OF(field), meaning)
// The same, for a column whose stored name is not the field's.
#define PLAIN_AS(name, field, meaning) \
    NAMED(name, field, 0, MOST_OF(field), STORED_NOTHING, meaning)
#define SIGNED(field, meaning) RANGE(field, -MOST_OF(field) - 1, MOST_OF(field), meaning)
#define ONE_OF(field, count, list) \
    RANGE(field, 0, (count)-1, "a number of the list '" list "' in raw_names")
#define REFERENCE(field, table, meaning) NAMED(#field, field, 0, INT32_MAX, STORED_##table, meaning)
#define OPTIONAL(field, table, meaning) \
    NAMED(#field, field, NO_ID, INT32_MAX, STORED_##table, meaning)

#define DESCRIBE_AS(stored_name, table, identity, about, ...)            \
    static const struct stored_column table##_columns[] = {__VA_ARGS__}; \
    const struct stored_table stored_##table = {                         \
        .name = stored_name,                                             \
        .meaning = about,                                                \
        .vector_offset = offsetof(struct profile, table),                \
        .row_size = sizeof(ROW),                                         \
        .columns = table##_columns,                                      \
        .column_count = COUNT_OF(table##_columns),                       \
        .identity_count = identity,                                      \
    }
#define DESCRIBE_SHARED(table, identity, about, ...) \
    DESCRIBE_AS(#table, table, identity, about, __VA_ARGS__)
#define DESCRIBE(table, about, ...) DESCRIBE_SHARED(table, 0, about, __VA_ARGS__)
