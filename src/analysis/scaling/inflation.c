// The same work taking more thread time on more threads: where, and for which likely reason.
#include "analysis/scaling/parts.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

// Less inflation than this may be only the clock speed, which falls as more cores get busy.
static const double LEAST_INFLATION = 1.2;
static const double NOTABLE_GROWTH_SHARE = 0.03;

// Mean CPU time over a count's runs, which has less sampling noise than one run's.
struct growth {
    const struct run_line *line;
    double base_s, cpu_s;
};

struct growths {
    VECTOR(struct growth) rows;
    struct index index;
};

static void growths_deinit(struct growths *growths)
{
    vector_deinit(&growths->rows);
    index_deinit(&growths->index);
}

static void add_group(struct growths *growths, const struct run_group *group, bool is_base)
{
    for (const struct scaling_run *run = group->runs; run < group->runs + group->count; run++) {
        VECTOR_EACH (line, &run->lines) {
            SCOPED(free_pointer)
            char *key = string_format("%s\n%s", line->region, line->place.name);
            bool added;
            int32_t at = index_add_string(&growths->index, key, &added);
            struct growth *growth = added ? VECTOR_ADD(&growths->rows) : &growths->rows.items[at];
            growth->line = line;
            *(is_base ? &growth->base_s : &growth->cpu_s) += line->cpu_s / (double)group->count;
        }
    }
}

static int more_growth_first(const void *left, const void *right)
{
    const struct growth *a = left, *b = right;
    return ORDER(b->cpu_s - b->base_s, a->cpu_s - a->base_s);
}

static int more_inflated_first(const void *left, const void *right)
{
    const struct inflated_function *a = left, *b = right;
    return ORDER(b->cpu_s - b->base_s, a->cpu_s - a->base_s);
}

static void list_functions(struct scaling *scaling, const struct growths *growths, double period_s)
{
    SCOPED(index_deinit) struct index names = {0};
    SCOPED(vector_deinit) VECTOR(struct inflated_function) all = {0};
    double total_s = 0;
    VECTOR_EACH (growth, &growths->rows) {
        bool added;
        int32_t at = index_add_string(&names, growth->line->place.function, &added);
        if (added)
            VECTOR_PUSH(&all, (struct inflated_function){.place = growth->line->place,
                                                         .source = growth->line->source});
        all.items[at].base_s += growth->base_s;
        all.items[at].cpu_s += growth->cpu_s;
        total_s += growth->cpu_s;
    }
    VECTOR_EACH (function, &all) {
        double grown_s = function->cpu_s - function->base_s;
        double noise_s = 2 * sqrt((function->cpu_s + function->base_s) * period_s);
        if (grown_s > fmax(NOTABLE_GROWTH_SHARE * total_s, noise_s) &&
            function->cpu_s > LEAST_INFLATION * function->base_s)
            VECTOR_PUSH(&scaling->functions, *function);
    }
    VECTOR_SORT(&scaling->functions, more_inflated_first);
}

// Gives a region's thread time in work. Noise only adds time, so the least of the runs is taken.
static double work_in(const struct run_group *group, const char *name)
{
    double least_s = NAN;
    for (const struct scaling_run *run = group->runs; run < group->runs + group->count; run++) {
        const struct run_region *region = scaling_run_find(run, name);
        if (region)
            least_s = fmin(least_s, region->times.part_s[CAUSE_INFLATION] * run->threads);
    }
    return least_s;
}

// The largest count with a core for each thread; NULL if there is none.
static const struct run_group *last_unshared(const struct run_groups *groups)
{
    const struct run_group *last = NULL;
    VECTOR_EACH (group, &groups->rows)
        if (group->runs->threads <= group->runs->cores)
            last = group;
    return last;
}

// Returns the work that the remedy would leave.
static double diagnose(struct pool *pool, const struct run_groups *groups, const char *region,
                       struct finding *finding)
{
    const struct run_group *base = groups->rows.items, *widest = base + groups->rows.count - 1;
    const struct run_group *unshared = last_unshared(groups);
    double base_s = work_in(base, region), widest_s = work_in(widest, region);
    const struct run_group *evidence = unshared && unshared != base ? unshared : widest;
    double inflation = work_in(evidence, region) / base_s;
    double factor = (double)evidence->runs->threads / base->runs->threads;
    if (unshared && unshared != widest && work_in(unshared, region) < LEAST_INFLATION * base_s) {
        int cores = unshared->runs->threads;
        finding->cause = "smt";
        finding->headline = "Threads that share a core slow each other down.";
        finding->remedy = pool_format(pool, "Set OMP_NUM_THREADS=%d OMP_PLACES=cores.", cores);
        return work_in(unshared, region) * widest->runs->threads / cores;
    }
    // Running out of bandwidth ends a speed-up, but does not reverse it.
    if (inflation > 1.1 * factor) {
        finding->cause = "false_sharing";
        finding->headline = "Threads fight over cache lines, most likely by false sharing.";
        finding->remedy = "Let each thread write to a private variable or a `reduction`, or pad "
                          "each thread's data to 64 bytes. An `atomic` on one variable acts alike.";
    } else {
        finding->cause = "memory";
        finding->headline = "The same work takes longer on more threads.";
        finding->remedy = "If threads write to neighbouring elements here, give each its own copy "
                          "(false sharing). Otherwise memory is the limit: work in blocks that fit "
                          "the cache, fuse loops, and first touch the data in a parallel loop.";
    }
    return evidence == widest ? base_s : widest_s / inflation;
}

static void advise_on_region(struct scaling *scaling, const struct run_groups *groups,
                             const struct growths *growths, const struct run_region *region)
{
    const struct run_group *base = groups->rows.items, *widest = base + groups->rows.count - 1;
    const char *name = region->place.name;
    double base_s = work_in(base, name), widest_s = work_in(widest, name);
    if (!(widest_s > LEAST_INFLATION * base_s))
        return;
    struct finding finding = {
        .kind = FINDING_WORK_INFLATION, .place = region->place, .source = region->source};
    double left_s = diagnose(&scaling->pool, groups, name, &finding);
    if (left_s >= widest_s)
        return;
    finding.gain_s = region->times.part_s[CAUSE_INFLATION] - left_s / widest->runs->threads;
    finding.evidence = pool_format(
        &scaling->pool, "The work of %s takes %s of thread time on %d thread%s, and %s on %d.",
        name, SECONDS_TEXT(base_s), base->runs->threads, PLURAL(base->runs->threads),
        SECONDS_TEXT(widest_s), widest->runs->threads);
    VECTOR_EACH (growth, &growths->rows) {
        if (strcmp(growth->line->region, name) != 0 || !(growth->cpu_s > growth->base_s))
            continue;
        finding.place = growth->line->place;
        finding.source = growth->line->source;
        finding.evidence =
            pool_format(&scaling->pool, "%s This line grows most, from %s to %s.", finding.evidence,
                        SECONDS_TEXT(growth->base_s), SECONDS_TEXT(growth->cpu_s));
        break;
    }
    findings_add(&scaling->findings, finding);
}

void scaling_find_inflation(struct scaling *scaling, const struct run_groups *groups)
{
    if (groups->rows.count < 2)
        return;
    const struct run_group *widest = &groups->rows.items[groups->rows.count - 1];
    SCOPED(growths_deinit) struct growths growths = {0};
    add_group(&growths, groups->rows.items, true);
    add_group(&growths, widest, false);
    VECTOR_SORT(&growths.rows, more_growth_first);
    list_functions(scaling, &growths, widest->runs->period_s);
    VECTOR_EACH (region, &median_run(widest)->regions)
        advise_on_region(scaling, groups, &growths, region);
}
