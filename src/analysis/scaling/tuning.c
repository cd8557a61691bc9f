#include "analysis/scaling/tuning.h"

#include "analysis/advice/costs.h"
#include "analysis/advice/findings.h"
#include "analysis/advice/source.h"
#include "analysis/scaling/edits.h"
#include "analysis/statistics.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

struct planner {
    struct tuning_plan *plan;
    const struct profile *profile;
    struct findings findings;
};

static const struct finding *first_of(const struct findings *findings, unsigned kinds)
{
    VECTOR_EACH (finding, &findings->rows)
        if (kinds & 1U << finding->kind)
            return finding;
    return NULL;
}

static bool is_in_force(struct planner *planner, const char *variable)
{
    VECTOR_EACH (fact, &planner->profile->facts)
        if (fact->kind == FACT_ENVIRONMENT &&
            strcasecmp(variable,
                       pool_format(&planner->plan->pool, "%s=%s", fact->name, fact->value)) == 0)
            return true;
    return false;
}

static void add_candidate(struct tuning_plan *plan, struct tuning_candidate candidate)
{
    VECTOR_EACH (known, &plan->candidates)
        if (strcmp(known->title, candidate.title) == 0 && known->file == candidate.file)
            return;
    struct tuning_candidate *slot = VECTOR_ADD(&plan->candidates);
    for (; slot > plan->candidates.items && slot[-1].promise_s < candidate.promise_s; slot--)
        *slot = slot[-1];
    *slot = candidate;
}

// `kinds` has a bit for each kind of finding that the setting may cure. Settings exclude each other
// if their last variable is the same.
static void propose(struct planner *planner, unsigned kinds, const char *first, const char *second)
{
    if (is_in_force(planner, first) && (!second || is_in_force(planner, second)))
        return;
    struct pool *pool = &planner->plan->pool;
    const struct finding *finding = first_of(&planner->findings, kinds);
    const char *last = second ? second : first;
    add_candidate(planner->plan,
                  (struct tuning_candidate){
                      .title = second ? pool_format(pool, "%s %s", first, second) : first,
                      .group = pool_copy(pool, last, strcspn(last, "=")),
                      .reason = finding ? finding_ids[finding->kind] : "",
                      .promise_s = finding ? finding->gain_s : 0,
                      .variables = {first, second}});
}

// `finding` may be NULL.
static void propose_flags(struct planner *planner, const char *flags, const struct finding *finding)
{
    flags = pool_string(&planner->plan->pool, flags);
    add_candidate(planner->plan,
                  (struct tuning_candidate){.title = flags,
                                            .group = text_starts_with(flags, "-O") ? "-O" : flags,
                                            .reason = finding ? finding_ids[finding->kind] : "",
                                            .promise_s = finding ? finding->gain_s
                                                                 : FINDING_LEAST_SHARE *
                                                                       planner->findings.elapsed_s,
                                            .flags = flags});
}

// Such flags can pass one input's check and still break another, so the user must decide on them.
static bool relaxes_arithmetic(const char *flags)
{
    return strstr(flags, "-math") || strstr(flags, "-Ofast");
}

// GCC records its flags, of which the last -O counts.
static bool is_built_with_o3(const struct profile *profile)
{
    bool is_known = false;
    VECTOR_EACH (loop, &profile->loops) {
        const char *level = "";
        for (const char *at = loop->producer; (at = strstr(at, " -O")); at++)
            level = at;
        if (*loop->producer && !text_starts_with(level, " -O3"))
            return false;
        is_known |= *loop->producer != '\0';
    }
    return is_known;
}

static void propose_finding_settings(struct planner *planner, struct tuning_scope scope)
{
    VECTOR_EACH (finding, &planner->findings.rows) {
        if (*finding->setting == '-') {
            if (scope.has_flags && !relaxes_arithmetic(finding->setting))
                propose_flags(planner, finding->setting, finding);
        } else if (*finding->setting) {
            char *second = pool_string(&planner->plan->pool, finding->setting);
            const char *first = strsep(&second, " ");
            propose(planner, 1U << finding->kind, first, second);
        }
    }
}

#define CURES(kind) (1U << FINDING_##kind)

static void propose_threads(struct planner *planner, const struct costs *costs, int cores)
{
    int cpus = (int)fmin(fmax(costs->cpus, 1), PROFILE_MOST_CPUS),
        used = LESSER(costs->threads, cpus);
    unsigned fewer =
        CURES(LOCK_CONTENTION) | CURES(FINE_REGIONS) | CURES(FINE_TASKS) | CURES(OVERSUBSCRIPTION);
    const struct {
        int threads;
        unsigned kinds;
    } counts[] = {{cpus, CURES(OVERSUBSCRIPTION)},
                  {LESSER(cores, cpus), CURES(OVERSUBSCRIPTION)},
                  {used / 2, fewer},
                  {first_of(&planner->findings, fewer) ? used / 4 : 0, fewer}};
    for (size_t at = 0; at < COUNT_OF(counts); at++)
        if (counts[at].threads > 0 && counts[at].threads != costs->threads)
            propose(planner, counts[at].kinds,
                    pool_format(&planner->plan->pool, "OMP_NUM_THREADS=%d", counts[at].threads),
                    NULL);
}

// No schedule is seen from outside, or for GCC's code on libomp, so the source is asked too.
static bool reads_schedule(const struct profile *profile)
{
    SCOPED(source_files_deinit) struct source_files files = {.profile = profile};
    VECTOR_EACH (site, &profile->sites)
        if (site->runtime_schedule || site->schedule == SCHEDULE_RUNTIME ||
            directive_clause_has(source_directive(&files, site->file, site->line), "schedule",
                                 "runtime"))
            return true;
    return false;
}

static void propose_schedules(struct planner *planner)
{
    const char *prefix = "OMP_SCHEDULE=";
    VECTOR_EACH (finding, &planner->findings.rows) {
        const char *advised = strstr(finding->remedy, prefix);
        if (advised)
            propose(planner, 1U << finding->kind,
                    pool_copy(&planner->plan->pool, advised, strcspn(advised, ". ")), NULL);
    }
    propose(planner, CURES(FINE_CHUNKS), "OMP_SCHEDULE=static", NULL);
    propose(planner, CURES(FINE_CHUNKS) | CURES(IMBALANCE), "OMP_SCHEDULE=guided", NULL);
    propose(planner, CURES(IMBALANCE), "OMP_SCHEDULE=dynamic,16", NULL);
}

static void propose_runtime_settings(struct planner *planner, const struct costs *costs, int cores)
{
    if (costs->threads == 0)
        return;
    propose_threads(planner, costs, cores);
    if (reads_schedule(planner->profile))
        propose_schedules(planner);
    propose(planner, CURES(OVERSUBSCRIPTION), "OMP_PLACES=cores", "OMP_PROC_BIND=spread");
    propose(planner, 0, "OMP_PLACES=threads", "OMP_PROC_BIND=close");
    if (first_of(&planner->findings, CURES(OVERSUBSCRIPTION)))
        propose(planner, CURES(OVERSUBSCRIPTION), "OMP_PROC_BIND=false", NULL);
    propose(planner, CURES(OVERSUBSCRIPTION), "OMP_WAIT_POLICY=passive", NULL);
    // Spinning threads that share CPUs can slow a run a hundredfold.
    if (first_of(&planner->findings, CURES(OVERSUBSCRIPTION)))
        return;
    propose(planner, CURES(FINE_REGIONS), "OMP_WAIT_POLICY=active", NULL);
    VECTOR_EACH (process, &planner->profile->processes)
        if (strstr(process->runtime, "libomp") || strstr(process->runtime, "libiomp"))
            propose(planner, CURES(FINE_REGIONS) | CURES(FINE_TASKS), "KMP_USE_YIELD=0", NULL);
}

// A smaller team hides the losses that edits would cure, so it is tried after them.
static void postpone_smaller_teams(struct tuning_plan *plan, const struct costs *costs)
{
    const char *prefix = "OMP_NUM_THREADS=";
    SCOPED(vector_deinit) candidate_list all = plan->candidates;
    plan->candidates = (candidate_list){0};
    VECTOR_EACH (candidate, &all) {
        if (text_starts_with(candidate->title, prefix) &&
            strtod(candidate->title + strlen(prefix), NULL) < fmin(costs->threads, costs->cpus))
            candidate->promise_s = 0;
        add_candidate(plan, *candidate);
    }
}

void tuning_plan_init(struct tuning_plan *plan, struct summary *summary, struct tuning_scope scope)
{
    *plan = (struct tuning_plan){0};
    struct planner planner = {.plan = plan, .profile = summary->query.profile};
    findings_init(&planner.findings, summary);
    SCOPED(costs_deinit) struct costs costs;
    costs_init(&costs, summary, summary_detailed_regions(summary));
    propose_finding_settings(&planner, scope);
    propose_runtime_settings(
        &planner, &costs, planner.profile->runs.count ? summary->audit.placement.runs[0].cores : 0);
    if (scope.has_flags && !is_built_with_o3(planner.profile))
        propose_flags(&planner, "-O3", NULL);
    if (scope.has_flags)
        propose_flags(&planner, "-march=native", NULL);
    SCOPED(vector_deinit) candidate_list edits = {0};
    if (scope.is_editable)
        edits_propose(summary, &costs, &planner.findings, scope.is_editable, &plan->pool, &edits);
    VECTOR_EACH (edit, &edits)
        add_candidate(plan, *edit);
    if (edits.count)
        postpone_smaller_teams(plan, &costs);
    findings_deinit(&planner.findings);
}

void tuning_plan_deinit(struct tuning_plan *plan)
{
    vector_deinit(&plan->candidates);
    pool_deinit(&plan->pool);
}

struct measured_gain measured_gain_of(const struct run_pair *pairs, size_t count)
{
    struct measured_gain gain = {.pairs = count, .margin_s = INFINITY};
    for (size_t at = 0; at < count; at++) {
        gain.baseline_s += pairs[at].baseline_s / (double)count;
        gain.candidate_s += pairs[at].candidate_s / (double)count;
    }
    gain.gain_s = gain.baseline_s - gain.candidate_s;
    double squares = 0;
    for (size_t at = 0; at < count; at++)
        squares += pow(pairs[at].baseline_s - pairs[at].candidate_s - gain.gain_s, 2);
    if (count > 1)
        gain.margin_s =
            t_quantile((double)count - 1) * sqrt(squares / (double)(count * (count - 1)));
    gain.share = gain.gain_s / gain.baseline_s;
    gain.least_share = (gain.gain_s - gain.margin_s) / gain.baseline_s;
    gain.most_share = fmin((gain.gain_s + gain.margin_s) / gain.baseline_s, 1);
    gain.is_real = gain.gain_s > gain.margin_s;
    return gain;
}
