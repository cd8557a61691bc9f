#include "report/ledger/regions.h"

#include "report/ledger/columns.h"

#include <math.h>

static const struct column identity_columns[] = {
    {"level", NULL, UNIT_ID, "1 for an outermost region", .traits = COLUMN_DATA_ONLY},
    {"elapsed_s", "elapsed", UNIT_SECONDS,
     .description = "wall time from fork to join, over all instances",
     .metric = &metric_region_elapsed},
    {"run_share", "of run", UNIT_SHARE, "the share of the command's time; outermost regions only",
     .expendable = 4, .metric = &metric_run_share},
    {"potential_gain_s", "gain", UNIT_SECONDS,
     "the most that perfect balance and a free runtime could save",
     .formula = "elapsed − (work + mpi + device) ÷ team size", .metric = &metric_gain},
    {"instances", "instances", UNIT_COUNT, "how often it ran", .expendable = 1,
     .metric = &metric_instances},
    {"team_size", "team", UNIT_COUNT, "threads in its largest team", .expendable = 3},
    {"smallest_team", NULL, UNIT_COUNT, "threads in its smallest team", .traits = COLUMN_DATA_ONLY},
};

static const struct column rank_columns[] = {
    {"least_elapsed_s", "least", UNIT_SECONDS, "the shortest elapsed time of any rank",
     .expendable = 2, .traits = COLUMN_WHOLE_RUN},
    {"most_elapsed_s", "most", UNIT_SECONDS, .description = "the longest elapsed time of any rank",
     .traits = COLUMN_WHOLE_RUN},
    {"slowest_rank", "on rank", UNIT_ID, .description = "the rank with that time",
     .traits = COLUMN_WHOLE_RUN},
};

static const struct column data_columns[] = {
    {"shortest_s", NULL, UNIT_SECONDS, "its shortest instance", .traits = COLUMN_DATA_ONLY},
    {"longest_s", NULL, UNIT_SECONDS, "its longest instance", .traits = COLUMN_DATA_ONLY},
    {"span_s", NULL, UNIT_SECONDS, "the longest chain of task work; needs record --span",
     .traits = COLUMN_DATA_ONLY},
    {"span_work_s", NULL, UNIT_SECONDS, "all the work of that task graph",
     .traits = COLUMN_DATA_ONLY},
    {"agent_cost_s", NULL, UNIT_SECONDS, "an estimate of the thread time that measuring took",
     .traits = COLUMN_DATA_ONLY},
};

static bool spans_processes(const struct regions *regions)
{
    VECTOR_EACH (region, &regions->rows)
        if (region->process != regions->rows.items->process)
            return !regions->across_ranks;
    return false;
}

static void add_columns(struct table *table, const struct regions *regions)
{
    site_add_columns(table, "Region");
    table_add_column(table,
                     (struct column){"pid", "pid", UNIT_ID, "its process; null if several ran it",
                                     .traits = spans_processes(regions) ? 0 : COLUMN_DATA_ONLY});
    table_add_column(table, (struct column){"rank", "rank", UNIT_ID, "its MPI rank",
                                            .traits = COLUMN_DATA_ONLY});
    table_add_columns(table, identity_columns, COUNT_OF(identity_columns));
    if (regions->across_ranks)
        table_add_columns(table, rank_columns, COUNT_OF(rank_columns));
    states_add_columns(table, 2);
    work_parts_add_columns(table);
    off_cpu_add_columns(table, COLUMN_DATA_ONLY, 0);
    table_add_columns(table, data_columns, COUNT_OF(data_columns));
}

static void add_row(struct table *table, struct query *query, const struct region *region,
                    bool across_ranks)
{
    table_add_row(table);
    site_put(table, region->title, &region->place);
    table_put_count(table, across_ranks || region->many_processes
                               ? -1
                               : query->profile->processes.items[region->process].pid);
    table_put_count(table, across_ranks ? -1 : query_rank_of(query, region->process));
    table_put_count(table, region->level);
    table_put_estimate(table, region->elapsed_s, region->estimated);
    table_put_number(table, region->run_share);
    table_put_estimate(table, region->gain_s, region->estimated);
    table_put_estimate(table, region->instances, region->estimated);
    struct table_cell *team = table_put_count(table, region->team_size);
    if (region->smallest_team != region->team_size)
        team->text = pool_format(table->pool, "%d-%d", region->smallest_team, region->team_size);
    table_put_count(table, region->smallest_team);
    if (across_ranks) {
        table_put_number(table, region->least_elapsed_s);
        table_put_number(table, region->most_elapsed_s);
        table_put_count(table, region->slowest_rank);
    }
    states_put(table, &region->account);
    work_parts_put(table, &region->account);
    struct account_totals totals = account_totals_of(&region->account);
    off_cpu_put(table, &totals);
    table_put_number(table, region->shortest_s);
    table_put_number(table, region->longest_s);
    table_put_number(table, region->span_s);
    table_put_number(table, region->span_work_s);
    table_put_number(table, region->agent_cost_s);
}

struct table *report_regions(struct document *document, struct query *query,
                             const struct regions *regions)
{
    struct table *table = document_add_table(document, "regions", NULL);
    add_columns(table, regions);
    VECTOR_EACH (region, &regions->rows)
        add_row(table, query, region, regions->across_ranks);
    if (!regions->rows.count)
        table_note(table, query->filter->parts ? "No parallel region passes the filters."
                                               : "No parallel region was seen.");
    else if (regions->across_ranks)
        table_note(table, "Figures are means over %s ranks; --rank N shows one of them.",
                   COUNT_TEXT(query->rank_count));
    return table;
}
