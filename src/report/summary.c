#include "report/summary.h"

#include "report/advice.h"
#include "report/audit.h"
#include "report/call_tree/common.h"
#include "report/ledger/columns.h"

#include "report/ledger/tables.h"
#include "report/loops.h"
#include "report/offload.h"
#include "report/table/formats.h"
#include "report/text.h"

#include <string.h>

enum { LABEL_WIDTH = 14, BAR_WIDTH = 24, ROWS_MOST = 5, WARNINGS_MOST = 3, LOSSES_MOST = 4 };

enum { ROOMY_WIDTH = 64, FINDINGS_SHOWN = 3, LOOPS_SHOWN = 3 };

static const double NOTABLE = 0.005, LEAST_LOOP_SHARE = 0.03;

struct screen {
    struct summary *summary;
    const struct output *out;
    struct document document;
    struct pool *pool;
    struct findings findings;
};

// A label, and text that wraps beside it.
static void write_line(const struct screen *screen, const char *label, enum text_style style,
                       const char *text)
{
    text_write(screen->out, STYLE_STRONG, label);
    fprintf(screen->out->file, "%*s", LABEL_WIDTH - (int)strlen(label), "");
    text_write_wrapped(screen->out, style, LABEL_WIDTH, text);
}

static bool is_narrow(const struct screen *screen)
{
    return screen->out->width && screen->out->width < ROOMY_WIDTH;
}

// Separates a figure from its comment: by a gap, or on a narrow terminal by a new line.
static const char *beside(const struct screen *screen)
{
    return is_narrow(screen) ? "\n" : "    ";
}

static void write_gap(const struct screen *screen)
{
    fputc('\n', screen->out->file);
}

static const char *joined(struct pool *pool, const char *list, const char *separator,
                          const char *item)
{
    return *list && *item ? pool_format(pool, "%s%s%s", list, separator, item)
                          : pool_string(pool, *list ? list : item);
}

static void write_title(struct screen *screen)
{
    const struct timing *timing = &screen->summary->timing;
    const struct profile *profile = screen->summary->query.profile;
    const struct run_row *run = &profile->runs.items[timing->ranks.items->run];
    const struct process_row *lead = &profile->processes.items[run->lead_process];
    struct pool *pool = screen->pool;
    const char *team = pool_format(pool, "%s thread%s on %s CPU%s",
                                   COUNT_TEXT(timing->most.threads), PLURAL(timing->most.threads),
                                   NUMBER_TEXT(usable_cpus(run)), PLURAL(usable_cpus(run)));
    if (timing->ranks.count > 1)
        team = pool_format(pool, "%s ranks × %s", COUNT_TEXT(timing->ranks.count), team);
    const char *facts =
        pool_format(pool, "    %s    %s", SECONDS_TEXT(timing->mean.elapsed_s), team);
    facts = joined(pool, facts, "    ", lead->runtime);
    if (lead->method == PROCESS_SAMPLED)
        facts = joined(pool, facts, " ", "(sampled)");
    int room = (screen->out->width ? screen->out->width : 100) - text_width(facts);
    const char *command = text_for(screen->out, pool, run->command);
    if (room >= LESSER(text_width(command), 20)) {
        text_write(screen->out, STYLE_STRONG, text_cut(screen->out, pool, command, room));
        text_write(screen->out, STYLE_PLAIN, facts);
        write_gap(screen);
    } else {
        text_write_wrapped(screen->out, STYLE_STRONG, 0,
                           text_cut(screen->out, pool, command, room + text_width(facts)));
        text_write_wrapped(screen->out, STYLE_PLAIN, 0, facts + strspn(facts, " "));
    }
    ledger_headline(&screen->document, &screen->summary->query);
    VECTOR_EACH (headline, &screen->document.headlines)
        text_write_wrapped(screen->out, STYLE_FAINT, 0, *headline);
}

static const char *losses_text(const struct screen *screen)
{
    const struct timing *timing = &screen->summary->timing;
    const char *text = "";
    for (int i = 0; i < LOSSES_MOST && timing->losses[i].share >= NOTABLE; i++)
        text = joined(screen->pool, text, ", ",
                      pool_format(screen->pool, "%s %s", timing->losses[i].name,
                                  SHARE_TEXT(timing->losses[i].share)));
    return text;
}

// A thread that has work may still be waiting for a CPU. This says so if much of the work was.
static const char *work_preempted(const struct screen *screen)
{
    const struct account *all = &screen->summary->timing.account;
    double share = all->useful_preempted_s / all->useful_s;
    return share >= 0.1 ? pool_format(screen->pool, ", %s of it preempted", SHARE_TEXT(share)) : "";
}

static void write_useful_work(const struct screen *screen)
{
    const struct output *out = screen->out;
    double useful = screen->summary->timing.mean.useful_share;
    if (isnan(useful))
        return;
    const char *figure = pool_format(screen->pool, "  %s of thread time%s", SHARE_TEXT(useful),
                                     is_narrow(screen) ? "" : work_preempted(screen));
    int room = out->width ? out->width - LABEL_WIDTH - (int)strlen(figure) : BAR_WIDTH;
    text_write(out, STYLE_STRONG, "Useful work   ");
    text_write(out, useful >= 0.85 ? STYLE_GOOD : STYLE_WARNING,
               text_bar(out, screen->pool, useful, LESSER(room, BAR_WIDTH), true));
    fprintf(out->file, "%s\n", figure);
    const char *losses = losses_text(screen);
    if (*losses)
        write_line(screen, "Lost to", STYLE_PLAIN, losses);
}

// Pads in columns, since a unit may have more bytes than that.
static const char *time_and_share(const struct screen *screen, double time_s)
{
    const struct timing *timing = &screen->summary->timing;
    const char *time = pool_format(screen->pool, "%s%s", timing->estimated && time_s > 0 ? "~" : "",
                                   SECONDS_TEXT(time_s));
    return pool_format(screen->pool, "%s%*s", time, 14 - text_width(time),
                       SHARE_TEXT(timing_share(timing, time_s)));
}

static void write_times(const struct screen *screen)
{
    const struct timing *timing = &screen->summary->timing;
    const struct timing_figures *mean = &timing->mean;
    write_line(screen, "Serial code", STYLE_PLAIN, time_and_share(screen, mean->serial_s));
    write_line(screen, "In regions", STYLE_PLAIN,
               pool_format(screen->pool, "%s%spotential gain %s",
                           time_and_share(screen, mean->parallel_s), beside(screen),
                           SECONDS_TEXT(mean->potential_gain_s)));
}

static void write_ranks(const struct screen *screen)
{
    const struct timing *timing = &screen->summary->timing;
    if (timing->mean.mpi_s > 0) {
        const char *text = time_and_share(screen, timing->mean.mpi_s);
        if (timing->ranks.count > 1)
            text = pool_format(screen->pool, "%s%sfrom %s to %s by rank", text, beside(screen),
                               SECONDS_TEXT(timing->least.mpi_s), SECONDS_TEXT(timing->most.mpi_s));
        write_line(screen, "Of these, MPI", STYLE_PLAIN, text);
    }
    if (timing->ranks.count > 1 && timing->slowest)
        write_line(screen, "Slowest rank", STYLE_PLAIN,
                   pool_format(screen->pool, "%d, with %s outside MPI (mean %s, least %s)",
                               timing->slowest->rank, SECONDS_TEXT(timing->most.outside_mpi_s),
                               SECONDS_TEXT(timing->mean.outside_mpi_s),
                               SECONDS_TEXT(timing->least.outside_mpi_s)));
}

static void write_offload(const struct screen *screen)
{
    SCOPED(offload_deinit) struct offload offload;
    offload_init(&offload, &screen->summary->query);
    double device_s = screen->summary->timing.mean.device_s;
    bool is_part = screen->summary->timing.mean.parallel_s > 0;
    if (device_s > 0)
        write_line(screen, "Device wait", STYLE_PLAIN,
                   pool_format(screen->pool, "%s%s%s", time_and_share(screen, device_s),
                               is_part ? beside(screen) : "",
                               is_part ? "part of those times" : ""));
    if (offload.constructs.count)
        write_line(screen, "Offload", STYLE_PLAIN,
                   joined(screen->pool, screen->summary->timing.ranks.count > 1 ? "all ranks:" : "",
                          " ", offload_summary_text(screen->pool, &offload)));
}

static void write_histogram(const struct screen *screen, const char *label,
                            const struct histogram *histogram)
{
    const struct histograms *both = &screen->summary->histograms;
    const char *bands = "";
    for (int band = 0; band < BAND_COUNT; band++)
        if (histogram->band_s[band] >= NOTABLE * both->elapsed_s)
            bands = joined(screen->pool, bands, ", ",
                           pool_format(screen->pool, "%s %.0f%%", band_names[band],
                                       100 * histograms_share(both, histogram->band_s[band])));
    const char *mean =
        pool_format(screen->pool, "%.1f of %s", histogram->mean, NUMBER_TEXT(both->bands.target));
    write_line(screen, label, STYLE_PLAIN,
               pool_format(screen->pool, "%-*s%s%s", is_narrow(screen) ? 0 : 14, mean,
                           beside(screen), bands));
}

static void write_overview(const struct screen *screen)
{
    const struct summary *summary = screen->summary;
    if (summary->timing.mean.parallel_s > 0) {
        write_useful_work(screen);
        write_times(screen);
    } else if (!summary->query.filter->parts) {
        write_line(screen, "OpenMP", STYLE_PLAIN,
                   isnan(summary->timing.mean.parallel_s) ? "could not be measured"
                                                          : "no parallel region ran");
    }
    write_ranks(screen);
    write_offload(screen);
    if (!summary->histograms.cpu_usage.time_s.count)
        return;
    write_histogram(screen, "CPU usage", &summary->histograms.cpu_usage);
    write_histogram(screen, "Concurrency", &summary->histograms.concurrency);
    if (summary->histograms.differ)
        write_line(screen, "", STYLE_FAINT,
                   "They differ because threads with work waited for a CPU.");
}

static const char *loss_of(const struct region *region)
{
    struct account_totals totals = account_totals_of(&region->account);
    if (region->gain_s < 2 * NOTABLE * region->elapsed_s)
        return NULL;
    return totals.lost_to_machine ? "machine wait" : thread_states[totals.worst_loss].name;
}

static struct table *add_regions(struct document *document, const struct regions *regions)
{
    const struct column columns[] = {
        {"name", regions->across_ranks ? "Region (mean of ranks)" : "Region",
         .description = "its function and place", .traits = COLUMN_SHRINKS},
        {"elapsed_s", "elapsed", UNIT_SECONDS, .description = "wall time over all instances"},
        {"potential_gain_s", "gain", UNIT_SECONDS, .description = "the most that could be saved"},
        {"instances", "instances", UNIT_COUNT, "how often it ran", .expendable = 2},
        {"lost_to", "lost mostly to", UNIT_TEXT, "its largest wait or overhead",
         .traits = COLUMN_IF_ANY, .expendable = 1},
    };
    struct table *table = document_add_table(document, "regions", NULL);
    table_add_columns(table, columns, COUNT_OF(columns));
    for (size_t i = 0; i < LESSER(regions->rows.count, ROWS_MOST); i++) {
        const struct region *region = &regions->rows.items[i];
        table_add_row(table);
        table_put_text(table, region->title);
        table_put_number(table, region->elapsed_s);
        table_put_number(table, region->gain_s);
        table_put_number(table, region->instances);
        table_put_text(table, loss_of(region));
    }
    if (regions->rows.count > ROWS_MOST)
        table_note(table, "… and %s more", COUNT_TEXT(regions->rows.count - ROWS_MOST));
    return table;
}

static struct table *add_functions(struct document *document, struct summary *summary)
{
    struct table *table = document_add_table(document, "functions", NULL);
    table_add_column(table, (struct column){"name",
                                            summary->timing.ranks.count > 1 ? "CPU time, all ranks"
                                                                            : "Function (CPU time)",
                                            .traits = COLUMN_SHRINKS});
    location_add_columns(table, "", "its declaration or directive");
    amount_add_columns(table, (struct measure){.kind = MEASURE_CPU}, "self",
                       "CPU time in its own code");
    table_add_column(table, (struct column){"total_s", "total", UNIT_SECONDS, "with what it calls",
                                            .expendable = 2});
    SCOPED(code_totals_deinit) struct code_totals totals;
    summary_hot_functions(summary, &totals);
    VECTOR_EACH (row, &totals.rows) {
        if (table->rows.count == ROWS_MOST || row->self.value < NOTABLE * totals.whole.value ||
            totals.whole.samples == 0)
            break;
        table_add_row(table);
        table_put_text(table, row->name);
        const char *where = *row->directive ? strchr(row->directive, ' ') : NULL;
        location_put(table,
                     where ? where + 1 : location_text(table->pool, row->file, row->line, ""),
                     row->file, row->line);
        amount_put(table, row->self, totals.whole);
        table_put_number(table, row->total.value);
    }
    note_tie(table, &totals, "functions");
    return table;
}

static void write_table(const struct screen *screen, const struct table *table)
{
    if (!table->rows.count)
        return;
    write_gap(screen);
    table_write_text(table, screen->out);
}

// A run without findings still has code that takes the time.
static void write_hot_loops(const struct screen *screen)
{
    SCOPED(hot_loops_deinit) struct hot_loops loops;
    hot_loops_init(&loops, &screen->summary->query);
    int shown = 0;
    VECTOR_EACH (loop, &loops.rows) {
        if (shown == LOOPS_SHOWN || !hot_loop_is_notable(loop) || loop->share < LEAST_LOOP_SHARE)
            continue;
        write_line(screen, shown++ ? "" : "Hot loops", STYLE_STRONG,
                   pool_format(screen->pool, "%s, %s of CPU time: %s", loop->place.name,
                               SHARE_TEXT(loop->share), loop_limit_names[loop->limit]));
        fprintf(screen->out->file, "%*s", LABEL_WIDTH + 2, "");
        text_write_wrapped(screen->out, STYLE_PLAIN, LABEL_WIDTH + 2, loop->verdict);
    }
    if (!*screen->findings.caveat || shown)
        write_line(screen, "Next step", STYLE_PLAIN, loops_next_step(screen->pool, &loops));
    if (shown)
        write_gap(screen);
}

static bool is_a_finding(const struct screen *screen, const struct problem *warning)
{
    for (size_t i = 0; i < LESSER(screen->findings.rows.count, FINDINGS_SHOWN); i++)
        if (strcmp(screen->findings.rows.items[i].cause, warning->code) == 0)
            return true;
    return false;
}

static void write_trust(const struct screen *screen)
{
    const struct audit *audit = &screen->summary->audit;
    write_line(screen, "Trust", audit->warnings.count ? STYLE_WARNING : STYLE_PLAIN,
               audit->verdict);
    int count = 0;
    VECTOR_EACH (warning, &audit->warnings)
        if (!is_a_finding(screen, warning) && count++ < WARNINGS_MOST)
            write_line(screen, "Warning", STYLE_PLAIN, problem_text(screen->pool, warning));
    if (count > WARNINGS_MOST)
        write_line(
            screen, "", STYLE_PLAIN,
            pool_format(screen->pool, "`ompscope audit` has %d more.", count - WARNINGS_MOST));
    VECTOR_EACH (notice, &audit->notices)
        if (notice->culprit == CULPRIT_PROFILE)
            write_line(screen, "Note", STYLE_PLAIN, problem_text(screen->pool, notice));
}

static void write_path(const struct screen *screen, const char *path)
{
    path = text_printable(screen->pool, path);
    const char *views = screen->summary->query.profile->device_operations.count
                            ? "advise, offload, regions, top, audit"
                        : screen->summary->timing.ranks.count > 1
                            ? "advise, ranks, regions, loops, top, audit"
                            : "advise, regions, loops, top, audit";
    const char *text = pool_format(screen->pool, "%s    more: ompscope %s", path, views);
    bool fits = !screen->out->width || LABEL_WIDTH + text_width(text) <= screen->out->width;
    write_line(screen, "Profile", STYLE_PLAIN,
               fits ? text : pool_format(screen->pool, "%s\nmore: ompscope %s", path, views));
}

void summary_write_text(struct summary *summary, const struct output *out, const char *path)
{
    struct screen screen = {.summary = summary, .out = out, .pool = &screen.document.pool};
    if (summary->timing.ranks.count) {
        write_title(&screen);
        write_gap(&screen);
        write_overview(&screen);
    }
    write_table(&screen, add_regions(&screen.document, &summary->regions));
    write_table(&screen, add_functions(&screen.document, summary));
    findings_init(&screen.findings, summary);
    write_gap(&screen);
    findings_write_brief(&screen.findings, out, LABEL_WIDTH);
    if (screen.findings.rows.count)
        write_gap(&screen);
    else
        write_hot_loops(&screen);
    write_trust(&screen);
    if (path)
        write_path(&screen, path);
    findings_deinit(&screen.findings);
    document_deinit(&screen.document);
}

void summary_write_warnings(const struct audit *audit, const struct output *out, const char *prefix)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    VECTOR_EACH (warning, &audit->warnings) {
        text_write(out, STYLE_WARNING, prefix);
        text_write(out, STYLE_PLAIN, problem_text(&pool, warning));
        fputc('\n', out->file);
    }
}

void report_summary(struct document *document, struct summary *summary)
{
    ledger_headline(document, &summary->query);
    report_timing(document, &summary->timing);
    add_regions(document, &summary->regions);
    add_functions(document, summary);
    SCOPED(findings_deinit) struct findings findings;
    findings_init(&findings, summary);
    report_findings(document, &findings);
    report_histograms(document, &summary->histograms);
    report_problems(document, &summary->audit);
}
