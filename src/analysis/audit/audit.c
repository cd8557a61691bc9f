#include "analysis/audit/audit.h"

#include "analysis/audit/checks.h"
#include "base/units.h"
#include "protocol/session.h"

#include <math.h>
#include <string.h>

const char *problem_text(struct pool *pool, const struct problem *problem)
{
    if (problem->rank < 0)
        return problem->message;
    if (!problem->other_ranks)
        return pool_format(pool, "Rank %d: %s", problem->rank, problem->message);
    return pool_format(pool, "Rank %d, and likewise %s more: %s", problem->rank,
                       COUNT_TEXT(problem->other_ranks), problem->message);
}

const char *trigger_name(int32_t trigger)
{
    return trigger == TRIGGER_PERF ? "perf" : trigger == TRIGGER_TIMER ? "timer" : "none";
}

static void add_figures(struct audit *audit, const struct audit_basis *basis)
{
    const struct thread_times *total = &basis->threads->total;
    int32_t trigger = TRIGGER_NONE;
    bool mixed = false;
    VECTOR_EACH (thread, &basis->threads->rows) {
        audit->lost_samples += (double)thread->row->lost_samples;
        if (thread->row->trigger == TRIGGER_NONE)
            continue;
        mixed |= trigger != TRIGGER_NONE && trigger != thread->row->trigger;
        trigger = thread->row->trigger;
    }
    audit->trigger = mixed ? "mixed" : trigger_name(trigger);
    audit->samples = total->tally.samples;
    audit->incomplete_stacks = total->tally.incomplete;
    audit->coverage = thread_coverage(total);
    audit->cost_s = total->from_outside ? NAN : total->agent_cost_s;
    VECTOR_EACH (rank, &basis->timing->ranks) {
        const struct run_row *run = &basis->query->profile->runs.items[rank->run];
        audit->rate_hz = run->rate_hz;
        if (basis->query->filter->parts || isnan(run->recorder_cpu_s))
            continue;
        audit->recorder_s += run->recorder_cpu_s;
        audit->recorder_delay_s += audit->placement.runs[rank->run].behind_recorder_s;
    }
    audit->setup_s = total->setup_s;
    audit->cost_share = audit->cost_s / (total->cpu_s + total->setup_s);
    audit->period_s = 1.0 / audit->rate_hz;
    if (audit->samples > 0)
        audit->period_s = fmax(audit->period_s, total->tally.sampled_s / audit->samples);
    audit->preempted_share = total->preempted_s / (total->cpu_s + total->preempted_s);
}

static const char *verdict_of(const struct audit *audit, struct pool *pool)
{
    bool has_warning[] = {[CULPRIT_PROFILE] = false, [CULPRIT_MACHINE] = false};
    VECTOR_EACH (warning, &audit->warnings)
        has_warning[warning->culprit] = true;
    if (has_warning[CULPRIT_PROFILE] && has_warning[CULPRIT_MACHINE])
        return "the profile has limits, and the machine slowed the run";
    if (has_warning[CULPRIT_PROFILE])
        return "the profile has limits; see the warnings";
    if (has_warning[CULPRIT_MACHINE])
        return "the figures hold, but the machine slowed the run";
    if (audit->samples == 0)
        return "the times hold, but no sample was taken";
    if (audit->samples < 100)
        return pool_format(pool, "the times hold; with %s sample%s, functions are rough",
                           COUNT_TEXT(audit->samples), PLURAL(audit->samples));
    return pool_format(pool, "good; %s samples cover %.0f%% of CPU time%s",
                       COUNT_TEXT(audit->samples), 100 * audit->coverage,
                       audit->preempted_share < 0.1 ? ", on a quiet machine" : "");
}

void audit_init(struct audit *audit, const struct audit_basis *basis)
{
    *audit = (struct audit){0};
    placement_init(&audit->placement, basis->query);
    add_figures(audit, basis);
    struct auditor auditor = {audit, *basis, basis->query->profile, &basis->query->pool, -1};
    check_recording(&auditor);
    auditor.rank = -1;
    check_sampling(&auditor);
    check_machine(&auditor);
    audit->verdict = verdict_of(audit, auditor.pool);
}

void audit_deinit(struct audit *audit)
{
    vector_deinit(&audit->warnings);
    vector_deinit(&audit->notices);
}
