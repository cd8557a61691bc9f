#include "report/call_tree/stacks.h"

#include "analysis/code/paths.h"
#include "analysis/source_files.h"
#include "base/text.h"
#include "query/places.h"
#include "report/call_tree/common.h"

struct stack_listing {
    struct table *table;
    const struct weights *weights;
    const struct filter *filter;
    const struct stacks_options *options;
    struct source_files sources;
    struct path path;
    struct index changed_files;
    // The stack that is being listed.
    const struct stack_pick *pick;
    size_t number, depth;
};

static void add_columns(struct table *table, struct measure measure)
{
    table_add_column(table, (struct column){.key = "stack", .title = "#", .unit = UNIT_ID});
    amount_add_columns(table, measure, "self", "of the whole stack, in its innermost frame's row");
    const struct column frame[] = {
        {.key = "depth",
         .unit = UNIT_ID,
         .description = "0 for the innermost frame",
         .traits = COLUMN_DATA_ONLY},
        {.key = "name", .title = "Function", .traits = COLUMN_SHRINKS},
        {.key = "repeats",
         .title = "",
         .unit = UNIT_COUNT,
         .description = "how often this frame, with the marked ones beside it, stands in a row",
         .traits = COLUMN_IF_ANY},
    };
    table_add_columns(table, frame, COUNT_OF(frame));
    location_add_columns(table, "where",
                         "the line of the call; in the innermost frame, the heaviest");
    table_add_column(table, (struct column){.key = "source",
                                            .description = "that line's text",
                                            .traits = COLUMN_VERBATIM | COLUMN_IF_ANY});
    table_add_column(table, (struct column){.key = "context",
                                            .title = "taken on",
                                            .description = "a random stack's thread and region",
                                            .traits = COLUMN_SHRINKS | COLUMN_IF_ANY,
                                            .expendable = 2});
}

static void put_context(struct stack_listing *listing)
{
    const struct weight *drawn = listing->pick->drawn;
    if (listing->depth > 0 || !drawn)
        return;
    const struct profile *profile = listing->filter->profile;
    struct table *table = listing->table;
    row_id region = weight_region(profile, drawn);
    table_put_format(table, "thread %d %s", listing->filter->thread_numbers[drawn->thread],
                     region == NO_ID ? ""
                                     : source_location_of_site(profile, table->pool, region).name);
}

static void add_frame(struct stack_listing *listing, struct code_node node, size_t times)
{
    struct table *table = listing->table;
    const struct call_tree *tree = listing->weights->tree;
    const struct code_function *function = &tree->functions.items[node.function];
    table_add_row(table)->strong = listing->depth == 0;
    table_put_count(table, (int64_t)listing->number)->text = listing->depth ? "" : NULL;
    if (listing->depth == 0 && !listing->pick->drawn)
        amount_put(table, listing->pick->amount, listing->weights->whole);
    else
        table_skip(table, AMOUNT_CELLS);
    table_put_count(table, (int64_t)listing->depth);
    table_put_text(table, function->name);
    if (times > 1)
        table_put_count(table, (int64_t)times)->text = pool_format(table->pool, "×%zu", times);
    else
        table_skip(table, 1);
    const char *file = call_tree_path(tree, node.file);
    location_put(
        table,
        location_text(table->pool, file, node.line, call_tree_module_name(tree, function->module)),
        file, node.line);
    const char *quote = source_files_quote(&listing->sources, node.file, node.line);
    table_put_text(table, quote);
    bool is_first = false;
    if (*quote && tree->profile->files.items[node.file].changed)
        index_add_string(&listing->changed_files, file, &is_first);
    if (is_first)
        table_note(table, "%s changed after it was built, so its lines may be the wrong ones.",
                   path_file_name(file));
    put_context(listing);
    listing->depth++;
}

static void add_stack(struct stack_listing *listing, const struct stack_pick *pick)
{
    const struct call_tree *tree = listing->weights->tree;
    struct path *path = &listing->path;
    path_read(path, tree, pick->node, false);
    if (listing->options->fold_recursion)
        path_fold_recursion(path, tree);
    listing->pick = pick;
    listing->number++;
    listing->depth = 0;
    for (size_t at = 0; at < path->nodes.count;) {
        struct repetition run = path_repetition(path, tree, at);
        for (size_t frame = at; frame < at + run.length; frame++)
            add_frame(listing, tree->nodes.items[path->nodes.items[frame]], run.times);
        at += run.length * run.times;
    }
}

static void add_heaviest(struct stack_listing *listing, const struct stack_picks *picks)
{
    const struct stacks_options *options = listing->options;
    struct amount whole = listing->weights->whole;
    double hidden = 0;
    VECTOR_EACH (pick, &picks->rows) {
        if ((options->limit && listing->number >= (size_t)options->limit) ||
            pick->amount.value < options->threshold * whole.value)
            hidden += pick->amount.value;
        else
            add_stack(listing, pick);
    }
    size_t rest = picks->rows.count - listing->number;
    if (rest)
        table_note(listing->table, "%s more stack%s, with %s; --random draws from all of them.",
                   COUNT_TEXT(rest), PLURAL(rest), SHARE_TEXT(amount_share(hidden, whole)));
}

void report_stacks(struct document *document, const struct weights *weights,
                   const struct filter *filter, const struct stacks_options *options)
{
    const char *title = options->random ? "Stacks drawn at random, innermost frame first"
                                        : "The heaviest stacks, innermost frame first";
    struct stack_listing listing = {.table = document_add_table(document, "stacks", title),
                                    .weights = weights,
                                    .filter = filter,
                                    .options = options,
                                    .sources.profile = filter->profile};
    add_columns(listing.table, weights->measure);
    SCOPED(stack_picks_deinit) struct stack_picks picks;
    if (options->random) {
        for (int at = 1; at <= AMOUNT_CELLS; at++)
            listing.table->columns.items[at].traits |= COLUMN_DATA_ONLY;
        stack_picks_random(&picks, weights, options->random, options->seed);
        VECTOR_EACH (pick, &picks.rows)
            add_stack(&listing, pick);
    } else {
        stack_picks_heaviest(&picks, weights, options->fold_recursion);
        add_heaviest(&listing, &picks);
    }
    source_files_deinit(&listing.sources);
    path_deinit(&listing.path);
    index_deinit(&listing.changed_files);
}
