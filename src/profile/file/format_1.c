#include "profile/file/format_1.h"

#include <string.h>

static const struct {
    const char *old, *new;
} renamed_tables[] = {{"openings", "region_stats"}, {"probes", "snapshots"}},
  renamed_columns[] = {{"probe_s", "snapshot_s"},
                       {"lost_stretches", "lost_intervals"},
                       {"unborn_s", "absent_s"},
                       {"departed_s", "after_exit_s"}};

struct packed_table {
    const char *name;
    const char *columns[16]; // Up to the first NULL. The id is not in the blobs.
    const char *types;       // For each column, 'i' for an integer or 'r' for a real number.
};

static const struct packed_table packed_tables[] = {
    {"stacks", {"id", "caller", "location"}, "iii"},
    {"samples",
     {"id", "thread", "stack", "kind", "event", "state", "site", "held_site", "bucket",
      "instance_s", "complete", "count", "weight", "idle_blame_s", "lock_blame_s"},
     "iiiiiiiiiriirrr"},
    {"probes",
     {"id", "thread", "first", "count", "site", "opener", "state", "on_cpu", "preempted"},
     "iiiiiiiii"},
};

static const struct packed_table *find_packed(const char *table)
{
    for (size_t at = 0; at < COUNT_OF(packed_tables); at++)
        if (strcmp(packed_tables[at].name, table) == 0)
            return &packed_tables[at];
    return NULL;
}

struct error *format_1_scan_init(struct table_scan *scan, sqlite3 *database, const char *table)
{
    for (size_t at = 0; at < COUNT_OF(renamed_tables); at++)
        if (strcmp(renamed_tables[at].new, table) == 0)
            table = renamed_tables[at].old;
    TRY(scan_init(scan, database, table));
    const struct packed_table *packed = find_packed(table);
    if (packed && scan->column_count != 2)
        return error_format("its %s are not packed as format 1 has them", table);
    if (packed) {
        memcpy(scan->columns, packed->columns, sizeof packed->columns);
        scan->column_count = (int)strlen(packed->types);
        scan->is_packed = true;
        for (int column = 0; column < scan->column_count; column++)
            scan->is_real[column] = packed->types[column] == 'r';
    }
    for (int column = 0; column < scan->column_count; column++)
        for (size_t at = 0; at < COUNT_OF(renamed_columns); at++)
            if (strcmp(renamed_columns[at].old, scan->columns[column]) == 0)
                scan->columns[column] = renamed_columns[at].new;
    return NULL;
}
