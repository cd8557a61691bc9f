#include "analysis/diff/diff.h"

#include "analysis/code/flow.h"
#include "analysis/diff/parts.h"

#include <string.h>

// A change of less than this share of the whole is noise, however small the part that it is in.
static const double LEAST_OF_WHOLE = 0.005;

static void compare_runs(struct diff *diff)
{
    const struct timing_figures *old = &diff->inputs[DIFF_OLD].timing.mean;
    const struct timing_figures *new = &diff->inputs[DIFF_NEW].timing.mean;
    const struct change rows[] = {
        {.name = "elapsed", .value = {old->elapsed_s, new->elapsed_s}},
        {.name = "serial", .value = {old->serial_s, new->serial_s}},
        {.name = "parallel", .value = {old->parallel_s, new->parallel_s}},
        {.name = "potential gain", .value = {old->potential_gain_s, new->potential_gain_s}},
    };
    for (size_t at = 0; at < COUNT_OF(rows); at++)
        VECTOR_PUSH(&diff->run.rows, rows[at]);
}

static void compare_states(struct diff *diff)
{
    for (int state = 0; state < STATE_COUNT; state++) {
        struct change change = {.name = thread_states[state].name};
        for (int side = 0; side < DIFF_SIDES; side++) {
            const struct diff_input *input = &diff->inputs[side];
            change.value[side] =
                isnan(input->timing.mean.serial_s) ? NAN : input->account.time_s[state];
        }
        if (change.value[DIFF_OLD] > 0 || change.value[DIFF_NEW] > 0)
            VECTOR_PUSH(&diff->states.rows, change);
    }
}

// Functions of one name are one row, since a rebuild may change their files, lines and modules.
static void add_functions(struct diff *diff, struct index *names, enum diff_side side)
{
    const struct weights *weights = diff->inputs[side].weights;
    const struct call_tree *tree = weights->tree;
    SCOPED(flow_deinit) struct flow flow;
    flow_init(&flow, weights);
    SCOPED(free_pointer) int32_t *rows = memory_zeroed(tree->nodes.count, sizeof *rows);
    for (int32_t node = 0; (size_t)node < tree->nodes.count; node++) {
        const char *name = tree->functions.items[call_tree_function_at(tree, node)->owner].name;
        bool added = false;
        rows[node] =
            flow.nodes[node].total.value > 0 ? index_add_string(names, name, &added) : NO_ID;
        if (added)
            VECTOR_PUSH(&diff->functions.rows, (struct change){.name = name});
    }
    size_t count = diff->functions.rows.count;
    SCOPED(free_pointer) struct amount *selves = memory_zeroed(count, sizeof *selves);
    SCOPED(free_pointer) struct amount *totals = memory_zeroed(count, sizeof *totals);
    flow_sum_once(&flow, rows, count, totals);
    for (size_t node = 0; node < tree->nodes.count; node++)
        if (rows[node] != NO_ID)
            amount_add(&selves[rows[node]], flow.nodes[node].self);
    for (size_t row = 0; row < count; row++) {
        struct change *change = &diff->functions.rows.items[row];
        change->value[side] = selves[row].value;
        change->detail[side] = totals[row].value;
        change->margin = hypot(change->margin, amount_margin(selves[row], weights->whole));
    }
}

static void compare_functions(struct diff *diff)
{
    const struct weights *old = diff->inputs[DIFF_OLD].weights,
                         *new = diff->inputs[DIFF_NEW].weights;
    if (!old->measured || !new->measured)
        return;
    SCOPED(index_deinit) struct index names = {0};
    add_functions(diff, &names, DIFF_OLD);
    add_functions(diff, &names, DIFF_NEW);
    // A function with no sample may still have had time: at 95%, up to three samples' worth.
    double unseen =
        3 * fmax(old->whole.variance / old->whole.value, new->whole.variance / new->whole.value);
    VECTOR_EACH (change, &diff->functions.rows)
        change->margin = fmax(change->margin, unseen);
}

static enum verdict verdict_of(const struct change *change)
{
    double size = change_size(change);
    if (isnan(size))
        return VERDICT_UNKNOWN;
    if (fabs(size) <= change->margin)
        return VERDICT_NOISE;
    enum diff_side smaller = size > 0 ? DIFF_OLD : DIFF_NEW;
    if (change->value[smaller] == 0 && change->detail[smaller] == 0)
        return size > 0 ? VERDICT_NEW : VERDICT_GONE;
    return size > 0 ? VERDICT_MORE : VERDICT_LESS;
}

static void judge(struct changes *changes, double old_whole, double new_whole)
{
    VECTOR_EACH (change, &changes->rows) {
        double larger = fmax(change->value[DIFF_OLD], change->value[DIFF_NEW]);
        change->margin = fmax(change->margin, fmax(DIFF_RUN_TO_RUN * larger,
                                                   LEAST_OF_WHOLE * fmax(old_whole, new_whole)));
        change->verdict = verdict_of(change);
    }
}

static int by_size(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    int order = ORDER(b->verdict > VERDICT_NOISE, a->verdict > VERDICT_NOISE);
    order = order ? order : ORDER(fmax(fabs(change_size(b)), 0), fmax(fabs(change_size(a)), 0));
    order = order ? order : ORDER(fmax(b->value[DIFF_NEW], 0), fmax(a->value[DIFF_NEW], 0));
    return order ? order : strcmp(a->name, b->name);
}

void diff_init(struct diff *diff, const struct filter *const filters[DIFF_SIDES],
               const struct weights *const weights[DIFF_SIDES])
{
    *diff = (struct diff){0};
    for (int side = 0; side < DIFF_SIDES; side++) {
        struct diff_input *input = &diff->inputs[side];
        input->weights = weights[side];
        ledger_init(&input->ledger, filters[side]);
        regions_init(&input->regions, &input->ledger, REGIONS_ACROSS_RANKS);
        timing_init(&input->timing, &input->ledger, &input->regions);
        VECTOR_EACH (booking, &input->ledger.bookings)
            if (input->ledger.counted[booking->row->thread])
                account_add(&input->account, &booking->account,
                            1.0 / GREATER(input->ledger.rank_count, 1));
    }
    compare_runs(diff);
    diff_match_regions(diff);
    compare_states(diff);
    compare_functions(diff);
    diff_find_cautions(diff);

    const struct diff_input *old = &diff->inputs[DIFF_OLD], *new = &diff->inputs[DIFF_NEW];
    judge(&diff->run, old->timing.mean.elapsed_s, new->timing.mean.elapsed_s);
    judge(&diff->regions, old->timing.mean.elapsed_s, new->timing.mean.elapsed_s);
    judge(&diff->states, account_totals_of(&old->account).time_s,
          account_totals_of(&new->account).time_s);
    judge(&diff->functions, weights[DIFF_OLD]->whole.value, weights[DIFF_NEW]->whole.value);
    VECTOR_SORT(&diff->regions.rows, by_size);
    VECTOR_SORT(&diff->states.rows, by_size);
    VECTOR_SORT(&diff->functions.rows, by_size);
}

void diff_deinit(struct diff *diff)
{
    for (int side = 0; side < DIFF_SIDES; side++) {
        timing_deinit(&diff->inputs[side].timing);
        regions_deinit(&diff->inputs[side].regions);
        ledger_deinit(&diff->inputs[side].ledger);
    }
    vector_deinit(&diff->run.rows);
    vector_deinit(&diff->regions.rows);
    vector_deinit(&diff->states.rows);
    vector_deinit(&diff->functions.rows);
    vector_deinit(&diff->cautions);
    pool_deinit(&diff->pool);
}
