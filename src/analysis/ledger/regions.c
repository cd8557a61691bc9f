#include "analysis/ledger/regions.h"

#include "base/keyed.h"
#include "base/memory.h"
#include "protocol/arena.h"
#include "query/shares.h"

#include <math.h>
#include <string.h>

enum { SLOWEST_MOST = 3 };

struct region *regions_find(const struct regions *regions, row_id site)
{
    int32_t row = regions->row_of_site[site];
    return row == NO_ID ? NULL : &regions->rows.items[row];
}

static struct region region_at(struct query *query, row_id id, struct source_location place)
{
    const struct site_row *site = &query->profile->sites.items[id];
    const char *title = site->level > 1
                            ? pool_format(&query->pool, "%s (level %d)", place.name, site->level)
                            : place.name;
    return (struct region){.site = id,
                           .process = site->process,
                           .place = place,
                           .title = title,
                           .level = site->level,
                           .smallest_team = INT32_MAX,
                           .estimated = query->estimated,
                           .shortest_s = NAN,
                           .longest_s = NAN,
                           .span_s = NAN,
                           .span_work_s = NAN};
}

static void add_rows(struct regions *regions, struct query *query)
{
    const struct profile *profile = query->profile;
    const bool *has_facts = query_sites(query);
    int32_t *rows = regions->row_of_site = query_new_map(query, profile->sites.count);
    SCOPED(index_deinit) struct index names = {0};
    for (size_t site = 0; site < profile->sites.count; site++) {
        row_id id = profile->sites.items[site].region;
        const struct site_row *region = &profile->sites.items[id];
        if (!has_facts[site] || rows[id] != NO_ID || region->kind != SITE_REGION)
            continue;
        struct source_location place = source_location_of_site(profile, &query->pool, id);
        bool added;
        rows[id] = regions->across_ranks
                       ? place_index_add(&names, &place, region->level, "", &added)
                       : index_add(&names, &query->processes.first_sites[id], sizeof id, &added);
        if (added)
            VECTOR_PUSH(&regions->rows, region_at(query, id, place));
        regions->rows.items[rows[id]].many_processes |=
            regions->rows.items[rows[id]].process != region->process;
    }
    for (size_t site = 0; site < profile->sites.count; site++)
        rows[site] = rows[profile->sites.items[site].region];
}

// Replaces each row by one for each of its callers that has facts.
static void split_rows(struct regions *regions, struct query *query)
{
    const struct profile *profile = query->profile;
    const struct callers *callers = query_callers(query);
    const bool *has_facts = query_sites(query);
    int32_t *rows = regions->row_of_site;
    SCOPED(free_pointer) int *counts = memory_zeroed(regions->rows.count, sizeof *counts);
    SCOPED(index_deinit) struct index pairs = {0};
    SCOPED(vector_deinit) VECTOR(row_id) sites = {0};
    for (size_t site = 0; site < profile->sites.count; site++) {
        bool added = false;
        if (rows[site] != NO_ID && has_facts[site])
            index_add(&pairs, KEY(rows[site], callers->of_site[site]), &added);
        if (added) {
            VECTOR_PUSH(&sites, profile->sites.items[site].region);
            counts[rows[site]]++;
        }
    }
    struct regions whole = *regions;
    regions->rows = (__typeof__(regions->rows)){0};
    VECTOR_EACH (site, &sites) {
        struct region region = whole.rows.items[rows[*site]];
        region.site = *site;
        if (counts[rows[*site]] > 1 && callers->of_site[*site] != NO_ID) {
            region.caller = &callers->rows.items[callers->of_site[*site]];
            region.caller_count = counts[rows[*site]];
        }
        VECTOR_PUSH(&regions->rows, region);
    }
    for (size_t site = 0; site < profile->sites.count; site++) {
        int32_t row = index_find(&pairs, KEY(rows[site], callers->of_site[site]));
        rows[site] = row == INDEX_ABSENT ? NO_ID : row;
    }
    vector_deinit(&whole.rows);
}

// Sums each region's facts, rank by rank, and compares the ranks' elapsed times.
static void add_accounts(struct regions *regions, struct query *query)
{
    SCOPED(vector_deinit) group_list groups = {0};
    GROUP_FACTS(query_facts(query), &groups, {DIMENSION_SITE, regions->row_of_site},
                {DIMENSION_PROCESS, query_runs_of_processes(query)});
    SCOPED(free_pointer) int *ranks = memory_zeroed(regions->rows.count, sizeof *ranks);
    VECTOR_EACH (group, &groups) {
        struct region *region = &regions->rows.items[group->keys[0]];
        account_add(&region->account, &group->account, regions->rank_weight);
        double elapsed_s = group->account.elapsed_s;
        bool first = ranks[group->keys[0]]++ == 0;
        if (first || elapsed_s < region->least_elapsed_s)
            region->least_elapsed_s = elapsed_s;
        if (first || elapsed_s > region->most_elapsed_s) {
            region->most_elapsed_s = elapsed_s;
            region->slowest_rank = query->profile->runs.items[group->keys[1]].rank;
        }
    }
    for (size_t row = 0; regions->across_ranks && row < regions->rows.count; row++)
        if (ranks[row] < query->rank_count)
            regions->rows.items[row].least_elapsed_s = 0;

    const fact_list *facts = query_facts(query);
    VECTOR_EACH (fact, facts)
        if (fact->measure == MEASURE_RUN_TIME)
            regions->whole.run_time_s += fact->value / GREATER(query->rank_count, 1);
}

// Extremes are no sums, so they are not among the facts.
static void add_extremes(struct regions *regions, const struct profile *profile)
{
    VECTOR_EACH (row, &profile->region_stats) {
        struct region *region = regions_find(regions, row->site);
        if (!region)
            continue;
        region->team_size = GREATER(region->team_size, row->team_size);
        region->smallest_team = LESSER(region->smallest_team, row->team_size);
        region->shortest_s = fmin(region->shortest_s, row->shortest_s);
        region->longest_s = fmax(region->longest_s, row->longest_s);
        if (!isnan(row->span_s)) {
            region->span_s = region->account.span_s;
            region->span_work_s = region->account.span_work_s;
        }
    }
}

static bool delays_in_agent(const struct profile *profile, const struct sample_row *sample)
{
    if (sample->kind != SAMPLE_USER || thread_states[sample->state].group == GROUP_WAIT)
        return false;
    row_id module = profile->locations.items[profile->stacks.items[sample->stack].location].module;
    return module != NO_ID && profile->modules.items[module].kind == MODULE_AGENT;
}

// The agent times its calls with warm caches. Samples show more where that is too little; only what
// they show beyond chance counts.
static void add_agent_costs(struct regions *regions, struct query *query)
{
    SCOPED(free_pointer)
    struct amount *sampled = memory_zeroed(regions->rows.count, sizeof *sampled);
    const struct weights *weights = query_cpu_samples(query);
    VECTOR_EACH (weight, &weights->rows)
        if (weight->sample && regions_find(regions, weight->site) &&
            delays_in_agent(query->profile, weight->sample))
            amount_add(&sampled[regions->row_of_site[weight->site]], weight->amount);
    VECTOR_EACH (region, &regions->rows) {
        struct amount own = sampled[region - regions->rows.items];
        region->agent_cost_s = fmax(region->account.agent_cost_s,
                                    own.value * (1 - 2 / sqrt(own.samples)) * regions->rank_weight);
    }
}

static int longer_first(const void *left, const void *right)
{
    const struct region *a = left, *b = right;
    int order = ORDER(b->elapsed_s, a->elapsed_s);
    return order ? order : ORDER(a->site, b->site);
}

// A range of time or a filter on stacks may have left nothing of a region.
static bool is_empty(const struct region *region)
{
    return region->elapsed_s == 0 && metric_value(&metric_time, &region->account) == 0;
}

// Also drops the empty ones.
static void sort_rows(struct regions *regions, const struct profile *profile)
{
    VECTOR_SORT(&regions->rows, longer_first);
    SCOPED(free_pointer) int32_t *moved_to = memory_zeroed(regions->rows.count, sizeof *moved_to);
    size_t kept = 0;
    VECTOR_EACH (region, &regions->rows) {
        moved_to[regions->row_of_site[region->site]] = is_empty(region) ? NO_ID : (int32_t)kept;
        if (!is_empty(region))
            regions->rows.items[kept++] = *region;
    }
    regions->rows.count = kept;
    for (size_t site = 0; site < profile->sites.count; site++)
        if (regions->row_of_site[site] != NO_ID)
            regions->row_of_site[site] = moved_to[regions->row_of_site[site]];
}

void regions_init(struct regions *regions, struct query *query, enum region_scope scope)
{
    *regions = (struct regions){0};
    regions->across_ranks = scope != REGIONS_BY_RANK && query->rank_count > 1;
    regions->rank_weight = regions->across_ranks ? 1.0 / query->rank_count : 1;
    add_rows(regions, query);
    if (scope == REGIONS_BY_CALLER)
        split_rows(regions, query);
    add_accounts(regions, query);
    add_extremes(regions, query->profile);
    add_agent_costs(regions, query);
    VECTOR_EACH (region, &regions->rows) {
        const struct account *account = &region->account;
        region->instances = metric_value(&metric_instances, account);
        region->elapsed_s = metric_value(&metric_region_elapsed, account);
        region->gain_s = metric_value(&metric_gain, account);
        region->run_share =
            region->level == 1 ? metric_value_in(&metric_run_share, account, &regions->whole) : NAN;
        region->parallelism = region->span_work_s / region->span_s;
        region->smallest_team = LESSER(region->smallest_team, region->team_size);
        region->estimated |= isnan(region->instances);
    }
    sort_rows(regions, query->profile);
}

void regions_deinit(struct regions *regions)
{
    VECTOR_EACH (region, &regions->rows) {
        vector_deinit(&region->constructs);
        vector_deinit(&region->callers);
        vector_deinit(&region->positions);
        durations_deinit(&region->durations);
        vector_deinit(&region->slowest);
        vector_deinit(&region->span_parts);
    }
    vector_deinit(&regions->rows);
}

// Inlining, unrolling and ranks give one construct several sites. They share their place.
static void add_constructs(struct regions *regions, struct query *query)
{
    const struct profile *profile = query->profile;
    const bool *has_facts = query_sites(query);
    const int32_t *places = query_places(query);
    SCOPED(vector_deinit) group_list groups = {0};
    GROUP_FACTS(query_facts(query), &groups, {DIMENSION_SITE, regions->row_of_site},
                {DIMENSION_SITE, places});

    // One site stands for a construct in its region: the first, or else one that is estimated.
    SCOPED(index_deinit) struct index pairs = {0};
    SCOPED(vector_deinit) VECTOR(row_id) firsts = {0};
    for (row_id id = 0; (size_t)id < profile->sites.count; id++) {
        int32_t key[] = {regions->row_of_site[id], places[id]};
        if (!has_facts[id])
            continue;
        size_t pair = (size_t)index_add(&pairs, key, sizeof key, NULL);
        if (pair == firsts.count)
            VECTOR_PUSH(&firsts, id);
        else if (profile->sites.items[id].estimated)
            firsts.items[pair] = id;
    }

    VECTOR_EACH (group, &groups) {
        struct region *region = &regions->rows.items[group->keys[0]];
        row_id id = firsts.items[index_find(&pairs, group->keys, 2 * sizeof *group->keys)];
        const struct site_row *site = &profile->sites.items[id];
        struct construct *construct = VECTOR_ADD(&region->constructs);
        *construct = (struct construct){
            .site = id,
            .place = source_location_of_site(profile, &query->pool, id),
            .kind = site->kind,
            .label = site->label,
            .schedule = site->schedule,
            .runtime_schedule = site->runtime_schedule || site->schedule == SCHEDULE_RUNTIME,
            .chunk_size = site->chunk_size ? (double)site->chunk_size : NAN,
            .estimated = region->estimated || site->estimated || group->account.untimed > 0};
        struct account *account = &construct->account;
        account_add(account, &group->account, regions->rank_weight);
        construct->entries = metric_value(&metric_count, account);
        construct->iterations = account->iterations > 0 ? account->iterations : NAN;
        construct->chunks = account->chunks > 0 ? account->chunks : NAN;
        region->is_divided = profile->sites.items[site->region].has_barrier;
        construct->has_barrier =
            region->is_divided ? site->has_barrier : account->time_s[STATE_IMBALANCE] > 0;
        construct->gain_s = metric_value(&metric_gain, account);
        region->has_tasks |= construct->kind == SITE_TASK;
    }
}

static int longer_caller_first(const void *left, const void *right)
{
    const struct region_caller *a = left, *b = right;
    int order = ORDER(b->account.elapsed_s, a->account.elapsed_s);
    return order ? order : ORDER(a->key, b->key);
}

static void add_callers(struct regions *regions, struct query *query)
{
    const struct callers *callers = query_callers(query);
    SCOPED(vector_deinit) group_list groups = {0};
    GROUP_FACTS(query_facts(query), &groups, {DIMENSION_SITE, regions->row_of_site},
                {DIMENSION_SITE, callers->of_site});
    VECTOR_EACH (group, &groups) {
        struct region_caller *part = VECTOR_ADD(&regions->rows.items[group->keys[0]].callers);
        part->key = group->keys[1];
        part->caller = &callers->rows.items[part->key];
        account_add(&part->account, &group->account, regions->rank_weight);
    }
    VECTOR_EACH (region, &regions->rows)
        VECTOR_SORT(&region->callers, longer_caller_first);
}

static void add_positions(struct regions *regions, struct query *query)
{
    SCOPED(vector_deinit) group_list groups = {0};
    GROUP_FACTS(query_facts(query), &groups, {DIMENSION_SITE, regions->row_of_site},
                {DIMENSION_POSITION, NULL});
    VECTOR_EACH (group, &groups) {
        struct region *region = &regions->rows.items[group->keys[0]];
        while (region->positions.count <= (size_t)group->keys[1])
            (void)VECTOR_ADD(&region->positions);
        account_add(&region->positions.items[group->keys[1]], &group->account,
                    regions->rank_weight);
    }
}

static bool counts_instances(const struct regions *regions, const struct profile *profile,
                             const struct duration_row *row)
{
    return regions_find(regions, row->site) && profile->sites.items[row->site].kind == SITE_REGION;
}

static void add_instances(struct regions *regions, struct query *query)
{
    const struct profile *profile = query->profile;
    // A histogram knows neither time nor stacks. It keeps the shape that it has for the whole run,
    // so that an instance is in the same class under every filter.
    SCOPED(free_pointer) struct evidence *kept = memory_zeroed(regions->rows.count, sizeof *kept);
    VECTOR_EACH (row, &profile->durations)
        if (counts_instances(regions, profile, row))
            evidence_add(&kept[regions->row_of_site[row->site]], row->total_s,
                         query_region_share(query, row->site));
    VECTOR_EACH (row, &profile->durations)
        if (counts_instances(regions, profile, row))
            durations_add(&regions_find(regions, row->site)->durations, row,
                          evidence_share(kept[regions->row_of_site[row->site]], 1));
    VECTOR_EACH (row, &profile->slow_instances) {
        struct region *region = regions_find(regions, row->site);
        int32_t rank = query_rank_of(query, profile->sites.items[row->site].process);
        if (region &&
            filter_time_share(query->filter, row->began_s, row->began_s + row->elapsed_s) > 0)
            VECTOR_PUSH(&region->slowest,
                        (struct slow_instance){rank, row->began_s, row->elapsed_s});
    }
}

static void add_span_part(struct regions *regions, struct query *query,
                          const struct span_part_row *row)
{
    struct region *region = regions_find(regions, row->region);
    if (!region)
        return;
    struct span_part part = {
        .place = source_location_of_site(query->profile, &query->pool, row->site),
        .is_task = row->site != row->region,
        .span_s = row->span_s * query_region_share(query, row->region) * regions->rank_weight,
    };
    VECTOR_EACH (known, &region->span_parts) {
        if (known->is_task == part.is_task && strcmp(known->place.name, part.place.name) == 0) {
            known->span_s += part.span_s;
            return;
        }
    }
    VECTOR_PUSH(&region->span_parts, part);
}

static int source_order(const void *left, const void *right)
{
    const struct construct *a = left, *b = right;
    int order = ORDER(a->kind == SITE_REGION, b->kind == SITE_REGION);
    order = order ? order : strverscmp(a->place.where, b->place.where);
    return order ? order : ORDER(a->kind, b->kind);
}

static int slower_first(const void *left, const void *right)
{
    const struct slow_instance *a = left, *b = right;
    return ORDER(b->elapsed_s, a->elapsed_s);
}

static int longer_part_first(const void *left, const void *right)
{
    const struct span_part *a = left, *b = right;
    return ORDER(b->span_s, a->span_s);
}

static void classify(struct region *region, struct duration_limits limits)
{
    region->limits = limits;
    const double bounds_s[] = {fmin(region->shortest_s, limits.fast_s), limits.fast_s,
                               limits.slow_s, fmax(region->longest_s, limits.slow_s)};
    for (int i = 0; i < DURATION_CLASS_COUNT; i++)
        region->classes[i] =
            (struct duration_bucket){.from_s = bounds_s[i], .to_s = bounds_s[i + 1]};
    VECTOR_EACH (bucket, &region->durations.buckets) {
        struct duration_bucket *sum = &region->classes[duration_class_of(limits, bucket)];
        sum->count += bucket->count;
        sum->total_s += bucket->total_s;
    }
}

void regions_add_details(struct regions *regions, struct query *query,
                         struct duration_limits limits)
{
    add_constructs(regions, query);
    add_callers(regions, query);
    add_positions(regions, query);
    add_instances(regions, query);
    VECTOR_EACH (row, &query->profile->span_parts)
        add_span_part(regions, query, row);
    VECTOR_EACH (region, &regions->rows) {
        VECTOR_SORT(&region->constructs, source_order);
        VECTOR_SORT(&region->slowest, slower_first);
        region->slowest.count = LESSER(region->slowest.count, SLOWEST_MOST);
        VECTOR_EACH (part, &region->span_parts)
            part->share = part->span_s / region->span_s;
        VECTOR_SORT(&region->span_parts, longer_part_first);
        classify(region, duration_limits_for(limits, region->shortest_s, region->longest_s));
    }
}

double region_work_share(const struct region *region, const struct account *position)
{
    return position->time_s[STATE_WORK] / region->elapsed_s;
}
