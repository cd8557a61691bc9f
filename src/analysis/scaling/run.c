#include "analysis/scaling/run.h"

#include "analysis/advice/costs.h"
#include "analysis/advice/hot_code.h"
#include "analysis/loops/hot_loops.h"
#include "protocol/arena.h"

#include <math.h>
#include <string.h>

enum { LINES_A_REGION_MOST = 200 };

static const enum scaling_cause cause_of_cost[COST_KIND_COUNT] = {
    [COST_WAITING] = CAUSE_IMBALANCE,   [COST_LOCKS] = CAUSE_LOCKS,
    [COST_FORKING] = CAUSE_OVERHEAD,    [COST_SCHEDULING] = CAUSE_OVERHEAD,
    [COST_TASKING] = CAUSE_OVERHEAD,    [COST_COMBINING] = CAUSE_OVERHEAD,
    [COST_LOCK_CALLS] = CAUSE_OVERHEAD,
};

static struct source_location copy_place(struct pool *pool, struct source_location place)
{
    return (struct source_location){pool_string(pool, place.function),
                                    pool_string(pool, place.file),
                                    place.line,
                                    pool_string(pool, place.where),
                                    pool_string(pool, place.name),
                                    NO_ID,
                                    NULL};
}

// A finding borrows from the summary, which the run outlives.
static void keep_finding(struct pool *pool, struct finding *finding)
{
    const char **texts[] = {&finding->cause,    &finding->source,  &finding->headline,
                            &finding->evidence, &finding->remedy,  &finding->rewritten,
                            &finding->variable, &finding->setting, &finding->clause};
    for (size_t at = 0; at < COUNT_OF(texts); at++)
        *texts[at] = pool_string(pool, *texts[at]);
    finding->place = copy_place(pool, finding->place);
}

// Preemption is whatever the program's own doing leaves unexplained.
static void book_rest_as_preemption(struct scaling_times *times)
{
    double own_s = 0;
    times->part_s[CAUSE_PREEMPTION] = 0;
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        own_s += times->part_s[cause];
    times->part_s[CAUSE_PREEMPTION] = times->elapsed_s - own_s;
}

static struct scaling_times times_of(const struct region_cost *cost, int threads)
{
    struct scaling_times times = {.elapsed_s = cost->region->elapsed_s * cost->weight};
    double *part_s = times.part_s, work_s = cost->work_s * cost->weight;
    part_s[CAUSE_INFLATION] = work_s / threads;
    part_s[CAUSE_SERIAL] =
        work_s / cost->threads - work_s / threads +
        cost->region->account.time_s[STATE_DEVICE] / cost->threads * cost->weight;
    part_s[CAUSE_MPI] = cost->region->account.time_s[STATE_MPI] / cost->threads * cost->weight;
    part_s[CAUSE_OVERHEAD] = cost->profiler_s * cost->weight;
    for (int kind = 0; kind < COST_KIND_COUNT; kind++)
        part_s[cause_of_cost[kind]] += cost->lost_s[kind] * cost->weight;
    book_rest_as_preemption(&times);
    return times;
}

struct region_work {
    struct query *query;
    const struct costs *costs;
    const struct region_cost *cost;
};

static double pick_work(const struct weight *weight, const void *context)
{
    const struct region_work *work = context;
    if (!weight_is_work(weight) || weight->sample->kind == SAMPLE_BLOCKED)
        return 0;
    const struct site_row *sites = work->query->profile->sites.items;
    row_id region = sites[weight->site].region;
    for (int level = sites[region].level; level > 1 && region != NO_ID; level--)
        region = work->query->processes.enclosing_regions[region];
    return costs_find(work->costs, region) == work->cost ? 1 : 0;
}

static const char *copy_source_line(struct scaling_run *run, struct source_files *files,
                                    struct source_location place)
{
    return pool_string(&run->pool, source_text(files, place.file_id, place.line));
}

static double memory_loops_s(const struct hot_loops *loops, const struct costs *costs,
                             const struct region_cost *cost)
{
    double sum_s = 0;
    VECTOR_EACH (loop, &loops->rows)
        if (costs_find(costs, loop->row->site) == cost && loop_waits_for_data(loop))
            sum_s += loop->own_s;
    return sum_s;
}

static void add_regions(struct scaling_run *run, struct query *query, const struct costs *costs)
{
    SCOPED(source_files_deinit) struct source_files files = {.profile = query->profile};
    SCOPED(hot_loops_deinit) struct hot_loops loops;
    hot_loops_init(&loops, query);
    VECTOR_EACH (cost, &costs->rows) {
        if (cost->region->level != 1)
            continue;
        struct source_location place =
            source_location_of_site(query->profile, &query->pool, cost->region->site);
        struct run_region region = {copy_place(&run->pool, place),
                                    copy_source_line(run, &files, place),
                                    .times = times_of(cost, costs->threads)};
        const struct account *account = &cost->region->account;
        region.memory_share = memory_loops_s(&loops, costs, cost) / account->time_s[STATE_WORK];
        for (int part = 0; part < WORK_PART_COUNT; part++)
            region.part_shares[part] = account->part_s[part] / account->time_s[STATE_WORK];
        VECTOR_PUSH(&run->regions, region);
        for (int cause = 0; cause < CAUSE_COUNT; cause++)
            run->times.part_s[cause] += region.times.part_s[cause];
        if (region.times.elapsed_s < 0.001 * costs->elapsed_s)
            continue;
        SCOPED(hot_code_deinit) struct hot_code hot;
        hot_code_init(&hot, query, MEASURE_CPU, pick_work,
                      &(struct region_work){query, costs, cost});
        for (size_t at = 0; at < LESSER(hot.lines.count, LINES_A_REGION_MOST); at++) {
            place = source_location_of_node(query, hot.lines.items[at].node);
            // The samples of a slow access land after it.
            int32_t line = source_access_before(&files, place.file_id, place.line);
            place = source_location_at(query->profile, &query->pool, place.function, place.file_id,
                                       line);
            VECTOR_PUSH(&run->lines,
                        (struct run_line){copy_place(&run->pool, place),
                                          copy_source_line(run, &files, place), region.place.name,
                                          hot.lines.items[at].value_s * query->rank_count});
        }
    }
}

static void describe_machine(struct scaling_run *run, const struct summary *summary)
{
    const struct profile *profile = summary->query.profile;
    double cores = 0, cpus = 0;
    VECTOR_EACH (rank, &summary->timing.ranks) {
        const struct machine_use *use = &summary->audit.placement.runs[rank->run];
        cores += (double)use->cores / GREATER(use->sharing_ranks, 1);
        cpus += (double)use->cpus / GREATER(use->sharing_ranks, 1);
    }
    run->cpus = (int)lround(cpus);
    run->cores = cores > 0 ? (int)lround(cores) : run->cpus;
    run->processor = "";
    VECTOR_EACH (fact, &profile->facts)
        if (strcmp(fact->name, "processor") == 0 && !*run->processor)
            run->processor = pool_string(&run->pool, fact->value);
}

struct error *scaling_runs_add(struct scaling_runs *runs, const struct profile *profile)
{
    SCOPED(filter_release) struct filter *filter = NULL;
    TRY(filter_create(profile, NULL, &filter));
    SCOPED(summary_deinit) struct summary summary;
    summary_init(&summary, filter, (struct bands){0});
    SCOPED(costs_deinit) struct costs costs;
    costs_init(&costs, &summary, summary_detailed_regions(&summary));
    if (costs.threads == 0)
        return error_format("no OpenMP region was seen, so there is nothing to scale; was the "
                            "program built with -fopenmp?");
    struct scaling_run *run = VECTOR_ADD(&runs->rows);
    run->threads = costs.threads * summary.query.rank_count;
    run->command = pool_string(&run->pool, profile->runs.items[0].command);
    run->complete = summary.timing.complete;
    run->period_s = summary.audit.period_s;
    describe_machine(run, &summary);
    run->times = (struct scaling_times){
        costs.elapsed_s,
        {[CAUSE_SERIAL] = costs.serial_s + costs.serial_device_s + costs.helpers_s,

         [CAUSE_MPI] = costs.serial_mpi_s}};
    add_regions(run, &summary.query, &costs);
    book_rest_as_preemption(&run->times);
    findings_init(&run->findings, &summary);
    VECTOR_EACH (finding, &run->findings.rows)
        keep_finding(&run->pool, finding);
    return NULL;
}

void scaling_runs_deinit(struct scaling_runs *runs)
{
    VECTOR_EACH (run, &runs->rows) {
        vector_deinit(&run->regions);
        vector_deinit(&run->lines);
        findings_deinit(&run->findings);
        pool_deinit(&run->pool);
    }
    vector_deinit(&runs->rows);
}

const struct run_region *scaling_run_find(const struct scaling_run *run, const char *region)
{
    VECTOR_EACH (row, &run->regions)
        if (strcmp(row->place.name, region) == 0)
            return row;
    return NULL;
}
