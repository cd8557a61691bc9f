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

void *stored_rows_add(struct profile *profile, const struct stored_table *table)
{
    struct stored_rows rows = stored_rows_of(profile, table);
    rows.items = vector_make_room(rows.items, rows.count++, &rows.capacity, table->row_size);
    set_rows(profile, table, rows);
    return rows.items + (rows.count - 1) * table->row_size;
}
