// The page's data from the ledger: the tables of regions, locks, tasks and MPI calls.
#include "analysis/ledger/lock_waiters.h"
#include "report/html/parts.h"
#include "report/ledger/regions.h"
#include "report/ledger/tables.h"

// Ties a row to its group of facts, from which a range of time takes its figures.
static void set_key(json_t *table, size_t row, int32_t key)
{
    json_object_set_new(json_array_get(json_object_get(table, "rows"), row), "key",
                        json_integer(key));
}

static json_t *durations_json(const struct durations *durations)
{
    json_t *buckets = json_array();
    VECTOR_EACH (bucket, &durations->buckets)
        json_array_append_new(buckets,
                              json_pack("{so so so so}", "from_s", json_from_number(bucket->from_s),
                                        "to_s", json_from_number(bucket->to_s), "count",
                                        json_from_number(bucket->count), "total_s",
                                        json_from_number(bucket->total_s)));
    return buckets;
}

static json_t *detail_json(const struct region *region, enum region_detail detail)
{
    SCOPED(document_deinit) struct document document = {0};
    return page_table(
        report_region_detail(&document, detail, (struct region_choice){region, 1, false}));
}

static json_t *callers_json(const struct region *region)
{
    json_t *table = detail_json(region, DETAIL_CALLERS);
    VECTOR_EACH (part, &region->callers)
        set_key(table, part - region->callers.items, part->key);
    return table;
}

static json_t *region_json(const struct region *region, const int32_t *places)
{
    json_t *constructs = detail_json(region, DETAIL_CONSTRUCTS);
    VECTOR_EACH (construct, &region->constructs)
        set_key(constructs, construct - region->constructs.items, places[construct->site]);
    double limits[] = {region->limits.fast_s, region->limits.slow_s};
    return json_pack("{so so so so so so so so}", "callers", callers_json(region), "title",
                     json_from_text(region->title), "place", page_place(&region->place),
                     "constructs", constructs, "slowest", detail_json(region, DETAIL_SLOWEST),
                     "span", region->has_tasks ? detail_json(region, DETAIL_SPAN) : json_null(),
                     "durations", durations_json(&region->durations), "limits",
                     page_numbers(limits, COUNT_OF(limits)));
}

json_t *page_regions(struct summary *summary)
{
    const struct regions *regions = &summary->regions;
    const int32_t *places = query_places(&summary->query);
    json_t *details = json_array();
    VECTOR_EACH (region, &regions->rows)
        json_array_append_new(details, region_json(region, places));
    SCOPED(document_deinit) struct document document = {0};
    json_t *table = page_table(report_regions(&document, &summary->query, regions));
    for (size_t row = 0; row < regions->rows.count; row++)
        set_key(table, row, (int32_t)row);
    return json_pack("{so so sf}", "table", table, "details", details, "rankWeight",
                     regions->rank_weight);
}

static json_t *calls_json(const struct table *table, const struct calls *calls,
                          const int32_t *places)
{
    json_t *json = page_table(table);
    VECTOR_EACH (call, &calls->rows)
        if (call->site != NO_ID)
            set_key(json, call - calls->rows.items, places[call->site]);
    return json;
}

// Each row has the position of its lock's row as its key.
static json_t *holders_json(const struct calls *locks)
{
    SCOPED(document_deinit) struct document document = {0};
    json_t *table =
        page_table(report_lock_holders(&document, locks->rows.items, locks->rows.count));
    size_t row = 0;
    VECTOR_EACH (lock, &locks->rows)
        for (size_t at = 0; at < lock->holders.count; at++)
            set_key(table, row++, (int32_t)(lock - locks->rows.items));
    return table;
}

static json_t *waiters_json(struct query *query, const struct calls *locks)
{
    SCOPED(lock_waiters_deinit) struct lock_waiters waiters;
    lock_waiters_init(&waiters, query, locks);
    json_t *rows = json_array();
    VECTOR_EACH (waiter, &waiters.rows) {
        json_t *threads = json_array();
        VECTOR_EACH (number, &waiter->threads)
            json_array_append_new(threads, json_integer(*number));
        json_array_append_new(rows, json_pack("{si si so so}", "held", waiter->held, "waited",
                                              waiter->waited, "share",
                                              json_from_number(waiter->share), "threads", threads));
    }
    return rows;
}

json_t *page_calls(struct summary *summary)
{
    SCOPED(calls_deinit) struct calls locks, tasks, mpi;
    calls_init(&locks, &summary->query, CALLS_LOCKS);
    calls_init(&tasks, &summary->query, CALLS_TASKS);
    calls_init(&mpi, &summary->query, CALLS_MPI);
    const int32_t *places = query_places(&summary->query);
    json_t *sizes = json_array();
    VECTOR_EACH (task, &tasks.rows)
        json_array_append_new(sizes, durations_json(&task->sizes));
    SCOPED(document_deinit) struct document document = {0};
    return json_pack("{so so so so so so so}", "locks",
                     calls_json(report_locks(&document, &locks), &locks, places), "holders",
                     holders_json(&locks), "waiters", waiters_json(&summary->query, &locks),
                     "tasks", calls_json(report_tasks(&document, &tasks), &tasks, places), "sizes",
                     sizes, "spans", page_table(report_spans(&document, &summary->regions)), "mpi",
                     calls_json(report_mpi_calls(&document, &mpi), &mpi, places));
}
