#include "report/diff.h"

#include "report/call_tree/common.h"

static const char *const verdict_names[] = {
    [VERDICT_UNKNOWN] = NULL, [VERDICT_NOISE] = "noise", [VERDICT_LESS] = "less",
    [VERDICT_MORE] = "more",  [VERDICT_GONE] = "gone",   [VERDICT_NEW] = "new",
};

struct section {
    const char *key, *title, *subject;
    const char *detail_key, *detail_title; // NULL if it has no detail.
    const struct changes *changes;
    struct measure measure;
    int limit;
    double threshold;
};

static void add_columns(struct table *table, const struct section *section)
{
    struct measure measure = section->measure;
    enum unit unit = measure_unit(measure);
    bool seconds = unit == UNIT_SECONDS;
    const struct column columns[] = {
        {.key = "name", .title = section->subject, .traits = COLUMN_SHRINKS},
        {.key = amount_key(table, measure, "old"), .title = "old", .unit = unit},
        {.key = amount_key(table, measure, "new"), .title = "new", .unit = unit},
        {.key = amount_key(table, measure, "change"),
         .title = "change",
         .unit = seconds ? UNIT_SECONDS_CHANGE : unit,
         .description = "how much it grew",
         .formula = "new − old"},
        {.key = "change_share",
         .title = "%",
         .unit = UNIT_SHARE_CHANGE,
         .description = "the same as a share",
         .formula = "change ÷ old"},
        {.key = amount_key(table, measure, "margin"),
         .title = "margin",
         .unit = seconds ? UNIT_SECONDS_MARGIN : unit,
         .description = "a change up to this is noise; it takes two runs or more on each side",
         .formula = "Welch's 95% margin of the two means; for parts, at least 0.5% of the whole",
         .traits = COLUMN_IF_ANY,
         .expendable = 1},
        {.key = "verdict", .title = "", .traits = COLUMN_IF_ANY},
    };
    table_add_columns(table, columns, COUNT_OF(columns));
    for (int side = 0; side < DIFF_SIDES && section->detail_key; side++) {
        const char *age = side == DIFF_OLD ? "old" : "new";
        const char *key = pool_format(table->pool, "%s_%s", age, section->detail_key);
        table_add_column(table, (struct column){.key = amount_key(table, measure, key),
                                                .title = pool_format(table->pool, "%s %s", age,
                                                                     section->detail_title),
                                                .unit = unit,
                                                .expendable = 2});
    }
}

static void add_row(struct table *table, const struct section *section, const struct change *change)
{
    table_add_row(table)->strong = change->verdict > VERDICT_NOISE;
    table_put_text(table, change->name);
    table_put_number(table, change->value[DIFF_OLD]);
    table_put_number(table, change->value[DIFF_NEW]);
    table_put_number(table, change_size(change));
    table_put_number(table, change_share(change));
    table_put_number(table, change->margin);
    table_put_text(table, verdict_names[change->verdict]);
    for (int side = 0; side < DIFF_SIDES && section->detail_key; side++)
        table_put_number(table, change->detail[side]);
}

static double larger_value(const struct change *change)
{
    return fmax(fmax(change->value[DIFF_OLD], change->value[DIFF_NEW]), 0);
}

static void add_section(struct document *document, const struct section *section)
{
    struct table *table = document_add_table(document, section->key, section->title);
    add_columns(table, section);
    double sum = 0;
    VECTOR_EACH (change, &section->changes->rows)
        sum += larger_value(change);
    size_t hidden = 0, hidden_changes = 0, hidden_unknown = 0;
    VECTOR_EACH (change, &section->changes->rows) {
        if ((section->limit && table->rows.count >= (size_t)section->limit) ||
            larger_value(change) < section->threshold * sum) {
            hidden++;
            hidden_changes += !isnan(change->margin) && change->verdict > VERDICT_NOISE;
            hidden_unknown += isnan(change->margin);
        } else {
            add_row(table, section, change);
        }
    }
    if (hidden_changes)
        table_note(table, "%s more row%s, %s beyond noise; --all shows everything.",
                   COUNT_TEXT(hidden), PLURAL(hidden), COUNT_TEXT(hidden_changes));
    else if (hidden_unknown)
        table_note(table, "%s more row%s; --all shows everything.", COUNT_TEXT(hidden),
                   PLURAL(hidden));
}

static void add_verdict(struct document *document, const struct diff *diff)
{
    const struct change *elapsed = &diff->run.rows.items[RUN_ELAPSED];
    const char *times =
        pool_format(&document->pool, "%s before, %s now", SECONDS_TEXT(elapsed->value[DIFF_OLD]),
                    SECONDS_TEXT(elapsed->value[DIFF_NEW]));
    size_t old_count = diff->sides[DIFF_OLD].count, new_count = diff->sides[DIFF_NEW].count;
    double share = change_share(elapsed), margin = elapsed->margin / elapsed->value[DIFF_OLD];
    struct figure change = figure_of(UNIT_SHARE_CHANGE, share);
    if (!diff_has_repeats(diff)) {
        document_headline(document, "Elapsed time: %s (%s).", times, change.text);
        document_headline(
            document,
            "With %zu old run%s and %zu new, a change cannot be told from noise. For "
            "margins, compare two folders from `ompscope record --repeat 5 -o FOLDER`.",
            old_count, PLURAL(old_count), new_count);
        return;
    }
    if (elapsed->verdict <= VERDICT_NOISE)
        document_headline(document, "No change in elapsed time stands out from noise: %s.", times);
    else
        document_headline(document, "The run takes %s %s time: %s.", SHARE_TEXT(fabs(share)),
                          share > 0 ? "more" : "less", times);
    document_headline(
        document, "These are means of %zu old runs and %zu new; the 95%% interval is %s to %s.",
        old_count, new_count, figure_of(UNIT_SHARE_CHANGE, fmax(share - margin, -1)).text,
        figure_of(UNIT_SHARE_CHANGE, share + margin).text);
}

static double mean_filtered_away(const struct diff_runs *runs)
{
    double sum = 0;
    VECTOR_EACH (run, runs)
        sum += (*run)->filtered_away;
    return sum / (double)runs->count;
}

static void add_headlines(struct document *document, const struct diff *diff)
{
    add_verdict(document, diff);
    const struct diff_run *run = diff->sides[DIFF_NEW].items[0];
    if (run->filter)
        document_headline(document, "%s filtered away %s of the old %s and %s of the new.",
                          run->filter, SHARE_TEXT(mean_filtered_away(&diff->sides[DIFF_OLD])),
                          run->measure_title,
                          SHARE_TEXT(mean_filtered_away(&diff->sides[DIFF_NEW])));
    VECTOR_EACH (caution, &diff->cautions)
        document_headline(document, "%s", *caution);
}

void report_diff(struct document *document, const struct diff *diff, int limit, double threshold)
{
    const struct diff_run *run = diff->sides[DIFF_NEW].items[0];
    const char *by_function =
        pool_format(&document->pool, "Self %s by function", run->measure_title);
    const struct measure time = {.kind = MEASURE_TIME};
    const struct section sections[] = {
        {"run", NULL, "Run", NULL, NULL, &diff->run, time, 0, 0},
        {"regions", "Elapsed time by region", "Region", "potential_gain", "gain", &diff->regions,
         time, limit, threshold},
        {"states", "Thread time by state", "State", NULL, NULL, &diff->states, time, limit,
         threshold},
        {"functions", by_function, "Function", "total", "total", &diff->functions, run->measure,
         limit, threshold},
    };
    add_headlines(document, diff);
    for (size_t at = 0; at < COUNT_OF(sections); at++)
        add_section(document, &sections[at]);
}
