#include "report/advice.h"

#include "report/text.h"

#include <string.h>

enum { BRIEF_MOST = 3, BODY_INDENT = 3, LABEL_WIDTH = 10 };

static void write_labelled(const struct output *out, int margin, int width, const char *label,
                           enum text_style style, const char *text)
{
    fprintf(out->file, "%*s", margin, "");
    text_write(out, STYLE_FAINT, label);
    fprintf(out->file, "%*s", GREATER(width - (int)strlen(label), 0), "");
    text_write_wrapped(out, style, margin + width, text);
}

const char *finding_gain_verb(const struct finding *finding)
{
    static const char *const verbs[BASIS_COUNT] = {
        [BASIS_BOUND] = "may save", [BASIS_ESTIMATE] = "saves about", [BASIS_MEASURED] = "saves"};
    return verbs[finding->basis];
}

static const char *title_of(struct pool *pool, const struct finding *finding)
{
    const char *place = finding->caller ? pool_format(pool, "%s, called from %s",
                                                      finding->place.name, finding->caller->name)
                                        : finding->place.name;
    return pool_format(pool, "%s in %s: %s %s (%s)", finding_ids[finding->kind], place,
                       finding_gain_verb(finding), SECONDS_TEXT(finding->gain_s),
                       SHARE_TEXT(finding->gain_share));
}

static const char *nothing_found(struct pool *pool, const struct findings *findings)
{
    return *findings->caveat ? findings->caveat
                             : pool_format(pool, "Nothing found that would save %.0f%% of the run.",
                                           100 * FINDING_LEAST_SHARE);
}

void findings_write_brief(const struct findings *findings, const struct output *out, int indent)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    if (!findings->rows.count)
        write_labelled(out, 0, indent, "Findings", STYLE_PLAIN, nothing_found(&pool, findings));
    for (size_t at = 0; at < LESSER(findings->rows.count, BRIEF_MOST); at++) {
        const struct finding *finding = &findings->rows.items[at];
        write_labelled(out, 0, indent, at ? "" : "Findings", STYLE_STRONG,
                       title_of(&pool, finding));
        // The remedy's first sentence says what to do; `advise` has the rest.
        const char *end = finding->has_conditions ? NULL : strstr(finding->remedy, ". ");
        int length = end ? (int)(end + 1 - finding->remedy) : (int)strlen(finding->remedy);
        write_labelled(out, indent, 2, "", STYLE_PLAIN,
                       pool_format(&pool, "%.*s", length, finding->remedy));
    }
    if (findings->rows.count > BRIEF_MOST)
        write_labelled(out, 0, indent, "", STYLE_PLAIN,
                       pool_format(&pool, "`ompscope advise` has %zu more.",
                                   findings->rows.count - BRIEF_MOST));
    if (findings->overlap)
        write_labelled(out, 0, indent, "", STYLE_PLAIN, FINDINGS_OVERLAP);
}

static void write_part(const struct output *out, const char *label, enum text_style style,
                       const char *text)
{
    if (*text)
        write_labelled(out, BODY_INDENT, LABEL_WIDTH, label, style, text);
}

// A line that is to be pasted must not be wrapped.
static void write_line_to_paste(const struct output *out, const char *label, const char *line)
{
    if (!*line)
        return;
    fprintf(out->file, "%*s", BODY_INDENT, "");
    text_write(out, STYLE_FAINT, label);
    fprintf(out->file, "%*s", LABEL_WIDTH - (int)strlen(label), "");
    text_write(out, STYLE_GOOD, line);
    fputc('\n', out->file);
}

static bool is_largest_first(const struct findings *findings)
{
    for (size_t at = 1; at < findings->rows.count; at++)
        if (findings->rows.items[at].gain_s > findings->rows.items[at - 1].gain_s)
            return false;
    return true;
}

void findings_write_text(const struct findings *findings, const struct output *out)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    VECTOR_EACH (finding, &findings->rows) {
        size_t number = finding - findings->rows.items + 1;
        if (number > 1)
            fputc('\n', out->file);
        write_labelled(out, 0, BODY_INDENT, pool_format(&pool, "%zu. ", number), STYLE_STRONG,
                       title_of(&pool, finding));
        write_part(out, "Source", STYLE_PLAIN, finding->source);
        write_part(out, "Variable", STYLE_PLAIN, finding->variable);
        write_part(out, "Problem", STYLE_PLAIN, finding->headline);
        write_part(out, "Evidence", STYLE_PLAIN, finding->evidence);
        write_part(out, "Remedy", STYLE_PLAIN, finding->remedy);
        write_line_to_paste(out, "Try", finding->rewritten);
        write_line_to_paste(out, "Setting", finding->setting);
        if (finding->basis != BASIS_BOUND)
            write_part(out, "Expect", STYLE_PLAIN,
                       pool_format(&pool, "%s instead of %s", SECONDS_TEXT(finding->predicted_s),
                                   SECONDS_TEXT(finding->predicted_s + finding->gain_s)));
    }
    if (!is_largest_first(findings)) {
        fputc('\n', out->file);
        text_write_wrapped(
            out, STYLE_PLAIN, 0,
            findings->rows.items->outranks_s > 0
                ? "The first remedy comes before larger gains because it needs no rebuild."
                : "A loop that may have no faster form ranks by a third of its gain.");
    }
    if (findings->rows.count && *findings->caveat)
        fputc('\n', out->file);
    if (!findings->rows.count || *findings->caveat)
        text_write_wrapped(out, STYLE_PLAIN, 0, nothing_found(&pool, findings));
}

static void write_diagnostic(FILE *file, struct pool *pool, const struct source_location *place,
                             const char *severity, const char *text)
{
    const char *where = place->file && place->line > 0
                            ? pool_format(pool, "%s:%d", place->file, place->line)
                            : "ompscope";
    fprintf(file, "%s\n",
            text_printable(pool, pool_format(pool, "%s: %s: %s", where, severity, text)));
}

void findings_write_diagnostics(const struct findings *findings, FILE *file)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    VECTOR_EACH (finding, &findings->rows) {
        const struct source_location *place = &finding->place;
        write_diagnostic(file, &pool, place, "warning",
                         pool_format(&pool, "%s A fix in %s %s %s (%s). [%s]", finding->headline,
                                     place->function, finding_gain_verb(finding),
                                     SECONDS_TEXT(finding->gain_s), SHARE_TEXT(finding->gain_share),
                                     finding_ids[finding->kind]));
        if (finding->caller)
            write_diagnostic(file, &pool, &finding->caller->place, "note", "when called from here");
        const char *const notes[][2] = {
            {"", finding->remedy}, {"try: ", finding->rewritten}, {"setting: ", finding->setting}};
        for (size_t at = 0; at < COUNT_OF(notes); at++)
            if (*notes[at][1])
                write_diagnostic(file, &pool, place, "note",
                                 pool_format(&pool, "%s%s", notes[at][0], notes[at][1]));
    }
    if (*findings->caveat)
        write_diagnostic(file, &pool, &(struct source_location){0}, "note", findings->caveat);
}

struct table *report_findings(struct document *document, const struct findings *findings)
{
    static const struct column columns[] = {
        {"id", "Finding", UNIT_TEXT, .description = "the kind of flaw"},
        {"cause", "cause", UNIT_TEXT, .description = "which of that kind's causes it is"},
        {"function", "function", UNIT_TEXT, .description = "the source function"},
        {"file", "file", UNIT_TEXT, .description = "the source file"},
        {"line", "line", UNIT_ID, .description = "the line to change"},
        {"gain_s", "gain", UNIT_SECONDS,
         .description = "the wall time that the remedy should save"},
        {"gain_share", "of run", UNIT_SHARE, .description = "that as a share of the run",
         "gain ÷ elapsed"},
        {"predicted_s", "predicted", UNIT_SECONDS, .description = "the run time after the remedy",
         "elapsed − the profiler's cost − gain"},
        {"message", "message", UNIT_TEXT, .description = "the problem and its remedy"},
        {"evidence", "evidence", UNIT_TEXT, .description = "the figures behind it"},
        {"remedy", "remedy", UNIT_TEXT, .description = "what to change"},
        {"source", "source", UNIT_TEXT, .description = "the line as it is"},
        {"rewritten", "rewritten", UNIT_TEXT,
         .description = "what can safely take the line's place"},
        {"basis", "basis", UNIT_TEXT,
         .description = "estimate if the remedy was found safe and helpful; bound if the gain is "
                        "only what is lost; measured if a run with the remedy was timed"},
        {"variable", "variable", UNIT_TEXT, .description = "the data that it is about"},
        {"setting", "setting", UNIT_TEXT,
         .description = "an environment line or compiler flags that are the remedy"},
        {"caller", "caller", UNIT_TEXT,
         .description =
             "the calling function, if the finding is about one of a region's several callers"},
        {"caller_file", "caller's file", UNIT_TEXT, .description = "the source file of that call"},
        {"caller_line", "caller's line", UNIT_ID, .description = "the line of that call"},
    };
    struct table *table = document_add_table(document, "findings", NULL);
    table_add_columns(table, columns, COUNT_OF(columns));
    VECTOR_EACH (finding, &findings->rows) {
        table_add_row(table);
        table_put_text(table, finding_ids[finding->kind]);
        table_put_text(table, finding->cause);
        table_put_text(table, finding->place.function);
        table_put_text(table, finding->place.file);
        table_put_count(table, finding->place.line > 0 ? finding->place.line : -1);
        table_put_number(table, finding->gain_s);
        table_put_number(table, finding->gain_share);
        table_put_number(table, finding->predicted_s);
        table_put_format(table, "%s %s", finding->headline, finding->remedy);
        table_put_text(table, finding->evidence);
        table_put_text(table, finding->remedy);
        table_put_text(table, *finding->source ? finding->source : NULL);
        table_put_text(table, *finding->rewritten ? finding->rewritten : NULL);
        table_put_text(table, finding_basis_names[finding->basis]);
        table_put_text(table, *finding->variable ? finding->variable : NULL);
        table_put_text(table, *finding->setting ? finding->setting : NULL);
        struct source_location call =
            finding->caller ? finding->caller->place : (struct source_location){0};
        table_put_text(table, call.function);
        table_put_text(table, call.file);
        table_put_count(table, call.line > 0 ? call.line : -1);
    }
    if (*findings->caveat)
        table_note(table, "%s", findings->caveat);
    return table;
}

json_t *json_from_findings(const struct findings *findings)
{
    SCOPED(document_deinit) struct document document = {0};
    return json_from_rows(report_findings(&document, findings));
}

// What-if forecasts as a table.

void report_what_if(struct document *document, const struct what_if *what_if)
{
    static const struct column columns[] = {
        {"threads", "threads", UNIT_COUNT,
         .description = "each with a CPU like those of the recorded run"},
        {"least_s", "at least", UNIT_SECONDS,
         .description = "the least time that the run could take"},
        {"most_speed_up", "speed-up at most", UNIT_NUMBER,
         .description = "an upper bound, over the recorded run"},
        {"changed_least_s", "with the change", UNIT_SECONDS, "the least time after the change",
         .traits = COLUMN_IF_ANY},
        {"changed_most_speed_up", "at most", UNIT_NUMBER, "an upper bound, over the recorded run",
         .traits = COLUMN_IF_ANY},
        {"limit", "held back by", UNIT_TEXT, "the largest loss that is left",
         .traits = COLUMN_IF_ANY},
    };
    if (!what_if->recorded_threads)
        return;
    struct table *table = document_add_table(document, "what_if", "On other thread counts");
    table_add_columns(table, columns, COUNT_OF(columns));
    VECTOR_EACH (point, &what_if->points) {
        table_add_row(table)->strong = point->threads == what_if->recorded_threads;
        table_put_count(table, point->threads);
        table_put_number(table, point->elapsed_s);
        table_put_number(table, point->speed_up);
        table_put_number(table, point->changed_s);
        table_put_number(table, point->changed_speed_up);
        table_put_text(table, point->limit);
    }
    int recorded = what_if->recorded_threads;
    if (what_if->oversubscribed) {
        table_note(table,
                   "The run had fewer CPUs than its %d threads, so it bounds no other run. Record "
                   "one with a CPU for each thread.",
                   recorded);
        return;
    }
    table_note(table,
               "Each speed-up is an upper bound over this run on %d thread%s, unless the data come "
               "to fit the caches of more cores.%s `ompscope scale` measures it.",
               recorded, PLURAL(recorded),
               recorded > 1 ? " Fewer threads have no bound, since their work may cost far less."
                            : "");
}
