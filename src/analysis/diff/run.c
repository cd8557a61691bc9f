#include "analysis/diff/run.h"

#include "analysis/code/flow.h"
#include "analysis/diff/parts.h"
#include "analysis/source_files.h"

static void add_regions(struct diff_run *run, const struct profile *profile,
                        const struct regions *regions)
{
    SCOPED(source_files_deinit) struct source_files sources = {.profile = profile};
    SCOPED(index_deinit) struct index known = {0};
    VECTOR_EACH (region, &regions->rows) {
        const struct source_location *place = &region->place;
        SCOPED(free_pointer) char *key = string_format("%d %s", region->level, place->name);
        bool added;
        int32_t row = index_add_string(&known, key, &added);
        if (added) {
            const struct site_row *site = &profile->sites.items[region->site];
            const char *directive = source_files_quote(&sources, site->file, site->line);
            const char *below =
                *directive ? source_files_quote(&sources, site->file, site->line + 1) : "";
            *VECTOR_ADD(&run->regions) = (struct diff_region){
                .name = region->level > 1
                            ? pool_format(&run->pool, "%s (level %d)", place->name, region->level)
                            : pool_string(&run->pool, place->name),
                .function = pool_string(&run->pool, place->function),
                .where = pool_string(&run->pool, place->where),
                .text = pool_format(&run->pool, "%s%s", directive, below),
                .line = place->line,
                .level = region->level};
        }
        run->regions.items[row].elapsed_s += region->elapsed_s;
        run->regions.items[row].gain_s += region->gain_s;
    }
}

static void add_states(struct diff_run *run, struct query *query)
{
    struct account account = {0};
    SCOPED(vector_deinit) group_list groups = {0};
    GROUP_FACTS(query_facts(query), &groups, {DIMENSION_THREAD, query_counted_threads(query)});
    VECTOR_EACH (group, &groups)
        account_add(&account, &group->account, 1.0 / GREATER(query->rank_count, 1));
    for (int state = 0; state < STATE_COUNT; state++)
        run->states_s[state] = isnan(run->times_s[RUN_PARALLEL]) ? NAN : account.time_s[state];
    run->thread_time_s = account_totals_of(&account).time_s;
    run->preempted_s = account_totals_of(&account).preempted_s;
}

static void add_functions(struct diff_run *run, const struct weights *weights)
{
    const struct call_tree *tree = weights->tree;
    SCOPED(flow_deinit) struct flow flow;
    flow_init(&flow, weights);
    SCOPED(index_deinit) struct index names = {0};
    SCOPED(free_pointer) int32_t *rows = memory_zeroed(tree->nodes.count, sizeof *rows);
    for (int32_t node = 0; (size_t)node < tree->nodes.count; node++) {
        rows[node] = NO_ID;
        if (!(flow.nodes[node].total.value > 0))
            continue;
        const char *name = tree->functions.items[call_tree_function_at(tree, node)->owner].name;
        bool added;
        rows[node] = index_add_string(&names, name, &added);
        if (added)
            VECTOR_ADD(&run->functions)->name = pool_string(&run->pool, name);
        run->functions.items[rows[node]].self += flow.nodes[node].self.value;
    }
    SCOPED(free_pointer)
    struct amount *totals = memory_zeroed(run->functions.count, sizeof *totals);
    flow_sum_once(&flow, rows, run->functions.count, totals);
    VECTOR_EACH (function, &run->functions)
        function->total = totals[function - run->functions.items].value;
}

void diff_run_init(struct diff_run *run, struct query *query, const struct weights *weights)
{
    const struct filter *filter = query->filter;
    const struct profile *profile = query->profile;
    SCOPED(regions_deinit) struct regions regions;
    regions_init(&regions, query, REGIONS_ACROSS_RANKS);
    SCOPED(timing_deinit) struct timing timing;
    timing_init(&timing, query);
    *run = (struct diff_run){
        .times_s = {timing.mean.elapsed_s, timing.mean.serial_s, timing.mean.parallel_s,
                    timing.mean.potential_gain_s},
        .complete = timing.complete,
        .measure = weights->measure,
        .measured = weights->measured,
        .whole = weights->whole.value,
        .sample_weight = weights->whole.variance / weights->whole.value,
        .filtered_away = weights_filtered_away(weights),
    };
    run->measure_title = pool_string(&run->pool, measure_title(profile, weights->measure));
    run->filter = filter->parts ? pool_string(&run->pool, filter->description) : NULL;
    const struct run_row *first = &profile->runs.items[0];
    run->identity =
        pool_format(&run->pool, "%s %d %a", first->host, first->rank, first->started_at);
    VECTOR_EACH (rank, &profile->runs)
        run->exit_status = GREATER(run->exit_status, rank->exit_status);
    add_regions(run, profile, &regions);
    add_states(run, query);
    if (weights->measured)
        add_functions(run, weights);
    diff_describe_setup(run, query, &regions, &timing);
}

void diff_run_deinit(struct diff_run *run)
{
    vector_deinit(&run->regions);
    vector_deinit(&run->functions);
    vector_deinit(&run->setup);
    pool_deinit(&run->pool);
}
