#include "query/query.h"

#include "base/memory.h"
#include "profile/library_threads.h"
#include "protocol/sites.h"
#include "query/places.h"
#include "query/shares.h"

#include <math.h>

void query_init(struct query *query, const struct filter *filter)
{
    const struct profile *profile = filter->profile;
    *query = (struct query){.profile = profile,
                            .filter = filter,
                            .frames = filter->frames,
                            .estimated = filter->parts & (FILTER_STACKS | FILTER_TIME)};
    processes_init(&query->processes, filter);
    VECTOR_EACH (run, &profile->runs)
        query->rank_count += query_keeps_run(query, run);
    query->counted = pool_zeroed(&query->pool, profile->threads.count, sizeof(bool));
    for (size_t id = 0; id < profile->threads.count; id++)
        query->counted[id] = filter->threads[id] && query->processes.in_team[id];
}

void query_deinit(struct query *query)
{
    VECTOR_EACH (weights, &query->weights)
        weights_deinit(*weights);
    vector_deinit(&query->weights);
    free(query->time_shares);
    free(query->stack_shares);
    free(query->part_factors);
    vector_deinit(&query->narrowed);
    facts_deinit(&query->facts);
    callers_deinit(&query->callers);
    for (size_t frames = 0; frames < COUNT_OF(query->trees); frames++)
        call_tree_destroy(query->trees[frames]);
    processes_deinit(&query->processes);
    pool_deinit(&query->pool);
    *query = (struct query){0};
}

const struct facts *query_whole_facts(struct query *query)
{
    const struct filter *filter = query->filter;
    if (query->facts.profile)
        return &query->facts;
    facts_init(&query->facts, filter, &query->processes);
    if (filter->parts & FILTER_TIME)
        query->time_shares = shares_in_range(&query->facts, &query->processes,
                                             (struct span){filter->from_s, filter->to_s});
    return &query->facts;
}

struct call_tree *query_tree(struct query *query)
{
    struct call_tree **tree = &query->trees[query->frames];
    if (!*tree)
        *tree = call_tree_create(query->profile, query->frames);
    return *tree;
}

static const struct weights *weigh(struct query *query, struct measure measure, bool needs_nodes)
{
    struct call_tree *tree = needs_nodes ? query_tree(query) : query->trees[query->frames];
    VECTOR_EACH (known, &query->weights) {
        struct measure own = (*known)->measure;
        if (own.kind == measure.kind && (own.kind != MEASURE_EVENT || own.event == measure.event) &&
            ((*known)->tree == tree || !needs_nodes))
            return *known;
    }
    struct weights *weights = pool_zeroed(&query->pool, 1, sizeof *weights);
    const struct facts *facts = measure.kind == MEASURE_TIME ? query_whole_facts(query) : NULL;
    weights_init(weights, tree, query->filter, facts, measure);
    if (facts) {
        if (query->estimated && !query->part_factors)
            query->part_factors = weights_part_factors(weights, query->filter, facts);
        free(query->stack_shares);
        query->stack_shares = weights_narrow_time(weights, query->filter, facts, &query->processes,
                                                  query->time_shares);
    } else {
        weights_narrow(weights, query->filter);
    }
    VECTOR_PUSH(&query->weights, weights);
    return weights;
}

const struct weights *query_weights(struct query *query, struct measure measure)
{
    return weigh(query, measure, true);
}

const struct weights *query_weights_by(struct query *query, enum measure_kind kind)
{
    return weigh(query, (struct measure){kind, NO_ID}, true);
}

bool query_hides_thread(const struct query *query, row_id thread, enum measure_kind kind)
{
    const double most_awake = 0.05;
    const struct thread_row *row = &query->profile->threads.items[thread];
    return (kind == MEASURE_TIME || kind == MEASURE_BLOCKED) && !query->filter->names_threads &&
           !query->processes.in_team[thread] && query_role(query, row->process)->is_main &&
           thread_is_librarys(query->profile, thread) &&
           row->cpu_s < most_awake * thread_lifetime_s(row);
}

const struct weights *query_code_weights(struct query *query, struct measure measure)
{
    const struct weights *all = query_weights(query, measure);
    SCOPED(free_pointer) bool *hidden = memory_zeroed(query->profile->threads.count, sizeof(bool));
    int count = 0;
    for (row_id id = 0; (size_t)id < query->profile->threads.count; id++) {
        hidden[id] = query->filter->threads[id] && query_hides_thread(query, id, measure.kind);
        count += hidden[id];
    }
    if (count == 0)
        return all;
    struct weights *shown = pool_zeroed(&query->pool, 1, sizeof *shown);
    *shown = *all;
    shown->hidden_threads = count;
    shown->whole = (struct amount){0};
    shown->rows.items = pool_zeroed(&query->pool, all->rows.count, sizeof *all->rows.items);
    shown->rows.count = 0;
    VECTOR_EACH (row, &all->rows) {
        if (hidden[row->thread]) {
            shown->unfiltered -= row->amount.value;
        } else {
            shown->rows.items[shown->rows.count++] = *row;
            amount_add(&shown->whole, row->amount);
        }
    }
    return shown;
}

const struct weights *query_cpu_samples(struct query *query)
{
    return weigh(query, (struct measure){MEASURE_CPU, NO_ID}, query->filter->parts & FILTER_STACKS);
}

static void find_shares(struct query *query)
{
    query_whole_facts(query);
    if (query->estimated)
        weigh(query, (struct measure){MEASURE_TIME, NO_ID}, query->filter->parts & FILTER_STACKS);
}

static double share_of(const struct query *query, int32_t time_basis, int32_t stack_basis)
{
    return (query->time_shares ? query->time_shares[time_basis] : 1) *
           (query->stack_shares && stack_basis != NO_ID ? query->stack_shares[stack_basis] : 1);
}

const fact_list *query_facts(struct query *query)
{
    find_shares(query);
    if (!query->estimated)
        return &query->facts.rows;
    if (query->narrowed.count)
        return &query->narrowed;
    VECTOR_EACH (fact, &query->facts.rows) {
        double share = share_of(query, fact->time_basis, fact->stack_basis) *
                       (fact->part_basis == NO_ID ? 1 : query->part_factors[fact->part_basis]);
        if (!(share > 0))
            continue;
        struct fact *kept = VECTOR_ADD(&query->narrowed);
        *kept = *fact;
        kept->value *= share;
    }
    return &query->narrowed;
}

const bool *query_sites(struct query *query)
{
    if (query->sites_with_facts)
        return query->sites_with_facts;
    query->sites_with_facts = pool_zeroed(&query->pool, query->profile->sites.count, sizeof(bool));
    const struct facts *facts = query_whole_facts(query);
    VECTOR_EACH (fact, &facts->rows)
        if (fact->site != NO_ID)
            query->sites_with_facts[fact->site] = true;
    return query->sites_with_facts;
}

double query_region_share(struct query *query, row_id region)
{
    if (!query->estimated)
        return 1;
    find_shares(query);
    int32_t basis = basis_of_region(&query->facts, region);
    return share_of(query, basis, basis);
}

double query_filtered_share(struct query *query)
{
    double all_s = 0, kept_s = 0;
    VECTOR_EACH (thread, &query->profile->threads)
        all_s += thread_lifetime_s(thread);
    const fact_list *facts = query_facts(query);
    VECTOR_EACH (fact, facts)
        if (fact->measure == MEASURE_TIME && fact->thread != NO_ID)
            kept_s += fact->value;
    return fmax(1 - kept_s / all_s, 0);
}

bool query_keeps_run(const struct query *query, const struct run_row *run)
{
    return run->lead_process != NO_ID && query->filter->processes[run->lead_process];
}

int32_t *query_new_map(struct query *query, size_t count)
{
    int32_t *map = pool_zeroed(&query->pool, count, sizeof *map);
    for (size_t id = 0; id < count; id++)
        map[id] = NO_ID;
    return map;
}

const int32_t *query_runs_of_processes(struct query *query)
{
    int32_t *map = query_new_map(query, query->profile->processes.count);
    for (size_t id = 0; id < query->profile->processes.count; id++)
        map[id] = query->profile->processes.items[id].run;
    return map;
}

const int32_t *query_counted_threads(struct query *query)
{
    int32_t *map = query_new_map(query, query->profile->threads.count);
    for (size_t id = 0; id < query->profile->threads.count; id++)
        map[id] = query->counted[id] ? 0 : NO_ID;
    return map;
}

const int32_t *query_places(struct query *query)
{
    const struct profile *profile = query->profile;
    if (query->places)
        return query->places;
    query->places = query_new_map(query, profile->sites.count);
    // Every rank has the same sites, and naming each of them again would take long.
    SCOPED(index_deinit) struct index alike = {0}, names = {0};
    SCOPED(vector_deinit) VECTOR(int32_t) numbers = {0};
    for (row_id id = 0; (size_t)id < profile->sites.count; id++) {
        const struct site_row *site = &profile->sites.items[id];
        intptr_t key[] = {site->kind,
                          site->file,
                          site->line,
                          site->location,
                          (intptr_t)site->label,
                          (intptr_t)site->function};
        size_t at = (size_t)index_add(&alike, key, sizeof key, NULL);
        if (at == numbers.count) {
            struct source_location place = source_location_of_site(profile, &query->pool, id);
            bool added;
            VECTOR_PUSH(&numbers, place_index_add(&names, &place, site->kind, site->label, &added));
        }
        query->places[id] = numbers.items[at];
    }
    return query->places;
}

const struct callers *query_callers(struct query *query)
{
    if (!query->callers.of_site)
        callers_init(&query->callers, query->profile, &query->pool);
    return &query->callers;
}

const int32_t *query_serial_or_parallel(struct query *query)
{
    const struct site_row *sites = query->profile->sites.items;
    int32_t *map = query_new_map(query, query->profile->sites.count);
    for (size_t id = 0; id < query->profile->sites.count; id++)
        map[id] = sites[sites[id].region].kind == SITE_SERIAL ? IN_SERIAL_CODE : IN_A_REGION;
    return map;
}
