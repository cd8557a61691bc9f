// Rows about the instances of regions and the bodies of tasks: statistics, durations and spans.
#include "model/rows/build.h"

#include <math.h>

// The bucket of the longest duration that has a bucket after it.
enum { LAST_DURATION_BUCKET = 250 };
// Timing itself adds no more than this to a task, though a sample that falls into it adds more.
static const double LONGEST_UNSURE_S = 500e-9;
// No task is taken to have had no work at all.
static const double MOST_OF_UNSURE = 0.8;

struct instance_rows {
    struct build *build;
    struct index region_stats, durations, span_parts;
    struct timed_tasks {
        double ticks, unsure;
    } * tasks; // By cell: the sums of its histogram.
};

// NO_ID unless the statistics are of a known region.
static row_id region_of(const struct build *build, const struct model_region_stats *stats)
{
    if (stats->cell == NO_ID)
        return NO_ID;
    row_id site = build->cell_sites[stats->cell];
    return build->profile->sites.items[site].kind == SITE_REGION ? site : NO_ID;
}

static const struct model_thread *opener_of(const struct model *model,
                                            const struct model_region_stats *stats)
{
    return &model->threads.items[model->cells.items[stats->cell].thread];
}

// How long an instance that never ended lasted; 0 if there is none.
static uint64_t open_ticks(const struct model *model, const struct model_region_stats *stats)
{
    const struct model_thread *opener = opener_of(model, stats);
    uint64_t since = stats->account.open_since;
    return since ? ticks_between(GREATER(since, opener->began), opener->ended) : 0;
}

static void add_duration(struct instance_rows *rows, row_id site, unsigned bucket, uint64_t count,
                         uint64_t ticks)
{
    if (count == 0 || bucket > LAST_DURATION_BUCKET)
        return;
    const struct build *build = rows->build;
    struct duration_row *row =
        UPSERT(&rows->durations, &build->profile->durations, KEY(site, bucket));
    row->site = site;
    row->from_s = build_seconds(build, duration_bucket_start(bucket));
    row->to_s = build_seconds(build, duration_bucket_start(bucket + 1));
    model_add_count(&row->count, count);
    row->total_s += build_seconds(build, ticks);
}

static void add_slow_instance(const struct build *build, row_id site, uint64_t begin,
                              uint64_t ticks)
{
    if (ticks > 0)
        *VECTOR_ADD(&build->profile->slow_instances) = (struct slow_instance_row){
            site, build_instant(build, begin), build_seconds(build, ticks)};
}

static void include_duration(struct region_stats_row *row, double seconds)
{
    if (seconds <= 0)
        return;
    row->shortest_s = row->longest_s > 0 ? fmin(row->shortest_s, seconds) : seconds;
    row->longest_s = fmax(row->longest_s, seconds);
}

static struct region_stats_row *row_of(struct instance_rows *rows,
                                       const struct model_region_stats *stats)
{
    const struct build *build = rows->build;
    const struct model_site_counters *cell = &build->model->cells.items[stats->cell];
    row_id site = build->cell_sites[stats->cell];
    row_id outer = build->profile->sites.items[build->cell_sites[stats->from]].region;
    int32_t team_size = GREATER(cell->account.team_size, 1);
    struct region_stats_row *row = UPSERT(&rows->region_stats, &build->profile->region_stats,
                                          KEY(site, cell->thread, outer, team_size));
    row->site = site;
    row->thread = cell->thread;
    row->outer = outer;
    row->team_size = team_size;
    return row;
}

static void add_region_stats(struct instance_rows *rows, const struct model_region_stats *stats)
{
    const struct build *build = rows->build;
    const struct arena_region_stats *account = &stats->account;
    const struct model_thread *opener = opener_of(build->model, stats);
    uint64_t lifetime = opener->ended - opener->began;
    uint64_t open = open_ticks(build->model, stats);
    uint64_t ended = LESSER(account->elapsed, lifetime - open);
    build->model->cells.items[stats->from].nested += ended + open;

    struct region_stats_row *row = row_of(rows, stats);

    row->elapsed_s += build_seconds(build, ended + open);
    row->share_s += build_seconds(build, LESSER(account->share, ended));
    bool spanned = build->model->run.follow_span;
    row->span_s += spanned ? build_seconds(build, account->span) : NAN;
    row->span_work_s += spanned ? build_seconds(build, account->span_work) : NAN;

    if (build_is_sampled(build, row->site)) {
        row->instances = -1;
        row->shortest_s = row->longest_s = NAN;
        return;
    }
    model_add_count(&row->instances, account->count);
    if (account->shortest <= ended)
        include_duration(row, build_seconds(build, account->shortest));
    include_duration(row, build_seconds(build, LESSER(account->slowest[0].elapsed, ended)));
    include_duration(row, build_seconds(build, open));
    for (int at = 0; at < REGION_STATS_SLOWEST; at++)
        add_slow_instance(build, row->site, account->slowest[at].begin,
                          LESSER(account->slowest[at].elapsed, ended));
    add_slow_instance(build, row->site, account->open_since, open);
    add_duration(rows, row->site, duration_bucket(open), open > 0, open);
}

struct open_instance {
    row_id process, row;
    uint64_t ticks;
};

static int compare_open_instances(const void *left, const void *right)
{
    const struct open_instance *a = left, *b = right;
    return a->process != b->process ? ORDER(a->process, b->process) : ORDER(a->ticks, b->ticks);
}

// Top-level instances that were open at the end overlap from their forks on, and share that time.
static void share_open_instances(struct instance_rows *rows)
{
    const struct build *build = rows->build;
    SCOPED(vector_deinit) VECTOR(struct open_instance) open = {0};
    VECTOR_EACH (stats, &build->model->region_stats) {
        row_id site = region_of(build, stats);
        if (site == NO_ID || build->profile->sites.items[site].level != 1 ||
            !open_ticks(build->model, stats))
            continue;
        const struct region_stats_row *row = row_of(rows, stats);
        *VECTOR_ADD(&open) = (struct open_instance){build->profile->sites.items[site].process,
                                                    POSITION_IN(&build->profile->region_stats, row),
                                                    open_ticks(build->model, stats)};
    }
    VECTOR_SORT(&open, compare_open_instances);
    for (size_t at = 0, end = 0; at < open.count;) {
        while (end < open.count && open.items[end].process == open.items[at].process)
            end++;
        double share_s = 0;
        for (uint64_t shared = 0; at < end; shared = open.items[at++].ticks) {
            share_s += build_seconds(build, open.items[at].ticks - shared) / (double)(end - at);
            build->profile->region_stats.items[open.items[at].row].share_s += share_s;
        }
    }
}

static double unsure_ticks(const struct build *build, const struct arena_octave *octave,
                           unsigned step)
{
    return fmin((double)octave->ticks[step],
                (double)octave->count[step] * LONGEST_UNSURE_S / build->tick_s);
}

static void sum_timed_tasks(struct instance_rows *rows)
{
    const struct model *model = rows->build->model;
    rows->tasks = memory_zeroed(model->cells.count, sizeof *rows->tasks);
    VECTOR_EACH (part, &model->octaves)
        for (unsigned step = 0; part->of_task && step < OCTAVE_STEPS; step++) {
            rows->tasks[part->owner].ticks += (double)part->octave.ticks[step];
            rows->tasks[part->owner].unsure += unsure_ticks(rows->build, &part->octave, step);
        }
}

struct size_correction {
    double of_unsure, of_rest; // The shares that go.
};

// The agent corrects the work of tiny tasks by samples, but not their histogram. It books what it
// takes out as `other`, so a larger difference has another cause. The tasks' unsure time gives way
// first, and then all that is left in proportion.
static struct size_correction size_correction(const struct instance_rows *rows, row_id cell)
{
    const struct model_site_counters *counters = &rows->build->model->cells.items[cell];
    const struct timed_tasks *tasks = &rows->tasks[cell];
    double work = (double)counters->account.time[STATE_WORK] + (double)counters->nested;
    double excess = fmin(tasks->ticks - work, (double)counters->account.time[STATE_OTHER]);
    if (excess <= 0 || tasks->unsure <= 0)
        return (struct size_correction){0};
    double first = fmin(excess, MOST_OF_UNSURE * tasks->unsure);
    return (struct size_correction){first / tasks->unsure,
                                    (excess - first) / (tasks->ticks - first)};
}

static void add_octave(struct instance_rows *rows, const struct model_octave *part)
{
    const struct build *build = rows->build;
    row_id site = part->of_task ? build->cell_sites[part->owner]
                                : region_of(build, &build->model->region_stats.items[part->owner]);
    if (site == NO_ID || (part->of_task && build->profile->sites.items[site].kind != SITE_TASK))
        return;
    struct size_correction less =
        part->of_task ? size_correction(rows, part->owner) : (struct size_correction){0};
    for (unsigned step = 0; step < OCTAVE_STEPS; step++) {
        uint64_t count = part->octave.count[step], ticks = part->octave.ticks[step];
        unsigned bucket = part->octave.first_bucket + step;
        if (less.of_unsure > 0 && count > 0) {
            ticks -= (uint64_t)(less.of_unsure * unsure_ticks(build, &part->octave, step));
            ticks -= (uint64_t)(less.of_rest * (double)ticks);
            bucket = duration_bucket(ticks / count);
        }
        add_duration(rows, site, bucket, count, ticks);
    }
}

static void add_span_part(struct instance_rows *rows, const struct model_span_part *part)
{
    const struct build *build = rows->build;
    row_id region = region_of(build, &build->model->region_stats.items[part->stats]);
    if (region == NO_ID || part->ticks == 0)
        return;
    int32_t task = index_find(&build->task_index, KEY(region, part->task));
    row_id site = task == INDEX_ABSENT || !part->task ? region : build->task_sites.items[task];
    struct span_part_row *row =
        UPSERT(&rows->span_parts, &build->profile->span_parts, KEY(region, site));
    *row = (struct span_part_row){region, site, row->span_s + build_seconds(build, part->ticks)};
}

static int compare_durations(const void *left, const void *right)
{
    const struct duration_row *a = left, *b = right;
    return a->site != b->site ? ORDER(a->site, b->site) : ORDER(a->from_s, b->from_s);
}

static int compare_slow_instances(const void *left, const void *right)
{
    const struct slow_instance_row *a = left, *b = right;
    return a->site != b->site ? ORDER(a->site, b->site) : ORDER(b->elapsed_s, a->elapsed_s);
}

// Each opener knows only its own slowest few, so only as many are sure to be a region's slowest.
static void keep_slowest(struct profile *profile)
{
    VECTOR_SORT(&profile->slow_instances, compare_slow_instances);
    struct slow_instance_row *rows = profile->slow_instances.items;
    size_t kept = 0;
    VECTOR_EACH (row, &profile->slow_instances)
        if (kept < REGION_STATS_SLOWEST || rows[kept - REGION_STATS_SLOWEST].site != row->site)
            rows[kept++] = *row;
    profile->slow_instances.count = kept;
}

void build_instances(struct build *build)
{
    struct instance_rows rows = {.build = build};
    VECTOR_EACH (stats, &build->model->region_stats)
        if (region_of(build, stats) != NO_ID)
            add_region_stats(&rows, stats);
    share_open_instances(&rows);
    sum_timed_tasks(&rows);
    VECTOR_EACH (part, &build->model->octaves)
        add_octave(&rows, part);
    VECTOR_EACH (part, &build->model->span_parts)
        add_span_part(&rows, part);
    VECTOR_SORT(&build->profile->durations, compare_durations);
    keep_slowest(build->profile);
    index_deinit(&rows.region_stats);
    index_deinit(&rows.durations);
    index_deinit(&rows.span_parts);
    free(rows.tasks);
}
