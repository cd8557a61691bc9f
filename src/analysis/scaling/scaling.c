#include "analysis/scaling/parts.h"

#include <math.h>

// A count this close to the fastest is as good, and leaves CPUs free.
static const double AS_FAST = 1.02;

static int by_threads_then_time(const void *left, const void *right)
{
    const struct scaling_run *a = left, *b = right;
    return a->threads != b->threads ? ORDER(a->threads, b->threads)
                                    : ORDER(a->times.elapsed_s, b->times.elapsed_s);
}

// `region` is NULL for the whole program.
static const struct scaling_times *times_in(const struct scaling_run *run, const char *region)
{
    const struct run_region *row = region ? scaling_run_find(run, region) : NULL;
    return !region ? &run->times : row ? &row->times : NULL;
}

static struct scaling_point point_of(const struct run_group *group, const char *region,
                                     const struct scaling_run *base)
{
    const struct scaling_run *run = median_run(group);
    const struct scaling_times *times = times_in(run, region), *base_times = times_in(base, region);
    double factor = (double)run->threads / base->threads;
    struct scaling_point point = {.threads = run->threads,
                                  .runs = (int)group->count,
                                  .shares_cores = run->cores > 0 && run->threads > run->cores,
                                  .elapsed_s = times->elapsed_s,
                                  .least_s = INFINITY,
                                  .speed_up = base_times->elapsed_s / times->elapsed_s};
    point.efficiency = point.speed_up / factor;
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        point.lost_s[cause] = lost_against(times, base_times, factor, cause);
    for (size_t at = 0; at < group->count; at++) {
        const struct scaling_times *other = times_in(&group->runs[at], region);
        point.least_s = fmin(point.least_s, other ? other->elapsed_s : NAN);
        point.most_s = fmax(point.most_s, other ? other->elapsed_s : NAN);
    }
    return point;
}

static void draw_curve(struct scaling_curve *curve, const struct run_groups *groups,
                       const char *region)
{
    const struct scaling_run *base = NULL;
    double fastest_s = INFINITY;
    VECTOR_EACH (group, &groups->rows) {
        const struct scaling_times *times = times_in(median_run(group), region);
        if (!times)
            continue;
        base = base ? base : median_run(group);
        VECTOR_PUSH(&curve->points, point_of(group, region, base));
        fastest_s = fmin(fastest_s, times->elapsed_s);
    }
    VECTOR_EACH (point, &curve->points)
        if (!curve->best_threads && point->elapsed_s <= AS_FAST * fastest_s)
            curve->best_threads = point->threads;
}

static int longer_first(const void *left, const void *right)
{
    const struct scaling_curve *a = left, *b = right;
    return ORDER(b->points.items[b->points.count - 1].elapsed_s,
                 a->points.items[a->points.count - 1].elapsed_s);
}

static void draw_regions(struct scaling *scaling, const struct run_groups *groups)
{
    SCOPED(index_deinit) struct index names = {0};
    VECTOR_EACH (group, &groups->rows) {
        VECTOR_EACH (region, &median_run(group)->regions) {
            bool added;
            index_add_string(&names, region->place.name, &added);
            if (!added)
                continue;
            struct scaling_curve *curve = VECTOR_ADD(&scaling->regions);
            curve->place = region->place;
            draw_curve(curve, groups, region->place.name);
        }
    }
    VECTOR_SORT(&scaling->regions, longer_first);
}

void scaling_init(struct scaling *scaling, struct scaling_runs *runs)
{
    *scaling = (struct scaling){
        .program.place = {.function = "", .where = "", .name = "[program]", .file_id = NO_ID}};
    VECTOR_SORT(&runs->rows, by_threads_then_time);
    SCOPED(vector_deinit) struct run_groups groups = {0};
    VECTOR_EACH (run, &runs->rows) {
        if (run == runs->rows.items || run[-1].threads != run->threads)
            VECTOR_ADD(&groups.rows)->runs = run;
        groups.rows.items[groups.rows.count - 1].count++;
    }
    if (!groups.rows.count)
        return;
    draw_curve(&scaling->program, &groups, NULL);
    draw_regions(scaling, &groups);

    const struct findings *widest =
        &median_run(&groups.rows.items[groups.rows.count - 1])->findings;
    scaling->findings = (struct findings){
        .elapsed_s = widest->elapsed_s, .profiler_s = widest->profiler_s, .caveat = widest->caveat};
    VECTOR_EACH (finding, &widest->rows)
        findings_add(&scaling->findings, *finding);
    scaling_find_inflation(scaling, &groups);
    scaling_explain(scaling, &groups);
}

void scaling_deinit(struct scaling *scaling)
{
    vector_deinit(&scaling->program.points);
    VECTOR_EACH (curve, &scaling->regions)
        vector_deinit(&curve->points);
    vector_deinit(&scaling->regions);
    vector_deinit(&scaling->functions);
    vector_deinit(&scaling->verdict);
    vector_deinit(&scaling->cautions);
    findings_deinit(&scaling->findings);
    pool_deinit(&scaling->pool);
}
