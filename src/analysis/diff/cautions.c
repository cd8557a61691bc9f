// Differences between two runs that are not the program's.
#include "analysis/diff/parts.h"
#include "base/units.h"

#include <string.h>

// From this share of thread time on, waiting for a CPU distorts a comparison.
static const double MUCH_PREEMPTED = 0.05;

static const char *const side_names[DIFF_SIDES] = {"old", "new"};

static void compare_texts(struct diff *diff, const char *subject, const char *old, const char *new)
{
    if (strcmp(old, new) != 0)
        VECTOR_PUSH(&diff->cautions, pool_format(&diff->pool, "%s: %s before, %s now.", subject,
                                                 *old ? old : "none", *new ? new : "none"));
}

static void compare_counts(struct diff *diff, const char *subject, double old, double new)
{
    if (!isnan(old) && !isnan(new))
        compare_texts(diff, subject, COUNT_TEXT(old), COUNT_TEXT(new));
}

static const char *fact_of(const struct profile *profile, enum fact_kind kind, const char *name)
{
    VECTOR_EACH (fact, &profile->facts)
        if (fact->run == 0 && fact->kind == (int32_t)kind && strcmp(fact->name, name) == 0)
            return fact->value;
    return "";
}

static bool is_openmp_setting(const struct fact_row *fact)
{
    const char *mark = strstr(fact->name, "MP_");
    return fact->run == 0 && fact->kind == FACT_ENVIRONMENT && mark &&
           strcmp(fact->name, "OMP_NUM_THREADS") != 0;
}

static void compare_settings(struct diff *diff, const struct profile *old,
                             const struct profile *new)
{
    SCOPED(index_deinit) struct index names = {0};
    for (int side = 0; side < DIFF_SIDES; side++)
        VECTOR_EACH (fact, &diff->inputs[side].ledger.profile->facts)
            if (is_openmp_setting(fact))
                index_add_string(&names, fact->name, NULL);
    VECTOR_EACH (name, &names.keys)
        compare_texts(diff, pool_format(&diff->pool, "Different %s", (const char *)name->bytes),
                      fact_of(old, FACT_ENVIRONMENT, name->bytes),
                      fact_of(new, FACT_ENVIRONMENT, name->bytes));
}

static const char *runtime_of(const struct profile *profile)
{
    row_id lead = profile->runs.items[0].lead_process;
    return lead == NO_ID ? "" : profile->processes.items[lead].runtime;
}

static void compare_setups(struct diff *diff)
{
    const struct diff_input *inputs = diff->inputs;
    const struct profile *old = inputs[DIFF_OLD].ledger.profile,
                         *new = inputs[DIFF_NEW].ledger.profile;
    compare_counts(diff, "Different thread counts", inputs[DIFF_OLD].timing.most.threads,
                   inputs[DIFF_NEW].timing.most.threads);
    compare_counts(diff, "Different rank counts", inputs[DIFF_OLD].ledger.rank_count,
                   inputs[DIFF_NEW].ledger.rank_count);
    if (old->runs.count == 0 || new->runs.count == 0)
        return;
    compare_texts(diff, "Different machines", old->runs.items[0].host, new->runs.items[0].host);
    compare_texts(diff, "Different processors", fact_of(old, FACT_MACHINE, "processor"),
                  fact_of(new, FACT_MACHINE, "processor"));
    compare_counts(diff, "Different numbers of CPUs", old->runs.items[0].allowed_cpus,
                   new->runs.items[0].allowed_cpus);
    compare_texts(diff, "Different OpenMP runtimes", runtime_of(old), runtime_of(new));
    compare_settings(diff, old, new);
}

static void check_run(struct diff *diff, enum diff_side side)
{
    const struct diff_input *input = &diff->inputs[side];
    int status = 0;
    VECTOR_EACH (run, &input->ledger.profile->runs)
        status = GREATER(status, run->exit_status);
    if (!input->timing.complete)
        VECTOR_PUSH(&diff->cautions,
                    pool_format(&diff->pool, "The %s run was cut short.", side_names[side]));
    else if (status != 0)
        VECTOR_PUSH(&diff->cautions,
                    pool_format(&diff->pool, "The %s run ended with exit status %d.",
                                side_names[side], status));
    struct account_totals totals = account_totals_of(&input->account);
    if (totals.preempted_s > MUCH_PREEMPTED * totals.time_s)
        VECTOR_PUSH(&diff->cautions,
                    pool_format(&diff->pool,
                                "The %s run's threads waited for a CPU %s of the time.",
                                side_names[side], SHARE_TEXT(totals.preempted_s / totals.time_s)));
}

void diff_find_cautions(struct diff *diff)
{
    compare_setups(diff);
    check_run(diff, DIFF_OLD);
    check_run(diff, DIFF_NEW);
}
