#include "report/scaling/scaling.h"

#include <math.h>

static void write_outcome(struct table *table, const struct tuning *tuning)
{
    const struct measured_gain *gain = &tuning->gain;
    if (tuning->untried)
        table_note(table, "%zu setting%s left untried.", tuning->untried,
                   tuning->untried == 1 ? " was" : "s were");
    if (!*tuning->winner)
        table_note(table, "%s",
                   tuning->trials.count > 1 ? "Nothing beat the noise." : "No setting was tried.");
    else if (gain->pairs < 2)
        table_note(table, "%s looked faster, but there was no time to confirm it.", tuning->winner);
    else if (!gain->is_real)
        table_note(
            table,
            "Nothing beat the noise: in %zu fresh pairs of runs, %s changed the time by %s ± %s.",
            gain->pairs, tuning->winner, figure_of(UNIT_SECONDS_CHANGE, -gain->gain_s).text,
            SECONDS_TEXT(gain->margin_s));
    else
        table_note(table,
                   "Confirmed in %zu fresh pairs of runs: %s instead of %s, a gain of %s (95%% "
                   "interval: %s to %s), with",
                   gain->pairs, SECONDS_TEXT(gain->candidate_s), SECONDS_TEXT(gain->baseline_s),
                   SHARE_TEXT(gain->share), SHARE_TEXT(gain->least_share),
                   SHARE_TEXT(gain->most_share));
}

static void add_result(struct document *document, const struct tuning *tuning)
{
    static const struct column columns[] = {
        {"environment", "Environment", UNIT_TEXT, .description = "the best trial's settings"},
        {"confirmed", "confirmed", UNIT_BOOLEAN, .description = "the whole interval is a gain"},
        {"pairs", "pairs", UNIT_COUNT, .description = "fresh runs of it and of the baseline"},
        {"baseline_s", "baseline", UNIT_SECONDS, .description = "the mean without the settings"},
        {"tuned_s", "tuned", UNIT_SECONDS, .description = "the mean with them"},
        {"gain_s", "gain", UNIT_SECONDS, .description = "the difference"},
        {"margin_s", "margin", UNIT_SECONDS_MARGIN, .description = "half its 95% interval"},
    };
    const struct measured_gain *gain = &tuning->gain;
    struct table *table = document_add_table(document, "result", NULL);
    table_add_columns(table, columns, COUNT_OF(columns));
    table_add_row(table);
    table_put_text(table, tuning->winner);
    table_put_number(table, gain->is_real);
    table_put_count(table, (int64_t)gain->pairs);
    const double figures[] = {gain->baseline_s, gain->candidate_s, gain->gain_s, gain->margin_s};
    for (size_t at = 0; at < COUNT_OF(figures); at++)
        table_put_number(table, gain->pairs > 1 ? figures[at] : NAN);
}

void report_tuning(struct document *document, const struct tuning *tuning, bool for_reading)
{
    static const struct column columns[] = {
        {"environment", "Tried", UNIT_TEXT, "what was added to the settings kept so far",
         .traits = COLUMN_SHRINKS},
        {"reason", "because of", UNIT_TEXT, "the finding that suggested it",
         .traits = COLUMN_IF_ANY, .expendable = 1},
        {"runs", "runs", UNIT_COUNT, "without the profiler", .expendable = 2},
        {"elapsed_s", "fastest", UNIT_SECONDS, .description = "the fastest run's wall time"},
        {"change", "change", UNIT_SHARE_CHANGE, .description = "against the baseline"},
        {"kept", "kept", UNIT_BOOLEAN, "it beat the best so far", .traits = COLUMN_IF_ANY},
    };
    struct table *table = document_add_table(document, "trials", NULL);
    table_add_columns(table, columns, COUNT_OF(columns));
    VECTOR_EACH (trial, &tuning->trials) {
        table_add_row(table)->strong = trial->kept;
        table_put_text(table, *trial->environment ? trial->environment : "[baseline]");
        table_put_text(table, trial->reason);
        table_put_count(table, trial->runs);
        table_put_number(table, trial->elapsed_s);
        table_put_number(table, trial->change);
        table_put_number(table, trial->kept);
    }
    write_outcome(table, tuning);
    if (!for_reading)
        add_result(document, tuning);
}
