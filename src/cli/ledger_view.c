#include "cli/ledger_view.h"

#include "report/ledger/columns.h"
#include "report/ledger/tables.h"

#include <string.h>

enum { DEFAULT_LIMIT = 40 };

static const double LEAST_GROUP_SHARE = 0.002;

const struct option_group rows_group = {
    "Rows",
    (const struct option_spec[]){
        {"limit", "N", "show at most this many rows of a table (default: 40)", 'n'},
        ALL_OPTION,
        {0},
    },
};

const struct option_group grouping_group = {
    "Grouping",
    (const struct option_spec[]){
        {"group", "LIST",
         "show thread time as a tree, by any of region, caller, duration, thread, function, rank "
         "and "
         "state, in the order given",
         'g'},
        {"durations", "FAST,SLOW",
         "instances below the first time are fast, above the second slow, such as 1ms,5ms", 0},
        {0},
    },
};

const struct option_group bands_group = {
    "Histograms",
    (const struct option_spec[]){
        {"target", "THREADS", "how many should be working (default: the CPUs allowed)", 0},
        {"bands", "POOR,OK", "the percentages of the target where these end (default: 50,85)", 0},
        {0},
    },
};

static struct error *read_durations(struct invocation *call, struct duration_limits *limits)
{
    const char *text = option_text(call, "durations");
    if (!text)
        return NULL;
    const char *rest = seconds_parse(text, &limits->fast_s);
    rest = rest && *rest == ',' ? seconds_parse(rest + 1, &limits->slow_s) : NULL;
    if (!rest || *rest || limits->slow_s <= 0 || limits->fast_s > limits->slow_s)
        return usage_error(call, "--durations takes two rising times such as 1ms,5ms, not '%s'",
                           text);
    return NULL;
}

static struct error *read_bands(struct invocation *call, struct bands *bands)
{
    TRY(option_number(call, "target", 1, 1e6, &bands->target));
    const char *text = option_text(call, "bands");
    if (!text)
        return NULL;
    char *end;
    bands->poor_to = strtod(text, &end) / 100;
    if (*end == ',')
        bands->ok_to = strtod(end + 1, &end) / 100;
    if (*end || !(bands->poor_to > 0 && bands->poor_to <= bands->ok_to && bands->ok_to <= 1))
        return usage_error(call, "--bands takes two rising percentages such as 50,85, not '%s'",
                           text);
    return NULL;
}

static bool shows_duration_classes(const struct invocation *call, struct group_order order)
{
    for (int level = 0; level < order.count; level++)
        if (order.levels[level] == BY_DURATION)
            return true;
    return !order.count && strcmp(call->command->name, "regions") == 0;
}

static struct error *read_grouping(struct invocation *call, struct ledger_options *options)
{
    if (option_given(call, "group")) {
        TRY(as_usage_error(call, group_order_parse(option_text(call, "group"), &options->order)));
        TRY(options_refuse(call, "details|target|bands", "is for tables that --group replaces"));
    }
    if (!shows_duration_classes(call, options->order))
        return options_refuse(call, "durations", "needs `duration` in --group");
    return read_durations(call, &options->durations);
}

struct error *ledger_view_open(struct view *view, struct invocation *call,
                               struct ledger_options *options)
{
    struct cutoff cutoff = {.limit = DEFAULT_LIMIT};
    TRY(cutoff_read(call, "limit", &cutoff));
    *options = (struct ledger_options){
        .call = call, .limit = cutoff_most_rows(cutoff), .for_reading = wants_text(call)};
    TRY(read_grouping(call, options));
    TRY(read_bands(call, &options->bands));
    return view_open(view, call, 0, PROFILE_BASIC, FRAMES_USER);
}

static void fill_groups(struct view *view, const struct ledger_options *options,
                        enum call_family family)
{
    SCOPED(query_deinit) struct query query;
    query_init(&query, view->filter);
    SCOPED(time_groups_deinit) struct time_groups groups;
    size_t limit = options->limit == SIZE_MAX ? 0 : options->limit;
    time_groups_init(&groups, &query,
                     (struct group_request){options->order, options->durations, family, limit,
                                            options->for_reading && limit ? LEAST_GROUP_SHARE : 0});
    ledger_headline(&view->document, &query);
    report_groups(&view->document, &groups);
}

struct error *ledger_view_run(struct invocation *call, enum call_family family,
                              void (*fill)(struct document *document, const struct filter *filter,
                                           const struct ledger_options *options))
{
    SCOPED(view_deinit) struct view view = {0};
    struct ledger_options options;
    TRY(ledger_view_open(&view, call, &options));
    if (options.order.count)
        fill_groups(&view, &options, family);
    else
        fill(&view.document, view.filter, &options);
    return view_print(call, &view.document);
}
