// More runnable threads than CPUs. The audit finds the cause; this rule says what it cost.
#include "analysis/advice/advisor.h"

#include <string.h>

static const struct {
    enum warning warning;
    const char *headline;
} causes[] = {
    {WARNING_CPU_QUOTA, "The container's CPU quota throttles the threads."},
    {WARNING_RANKS_SHARE_CORES, "Several ranks' threads share the same CPUs."},
    {WARNING_BOUND_TOGETHER, "The threads are bound to too few CPUs."},
    {WARNING_TOO_MANY_THREADS, "There are more threads than CPUs."},
    {WARNING_SECOND_POOL, "A second thread pool competes with the OpenMP team."},
    {WARNING_OTHER_PROCESSES, "Other processes took the CPUs; this is not the program's fault."},
    {WARNING_PREEMPTED, "The scheduler put threads on the same CPU."},
};

// The gain is the whole run's, so it is put down to one place only if that place can answer for it.
static struct source_location worst_hit(struct advisor *advisor)
{
    const struct region_cost *worst = NULL;
    VECTOR_EACH (cost, &advisor->costs.rows)
        if (!worst || cost->machine_s * cost->weight > worst->machine_s * worst->weight)
            worst = cost;
    double gain_s = advisor->costs.machine_s;
    if (worst && worst->machine_s * worst->weight > gain_s / 2 &&
        worst->region->elapsed_s * worst->weight >= gain_s)
        return advisor_place(advisor, worst->region->site);
    return source_location_at(advisor->query->profile, advisor->pool, "[whole run]", NO_ID, 0);
}

static void report(struct advisor *advisor, const struct problem *problem, const char *headline)
{
    const char *text = problem_text(advisor->pool, problem), *end = strstr(text, ". ");
    advisor_report(
        advisor, worst_hit(advisor), NULL,
        (struct finding){.kind = FINDING_OVERSUBSCRIPTION,
                         .cause = problem->code,
                         .headline = headline,
                         .evidence = end ? pool_copy(advisor->pool, text, end + 1 - text) : text,
                         .remedy = end ? end + 2 : "",
                         .basis = warning_has_code(WARNING_TOO_MANY_THREADS, problem->code)
                                      ? BASIS_ESTIMATE
                                      : BASIS_BOUND,
                         .gain_s = advisor->costs.machine_s});
}

void advise_on_oversubscription(struct advisor *advisor)
{
    for (size_t at = 0; at < COUNT_OF(causes); at++) {
        VECTOR_EACH (problem, &advisor->summary->audit.warnings) {
            if (warning_has_code(causes[at].warning, problem->code)) {
                report(advisor, problem, causes[at].headline);
                return;
            }
        }
    }
}
