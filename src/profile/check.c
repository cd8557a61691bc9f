#include "profile/check.h"

#include "profile/schema/schema.h"
#include "protocol/arena.h"

#include <math.h>

// Rows are checked a column at a time, in batches that stay in the cache.
enum { BATCH_ROWS = 256 };

// Gives the first of the rows from `row` to `end` in which a column is unsound, or else `end`.
static size_t find_unsound(const struct profile *profile, enum stored_table_id id,
                           const struct stored_column *column, size_t row, size_t end)
{
    const struct stored_table *table = stored_tables[id];
    const char *items = stored_rows_of(profile, table).items;
    size_t size = table->row_size;
    if (column->type == STORED_REAL) {
        while (row < end && !isinf(*(const double *)stored_field(column, items + row * size)))
            row++;
        return row;
    }
    if (stored_is_string(column)) {
        while (row < end && *(const char **)stored_field(column, items + row * size))
            row++;
        return column->type == STORED_BYTES ? end : row;
    }
    int64_t most = column->target == STORED_NOTHING
                       ? column->most
                       : (int64_t)stored_rows_of(profile, stored_tables[column->target]).count - 1;
    bool backward = table->identity_count && column->target == id;
    for (; row < end; row++) {
        int64_t value = stored_integer(column, items + row * size);
        if (value < column->least || value > (backward ? (int64_t)row - 1 : most))
            break;
    }
    return row;
}

static struct error *check_table(const struct profile *profile, enum stored_table_id id)
{
    const struct stored_table *table = stored_tables[id];
    size_t count = stored_rows_of(profile, table).count;
    for (size_t first = 0; first < count; first += BATCH_ROWS) {
        size_t end = LESSER(first + BATCH_ROWS, count);
        for (int at = 0; at < table->column_count; at++) {
            size_t row = find_unsound(profile, id, &table->columns[at], first, end);
            if (row < end)
                return error_format("`%s` is out of range in row %zu of its %s",
                                    table->columns[at].name, row, table->name);
        }
    }
    return NULL;
}

static bool is_region_or_serial(const struct profile *profile, row_id site)
{
    int32_t kind = profile->sites.items[site].kind;
    return kind == SITE_REGION || kind == SITE_SERIAL;
}

static struct error *check_processes(const struct profile *profile)
{
    VECTOR_EACH (process, &profile->processes) {
        row_id lead = profile->runs.items[process->run].lead_process;
        if (lead == NO_ID || profile->processes.items[lead].run != process->run)
            return error_format("a run has no lead process");
    }
    return NULL;
}

static struct error *check_sites(const struct profile *profile)
{
    for (row_id site = 0; site < (row_id)profile->sites.count; site++) {
        row_id region = profile->sites.items[site].region;
        if (!is_region_or_serial(profile, region) ||
            (is_region_or_serial(profile, site) && region != site))
            return error_format("site %d is in no region", site);
        row_id first = profile->sites.items[site].same_as;
        if (first != NO_ID && profile->sites.items[first].same_as != NO_ID)
            return error_format("site %d is the same as one that is not the first", site);
    }
    VECTOR_EACH (stats, &profile->region_stats)
        if (profile->sites.items[stats->site].kind != SITE_REGION ||
            !is_region_or_serial(profile, stats->outer))
            return error_format("site %d has instances but is no region", stats->site);
    return NULL;
}

static struct error *check_observations(const struct profile *profile)
{
    VECTOR_EACH (sample, &profile->samples)
        if (sample->kind == SAMPLE_EVENT && sample->event == NO_ID)
            return error_format("a sample of an event names none");
    struct snapshot_row last = {0};
    VECTOR_EACH (row, &profile->snapshots) {
        if (row->thread < last.thread || row->first + row->count > PROFILE_MOST_STEPS ||
            (row->thread == last.thread && row->first < last.first + last.count))
            return error_format("the snapshots of thread %d are out of order", row->thread);
        if (row->on_cpu + row->preempted > SNAPSHOT_WHOLE)
            return error_format("a snapshot of thread %d has more than its whole time",
                                row->thread);
        last = *row;
    }
    return NULL;
}

static struct error *check_loops(const struct profile *profile)
{
    VECTOR_EACH (loop, &profile->loops)
        if (loop->outer >= loop - profile->loops.items)
            return error_format("a loop comes before the loop around it");
    return NULL;
}

struct error *profile_check(const struct profile *profile)
{
    for (enum stored_table_id id = 0; id < STORED_TABLE_COUNT; id++)
        TRY(check_table(profile, id));
    TRY(check_processes(profile));
    TRY(check_sites(profile));
    TRY(check_loops(profile));
    return check_observations(profile);
}
