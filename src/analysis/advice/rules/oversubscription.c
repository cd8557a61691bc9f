// More runnable threads than CPUs. The audit finds the cause; this rule says what it cost.
#include "analysis/advice/advisor.h"
#include "base/text.h"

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

static const char *setting_for_second_pool(const struct profile *profile)
{
    static const struct {
        const char *library, *setting;
    } pools[] = {{"openblas", "OPENBLAS_NUM_THREADS=1"},
                 {"libmkl", "MKL_NUM_THREADS=1"},
                 {"libblis", "BLIS_NUM_THREADS=1"}};
    VECTOR_EACH (module, &profile->modules)
        for (size_t at = 0; at < COUNT_OF(pools); at++)
            if (strstr(module->path, pools[at].library))
                return pools[at].setting;
    return "";
}

// The audit's message has OpenMP's settings as they are typed, one after the other.
static const char *setting_for(struct advisor *advisor, const struct problem *problem)
{
    if (warning_has_code(WARNING_SECOND_POOL, problem->code))
        return setting_for_second_pool(advisor->query->profile);
    const char *first = strstr(problem->message, " OMP_"), *end = first;
    while (end && text_starts_with(end, " OMP_"))
        end += 1 + strcspn(end + 1, " ,.");
    return first ? pool_copy(advisor->pool, first + 1, end - first - 1) : "";
}

// A library that waits for its own threads yields the CPU meanwhile. The same setting saves that
// time, so it joins this finding, and the call that yields is the best place for both.
static void take_over_yielding(struct advisor *advisor, struct finding *finding,
                               struct source_location *place)
{
    VECTOR_EACH (other, &advisor->reports) {
        if (other->kind != FINDING_KERNEL_TIME || !*finding->setting || !other->setting ||
            strcmp(other->setting, finding->setting) != 0)
            continue;
        finding->gain_s += other->gain_s;
        finding->evidence =
            pool_format(advisor->pool, "%s The library also spent %s yielding its CPU.",
                        finding->evidence, SECONDS_TEXT(other->gain_s));
        *place = other->place;
        *other = advisor->reports.items[--advisor->reports.count];
        return;
    }
}

static void report(struct advisor *advisor, const struct problem *problem, const char *headline)
{
    const char *text = problem_text(advisor->pool, problem), *end = strstr(text, ". ");
    bool is_estimate = warning_has_code(WARNING_TOO_MANY_THREADS, problem->code);
    struct finding finding = {.kind = FINDING_OVERSUBSCRIPTION,
                              .cause = problem->code,
                              .headline = headline,
                              .evidence =
                                  end ? pool_copy(advisor->pool, text, end + 1 - text) : text,
                              .remedy = end ? end + 2 : "",
                              .setting = setting_for(advisor, problem),
                              .basis = is_estimate ? BASIS_ESTIMATE : BASIS_BOUND,
                              .gain_s = advisor->costs.machine_s};
    struct source_location place = worst_hit(advisor);
    take_over_yielding(advisor, &finding, &place);
    advisor_report(advisor, place, NULL, finding);
}

void advise_on_oversubscription(struct advisor *advisor)
{
    if (advise_on_inherited_mask(advisor))
        return;
    for (size_t at = 0; at < COUNT_OF(causes); at++) {
        VECTOR_EACH (problem, &advisor->summary->audit.warnings) {
            if (warning_has_code(causes[at].warning, problem->code)) {
                report(advisor, problem, causes[at].headline);
                return;
            }
        }
    }
}
