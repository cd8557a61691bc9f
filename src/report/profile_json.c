#include "report/profile_json.h"

#include "analysis/code/overview.h"
#include "analysis/ledger/pop.h"
#include "report/advice.h"
#include "report/audit.h"
#include "report/json.h"
#include "report/ledger/regions.h"
#include "report/ledger/tables.h"
#include "report/loops.h"
#include "report/offload.h"
#include "report/sharing.h"

enum { SCHEMA = 1 };

static void set_number(json_t *object, const char *key, double number)
{
    json_object_set_new(object, key, json_from_number(number));
}

static void set_text(json_t *object, const char *key, const char *text)
{
    json_object_set_new(object, key, json_from_text(text && *text ? text : NULL));
}

// A negative count was not measured.
static void set_count(json_t *object, const char *key, double count)
{
    json_object_set_new(object, key,
                        count >= 0 && count < 0x1p63 ? json_integer(llround(count)) : json_null());
}

static json_t *append_object(json_t *array)
{
    json_t *object = json_object();
    json_array_append_new(array, object);
    return object;
}

static json_t *add_array(json_t *object, const char *key)
{
    json_t *array = json_array();
    json_object_set_new(object, key, array);
    return array;
}

static json_t *set_rows(json_t *object, const struct table *table)
{
    json_t *rows = json_from_rows(table);
    json_object_set_new(object, table->key, rows);
    return rows;
}

static void add_headline(json_t *root, const struct summary *summary)
{
    set_count(root, "schema", SCHEMA);
    json_object_set_new(root, "complete", json_boolean(summary->timing.complete));
    set_text(root, "filters", summary->query.filter->description);
    SCOPED(document_deinit) struct document document = {0};
    json_t *rows = json_from_rows(report_timing(&document, &summary->timing));
    json_t *figures = json_array_get(rows, 0);
    // At the top, `threads` is the list of them.
    json_object_set(figures, "team_threads", json_object_get(figures, "threads"));
    json_object_del(figures, "threads");
    json_object_update(root, figures);
    json_decref(rows);
    set_rows(root, report_ranks(&document, &summary->query, &summary->timing));
}

static void add_pop(json_t *root, const struct summary *summary)
{
    struct pop_efficiencies pop = pop_efficiencies_of(summary->query.profile, &summary->timing);
    json_t *object = json_object();
#define AS_KEY(name, ...) set_number(object, #name, pop.name);
    POP_EFFICIENCIES(AS_KEY)
    json_object_set_new(root, "pop", object);
}

static void add_processes(json_t *root, struct query *query)
{
    static const char *const methods[PROCESS_METHOD_COUNT] = {[PROCESS_NO_LEDGER] = "none",
                                                              [PROCESS_INTERPOSED] = "interposed",
                                                              [PROCESS_OMPT] = "ompt",
                                                              [PROCESS_SAMPLED] = "sampled"};
    const struct profile *profile = query->profile;
    json_t *array = add_array(root, "processes");
    VECTOR_EACH (process, &profile->processes) {
        row_id id = (row_id)(process - profile->processes.items);
        const struct run_row *run = &profile->runs.items[process->run];
        if (!query->filter->processes[id])
            continue;
        json_t *object = append_object(array);
        set_count(object, "pid", process->pid);
        set_count(object, "rank", run->rank);
        set_text(object, "command", process->command);
        set_text(object, "runtime", process->runtime);
        set_text(object, "method", methods[process->method]);
        set_text(object, "executable", process->executable);
        set_text(object, "host", run->host);
        set_number(object, "began_s", process->began_s);
        set_number(object, "ended_s", process->ended_s);
        json_object_set_new(object, "lead", json_boolean(run->lead_process == id));
        json_object_set_new(object, "complete", json_boolean(process->complete));
    }
}

// Sets the table's rows in the object that they are about, whose name they then need not repeat.
static void set_own_rows(json_t *object, const struct table *table, const char *owner_key)
{
    json_t *rows = set_rows(object, table);
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_object_del(json_array_get(rows, i), owner_key);
}

static void add_regions(json_t *root, struct query *query)
{
    SCOPED(regions_deinit) struct regions regions;
    regions_init(&regions, query, REGIONS_BY_RANK);
    regions_add_details(&regions, query, (struct duration_limits){0});
    SCOPED(document_deinit) struct document document = {0};
    json_t *array = set_rows(root, report_regions(&document, query, &regions));
    VECTOR_EACH (region, &regions.rows) {
        json_t *object = json_array_get(array, region - regions.rows.items);
        SCOPED(document_deinit) struct document details = {0};
        struct region_choice choice = {region, 1, false};
        for (int detail = 0; detail < DETAIL_COUNT; detail++)
            set_own_rows(object, report_region_detail(&details, detail, choice), "region");
        if (isnan(region->instances)) {
            json_object_set_new(object, "callers", json_null());
            json_object_set_new(object, "durations", json_null());
            json_object_set_new(object, "duration_classes", json_null());
        }
    }
}

static void add_threads(json_t *root, struct summary *summary)
{
    SCOPED(document_deinit) struct document document = {0};
    json_t *array = set_rows(root, report_threads(&document, &summary->threads));
    VECTOR_EACH (thread, &summary->threads.rows)
        if (!thread->measured)
            json_object_set_new(json_array_get(array, thread - summary->threads.rows.items), "time",
                                json_null());

    json_t *events = json_object();
    json_object_set_new(root, "events", events);
    SCOPED(event_totals_deinit) struct event_totals by_region;
    event_totals_by_region(&by_region, &summary->query, &summary->regions);
    json_object_set_new(events, "regions",
                        json_from_rows(report_events(&document, &by_region, "region", NULL)));
    SCOPED(event_totals_deinit) struct event_totals by_thread;
    event_totals_by_thread(&by_thread, &summary->query, &summary->threads);
    json_object_set_new(events, "threads",
                        json_from_rows(report_events(&document, &by_thread, "thread", NULL)));
}

static json_t *append_code(json_t *array, const struct code_total *total, const char *name_key)
{
    json_t *object = append_object(array);
    set_text(object, name_key, total->name);
    set_text(object, "module", total->module);
    set_text(object, "file", total->file);
    set_count(object, "line", total->line > 0 ? total->line : -1);
    set_number(object, "self_s", total->self.value);
    set_number(object, "total_s", total->total.value);
    set_number(object, "self_margin_s", total->self_margin);
    set_number(object, "total_margin_s", total->total_margin);
    return object;
}

static void add_code(json_t *root, struct query *query)
{
    SCOPED(code_overview_deinit) struct code_overview overview;
    code_overview_init(&overview, query);
    json_t *functions = add_array(root, "functions");
    VECTOR_EACH (function, &overview.functions) {
        json_t *object = append_code(functions, &function->cpu, "name");
        set_number(object, "blocked_s", function->blocked_s);
        set_number(object, "idle_blame_s", function->idle_blame_s);
        set_number(object, "lock_blame_s", function->lock_blame_s);
    }
    json_t *constructs = add_array(root, "constructs");
    VECTOR_EACH (construct, &overview.constructs.rows)
        append_code(constructs, construct, "name");
    json_t *lines = add_array(root, "lines");
    VECTOR_EACH (line, &overview.lines.rows)
        append_code(lines, line, "function");
}

static void add_calls(json_t *root, struct query *query)
{
    SCOPED(document_deinit) struct document document = {0};
    SCOPED(calls_deinit) struct calls locks;
    calls_init(&locks, query, CALLS_LOCKS);
    json_t *array = set_rows(root, report_locks(&document, &locks));
    for (size_t i = 0; i < locks.rows.count; i++)
        set_own_rows(json_array_get(array, i),
                     report_lock_holders(&document, &locks.rows.items[i], 1), "lock");

    SCOPED(calls_deinit) struct calls tasks;
    calls_init(&tasks, query, CALLS_TASKS);
    array = set_rows(root, report_tasks(&document, &tasks));
    for (size_t i = 0; i < tasks.rows.count; i++)
        set_own_rows(json_array_get(array, i),
                     report_task_sizes(&document, &tasks.rows.items[i], 1, false), "task");

    SCOPED(calls_deinit) struct calls mpi;
    calls_init(&mpi, query, CALLS_MPI);
    set_rows(root, report_mpi_calls(&document, &mpi));
}

static json_t *json_from_histogram(const struct histogram *histogram)
{
    if (!histogram->time_s.count)
        return json_null();
    json_t *array = json_array();
    VECTOR_EACH (time_s, &histogram->time_s)
        json_array_append_new(array, json_from_number(*time_s));
    return array;
}

static void add_histograms(json_t *root, const struct histograms *histograms)
{
    json_t *object = json_pack("{so so}", "cpu_usage", json_from_histogram(&histograms->cpu_usage),
                               "concurrency", json_from_histogram(&histograms->concurrency));
    set_number(object, "mean_cpu_usage", histograms->cpu_usage.mean);
    set_number(object, "mean_concurrency", histograms->concurrency.mean);
    set_number(object, "target", histograms->bands.target);
    json_object_set_new(root, "histograms", object);
}

static void add_audit(json_t *root, const struct audit *audit)
{
    SCOPED(document_deinit) struct document document = {0};
    json_t *object = json_object();
    json_object_set_new(root, "audit", object);
    set_text(object, "trigger", audit->trigger);
    set_count(object, "rate_hz", audit->rate_hz);
    set_count(object, "samples", audit->samples);
    set_count(object, "lost_samples", audit->lost_samples);
    set_count(object, "incomplete_stacks", audit->incomplete_stacks);
    set_number(object, "coverage", audit->coverage);
    set_number(object, "cost_s", audit->cost_s);
    set_number(object, "setup_s", audit->setup_s);
    set_number(object, "recorder_delay_s", audit->recorder_delay_s);
    set_text(object, "verdict", audit->verdict);
    json_t *warnings = add_array(object, "warnings");
    VECTOR_EACH (warning, &audit->warnings)
        json_array_append_new(warnings, json_from_text(problem_text(&document.pool, warning)));
    set_rows(object, report_problems(&document, audit));
}

json_t *json_from_profile(struct summary *summary)
{
    json_t *root = json_object();
    add_headline(root, summary);
    add_pop(root, summary);
    add_processes(root, &summary->query);
    add_regions(root, &summary->query);
    add_threads(root, summary);
    add_code(root, &summary->query);
    add_calls(root, &summary->query);
    json_add_loops(root, &summary->query);
    json_object_set_new(root, "sharing", json_from_sharing(&summary->query));
    json_add_offload(root, &summary->query);
    add_histograms(root, &summary->histograms);
    add_audit(root, &summary->audit);
    SCOPED(findings_deinit) struct findings findings;
    findings_init(&findings, summary);
    json_object_set_new(root, "findings", json_from_findings(&findings));
    return root;
}
