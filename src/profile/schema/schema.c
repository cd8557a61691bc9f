#include "profile/schema/schema.h"

#include <string.h>

#define AS_DECLARATION(name) extern const struct stored_table stored_##name;
PROFILE_TABLES(AS_DECLARATION)

#define AS_ADDRESS(name) &stored_##name,
const struct stored_table *const stored_tables[STORED_TABLE_COUNT] = {PROFILE_TABLES(AS_ADDRESS)};

struct stored_rows stored_rows_of(const struct profile *profile, const struct stored_table *table)
{
    struct stored_rows rows;
    memcpy(&rows, (const char *)profile + table->vector_offset, sizeof rows);
    return rows;
}

static void set_rows(struct profile *profile, const struct stored_table *table,
                     struct stored_rows rows)
{
    memcpy((char *)profile + table->vector_offset, &rows, sizeof rows);
}

void stored_rows_drop_last(struct profile *profile, const struct stored_table *table)
{
    struct stored_rows rows = stored_rows_of(profile, table);
    rows.count--;
    set_rows(profile, table, rows);
}

void stored_rows_reserve(struct profile *profile, const struct stored_table *table, size_t more)
{
    struct stored_rows rows = stored_rows_of(profile, table);
    rows.items = vector_reserve(rows.items, rows.count, &rows.capacity, table->row_size, more);
    set_rows(profile, table, rows);
}

void *stored_rows_add(struct profile *profile, const struct stored_table *table)
{
    struct stored_rows rows = stored_rows_of(profile, table);
    rows.items = vector_make_room(rows.items, rows.count++, &rows.capacity, table->row_size);
    set_rows(profile, table, rows);
    return rows.items + (rows.count - 1) * table->row_size;
}

void *stored_blank_row(const struct stored_table *table)
{
    void *row = memory_zeroed(1, table->row_size);
    for (int at = 0; at < table->column_count; at++) {
        const struct stored_column *column = &table->columns[at];
        if (stored_is_string(column))
            *(const char **)stored_field(column, row) = column->type == STORED_TEXT ? "" : NULL;
        else if (column->type == STORED_REAL)
            *(double *)stored_field(column, row) = column->fallback;
        else
            stored_set_integer(column, row, (int64_t)column->fallback);
    }
    return row;
}

const struct stored_column *stored_next_keyed(const struct stored_table *table,
                                              const struct stored_column *first)
{
    for (const struct stored_column *column = first ? first + first->keyed_by->count
                                                    : table->columns;
         column < table->columns + table->column_count; column++)
        if (column->keyed_by)
            return column;
    return NULL;
}
