// `ompscope tasks`
#include "cli/ledger_view.h"
#include "report/ledger/columns.h"
#include "report/ledger/regions.h"
#include "report/ledger/tables.h"

// So many constructs have their sizes shown without being asked.
enum { SIZED_BY_DEFAULT = 3 };

static void fill(struct document *document, const struct filter *filter,
                 const struct ledger_options *options)
{
    SCOPED(query_deinit) struct query query;
    query_init(&query, filter);
    SCOPED(calls_deinit) struct calls tasks;
    calls_init(&tasks, &query, CALLS_TASKS);
    SCOPED(regions_deinit) struct regions regions;
    regions_init(&regions, &query, REGIONS_ACROSS_RANKS);
    regions_add_details(&regions, &query, options->durations);

    ledger_headline(document, &query);
    table_cut(report_tasks(document, &tasks), options->limit);
    size_t sized = options->limit == SIZE_MAX ? SIZE_MAX : SIZED_BY_DEFAULT;
    report_task_sizes(document, tasks.rows.items, LESSER(tasks.rows.count, sized),
                      options->for_reading);
    struct table *spans = report_spans(document, &regions);
    if (tasks.rows.count && !spans->rows.count)
        table_note(spans, "`ompscope record --span` adds the span and the parallelism it allows.");
    table_cut(spans, options->limit);
    struct region_choice choice = {regions.rows.items, regions.rows.count, options->for_reading};
    table_cut(report_region_detail(document, DETAIL_SPAN, choice), options->limit);
}

static struct error *run(struct invocation *call)
{
    return ledger_view_run(call, CALLS_TASKS, fill);
}

const struct command tasks_command = {
    .name = "tasks",
    .topic = TOPIC_TIME,
    .purpose = "list the task constructs, with their sizes, cost and span",
    .operands = "[PROFILE]",
    .description =
        "A task's work is its own body, without the tasks that it runs and the waits inside it. "
        "Its cost is the runtime's time to create and switch to it.\n\n"
        "After `record --span`, each region also has its span: the longest chain of work through "
        "creation, taskwait, taskgroup and dependences. Work divided by span bounds the speed-up. "
        "With --group, only the time in tasks is grouped.\n\n" PROFILE_HELP,
    .examples = "ompscope tasks\n"
                "ompscope tasks --group thread",
    .operands_most = 1,
    .groups = {&grouping_group, &rows_group, &filter_group, &format_group},
    .run = run,
};
