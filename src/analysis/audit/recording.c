// Checks that the recording is whole, that its ledger sums, and that keeping it cost little.
#include "analysis/audit/checks.h"
#include "base/text.h"
#include "base/units.h"
#include "profile/folder.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

static const double MOST_AGENT_COST = 0.03; // Of a region's thread time.
static const double LEAST_REGION_SHARE = 0.01;
static const double MOST_OTHER_COST = 0.1, LEAST_OTHER_COST_S = 0.05; // Of the run's CPU time.

static void check_ranks(struct auditor *auditor)
{
    const struct run_row *run = auditor->profile->runs.items;
    if (auditor->profile->runs.count == 1 && run->rank_count > 1 &&
        !job_lacks_ranks(auditor->profile))
        auditor_report(auditor, WARNING_ONE_RANK,
                       "This is rank %d alone, of %d; open its folder to see all.", run->rank,
                       run->rank_count);
}

static bool ending_is_explained(const struct profile *profile, row_id run)
{
    VECTOR_EACH (warning, &profile->warnings)
        if (warning->run == run && (warning_has_code(WARNING_PROGRAM_KILLED, warning->code) ||
                                    warning_has_code(WARNING_SPOOL_DAMAGED, warning->code)))
            return true;
    return false;
}

static void check_endings(struct auditor *auditor)
{
    VECTOR_EACH (rank, &auditor->basis.timing->ranks) {
        const struct run_row *run = &auditor->profile->runs.items[rank->run];
        auditor->rank = run->rank;
        if (!run->complete && !ending_is_explained(auditor->profile, rank->run))
            auditor_report(auditor, WARNING_INCOMPLETE,
                           "The %s was cut short after %s; the profile covers the run up to then.",
                           run->exit_status < 0 ? "recording" : "program",
                           SECONDS_TEXT(run->elapsed_s));
    }
}

static void pass_on_recorded(struct auditor *auditor)
{
    VECTOR_EACH (warning, &auditor->profile->warnings) {
        const struct run_row *run = &auditor->profile->runs.items[warning->run];
        bool of_job = folder_made_warning(warning);
        if (!of_job && run->lead_process != NO_ID && !query_keeps_run(auditor->basis.query, run))
            continue;
        auditor->rank = of_job ? -1 : run->rank;
        const char *message = warning->message;
        bool ends = !*message || strchr(".!?", message[strlen(message) - 1]);
        // A first word that may be a name, such as libgomp.so.1, keeps its spelling.
        bool is_word = message[strspn(message, "abcdefghijklmnopqrstuvwxyz")] == ' ' &&
                       !text_starts_with(message, "lib") && !text_starts_with(message, "ompscope");
        SCOPED(free_pointer)
        char *sentence = string_format("%c%s%s", is_word ? toupper(*message) : *message,
                                       message + (*message != '\0'), ends ? "" : ".");
        auditor_pass_on(auditor, warning->code, sentence);
    }
}

static void check_sums(struct auditor *auditor)
{
    const struct threads *threads = auditor->basis.threads;
    VECTOR_EACH (thread, &threads->rows) {
        double booked_s = account_totals_of(&thread->account).time_s;
        double gap_s = fabs(booked_s - thread->lifetime_s);
        if (!thread->measured || gap_s <= 0.01 * thread->lifetime_s + 1e-3)
            continue;
        auditor_report(
            auditor, WARNING_LEDGER_SUM,
            "The states of thread %s sum to %s, but it lived for %s; its figures are off "
            "by that much.",
            thread_label(threads, auditor->pool, thread), SECONDS_TEXT(booked_s),
            SECONDS_TEXT(thread->lifetime_s));
        return;
    }
}

static void check_agent_cost(struct auditor *auditor)
{
    const struct region *first = NULL;
    int count = 0;
    double share = 0;
    VECTOR_EACH (region, &auditor->basis.regions->rows) {
        double own = region->agent_cost_s / account_totals_of(&region->account).time_s;
        bool matters =
            region->elapsed_s >= LEAST_REGION_SHARE * auditor->basis.timing->mean.elapsed_s;
        if (own > MOST_AGENT_COST && matters && count++ == 0) {
            first = region;
            share = own;
        }
    }
    if (!first || (auditor->basis.query->filter->parts & FILTER_STATES))
        return;
    auditor_report(
        auditor, WARNING_AGENT_COST,
        "Measuring took about %s of the time in %s%s, whose OpenMP calls follow each "
        "other very closely. Counts are exact, but its work and overheads are estimates.",
        SHARE_TEXT(fmin(share, 1)), first->place.name,
        count > 1 ? pool_format(auditor->pool, " (and over %.0f%% in %d more)",
                                100 * MOST_AGENT_COST, count - 1)
                  : "");
}

// The costs that do not come from OpenMP calls, and so are no one region's.
static void check_other_costs(struct auditor *auditor)
{
    const struct audit *audit = auditor->audit;
    const struct thread_times *total = &auditor->basis.threads->total;
    double cost_s = total->setup_s + total->sampler_s + audit->recorder_delay_s;
    double share = cost_s / (total->cpu_s + total->setup_s + audit->recorder_delay_s);
    if (total->from_outside || !(share > MOST_OTHER_COST) || cost_s < LEAST_OTHER_COST_S)
        return;
    const char *cause = "The recorder had no CPU to itself; leave it one.";
    if (total->sampler_s >= fmax(total->setup_s, audit->recorder_delay_s))
        cause = "Most went into samples; lower --rate.";
    else if (total->setup_s >= audit->recorder_delay_s)
        cause = 2 * auditor->profile->processes.count > auditor->profile->threads.count
                    ? "Most went into setting up processes, of which the command starts very many. "
                      "Loading ompscope into each is not in that figure. Put `ompscope record` "
                      "before the one program that matters."
                    : "Most went into setting up threads, of which the program starts very many; "
                      "keeping them would spare it their own cost too.";
    auditor_report(auditor, WARNING_MEASURING_COST,
                   "ompscope itself took about %s, %s of the CPU time, so the program is faster "
                   "alone. %s",
                   SECONDS_TEXT(cost_s), SHARE_TEXT(share), cause);
}

static void check_methods(struct auditor *auditor)
{
    VECTOR_EACH (rank, &auditor->basis.timing->ranks) {
        auditor->rank = rank->rank;
        if (auditor->profile->processes.items[rank->process].method == PROCESS_SAMPLED)
            auditor_report(auditor, WARNING_SAMPLED_METHOD,
                           "States were read from sampled stacks, so all times are estimates and "
                           "nothing was counted.");
    }
}

static void check_suspensions(struct auditor *auditor)
{
    VECTOR_EACH (fact, &auditor->profile->facts) {
        const struct run_row *run = &auditor->profile->runs.items[fact->run];
        if (fact->kind != FACT_RECORDER || strcmp(fact->name, FACT_SUSPENDED) != 0 ||
            (run->lead_process != NO_ID && !query_keeps_run(auditor->basis.query, run)))
            continue;
        auditor->rank = run->rank;
        auditor_report(auditor, WARNING_SUSPENDED,
                       "The job was suspended for %s, which is in no figure.",
                       SECONDS_TEXT(strtod(fact->value, NULL)));
    }
}

void check_recording(struct auditor *auditor)
{
    check_ranks(auditor);
    check_sums(auditor);
    check_agent_cost(auditor);
    check_other_costs(auditor);
    check_endings(auditor);
    pass_on_recorded(auditor);
    check_methods(auditor);
    check_suspensions(auditor);
}
