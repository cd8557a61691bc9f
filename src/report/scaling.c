#include "report/scaling.h"

#include "report/ledger/columns.h"

#include <math.h>

// Smaller losses are left blank for reading.
static const double NOTABLE_SHARE = 0.01;

static void add_point_columns(struct table *table)
{
    static const struct column columns[] = {
        {"threads", "threads", UNIT_COUNT, .description = "the largest team, over all ranks"},
        {"best", "best", UNIT_BOOLEAN, "the fewest threads within 2% of the fastest",
         .traits = COLUMN_DATA_ONLY},
        {"shares_cores", "shares cores", UNIT_BOOLEAN, "threads outnumber the cores",
         .traits = COLUMN_DATA_ONLY},
        {"runs", "runs", UNIT_COUNT, "how many were made", .traits = COLUMN_DATA_ONLY},
        {"elapsed_s", "elapsed", UNIT_SECONDS, .description = "in the median run"},
        {"least_s", "fastest", UNIT_SECONDS, "in the fastest run", .traits = COLUMN_DATA_ONLY},
        {"most_s", "slowest", UNIT_SECONDS, "in the slowest run", .traits = COLUMN_DATA_ONLY},
        {"speed_up", "speed-up", UNIT_NUMBER, "over the smallest count",
         .formula = "its elapsed ÷ elapsed"},
        {"efficiency", "efficiency", UNIT_SHARE, "the share of the ideal speed-up",
         "speed-up ÷ the ratio of the counts", .expendable = 1},
#define AS_COLUMN(id, key, title, meaning)      \
    {"lost_s." key,                             \
     title,                                     \
     UNIT_SECONDS_CHANGE,                       \
     "wall time over the ideal, from " meaning, \
     NULL,                                      \
     .traits = COLUMN_IF_ANY},
        SCALING_CAUSES(AS_COLUMN){"note", "", UNIT_TEXT,
                                  "the best count, and counts whose threads share cores",
                                  .traits = COLUMN_TEXT_ONLY | COLUMN_IF_ANY},
    };
    table_add_columns(table, columns, COUNT_OF(columns));
}

static void put_point(struct table *table, const struct scaling_curve *curve,
                      const struct scaling_point *point, bool for_reading)
{
    bool best = point->threads == curve->best_threads;
    table_put_count(table, point->threads);
    table_put_number(table, best);
    table_put_number(table, point->shares_cores);
    table_put_count(table, point->runs);
    table_put_number(table, point->elapsed_s);
    table_put_number(table, point->least_s);
    table_put_number(table, point->most_s);
    table_put_number(table, point->speed_up);
    table_put_number(table, point->efficiency);
    for (int cause = 0; cause < CAUSE_COUNT; cause++) {
        if (for_reading && fabs(point->lost_s[cause]) < NOTABLE_SHARE * point->elapsed_s)
            table_put_text(table, "");
        else
            table_put_number(table, point->lost_s[cause]);
    }
    table_put_format(table, "%s%s%s", best ? "best" : "", best && point->shares_cores ? ", " : "",
                     point->shares_cores ? "shared cores" : "");
}

static void add_regions(struct document *document, const struct scaling *scaling, size_t most)
{
    struct table *table = document_add_table(document, "regions", NULL);
    site_add_columns(table, "Region");
    add_point_columns(table);
    for (size_t at = 0; at < LESSER(scaling->regions.count, most); at++) {
        const struct scaling_curve *curve = &scaling->regions.items[at];
        VECTOR_EACH (point, &curve->points) {
            table_add_row(table);
            site_put(table, point == curve->points.items ? curve->place.name : "", &curve->place);
            put_point(table, curve, point, most != SIZE_MAX);
        }
    }
    if (scaling->regions.count > most)
        table_note(table, "… and %s more; --all shows them",
                   COUNT_TEXT(scaling->regions.count - most));
}

static void add_functions(struct document *document, const struct scaling *scaling)
{
    static const struct column columns[] = {
        {"base_s", "on fewest threads", UNIT_SECONDS, .description = "its own CPU time in regions"},
        {"cpu_s", "on most", UNIT_SECONDS, .description = "the same, at the largest count"},
    };
    struct table *table = document_add_table(document, "functions", NULL);
    site_add_columns(table, "Work that inflates");
    table_add_columns(table, columns, COUNT_OF(columns));
    VECTOR_EACH (function, &scaling->functions) {
        table_add_row(table);
        site_put(table, function->place.name, &function->place);
        table_put_number(table, function->base_s);
        table_put_number(table, function->cpu_s);
    }
}

void report_scaling(struct document *document, const struct scaling *scaling, size_t most_regions)
{
    const char *verdict = "";
    VECTOR_EACH (sentence, &scaling->verdict)
        verdict = pool_format(&document->pool, "%s%s%s", verdict, *verdict ? " " : "", *sentence);
    document_headline(document, "%s", verdict);
    VECTOR_EACH (caution, &scaling->cautions)
        document_headline(document, "Caution: %s", *caution);
    struct table *table = document_add_table(
        document, "program", "The whole program, and the time it lost against an ideal speed-up");
    add_point_columns(table);
    VECTOR_EACH (point, &scaling->program.points) {
        table_add_row(table)->strong = point->threads == scaling->program.best_threads;
        put_point(table, &scaling->program, point, most_regions != SIZE_MAX);
    }
    add_regions(document, scaling, most_regions);
    if (scaling->functions.count || most_regions == SIZE_MAX)
        add_functions(document, scaling);
}

static void write_outcome(struct table *table, const struct tuning *tuning)
{
    const struct measured_gain *gain = &tuning->gain;
    VECTOR_EACH (trial, &tuning->trials)
        if (trial->detail)
            table_note(table, "%s: %s.", trial->candidate->title, trial->detail);
    if (tuning->is_unchecked)
        table_note(table, "%s", TUNING_UNCHECKED);
    if (tuning->untried)
        table_note(table, "%zu candidate%s left untried.", tuning->untried,
                   tuning->untried == 1 ? " was" : "s were");
    if (!tuning->winner.count)
        table_note(table, "%s",
                   tuning->trials.count > 1 ? "Nothing beat the noise." : "No setting was tried.");
    else if (tuning->refutation)
        table_note(table, "%s looked faster, but in a later run %s.", tuning->title,
                   tuning->refutation);
    else if (gain->pairs < 2)
        table_note(table, "%s looked faster, but there was no time to confirm it.", tuning->title);
    else if (!gain->is_real)
        table_note(
            table,
            "Nothing beat the noise: in %zu fresh pairs of runs, %s changed the time by %s ± %s.",
            gain->pairs, tuning->title, figure_of(UNIT_SECONDS_CHANGE, -gain->gain_s).text,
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
        {"flags", "flags", UNIT_TEXT, .description = "the best trial's compiler flags"},
        {"patch", "patch", UNIT_TEXT, .description = "the file that has its edits"},
        {"title", "title", UNIT_TEXT, .description = "all parts of the best trial"},
        {"build", "build", UNIT_TEXT, .description = "the command that builds it"},
        {"checked", "checked", UNIT_BOOLEAN, .description = "its result was compared or checked"},
    };
    const struct measured_gain *gain = &tuning->gain;
    struct table *table = document_add_table(document, "result", NULL);
    table_add_columns(table, columns, COUNT_OF(columns));
    table_add_row(table);
    table_put_text(table, tuning->environment);
    table_put_number(table, gain->is_real);
    table_put_count(table, (int64_t)gain->pairs);
    const double figures[] = {gain->baseline_s, gain->candidate_s, gain->gain_s, gain->margin_s};
    for (size_t at = 0; at < COUNT_OF(figures); at++)
        table_put_number(table, gain->pairs > 1 ? figures[at] : NAN);
    table_put_text(table, tuning->flags);
    table_put_text(table, tuning->patch);
    table_put_text(table, tuning->title);
    table_put_text(table, tuning->build);
    table_put_number(table, tuning->build && !tuning->is_unchecked);
}

void report_tuning(struct document *document, const struct tuning *tuning, bool for_reading)
{
    static const struct column columns[] = {
        {"environment", "environment", UNIT_TEXT, "its settings", .traits = COLUMN_DATA_ONLY},
        {"title", "Tried", UNIT_TEXT, "what was added to the changes kept so far",
         .traits = COLUMN_SHRINKS | COLUMN_TEXT_ONLY},
        {"reason", "because of", UNIT_TEXT, "the finding that suggested it",
         .traits = COLUMN_IF_ANY, .expendable = 1},
        {"runs", "runs", UNIT_COUNT, "without the profiler", .expendable = 2},
        {"elapsed_s", "fastest", UNIT_SECONDS, .description = "the fastest run's wall time"},
        {"change", "total change", UNIT_SHARE_CHANGE,
         "of it and the changes kept before it, against the baseline", .traits = COLUMN_DATA_ONLY},
        {"own_change", "change", UNIT_SHARE_CHANGE,
         .description = "of the mean time, against the changes kept before it"},
        {"kept", "kept", UNIT_BOOLEAN, "it is part of the best trial", .traits = COLUMN_DATA_ONLY},
        {"outcome", "outcome", UNIT_TEXT, "why it was kept or rejected", .traits = COLUMN_IF_ANY},
        {"tried", "tried", UNIT_TEXT, "the setting, flags or edit", .traits = COLUMN_DATA_ONLY},
        {"detail", "detail", UNIT_TEXT, "what went wrong", .traits = COLUMN_DATA_ONLY},
    };
#define AS_NAME(id, name) name,
    static const char *const outcomes[] = {TRIAL_OUTCOMES(AS_NAME)};
#undef AS_NAME
    struct table *table = document_add_table(document, "trials", NULL);
    table_add_columns(table, columns, COUNT_OF(columns));
    VECTOR_EACH (trial, &tuning->trials) {
        const char *title = trial->candidate ? trial->candidate->title : "[baseline]";
        table_add_row(table)->strong = trial->outcome == OUTCOME_KEPT;
        table_put_text(table, trial->candidate ? trial->environment : title);
        table_put_text(table, title);
        table_put_text(table, trial->candidate ? trial->candidate->reason : "");
        table_put_count(table, trial->runs);
        table_put_number(table, trial->elapsed_s);
        table_put_number(table, trial->change);
        table_put_number(table, trial->own_change);
        table_put_number(table, trial->outcome == OUTCOME_KEPT);
        table_put_text(table, outcomes[trial->outcome]);
        table_put_text(table, title);
        table_put_text(table, trial->detail);
    }
    write_outcome(table, tuning);
    if (!for_reading)
        add_result(document, tuning);
}
