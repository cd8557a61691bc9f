#include "report/audit.h"

#include "report/ledger/tables.h"

#include <math.h>

// The kernel counts each CPU's load in ticks of 10 ms.
static const double LEAST_TIME_FOR_LOAD_S = 0.1;

static void explain_rate(struct table *table, const struct audit *audit)
{
    if (audit->rate_hz <= 0)
        return;
    table_note(table,
               "The rate asked for is %s samples for each second that a thread is on a CPU. The "
               "period, which one sample stands for, was about %s; without --rate it grows "
               "eightfold after a run's first ten seconds. The count follows a thread's CPU time: "
               "one that sleeps or is preempted has fewer. Compare seconds, not counts.",
               COUNT_TEXT(audit->rate_hz), SECONDS_TEXT(audit->period_s));
    if (!isnan(audit->cost_share))
        table_note(table, "Measuring took about %s inside the program, %s of its CPU time%s.",
                   SECONDS_TEXT(audit->cost_s), SHARE_TEXT(audit->cost_share),
                   audit->setup_s > audit->cost_s / 2
                       ? ", mostly in setting up threads and processes"
                       : "");
    if (audit->recorder_delay_s > 0)
        table_note(table,
                   "The recorder used %s of CPU time beside it, which with no CPU to spare "
                   "kept its threads waiting for up to %s.",
                   SECONDS_TEXT(audit->recorder_s), SECONDS_TEXT(audit->recorder_delay_s));
    else if (audit->recorder_s > 0)
        table_note(table, "The recorder used %s of CPU time beside it.",
                   SECONDS_TEXT(audit->recorder_s));
}

struct table *report_sampling(struct document *document, const struct summary *summary)
{
    static const struct column columns[] = {
        {"samples", "samples", UNIT_COUNT, .description = "taken while it was on a CPU"},
        {"sampled_s", "sampled", UNIT_SECONDS, .description = "the CPU time that they stand for"},
        {"cpu_s", "on CPU", UNIT_SECONDS, .description = "by the kernel's own clock"},
        {"coverage", "covered", UNIT_SHARE, "near 100% unless the sampler missed time",
         .formula = "sampled ÷ on CPU"},
        {"kernel_share", "kernel", UNIT_SHARE, "CPU time in system calls and page faults",
         .expendable = 1},
        {"lost_samples", "lost", UNIT_COUNT, .description = "samples that found no room"},
        {"incomplete_stacks", "partial", UNIT_COUNT,
         .description = "samples whose stack breaks off"},
        {"unnamed_share", "unnamed", UNIT_SHARE, "sampled time in code without a symbol",
         .expendable = 2},
        {"trigger", "trigger", UNIT_TEXT, "perf, or timer on the kernel's tick", .expendable = 3},
        {"agent_cost_s", "own cost", UNIT_SECONDS, "the profiler's time in this thread",
         .expendable = 1},
    };
    struct table *table = document_add_table(document, "sampling", NULL);
    thread_add_columns(table, &summary->threads, "Thread");
    table_add_columns(table, columns, COUNT_OF(columns));
    VECTOR_EACH (thread, &summary->threads.rows) {
        table_add_row(table);
        thread_put(table, thread);
        table_put_number(table, thread->tally.samples);
        table_put_number(table, thread->tally.sampled_s);
        table_put_number(table, thread->cpu_s);
        table_put_number(table, thread_coverage(thread));
        if (thread_is_missampled(&summary->query, thread))
            table_flag(table, "The samples and the kernel disagree by over 5%%.");
        table_put_number(table, thread_kernel_share(thread));
        table_put_count(table, thread->row->lost_samples);
        table_put_number(table, thread->tally.incomplete);
        table_put_number(table, thread_unnamed_share(thread));
        table_put_text(table, trigger_name(thread->row->trigger));
        table_put_number(table, thread->agent_cost_s);
    }
    explain_rate(table, &summary->audit);
    return table;
}

struct table *report_comparison(struct document *document, const struct summary *summary,
                                const struct comparison *comparison, const char *function)
{
    static const struct column columns[] = {
        {"samples", "samples", UNIT_COUNT, .description = "in the function and what it calls"},
        {"total_s", "total", UNIT_SECONDS, .description = "the CPU time that they stand for"},
        {"margin_s", "", UNIT_SECONDS_MARGIN, .description = "the 95% margin of that time"},
        {"corrected_s", "corrected", UNIT_SECONDS,
         "only where the thread's samples and CPU time disagree",
         .formula = "total × on CPU ÷ sampled", .traits = COLUMN_IF_ANY},
    };
    struct table *table = document_add_table(document, "function", function);
    thread_add_columns(table, &summary->threads, "Thread");
    table_add_columns(table, columns, COUNT_OF(columns));
    VECTOR_EACH (row, &comparison->rows) {
        table_add_row(table);
        thread_put(table, row->thread);
        table_put_number(table, row->samples);
        table_put_number(table, row->sampled_s);
        table_put_number(table, row->margin_s);
        table_put_number(table, row->corrected_s == row->sampled_s ? NAN : row->corrected_s);
    }
    return table;
}

struct table *report_placement(struct document *document, const struct summary *summary)
{
    static const struct column columns[] = {
        {"affinity", "may run on", UNIT_TEXT, "its affinity mask, as last seen",
         .traits = COLUMN_SHRINKS},
        {"cpus", "ran on", UNIT_TEXT, "the CPUs with 2% of its samples or more",
         .traits = COLUMN_SHRINKS},
        {"cores", "cores", UNIT_TEXT, "the cores of those", .traits = COLUMN_SHRINKS,
         .expendable = 2},
        {"numa_nodes", "NUMA", UNIT_TEXT, "their NUMA nodes", .traits = COLUMN_SHRINKS},
        {"core_mates", "core shared with", UNIT_TEXT, "busy threads that stayed on the same core",
         .traits = COLUMN_SHRINKS | COLUMN_IF_ANY},
        {"migrations", "migrations", UNIT_COUNT, .description = "moves from one CPU to another"},
        {"forced_switches", "preemptions", UNIT_COUNT, "times that it lost its CPU",
         .expendable = 1},
        {"voluntary_switches", "sleeps", UNIT_COUNT, "times that it blocked", .expendable = 3},
    };
    struct table *table = document_add_table(document, "placement", NULL);
    thread_add_columns(table, &summary->threads, "Thread");
    table_add_columns(table, columns, COUNT_OF(columns));
    VECTOR_EACH (thread, &summary->threads.rows) {
        const struct thread_placement *place = &summary->audit.placement.threads[thread->id];
        table_add_row(table);
        thread_put(table, thread);
        const char *lists[] = {thread->row->affinity, place->cpus, place->cores, place->numa_nodes,
                               place->mates};
        for (size_t i = 0; i < COUNT_OF(lists); i++)
            table_put_text(table, *lists[i] ? lists[i] : NULL);
        table_put_count(table, thread->row->migrations);
        table_put_count(table, thread->row->forced_switches);
        table_put_count(table, thread->row->voluntary_switches);
    }
    return table;
}

static void put_fact(struct table *table, const char *name, const char *value)
{
    table_add_row(table);
    table_put_text(table, name);
    table_put_text(table, value);
}

static void put_use(struct table *table, const struct run_row *run, const struct machine_use *use)
{
    struct pool *pool = table->pool;
    put_fact(table, "host", run->host);
    put_fact(table, "CPUs allowed",
             use->host_cpus ? pool_format(pool, "%d of %d, on %d core%s and %d NUMA node%s",
                                          use->cpus, use->host_cpus, use->cores, PLURAL(use->cores),
                                          use->numa_nodes, PLURAL(use->numa_nodes))
                            : pool_format(pool, "%d", use->cpus));
    put_fact(table, "CPU quota",
             isnan(run->quota_cpus)
                 ? "none"
                 : pool_format(pool, "%s CPU%s; throttled for %s", NUMBER_TEXT(run->quota_cpus),
                               PLURAL(run->quota_cpus), SECONDS_TEXT(run->throttled_s)));
    if (run->elapsed_s < LEAST_TIME_FOR_LOAD_S)
        return;
    put_fact(table, "other processes",
             pool_format(pool, "%s of these CPUs", SHARE_TEXT(use->foreign_share)));
    put_fact(table, "steal time",
             pool_format(pool, "%s of these CPUs", SHARE_TEXT(use->steal_share)));
}

struct table *report_machine(struct document *document, const struct summary *summary)
{
    static const struct column columns[] = {
        {"name", "Machine and settings", .description = "a fact or an environment variable"},
        {"value", "", .description = "as it was during the run", .traits = COLUMN_SHRINKS},
    };
    struct table *table = document_add_table(document, "machine", NULL);
    table_add_columns(table, columns, COUNT_OF(columns));
    if (!summary->timing.ranks.count)
        return table;
    const struct profile *profile = summary->query.profile;
    row_id run = summary->timing.ranks.items->run;
    put_use(table, &profile->runs.items[run], &summary->audit.placement.runs[run]);
    for (int kind = 0; kind < FACT_KIND_COUNT; kind++) {
        VECTOR_EACH (fact, &profile->facts) {
            if (fact->run != run || fact->kind != kind)
                continue;
            put_fact(table, fact->name, fact->value);
            table->rows.items[table->rows.count - 1].minor = !fact_is_notable(fact);
        }
    }
    if (summary->timing.ranks.count > 1)
        table_note(table, "This is rank %d's; --rank N shows another's.",
                   profile->runs.items[run].rank);
    return table;
}

static void put_problem(struct table *table, const struct problem *problem, bool warns)
{
    const char *text = problem_text(table->pool, problem);
    table_add_row(table)->minor = true;
    table_put_text(table, warns ? "warning" : "notice");
    table_put_text(table, problem->code);
    table_put_text(table, problem->culprit == CULPRIT_MACHINE ? "machine" : "profile");
    table_put_text(table, text);
    table_note(table, "%s: %s", warns ? "Warning" : "Note", text);
}

struct table *report_problems(struct document *document, const struct audit *audit)
{
    static const struct column columns[] = {
        {"severity", .description = "warning or notice"},
        {"code", .description = "a stable word for the kind of problem"},
        {"culprit", .description = "profile if figures are affected, machine if the run was"},
        {"message", .description = "what was seen, and what mends it"},
    };
    struct table *table = document_add_table(document, "problems", NULL);
    table_add_columns(table, columns, COUNT_OF(columns));
    VECTOR_EACH (warning, &audit->warnings)
        put_problem(table, warning, true);
    VECTOR_EACH (notice, &audit->notices)
        put_problem(table, notice, false);
    return table;
}

struct table *report_verdict(struct document *document, const struct audit *audit,
                             const struct comparison *comparison)
{
    static const struct column columns[] = {
        {"difference", .description = "between the threads: real, noise, sampler or untested"},
        {"threads", .description = "that in words"},
        {"trust", .description = "the summary's line"},
    };
    struct table *table = document_add_table(document, "verdict", NULL);
    table_add_columns(table, columns, COUNT_OF(columns));
    table_add_row(table)->minor = true;
    table_put_text(table, difference_names[comparison->difference]);
    table_put_text(table, comparison->verdict);
    table_put_text(table, audit->verdict);
    table_note(table, "Trust: %s.", audit->verdict);
    table_note(table, "%s", comparison->verdict);
    return table;
}
