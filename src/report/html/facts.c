// The page's copy of the query's facts, with all that it needs to narrow them to a range of time.
#include "analysis/ledger/groups.h"
#include "report/html/parts.h"
#include "report/json.h"

#include <math.h>

struct packed_fact {
    int32_t process, thread, site, position, slot, time_basis, stack_basis, part_basis;
    double value;
};

struct packed_entry {
    int32_t thread, site, state, passes;
    double time_s;
};

struct packed_part {
    double time_s;
};

struct packed_snapshot {
    int32_t entry, first, count, on_cpu, preempted;
};

struct packed_site {
    int32_t process, region, enclosing, passes;
};

struct packed_activity {
    int32_t site;
    double from_s, to_s, count;
};

// No metric that the page shows uses these, so they would only add to its size.
static const uint64_t UNSHOWN_MEASURES =
    MEASURE_BIT(UNTIMED) | MEASURE_BIT(NESTED) | MEASURE_BIT(AGENT_COST) |
    MEASURE_BIT(USEFUL_PREEMPTED) | MEASURE_BIT(USEFUL_BLOCKED) | MEASURE_BIT(SPAN) |
    MEASURE_BIT(SPAN_WORK) | MEASURE_BIT(HELPER) | MEASURE_BIT(OWN_SERIAL);

// Facts of one measure stand together, where their columns change least and compress best.
static json_t *rows_json(struct payload *payload, const struct facts *facts)
{
    SCOPED(vector_deinit) VECTOR(struct packed_fact) rows = {0};
    for (int measure = 0; measure < ACCOUNT_MEASURE_COUNT; measure++) {
        if (UNSHOWN_MEASURES >> measure & 1)
            continue;
        VECTOR_EACH (fact, &facts->rows)
            if (fact->measure == measure)
                *VECTOR_ADD(&rows) = (struct packed_fact){fact->process,
                                                          fact->thread,
                                                          fact->site,
                                                          fact->position,
                                                          account_slot(measure, fact->state),
                                                          fact->time_basis,
                                                          fact->stack_basis,
                                                          fact->part_basis,
                                                          fact->value};
    }
    json_t *json = json_object();
    PAYLOAD_COLUMN(payload, json, &rows, process);
    PAYLOAD_COLUMN(payload, json, &rows, thread);
    PAYLOAD_COLUMN(payload, json, &rows, site);
    PAYLOAD_COLUMN(payload, json, &rows, position);
    PAYLOAD_COLUMN(payload, json, &rows, slot);
    PAYLOAD_COLUMN(payload, json, &rows, time_basis);
    PAYLOAD_COLUMN(payload, json, &rows, stack_basis);
    PAYLOAD_COLUMN(payload, json, &rows, part_basis);
    PAYLOAD_COLUMN(payload, json, &rows, value);
    return json;
}

static json_t *grouping_json(struct payload *payload, struct grouping grouping, size_t map_size)
{
    static const char *const dimensions[DIMENSION_COUNT] = {
        "process", "thread", "site", "state", "position", "function", "duration"};
    return json_pack(
        "{ss so}", "dimension", dimensions[grouping.dimension], "map",
        grouping.map ? payload_add_integers(payload, grouping.map, sizeof *grouping.map, map_size)
                     : json_null());
}

// A node's group is its function's, and a map by function is far smaller.
static void map_by_function(struct group_level *level, struct query *query)
{
    const struct call_tree *tree = query_tree(query);
    int32_t *map = query_new_map(query, tree->functions.count);
    for (size_t node = 0; node < level->map_size; node++)
        map[tree->nodes.items[node].function] = level->grouping.map[node];
    level->grouping.map = map;
    level->map_size = tree->functions.count;
}

// The levels that the grid offers.
static json_t *levels_json(struct payload *payload, struct summary *summary)
{
    json_t *levels = json_object();
    for (enum group_by by = 0; by < GROUP_BY_COUNT; by++) {
        if (by == BY_STATE)
            continue;
        SCOPED(group_level_deinit) struct group_level level;
        group_level_init(&level, by, &summary->query, &summary->regions);
        if (level.grouping.dimension == DIMENSION_NODE)
            map_by_function(&level, &summary->query);
        json_t *json = grouping_json(payload, level.grouping, level.map_size);
        json_object_update_new(json, json_pack("{so sb si}", "labels",
                                               page_texts(level.labels.items, level.labels.count),
                                               "inKeyOrder", level.in_key_order, "lastKey",
                                               level.last_key));
        json_object_set_new(levels, group_by_names[by], json);
    }
    return levels;
}

json_t *page_facts(struct payload *payload, struct summary *summary)
{
    struct query *query = &summary->query;
    const struct profile *profile = query->profile;
    const struct {
        const char *name;
        struct grouping grouping;
        size_t map_size;
    } groupings[] = {
        {"region", {DIMENSION_SITE, summary->regions.row_of_site}, profile->sites.count},
        {"place", {DIMENSION_SITE, query_places(query)}, profile->sites.count},
        {"caller", {DIMENSION_SITE, query_callers(query)->of_site}, profile->sites.count},
        {"position", {DIMENSION_POSITION, NULL}, 0},
        {"run", {DIMENSION_PROCESS, query_runs_of_processes(query)}, profile->processes.count},
        {"team", {DIMENSION_THREAD, query_counted_threads(query)}, profile->threads.count},
    };
    json_t *by = json_object();
    for (size_t at = 0; at < COUNT_OF(groupings); at++)
        json_object_set_new(by, groupings[at].name,
                            grouping_json(payload, groupings[at].grouping, groupings[at].map_size));
    return json_pack("{so so so sb}", "rows", rows_json(payload, query_whole_facts(query)), "by",
                     by, "levels", levels_json(payload, summary), "focused",
                     query->filter->parts & FILTER_STACKS);
}

static json_t *entries_json(struct payload *payload, const struct facts *facts,
                            const struct filter *filter)
{
    SCOPED(vector_deinit) VECTOR(struct packed_entry) rows = {0};
    VECTOR_EACH (entry, &facts->entries)
        *VECTOR_ADD(&rows) = (struct packed_entry){
            entry->thread, entry->site, entry->state,
            filter_keeps(filter, entry->thread, entry->site, entry->state), entry->time_s};
    json_t *json = json_object();
    PAYLOAD_COLUMN(payload, json, &rows, thread);
    PAYLOAD_COLUMN(payload, json, &rows, site);
    PAYLOAD_COLUMN(payload, json, &rows, state);
    PAYLOAD_COLUMN(payload, json, &rows, passes);
    PAYLOAD_COLUMN(payload, json, &rows, time_s);
    return json;
}

static json_t *snapshots_json(struct payload *payload, const struct facts *facts)
{
    SCOPED(vector_deinit) VECTOR(struct packed_snapshot) rows = {0};
    VECTOR_EACH (row, &facts->profile->snapshots)
        VECTOR_PUSH(&rows, (struct packed_snapshot){facts->snapshot_entries[rows.count], row->first,
                                                    row->count, row->on_cpu, row->preempted});
    json_t *json = json_object();
    PAYLOAD_COLUMN(payload, json, &rows, entry);
    PAYLOAD_COLUMN(payload, json, &rows, first);
    PAYLOAD_COLUMN(payload, json, &rows, count);
    PAYLOAD_COLUMN(payload, json, &rows, on_cpu);
    PAYLOAD_COLUMN(payload, json, &rows, preempted);
    return json;
}

// By the basis of a part of work.
static json_t *parts_json(struct payload *payload, const struct facts *facts)
{
    SCOPED(vector_deinit) VECTOR(struct packed_part) rows = {0};
    VECTOR_EACH (mix, &facts->mixes)
        for (int part = 0; part < WORK_PART_COUNT; part++)
            VECTOR_ADD(&rows)->time_s = mix->time_s[part];
    json_t *json = json_object();
    PAYLOAD_COLUMN(payload, json, &rows, time_s);
    return json;
}

static json_t *sites_json(struct payload *payload, const struct query *query)
{
    SCOPED(vector_deinit) VECTOR(struct packed_site) rows = {0};
    VECTOR_EACH (site, &query->profile->sites)
        VECTOR_PUSH(&rows, (struct packed_site){site->process, site->region,
                                                query->processes.enclosing_regions[rows.count],
                                                query->filter->sites[rows.count]});
    json_t *json = json_object();
    PAYLOAD_COLUMN(payload, json, &rows, process);
    PAYLOAD_COLUMN(payload, json, &rows, region);
    PAYLOAD_COLUMN(payload, json, &rows, enclosing);
    PAYLOAD_COLUMN(payload, json, &rows, passes);
    return json;
}

static json_t *activity_json(struct payload *payload, const struct profile *profile)
{
    SCOPED(vector_deinit) VECTOR(struct packed_activity) rows = {0};
    VECTOR_EACH (row, &profile->activity)
        *VECTOR_ADD(&rows) =
            (struct packed_activity){row->site, row->from_s, row->to_s, (double)row->count};
    json_t *json = json_object();
    PAYLOAD_COLUMN(payload, json, &rows, site);
    PAYLOAD_COLUMN(payload, json, &rows, from_s);
    PAYLOAD_COLUMN(payload, json, &rows, to_s);
    PAYLOAD_COLUMN(payload, json, &rows, count);
    return json;
}

static json_t *threads_json(struct summary *summary)
{
    struct query *query = &summary->query;
    const struct profile *profile = query->profile;
    json_t *threads = json_array();
    for (row_id id = 0; (size_t)id < profile->threads.count; id++) {
        const struct thread_row *row = &profile->threads.items[id];
        row_id run_id = profile->processes.items[row->process].run;
        const struct run_row *run = &profile->runs.items[run_id];
        struct thread_times named = {.number = query->filter->thread_numbers[id],
                                     .pid = profile->processes.items[row->process].pid,
                                     .rank = run->rank};
        json_array_append_new(
            threads,
            json_pack("{so si si si si sb sb sb sb so so so so}", "label",
                      json_from_text(thread_label(&summary->threads, &query->pool, &named)),
                      "number", named.number, "rank", run->rank, "run", run_id, "process",
                      row->process, "counted", query->counted[id], "takes_part",
                      processes_take_part(&query->processes, query->filter, id), "main",
                      query_role(query, row->process)->is_main, "is_lane", row->earlier_threads > 0,
                      "began_s", json_from_number(row->began_s), "ended_s",
                      json_from_number(row->ended_s), "snapshot_s",
                      json_from_number(run->snapshot_s), "bucket_s",
                      json_from_number(run->bucket_s)));
    }
    return threads;
}

static json_t *phases_json(const struct profile *profile, row_id run)
{
    json_t *phases = json_array();
    VECTOR_EACH (phase, &profile->phases)
        if (profile->processes.items[phase->process].run == run)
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
        const struct run_span *run = &summary->query.processes.runs[rank->run];
        json_array_append_new(ranks,
                              json_pack("{si si so so}", "run", rank->run, "rank", rank->rank,
                                        "began_s", json_from_number(run->began_s), "ended_s",
                                        json_from_number(run->ended_s)));
    }
    return ranks;
}

json_t *page_timeline(struct payload *payload, struct summary *summary)
{
    struct query *query = &summary->query;
    const struct profile *profile = query->profile;
    const struct facts *facts = query_whole_facts(query);
    json_t *processes = json_object(), *spans = json_object();
    PAYLOAD_COLUMN(payload, processes, &profile->processes, began_s);
    PAYLOAD_COLUMN(payload, processes, &profile->processes, ended_s);
    PAYLOAD_COLUMN(payload, spans, &facts->spans, from_s);
    PAYLOAD_COLUMN(payload, spans, &facts->spans, to_s);

    double end_s = 0;
    VECTOR_EACH (run, &profile->runs)
        end_s = fmax(end_s, run->elapsed_s);
    row_id first = summary->timing.ranks.count ? summary->timing.ranks.items->run : NO_ID;
    json_t *json = json_pack(
        "{so so so so so sb so so}", "threads", threads_json(summary), "ranks", ranks_json(summary),
        "phases", phases_json(profile, first), "from_s", json_from_number(query->filter->from_s),
        "to_s", json_from_number(fmin(end_s, query->filter->to_s)), "clipped",
        query->filter->parts & FILTER_TIME, "processes", processes, "spans", spans);
    json_object_set_new(json, "entries", entries_json(payload, facts, query->filter));
    json_object_set_new(json, "parts", parts_json(payload, facts));
    json_object_set_new(json, "snapshots", snapshots_json(payload, facts));
    json_object_set_new(json, "sites", sites_json(payload, query));
    json_object_set_new(json, "activity", activity_json(payload, profile));
    return json;
}
