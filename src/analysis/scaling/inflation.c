// Work inflation: the same work taking more thread time on more threads. This says where it grows
// and for which likely reason. A finding's figures are those of the region's table, and so come
// from the median run of each thread count.
#include "analysis/scaling/parts.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

// Less inflation than this may be only the clock speed, which falls as more cores get busy.
static const double LEAST_INFLATION = 1.2;
static const double NOTABLE_GROWTH_SHARE = 0.03;
static const double MOST = 0.5;
// The samples of an access land on the lines after it.
enum { NEARBY_LINES = 3 };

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

// A region's thread time in work; NAN if the run never opened it.
static double work_in_run(const struct scaling_run *run, const char *name)
{
    const struct run_region *region = scaling_run_find(run, name);
    return region ? region->times.part_s[CAUSE_INFLATION] * run->threads : NAN;
}

static double work_in(const struct run_group *group, const char *name)
{
    return work_in_run(median_run(group), name);
}

// Noise only adds to work, so one run without the growth shows that the others' was noise.
static bool grows_in_every_run(const struct run_group *group, const char *name, double base_s)
{
    for (size_t at = 0; at < group->count; at++)
        if (!(work_in_run(&group->runs[at], name) > LEAST_INFLATION * base_s))
            return false;
    return true;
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

// The part of work that has most of a region's growth; PART_COMPUTING if no other has.
static enum work_part part_that_grew(const struct run_region *base, double base_s,
                                     const struct run_region *widest, double widest_s)
{
    for (enum work_part part = PART_COMPUTING + 1; part < WORK_PART_COUNT; part++)
        if (widest->part_shares[part] * widest_s - base->part_shares[part] * base_s >
            MOST * (widest_s - base_s))
            return part;
    return PART_COMPUTING;
}

// Words the cause and its remedy, and returns the part of `lost_s` that the remedy would save.
static double diagnose(struct pool *pool, const struct run_groups *groups, const char *region,
                       double lost_s, struct finding *finding)
{
    const struct run_group *base = groups->rows.items, *widest = base + groups->rows.count - 1;
    const struct run_group *unshared = last_unshared(groups);
    double base_s = work_in(base, region), widest_s = work_in(widest, region);
    // Threads that share cores inflate work anyway, so the cause is judged without them.
    const struct run_group *judged = unshared && unshared != base ? unshared : widest;
    double inflation = work_in(judged, region) / base_s;
    double factor = (double)judged->runs->threads / base->runs->threads;
    if (unshared && unshared != widest && work_in(unshared, region) < LEAST_INFLATION * base_s) {
        int cores = unshared->runs->threads;
        finding->cause = "smt";
        finding->headline = "Threads that share a core slow each other down.";
        finding->remedy = pool_format(pool, "Set OMP_NUM_THREADS=%d OMP_PLACES=cores.", cores);
        return widest_s / widest->runs->threads - work_in(unshared, region) / cores;
    }
    const struct run_region *seen = scaling_run_find(median_run(widest), region);
    enum work_part part =
        part_that_grew(scaling_run_find(median_run(base), region), base_s, seen, widest_s);
    finding->headline = "The same work takes longer on more threads.";
    if (part != PART_COMPUTING) {
        finding->cause = work_parts[part].name;
        finding->remedy = pool_format(
            pool, "Most of the growth is time %s. `ompscope %s` on the widest run shows where.",
            work_parts[part].meaning, part == PART_CONTENDED ? "sharing" : "top --frames system");
    } else if (seen->memory_share > MOST || inflation <= 1.1 * factor) {
        // Running out of bandwidth ends a speed-up, but does not reverse it.
        finding->cause = "memory";
        finding->remedy = pool_format(
            pool,
            "%s Work in blocks that fit the cache, fuse loops, and first touch the data in a "
            "parallel loop.",
            seen->memory_share > MOST
                ? "Its loops wait for memory, which the threads share."
                : "No cache line was seen to be fought over, so memory is the likely limit.");
    } else {
        finding->cause = "unknown";
        finding->remedy = "The growth is too large for shared bandwidth, but no cache line was "
                          "seen to be fought over. See whether the threads repeat each other's "
                          "work, or write in turn to the lines of one large array.";
    }
    return lost_s;
}

static bool is_in_region(const struct scaling_run *run, const struct finding *finding,
                         const char *region)
{
    // A finding's name may go on after that of its place, as with "and 3 more places".
    size_t length = strlen(region);
    if (finding->kind == FINDING_REPEATED_WORK)
        return strncmp(finding->place.name, region, length) == 0 &&
               (finding->place.name[length] == '\0' || finding->place.name[length] == ' ');
    VECTOR_EACH (line, &run->lines)
        if (strcmp(line->region, region) == 0 &&
            strcmp(line->place.function, finding->place.function) == 0 &&
            abs(line->place.line - finding->place.line) <= NEARBY_LINES)
            return true;
    return false;
}

// The finding of the widest run that already names the cause of a region's growth; else NULL.
static struct finding *known_cause(struct scaling *scaling, const struct scaling_run *run,
                                   const char *region, double lost_s)
{
    VECTOR_EACH (finding, &scaling->findings.rows)
        if ((finding->kind == FINDING_FALSE_SHARING || finding->kind == FINDING_CONTENDED_DATA ||
             finding->kind == FINDING_REPEATED_WORK || finding->kind == FINDING_ALLOCATION ||
             strcmp(finding->cause, "library") == 0) &&
            finding->gain_s > MOST * lost_s && is_in_region(run, finding, region))
            return finding;
    return NULL;
}

static void advise_on_region(struct scaling *scaling, const struct run_groups *groups,
                             const struct growths *growths, const struct scaling_curve *curve)
{
    const struct run_group *base = groups->rows.items, *widest = base + groups->rows.count - 1;
    const char *name = curve->place.name;
    double base_s = work_in(base, name), widest_s = work_in(widest, name);
    if (!grows_in_every_run(widest, name, base_s))
        return;
    const struct run_region *region = scaling_run_find(median_run(widest), name);
    double lost_s = curve->points.items[curve->points.count - 1].lost_s[CAUSE_INFLATION];
    struct finding finding = {
        .kind = FINDING_WORK_INFLATION, .place = region->place, .source = region->source};
    finding.gain_s = diagnose(&scaling->pool, groups, name, lost_s, &finding);
    finding.evidence = pool_format(
        &scaling->pool,
        "The work of %s takes %s of thread time on %d thread%s, and %s on %d, which loses %s.",
        name, SECONDS_TEXT(base_s), base->runs->threads, PLURAL(base->runs->threads),
        SECONDS_TEXT(widest_s), widest->runs->threads, SECONDS_TEXT(lost_s));
    struct finding *known = known_cause(scaling, median_run(widest), name, lost_s);
    if (known) {
        known->evidence = pool_format(&scaling->pool, "%s %s", known->evidence, finding.evidence);
        return;
    }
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
    VECTOR_EACH (curve, &scaling->regions)
        advise_on_region(scaling, groups, &growths, curve);
}
