// The page's data from the ledger: regions, locks, tasks and the timeline.
#include "report/html/parts.h"
#include "report/ledger/regions.h"
#include "report/ledger/tables.h"

// Ties a row to the timeline's parts, from which a range of time takes its figures.
static void set_place(json_t *table, size_t row, const struct timeline *timeline, row_id site)
{
    json_object_set_new(json_array_get(json_object_get(table, "rows"), row), "place",
                        json_integer(timeline->sites.items[site].place));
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

static json_t *region_json(const struct region *region, const struct timeline *timeline)
{
    json_t *constructs = detail_json(region, DETAIL_CONSTRUCTS);
    VECTOR_EACH (construct, &region->constructs)
        set_place(constructs, construct - region->constructs.items, timeline, construct->site);
    double limits[] = {region->limits.fast_s, region->limits.slow_s};
    return json_pack("{so so so so so so so}", "title", json_from_text(region->title), "place",
                     page_place(&region->place), "constructs", constructs, "slowest",
                     detail_json(region, DETAIL_SLOWEST), "span",
                     region->has_tasks ? detail_json(region, DETAIL_SPAN) : json_null(),
                     "durations", durations_json(&region->durations), "limits",
                     page_numbers(limits, COUNT_OF(limits)));
}

json_t *page_regions(const struct summary *summary, const struct timeline *timeline)
{
    const struct regions *regions = &summary->regions;
    json_t *details = json_array();
    VECTOR_EACH (region, &regions->rows)
        json_array_append_new(details, region_json(region, timeline));
    SCOPED(document_deinit) struct document document = {0};
    return json_pack("{so so sf}", "table",
                     page_table(report_regions(&document, &summary->ledger, regions)), "details",
                     details, "rankWeight", regions->rank_weight);
}

static json_t *calls_json(const struct table *table, const struct calls *calls,
                          const struct timeline *timeline)
{
    json_t *json = page_table(table);
    VECTOR_EACH (call, &calls->rows)
        set_place(json, call - calls->rows.items, timeline, call->site);
    return json;
}

json_t *page_calls(struct summary *summary, const struct timeline *timeline)
{
    SCOPED(calls_deinit) struct calls locks, tasks, mpi;
    calls_init(&locks, &summary->ledger, CALLS_LOCKS);
    calls_init(&tasks, &summary->ledger, CALLS_TASKS);
    calls_init(&mpi, &summary->ledger, CALLS_MPI);
    json_t *sizes = json_array();
    VECTOR_EACH (task, &tasks.rows)
        json_array_append_new(sizes, durations_json(&task->sizes));
    SCOPED(document_deinit) struct document document = {0};
    return json_pack("{so so so so so so}", "locks",
                     calls_json(report_locks(&document, &locks), &locks, timeline), "holders",
                     page_table(report_lock_holders(&document, locks.rows.items, locks.rows.count)),
                     "tasks", calls_json(report_tasks(&document, &tasks), &tasks, timeline),
                     "sizes", sizes, "spans",
                     page_table(report_spans(&document, &summary->regions)), "mpi",
                     calls_json(report_mpi_calls(&document, &mpi), &mpi, timeline));
}

static json_t *thread_json(struct summary *summary, const struct thread_times *thread)
{
    struct ledger *ledger = &summary->ledger;
    const struct thread_row *row = thread->row;
    const struct profile *profile = ledger->profile;
    row_id id = profile->processes.items[row->process].run;
    const struct run_row *run = &profile->runs.items[id];
    return json_pack(
        "{so so si si si si si sb sb sb sb so so so so}", "label",
        json_from_text(thread_label(&summary->threads, &ledger->pool, thread)), "name",
        json_from_text(row->name), "number", thread->number, "tid", row->tid, "rank", thread->rank,
        "run", id, "process", row->process, "measured", ledger->measured[row->process], "counted",
        ledger->counted[thread->id], "takes_part", ledger_takes_part(ledger, thread->id), "main",
        ledger_is_main(ledger, row->process), "began_s", json_from_number(row->began_s), "ended_s",
        json_from_number(row->ended_s), "snapshot_s", json_from_number(run->snapshot_s), "bucket_s",
        json_from_number(run->bucket_s));
}

static json_t *phases_json(const struct filter *filter, row_id run)
{
    json_t *phases = json_array();
    VECTOR_EACH (phase, &filter->profile->phases)
        if (filter->profile->processes.items[phase->process].run == run)
            json_array_append_new(
                phases, json_pack("{so sb so so}", "name", json_from_text(phase->name), "paused",
                                  phase->paused, "from_s", json_from_number(phase->from_s), "to_s",
                                  json_from_number(phase->to_s)));
    return phases;
}

static json_t *ranks_json(const struct summary *summary)
{
    json_t *ranks = json_array();
    VECTOR_EACH (rank, &summary->timing.ranks) {
        const struct run_span *run = &summary->ledger.process_tree.runs[rank->run];
        json_array_append_new(ranks, json_pack("{si so so so sb}", "run", rank->run, "began_s",
                                               json_from_number(run->began_s), "ended_s",
                                               json_from_number(run->ended_s), "threads",
                                               json_from_number(rank->figures.threads),
                                               "side_by_side", run->side_by_side > 1));
    }
    return ranks;
}

static void add_columns(struct payload *payload, json_t *json, const struct timeline *timeline)
{
    json_t *facets = json_object(), *parts = json_object();
    json_t *intervals = json_object(), *sites = json_object();
    PAYLOAD_COLUMN(payload, facets, &timeline->facets, thread);
    PAYLOAD_COLUMN(payload, facets, &timeline->facets, site);
    PAYLOAD_COLUMN(payload, facets, &timeline->facets, state);
    PAYLOAD_COLUMN(payload, parts, &timeline->parts, facet);
    PAYLOAD_COLUMN(payload, parts, &timeline->parts, position);
    PAYLOAD_COLUMN(payload, parts, &timeline->parts, borrowed);
    PAYLOAD_COLUMN(payload, parts, &timeline->parts, time_s);
    PAYLOAD_COLUMN(payload, parts, &timeline->parts, preempted_s);
    PAYLOAD_COLUMN(payload, parts, &timeline->parts, blocked_s);
    PAYLOAD_COLUMN(payload, parts, &timeline->parts, machine_wait_s);
    PAYLOAD_COLUMN(payload, parts, &timeline->parts, useful_s);
    PAYLOAD_COLUMN(payload, parts, &timeline->parts, gain_s);
    PAYLOAD_COLUMN(payload, parts, &timeline->parts, count);
    PAYLOAD_COLUMN(payload, parts, &timeline->parts, held_s);
    PAYLOAD_COLUMN(payload, intervals, &timeline->intervals, facet);
    PAYLOAD_COLUMN(payload, intervals, &timeline->intervals, first);
    PAYLOAD_COLUMN(payload, intervals, &timeline->intervals, count);
    PAYLOAD_COLUMN(payload, intervals, &timeline->intervals, on_cpu);
    PAYLOAD_COLUMN(payload, intervals, &timeline->intervals, preempted);
    PAYLOAD_COLUMN(payload, sites, &timeline->sites, region);
    PAYLOAD_COLUMN(payload, sites, &timeline->sites, place);
    PAYLOAD_COLUMN(payload, sites, &timeline->sites, scope);
    PAYLOAD_COLUMN(payload, sites, &timeline->sites, outer);
    PAYLOAD_COLUMN(payload, sites, &timeline->sites, run);
    PAYLOAD_COLUMN(payload, sites, &timeline->sites, elapsed_s);
    PAYLOAD_COLUMN(payload, sites, &timeline->sites, instances);
    PAYLOAD_COLUMN(payload, sites, &timeline->sites, parallel_s);
    json_object_update_new(json, json_pack("{so so so so}", "facets", facets, "parts", parts,
                                           "intervals", intervals, "sites", sites));
}

json_t *page_timeline(struct payload *payload, struct summary *summary,
                      const struct timeline *timeline)
{
    const struct filter *filter = summary->ledger.filter;
    json_t *threads = json_array();
    VECTOR_EACH (thread, &summary->threads.rows)
        json_array_append_new(threads, thread_json(summary, thread));
    double end_s = 0;
    VECTOR_EACH (run, &filter->profile->runs)
        end_s = fmax(end_s, run->elapsed_s);
    row_id first = summary->timing.ranks.count ? summary->timing.ranks.items->run : NO_ID;
    json_t *json = json_pack(
        "{so so so so so sb}", "threads", threads, "ranks", ranks_json(summary), "phases",
        phases_json(filter, first), "from_s", json_from_number(filter->from_s), "to_s",
        json_from_number(fmin(end_s, filter->to_s)), "clipped", filter->parts & FILTER_TIME);
    add_columns(payload, json, timeline);
    return json;
}
