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
    double gain_s = gain_from(cost, fmin(lost_s, cost->region->elapsed_s - cost->region->span_s));
    if (!advisor_could_show(advisor, cost, gain_s))
        return;
    struct account tasks;
    const char *evidence = advisor_describe_tasks(advisor, task, &tasks);
    double work_s = metric_value(&metric_work_each, &tasks);
    double cost_s = metric_value(&metric_tasking_each, &tasks);
    double factor = fmax(exp2(ceil(log2(WORK_TO_COST * cost_s / fmax(work_s, 1e-9)))), 2);
    struct source_location place = advisor_place(advisor, task->site);
    const char *how = directive_has(advisor_directive(advisor, &place), "taskloop")
                          ? "raise its `grainsize` by that factor"
                          : "below a cut-off in size or depth call the code directly, with no "
                            "directive, or give each task a block of items";
    struct finding finding = {
        .kind = FINDING_FINE_TASKS,
        .cause = "small_tasks",
        .headline = "The tasks are too small for what the runtime charges for each.",
        .evidence = evidence,
        .remedy = pool_format(
            advisor->pool, "Make them about %s times larger, to last %s or more: %s.",
            COUNT_TEXT(factor), SECONDS_TEXT(fmax(WORK_TO_COST * cost_s, 2 * work_s)), how),
        .gain_s = gain_s};
    advisor_add_overlap(advisor, cost, cost->tasks, cost->task_work_s, 1, &finding);
    advisor_report(advisor, place, cost, finding);
}

void advise_on_fine_tasks(struct advisor *advisor)
{
    VECTOR_EACH (cost, &advisor->costs.rows)
        advise_on_region(advisor, cost);
}
