// What the commands that read stacks share: choosing a clock or blame, and weighing the samples.
#pragma once

#include "analysis/code/lookup.h"
#include "analysis/code/totals.h"
#include "cli/view.h"
#include "query/query.h"

extern const struct option_group measure_group; // --clock, --by

// Declare it as `SCOPED(code_view_deinit) struct code_view code = {0};`.
struct code_view {
    struct query query;
    const struct weights *weights;
    enum code_grouping grouping;
    bool grouping_given;
};

// Weighs an open view's samples as the options of `measure_group` ask.
struct error *code_view_init(struct code_view *code, struct invocation *call,
                             const struct view *view);
// The same for a command that keeps stacks whole, and so takes no grouping beyond `last`.
struct error *code_view_init_whole_stacks(struct code_view *code, struct invocation *call,
                                          const struct view *view, enum code_grouping last);
// The same for one that always shows constructs and lines, and so takes no grouping.
struct error *code_view_init_ungrouped(struct code_view *code, struct invocation *call,
                                       const struct view *view);
// Like `code_view_init_ungrouped`, for a command about one function. If the function is in a system
// library or the runtime, and --frames was not given, the view's filter changes to keep its frames.
struct error *code_view_init_for(struct code_view *code, struct invocation *call, struct view *view,
                                 const char *function, struct function_choice *choice);
void code_view_deinit(struct code_view *code);

// How much of a long list to show. Text is cut unless --all is given; CSV and JSON only on request.
struct cutoff {
    int limit;        // 0 for none.
    double threshold; // A share.
};

#define FOLD_OPTION                                                  \
    {                                                                \
        "fold-recursion", NULL, "merge the levels of a recursion", 0 \
    }
#define ALL_OPTION                                                                \
    {                                                                             \
        "all", NULL, "leave out nothing, as is the default for CSV and JSON", 'a' \
    }

bool wants_text(const struct invocation *call);
// Reads --all, --threshold and the option named `limit`. `*cutoff` holds the defaults for text.
struct error *cutoff_read(struct invocation *call, const char *limit, struct cutoff *cutoff);

static inline size_t cutoff_most_rows(struct cutoff cutoff)
{
    return cutoff.limit ? (size_t)cutoff.limit : SIZE_MAX;
}

// `cutoff` prunes the functions.
void graph_write_dot(FILE *file, const struct view *view, const struct code_view *code,
                     struct cutoff cutoff);

#define GRAPH_CUTOFF ((struct cutoff){.limit = 60, .threshold = 0.005})
