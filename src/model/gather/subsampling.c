#include "model/gather/subsampling.h"

#include "base/hash.h"
#include "model/state.h"

#include <string.h>

// Subsampling aims at these numbers, and is due again once there are half as many more.
enum { KEPT_FRAMES = RAW_STACKS_EXACT_FRAMES, KEPT_SUMS = 200000 };

// Batches start at this share of their clock's total weight, and grow until few enough are left.
static const double FIRST_BATCH_SHARE = 1e-6, BATCH_GROWTH = 1.2;

enum { CLOCK_COUNT = SAMPLE_EVENT + SESSION_MOST_EVENTS };

bool subsampling_is_due(const struct sample_store *store)
{
    const struct sample_progress *progress = &store->progress;
    return store->stacks.frames.count > GREATER(KEPT_FRAMES, progress->frames_kept) * 3 / 2 ||
           store->settled.count + store->waiting.count >
               GREATER(KEPT_SUMS, progress->sums_kept) * 3 / 2;
}

// Weights compare only within one kind of sample, or one event.
static size_t clock_of(const struct sample_sum *sum)
{
    return (size_t)sum->key.kind + sum->key.event;
}

// Zero for two sums that may be in one batch.
static int compare_but_for_callers(const struct sample_sum *a, const struct sample_sum *b,
                                   const struct raw_frame *frames)
{
    if (frames[a->key.stack].code != frames[b->key.stack].code)
        return ORDER(frames[a->key.stack].code, frames[b->key.stack].code);
    struct sample_sum_key other = b->key;
    other.bucket = a->key.bucket;
    other.stack = a->key.stack;
    other.chain = a->key.chain;
    other.duration = a->key.duration;
    return memcmp(&a->key, &other, sizeof other);
}

// Neighbours are then close in time, so that a batch blurs the timeline little.
static int compare_for_batching(const void *left, const void *right, void *frames)
{
    const struct sample_sum *a = left, *b = right;
    int order = compare_but_for_callers(a, b, frames);
    return order ? order : ORDER(a->key.bucket, b->key.bucket);
}

// Leaves one of the two in `batch`.
static void draw(struct sample_progress *progress, struct sample_sum *batch,
                 const struct sample_sum *sum)
{
    double weight = batch->weight + sum->weight;
    bool same_stack = batch->key.stack == sum->key.stack && batch->key.chain == sum->key.chain;
    int64_t both = batch->count + sum->count;
    if ((double)hash_mix(++progress->draws) * 0x1p-64 * weight < sum->weight)
        *batch = *sum;
    double scale = batch->weight > 0 ? weight / batch->weight : 1;
    batch->count = same_stack ? both : batch->count;
    batch->weight = weight;
    batch->idle_blame *= scale;
    batch->lock_blame *= scale;
}

// Joins light neighbours, as long as they weigh no more together than `share` of their clock.
static void join_batches(struct sample_store *store, tallies *sums, const double *totals,
                         double share)
{
    size_t kept = 0;
    struct sample_sum *batch = NULL;
    VECTOR_EACH (sum, sums) {
        double most = share * totals[clock_of(sum)];
        if (batch && batch->weight + sum->weight <= most &&
            compare_but_for_callers(batch, sum, store->stacks.frames.items) == 0) {
            draw(&store->progress, batch, sum);
            continue;
        }
        sums->items[kept++] = *sum;
        if (sum->weight <= most)
            batch = &sums->items[kept - 1];
    }
    sums->count = kept;
}

// The new number of each frame and chain, or NO_ID if nothing refers to it.
struct renumbering {
    row_id *frames, *chains;
    size_t frames_used;
};

static void renumbering_deinit(struct renumbering *numbers)
{
    free(numbers->frames);
    free(numbers->chains);
}

typedef void reference_visitor(row_id *numbers, row_id *reference);

static void note_use(row_id *numbers, row_id *reference) // NOLINT(readability-non-const-parameter)
{
    if (*reference != NO_ID)
        numbers[*reference] = 0;
}

static void renumber(row_id *numbers, row_id *reference) // NOLINT(readability-non-const-parameter)
{
    if (*reference != NO_ID)
        *reference = numbers[*reference];
}

// Visits every reference to a frame or a chain, except those that they have to each other.
static void visit_references(struct model *model, tallies *sums, struct renumbering *numbers,
                             reference_visitor *visit)
{
    VECTOR_EACH (sum, sums) {
        visit(numbers->frames, &sum->key.stack);
        visit(numbers->chains, &sum->key.chain);
    }
    VECTOR_EACH (instance, &model->samples.ended)
        visit(numbers->frames, &instance->stack);
    VECTOR_EACH (instance, &model->samples.ended_earlier)
        visit(numbers->frames, &instance->stack);
    VECTOR_EACH (cell, &model->cells)
        visit(numbers->frames, &cell->opener_stack);
}

// Gives the number 0 to all that is in use. Frames and chains refer only to earlier ones.
static void find_used(struct model *model, tallies *sums, struct renumbering *numbers)
{
    struct sample_store *store = &model->samples;
    for (size_t at = 0; at < store->stacks.frames.count; at++)
        numbers->frames[at] = NO_ID;
    for (size_t at = 0; at < store->chains.count; at++)
        numbers->chains[at] = NO_ID;
    visit_references(model, sums, numbers, note_use);
    for (size_t at = store->chains.count; at-- > 0;) {
        if (numbers->chains[at] == NO_ID)
            continue;
        note_use(numbers->frames, &store->chains.items[at].stack);
        note_use(numbers->chains, &store->chains.items[at].inner);
    }
    numbers->frames_used = 0;
    for (size_t at = store->stacks.frames.count; at-- > 0;) {
        if (numbers->frames[at] == NO_ID)
            continue;
        note_use(numbers->frames, &store->stacks.frames.items[at].caller);
        numbers->frames_used++;
    }
}

static void free_unused(struct model *model, tallies *sums, struct renumbering *numbers)
{
    struct sample_store *store = &model->samples;
    raw_stacks_keep(&store->stacks, numbers->frames);
    stack_chains old = store->chains;
    store->chains = (stack_chains){0};
    VECTOR_EACH (chain, &old) {
        row_id *number = &numbers->chains[POSITION_IN(&old, chain)];
        if (*number == NO_ID)
            continue;
        renumber(numbers->frames, &chain->stack);
        renumber(numbers->chains, &chain->inner);
        struct stack_chain *kept = KEYED_AT(&store->chains, chain->stack, chain->inner);
        *kept = *chain;
        *number = POSITION_IN(&store->chains, kept);
    }
    KEYED_DEINIT(&old);
    visit_references(model, sums, numbers, renumber);
}

void subsample(struct model *model, tallies *sums)
{
    struct sample_store *store = &model->samples;
    double totals[CLOCK_COUNT] = {0};
    VECTOR_EACH (sum, sums)
        totals[clock_of(sum)] += sum->weight;
    if (sums->count > 0)
        qsort_r(sums->items, sums->count, sizeof *sums->items, compare_for_batching,
                store->stacks.frames.items);
    SCOPED(renumbering_deinit)
    struct renumbering numbers = {
        .frames = memory_zeroed(store->stacks.frames.count, sizeof *numbers.frames),
        .chains = memory_zeroed(store->chains.count, sizeof *numbers.chains)};
    // The last time's share is nearly right again, so the search starts just below it.
    double share = GREATER(store->progress.batch_share / 2, FIRST_BATCH_SHARE);
    for (find_used(model, sums, &numbers);
         (numbers.frames_used > KEPT_FRAMES || sums->count > KEPT_SUMS) && share < 1;
         find_used(model, sums, &numbers)) {
        share *= BATCH_GROWTH;
        join_batches(store, sums, totals, share);
    }
    free_unused(model, sums, &numbers);
    store->progress.batch_share = share;
    store->progress.frames_kept = store->stacks.frames.count;
    store->progress.sums_kept = sums->count;
}
