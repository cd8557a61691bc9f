#include "analysis/code/weights.h"

#include "analysis/code/estimates.h"
#include "protocol/arena.h"

// Less than this is rounding.
static const double LEAST_REMAINDER_S = 1e-6;

enum match { MATCHES_FOCUS = 1, MATCHES_IGNORE = 2 };

double amount_margin(struct amount part, struct amount whole)
{
    if (!(whole.value > 0))
        return 0;
    double share = fmin(part.value / whole.value, 1);
    double rest_variance = fmax(whole.variance - part.variance, 0);
    return MARGIN_SIGMAS *
           sqrt((1 - share) * (1 - share) * part.variance + share * share * rest_variance);
}

double amount_share(double value, struct amount whole)
{
    return value / whole.value;
}

double amount_share_margin(struct amount part, struct amount whole)
{
    return amount_share(amount_margin(part, whole), whole);
}

// For each node, one more than the position of its latest row; 0 if it has none.
struct latest_rows {
    VECTOR(size_t) by_node;
};

static void join_row(struct weights *weights, struct latest_rows *latest, struct weight row)
{
    while (latest->by_node.count <= (size_t)row.node)
        (void)VECTOR_ADD(&latest->by_node);
    size_t *end = &latest->by_node.items[row.node];
    if (*end && weights->rows.items[*end - 1].library_call == row.library_call) {
        amount_add(&weights->rows.items[*end - 1].amount, row.amount);
        return;
    }
    VECTOR_PUSH(&weights->rows, row);
    *end = weights->rows.count;
}

static void add_samples(struct weights *weights, struct call_tree *tree,
                        const struct filter *filter, const double *values, bool joined)
{
    SCOPED(vector_deinit) struct latest_rows latest = {0};
    const struct profile *profile = tree->profile;
    for (size_t id = 0; id < profile->samples.count; id++) {
        const struct sample_row *sample = &profile->samples.items[id];
        double share = values[id] > 0 ? filter_sample_share(filter, sample) : 0;
        weights->unfiltered += values[id];
        if (!(share > 0))
            continue;
        struct sample_place place = tree->places[id];
        // Blame is the code's, whichever mode it ran in; and an idle thread's stack is one frame.
        if (sample->kind == SAMPLE_KERNEL && !measure_is_blame(weights->measure) &&
            (sample->state != STATE_IDLE || filter->frames == FRAMES_ALL))
            place.node = call_tree_label(tree, place.node, LABEL_KERNEL);
        struct amount amount = {share * values[id], share * estimate_variance(sample, values[id]),
                                share * (double)sample->count};
        struct weight row = {place.node, place.library_call, sample->thread, sample, amount};
        if (joined)
            join_row(weights, &latest, row);
        else
            VECTOR_PUSH(&weights->rows, row);
    }
}

// A remainder has a thread and nothing else, so the other filters leave it out.
static void add_remainders(struct weights *weights, struct call_tree *tree,
                           const struct filter *filter, const struct estimates *estimates)
{
    VECTOR_EACH (remainder, &estimates->remainders) {
        if (!(remainder->value >= LEAST_REMAINDER_S) || isinf(remainder->value))
            continue;
        weights->unfiltered += remainder->value;
        if (filter->threads[remainder->thread] &&
            !(filter->parts & (FILTER_SITES | FILTER_STATES | FILTER_TIME)))
            VECTOR_PUSH(&weights->rows,
                        (struct weight){.node = call_tree_label(tree, NO_ID, remainder->label),
                                        .library_call = NO_ID,
                                        .thread = remainder->thread,
                                        .amount.value = remainder->value});
    }
}

static bool function_matches(const struct call_tree *tree, const struct stack_pattern *pattern,
                             const struct code_function *function)
{
    if (!pattern)
        return false;
    // A body's own name holds a file name, which "--focus heat" does not mean.
    return stack_pattern_matches(pattern, tree->functions.items[function->owner].name) ||
           stack_pattern_is(pattern, function->name);
}

static void apply_patterns(struct weights *weights, const struct filter *filter)
{
    const struct call_tree *tree = weights->tree;
    SCOPED(free_pointer) uint8_t *functions = memory_zeroed(tree->functions.count, 1);
    SCOPED(free_pointer) uint8_t *nodes = memory_zeroed(tree->nodes.count, 1);
    VECTOR_EACH (function, &tree->functions)
        functions[function - tree->functions.items] =
            (function_matches(tree, filter->focus, function) ? MATCHES_FOCUS : 0) |
            (function_matches(tree, filter->ignore, function) ? MATCHES_IGNORE : 0);
    VECTOR_EACH (node, &tree->nodes)
        nodes[node - tree->nodes.items] =
            functions[node->function] | (node->caller == NO_ID ? 0 : nodes[node->caller]);
    size_t kept = 0;
    VECTOR_EACH (row, &weights->rows) {
        int matches = nodes[row->node];
        if (row->library_call != NO_ID)
            matches |= functions[row->library_call];
        if (matches == (filter->focus ? MATCHES_FOCUS : 0))
            weights->rows.items[kept++] = *row;
    }
    weights->rows.count = kept;
}

static void weigh(struct weights *weights, struct call_tree *tree, const struct filter *filter,
                  struct measure measure, bool joined)
{
    SCOPED(estimates_deinit) struct estimates estimates;
    estimates_init(&estimates, tree->profile, measure);
    *weights = (struct weights){.tree = tree, .measure = measure, .measured = estimates.measured};
    add_samples(weights, tree, filter, estimates.values, joined);
    add_remainders(weights, tree, filter, &estimates);
    if (filter->parts & FILTER_STACKS)
        apply_patterns(weights, filter);
    VECTOR_EACH (row, &weights->rows)
        amount_add(&weights->whole, row->amount);
}

void weights_init(struct weights *weights, struct call_tree *tree, const struct filter *filter,
                  struct measure measure)
{
    weigh(weights, tree, filter, measure, false);
}

void weights_init_joined(struct weights *weights, struct call_tree *tree,
                         const struct filter *filter, struct measure measure)
{
    weigh(weights, tree, filter, measure, true);
}

void weights_deinit(struct weights *weights)
{
    vector_deinit(&weights->rows);
}
