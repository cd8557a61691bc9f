// Threads with no task to run: too few tasks, a slow creator, or a long chain of them.
#include "analysis/advice/advisor.h"

enum { ENOUGH_TASKS_A_THREAD = 4 };

static const struct construct *longest_task(const struct region *region)
{
    const struct construct *longest = NULL;
    VECTOR_EACH (construct, &region->constructs)
        if (construct->kind == SITE_TASK && (!longest || construct->account.time_s[STATE_WORK] >
                                                             longest->account.time_s[STATE_WORK]))
            longest = construct;
    return longest;
}

static const char *describe(struct advisor *advisor, const struct region_cost *cost,
                            const struct construct *task)
{
    struct pool *pool = advisor->pool;
    const struct region *region = cost->region;
    const double *gain_s = region->account.gain_s;
    struct account tasks;
    const char *text = pool_format(pool, "A mean thread found nothing to run for %s. %s",
                                   SECONDS_TEXT(gain_s[STATE_IMBALANCE] + gain_s[STATE_TASK_WAIT]),
                                   advisor_describe_tasks(advisor, task, &tasks));
    SCOPED(hot_code_deinit) struct hot_code blamed;
    advisor_blamed_code(advisor, cost, &blamed);
    if (blamed.total_s > 0)
        text = pool_format(pool, "%s The team waits for %s.", text, hot_code_list(&blamed, pool));
    if (isnan(region->span_s))
        return pool_format(pool, "%s `record --span` measures the longest chain.", text);
    return pool_format(pool, "%s The longest chain takes %s, which limits the speed-up to %s×.",
                       text, SECONDS_TEXT(region->span_s), NUMBER_TEXT(region->parallelism));
}

static void diagnose(const struct region_cost *cost, struct finding *finding)
{
    double busy_s = cost->shared_s + cost->lost_s[COST_WAITING];
    if (cost->work_s - cost->task_work_s > 0.7 * busy_s) {
        finding->cause = "slow_creator";
        finding->headline = "One thread cannot create tasks as fast as the others finish them.";
        finding->remedy = "Move the work that prepares a task into the task, or let several "
                          "threads create them.";
    } else if (cost->tasks < ENOUGH_TASKS_A_THREAD * cost->threads * cost->phases &&
               !(cost->region->parallelism < 1.1 && cost->tasks > 2 * cost->phases)) {
        finding->cause = "few_tasks";
        finding->headline = "There are too few tasks to keep the threads busy.";
        finding->remedy = "Split the longest tasks until each thread has several: lower the "
                          "cut-off or the `grainsize`.";
    } else {
        finding->cause = "long_span";
        finding->headline = "The tasks wait for each other, so few are ready at a time.";
        finding->remedy = "Shorten the chain: name in `depend` only what a task really uses, wait "
                          "once after creating many tasks, and split the long ones.";
    }
}

void advise_on_task_starvation(struct advisor *advisor)
{
    VECTOR_EACH (cost, &advisor->costs.rows) {
        const struct construct *task = longest_task(cost->region);
        double gain_s = gain_from(cost, cost->lost_s[COST_WAITING]);
        if (!task || !region_runs_on_tasks(cost) || region_has_fine_tasks(cost) ||
            !advisor_could_show(advisor, cost, gain_s))
            continue;
        struct finding finding = {.kind = FINDING_TASK_STARVATION,
                                  .evidence = describe(advisor, cost, task),
                                  .gain_s = gain_s};
        diagnose(cost, &finding);
        advisor_report(advisor, advisor_place(advisor, task->site), cost, finding);
    }
}
