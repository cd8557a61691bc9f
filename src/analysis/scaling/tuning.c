#include "analysis/scaling/tuning.h"

#include "analysis/advice/costs.h"
#include "analysis/advice/findings.h"
#include "analysis/advice/source.h"
#include "analysis/statistics.h"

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

// `kinds` has a bit for each kind of finding that the setting may cure.
static void propose(struct planner *planner, enum setting_group group, unsigned kinds,
                    const char *first, const char *second)
{
    if (is_in_force(planner, first) && (!second || is_in_force(planner, second)))
        return;
    VECTOR_EACH (known, &planner->plan->settings)
        if (!second && strcmp(known->variables[0], first) == 0)
            return;
    const struct finding *finding = first_of(&planner->findings, kinds);
    struct setting setting = {group,
                              {first, second},
                              finding ? finding_ids[finding->kind] : "",
                              finding ? finding->gain_s : 0};
    struct setting *slot = VECTOR_ADD(&planner->plan->settings);
    for (; slot > planner->plan->settings.items && slot[-1].finding_gain_s < setting.finding_gain_s;
         slot--)
        *slot = slot[-1];
    *slot = setting;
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
            propose(planner, GROUP_THREADS, counts[at].kinds,
                    pool_format(&planner->plan->pool, "OMP_NUM_THREADS=%d", counts[at].threads),
                    NULL);
}

// The runtime may report the schedule that `runtime` came to, so the source is asked too.
static bool reads_schedule(const struct profile *profile)
{
    SCOPED(source_files_deinit) struct source_files files = {.profile = profile};
    VECTOR_EACH (site, &profile->sites)
        if (site->schedule == SCHEDULE_RUNTIME ||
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
            propose(planner, GROUP_SCHEDULE, 1U << finding->kind,
                    pool_copy(&planner->plan->pool, advised, strcspn(advised, ". ")), NULL);
    }
    propose(planner, GROUP_SCHEDULE, CURES(FINE_CHUNKS), "OMP_SCHEDULE=static", NULL);
    propose(planner, GROUP_SCHEDULE, CURES(FINE_CHUNKS) | CURES(IMBALANCE), "OMP_SCHEDULE=guided",
            NULL);
    propose(planner, GROUP_SCHEDULE, CURES(IMBALANCE), "OMP_SCHEDULE=dynamic,16", NULL);
}

static void propose_all(struct planner *planner, const struct costs *costs, int cores)
{
    VECTOR_EACH (finding, &planner->findings.rows) {
        if (strcmp(finding->cause, "page_faults") == 0)
            propose(planner, GROUP_MALLOC, CURES(KERNEL_TIME), MALLOC_KEEPS_LARGE,
                    MALLOC_KEEPS_FREED);
        else if (strcmp(finding->cause, "yield") == 0 && *finding->setting)
            propose(planner, GROUP_WAITING, CURES(KERNEL_TIME),
                    pool_string(&planner->plan->pool, finding->setting), NULL);
    }
    if (costs->threads == 0)
        return;
    propose_threads(planner, costs, cores);
    if (reads_schedule(planner->profile))
        propose_schedules(planner);
    propose(planner, GROUP_BINDING, CURES(OVERSUBSCRIPTION), "OMP_PLACES=cores",
            "OMP_PROC_BIND=spread");
    propose(planner, GROUP_BINDING, 0, "OMP_PLACES=threads", "OMP_PROC_BIND=close");
    if (first_of(&planner->findings, CURES(OVERSUBSCRIPTION)))
        propose(planner, GROUP_BINDING, CURES(OVERSUBSCRIPTION), "OMP_PROC_BIND=false", NULL);
    propose(planner, GROUP_WAITING, CURES(OVERSUBSCRIPTION), "OMP_WAIT_POLICY=passive", NULL);
    // Spinning threads that share CPUs can slow a run a hundredfold.
    if (!first_of(&planner->findings, CURES(OVERSUBSCRIPTION)))
        propose(planner, GROUP_WAITING, CURES(FINE_REGIONS), "OMP_WAIT_POLICY=active", NULL);
}

void tuning_plan_init(struct tuning_plan *plan, struct summary *summary)
{
    *plan = (struct tuning_plan){0};
    struct planner planner = {.plan = plan, .profile = summary->query.profile};
    findings_init(&planner.findings, summary);
    SCOPED(costs_deinit) struct costs costs;
    costs_init(&costs, summary, summary_detailed_regions(summary));
    propose_all(&planner, &costs,
                planner.profile->runs.count ? summary->audit.placement.runs[0].cores : 0);
    findings_deinit(&planner.findings);
}

void tuning_plan_deinit(struct tuning_plan *plan)
{
    vector_deinit(&plan->settings);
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
