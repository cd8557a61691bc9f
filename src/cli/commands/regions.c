// `ompscope regions`
#include "report/ledger/regions.h"
#include "cli/ledger_view.h"
#include "report/ledger/columns.h"
#include "report/ledger/tables.h"

// So many regions have their insides shown without being asked.
enum { OPENED_BY_DEFAULT = 5 };

static bool has_several_callers(const struct regions *regions)
{
    VECTOR_EACH (region, &regions->rows)
        if (region->callers.count > 1)
            return true;
    return false;
}

static void add_details(struct document *document, const struct regions *regions,
                        const struct ledger_options *options)
{
    const struct invocation *call = options->call;
    bool in_full = !options->for_reading || option_given(call, "details") ||
                   option_given(call, "region") || option_given(call, "table") ||
                   option_given(call, "durations");
    size_t most = in_full || option_given(call, "all") ? options->limit : OPENED_BY_DEFAULT;
    struct region_choice choice = {regions->rows.items, LESSER(regions->rows.count, most),
                                   options->for_reading};
    for (int detail = 0; detail < (in_full ? DETAIL_COUNT : DETAIL_CONSTRUCTS + 1); detail++)
        report_region_detail(document, detail, choice);
    if (!in_full && regions->rows.count)
        table_note(document_add_table(document, "hint", NULL),
                   "--region NAME or --details adds %sstates, work by thread and durations.",
                   has_several_callers(regions) ? "callers, " : "");
}

static void fill(struct document *document, const struct filter *filter,
                 const struct ledger_options *options)
{
    SCOPED(query_deinit) struct query query;
    query_init(&query, filter);
    SCOPED(regions_deinit) struct regions regions;
    regions_init(&regions, &query, REGIONS_ACROSS_RANKS);
    regions_add_details(&regions, &query, options->durations);
    SCOPED(event_totals_deinit) struct event_totals events;
    event_totals_by_region(&events, &query, &regions);

    ledger_headline(document, &query);
    table_cut(report_regions(document, &query, &regions), options->limit);
    table_cut(report_events(document, &events, "region", "Events"), options->limit);
    add_details(document, &regions, options);
}

static struct error *run(struct invocation *call)
{
    return ledger_view_run(call, CALLS_ANY, fill);
}

const struct command regions_command = {
    .name = "regions",
    .topic = TOPIC_TIME,
    .purpose = "list the parallel regions, with the loops and barriers inside them",
    .operands = "[PROFILE]",
    .description =
        "A region's gain is the most wall time that perfect balance and a free runtime could save. "
        "The percentages split its thread time, which is its team size times its elapsed time. A "
        "nested region is work to the region around it.\n\n"
        "Each loop inside a region has its work, and the wait that it caused, also at a later "
        "barrier. Where only samples can tell two loops apart, their figures are marked "
        "~.\n\n" PROFILE_HELP,
    .examples = "ompscope regions\n"
                "ompscope regions --region heat.c:88\n"
                "ompscope regions --group region,caller\n"
                "ompscope regions --group region,duration,function",
    .operands_most = 1,
    .options =
        (const struct option_spec[]){
            {"details", NULL,
             "add each region's callers, states, work by thread, durations and slowest instances, "
             "as "
             "--region does",
             'd'},
            {0},
        },
    .groups = {&grouping_group, &rows_group, &filter_group, &format_group},
    .run = run,
};
