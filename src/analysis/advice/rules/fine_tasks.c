// Tasks too small for what creating and switching them costs.
#include "analysis/advice/advisor.h"

// A task should last this many times its cost.
static const double WORK_TO_COST = 100;

static const struct construct *busiest_task(const struct region *region)
{
    const struct construct *busiest = NULL;
    VECTOR_EACH (construct, &region->constructs)
        if (construct->kind == SITE_TASK && (!busiest || construct->entries > busiest->entries))
            busiest = construct;
    return busiest;
}

static void advise_on_region(struct advisor *advisor, const struct region_cost *cost)
{
    const struct construct *task = busiest_task(cost->region);
    if (!task || !(cost->tasks > 0))
        return;
    double lost_s = cost->lost_s[COST_TASKING];
    if (region_has_fine_tasks(cost))
        lost_s += cost->lost_s[COST_WAITING];
    double work_s = cost->task_work_s / cost->tasks, cost_s = lost_s * cost->threads / cost->tasks;
    double factor = fmax(exp2(ceil(log2(WORK_TO_COST * cost_s / fmax(work_s, 1e-9)))), 2);
    struct source_location place = advisor_place(advisor, task->site);
    const char *how = directive_has(advisor_directive(advisor, &place), "taskloop")
                          ? "raise its `grainsize` by that factor"
                          : "below a cut-off in size or depth call the code directly, with no "
                            "directive, or give each task a block of items";
    advisor_report(
        advisor, place, cost_spent_s(cost),
        (struct finding){
            .kind = FINDING_FINE_TASKS,
            .cause = "small_tasks",
            .headline = "The tasks are too small for what the runtime charges for each.",
            .evidence =
                pool_format(advisor->pool, "Each of %s tasks had %s of work and cost %s.",
                            COUNT_TEXT(cost->tasks), SECONDS_TEXT(work_s), SECONDS_TEXT(cost_s)),
            .remedy = pool_format(advisor->pool,
                                  "Make them about %s times larger, to last %s or more: %s.",
                                  COUNT_TEXT(factor), SECONDS_TEXT(WORK_TO_COST * cost_s), how),
            .gain_s =
                gain_from(cost, fmin(lost_s, cost->region->elapsed_s - cost->region->span_s))});
}

void advise_on_fine_tasks(struct advisor *advisor)
{
    VECTOR_EACH (cost, &advisor->costs.rows)
        advise_on_region(advisor, cost);
}
