#include "model/gather/samples.h"

#include "model/gather/subsampling.h"
#include "model/state.h"
#include "profile/thin.h"

#include <math.h>
#include <string.h>

enum {
    FINEST_BUCKETS_PER_SECOND = 200,
    MOST_LEVELS = 256,
    SWEEP_WORTH = 8, // A sweep must have an eighth as much that is new as it has to go through.
};

void samples_deinit(struct sample_store *store)
{
    KEYED_DEINIT(&store->stacks.frames);
    KEYED_DEINIT(&store->chains);
    KEYED_DEINIT(&store->settled);
    KEYED_DEINIT(&store->waiting);
    KEYED_DEINIT(&store->ended);
    KEYED_DEINIT(&store->ended_earlier);
    KEYED_DEINIT(&store->segments);
    KEYED_DEINIT(&store->segments_earlier);
}

uint64_t samples_bucket_ticks(const struct model *model)
{
    return model->run.ticks_per_second / FINEST_BUCKETS_PER_SECOND
           << model->samples.progress.doublings;
}

static int32_t bucket_at(const struct model *model, uint64_t time)
{
    uint64_t elapsed = ticks_between(model->run.snapshots.origin, time);
    return (int32_t)LESSER(elapsed / samples_bucket_ticks(model), INT32_MAX);
}

static void add_totals(void *into, const void *from)
{
    struct sample_sum *sum = into;
    const struct sample_sum *part = from;
    sum->count += part->count;
    sum->weight += part->weight;
    sum->idle_blame += part->idle_blame;
    sum->lock_blame += part->lock_blame;
}

static void add_tally(struct sample_store *store, const struct sample_sum *tally)
{
    tallies *table = tally->key.awaited_team ? &store->waiting : &store->settled;
    struct sample_sum *sum = UPSERT(&table->index, table, &tally->key, sizeof tally->key);
    sum->key = tally->key;
    add_totals(sum, tally);
}

static void await(struct sample_sum_key *key, struct instance_key instance)
{
    key->awaited_team = instance.team;
    key->awaited_begin = instance.team ? instance.begin : 0;
    key->segment_began = 0;
}

static double waiters(float count)
{
    return isfinite(count) && count > 0 ? count : 0;
}

static void tally_sample(struct model *model, row_id thread, row_id cell, row_id stack,
                         const struct arena_sample *sample)
{
    bool is_event = sample->kind == SAMPLE_EVENT;
    if (is_event && sample->event >= model->profile->events.count)
        return;
    double weight = (double)sample->weight;
    struct sample_sum tally = {
        .key =
            {
                .bucket = bucket_at(model, sample->time),
                .labels = NO_ID,
                .thread = thread,
                .stack = stack,
                .cell = cell,
                .held_cell = NO_ID,
                .chain = NO_ID,
                .outer_cell = sample->instance.team ? cell : NO_ID,
                .duration = -1,
                .kind = sample->kind,
                .event = is_event ? sample->event : 0,
                .state = model_state(sample->state),
                .complete = sample->complete,
            },
        .count = 1,
        .weight = weight,
        .idle_blame = is_event ? 0 : weight * waiters(sample->idle_waiters),
        .lock_blame = is_event ? 0 : weight * waiters(sample->lock_waiters),
    };
    if (tally.lock_blame > 0 && sample->held_cell)
        tally.key.held_cell = model_site_counters(model, thread, sample->held_cell);
    await(&tally.key, sample->instance);
    if (sample->instance.team && sample->state == STATE_WORK)
        tally.key.segment_began = sample->segment_began;
    add_tally(&model->samples, &tally);
}

static void place_sample(struct model *model, row_id thread, const struct arena_sample *sample)
{
    model->threads.items[thread].sampled_ns += (double)sample->weight;
    struct model_placement *placement = KEYED_AT(&model->placements, thread, sample->cpu);
    placement->thread = thread;
    placement->cpu = sample->cpu;
    placement->nanoseconds += (double)sample->weight;
}

void gather_sample(struct model *model, row_id thread, const struct record *record)
{
    const struct arena_sample *sample = &record->sample;
    if (sample->kind > SAMPLE_OPENER || model->shedding.level >= SHED_SAMPLES)
        return;
    row_id process = model->threads.items[thread].process;
    // An opener's stack is shared by all samples of its region, so it is worth its memory.
    bool shed_callers = model->shedding.level >= SHED_CALLERS && sample->kind < SAMPLE_INSTANCE;
    row_id stack = raw_stacks_add(&model->samples.stacks, process, record, shed_callers);
    row_id cell = model_site_counters(model, thread, sample->cell);
    struct model_team *team = model_team(model, process, sample->instance.team);
    team->newest_begin = GREATER(team->newest_begin, sample->instance.begin);

    if (sample->kind == SAMPLE_INSTANCE)
        *KEYED_AT(&model->samples.ended, process, sample->instance.team, sample->instance.begin) =
            (struct ended_instance){sample->outer, cell, stack,
                                    sample->weight ? (int32_t)duration_bucket(sample->weight) : -1};
    if (sample->kind >= SAMPLE_INSTANCE)
        model->cells.items[cell].opener_stack = stack;
    else
        tally_sample(model, thread, cell, stack, sample);
    if (sample->kind == SAMPLE_USER || sample->kind == SAMPLE_KERNEL)
        place_sample(model, thread, sample);
}

void samples_end_segment(struct model *model, row_id region, row_id segments, uint64_t began)
{
    *KEYED_AT(&model->samples.segments, region, began) = segments;
}

static void follow_segment(const struct sample_store *store, struct sample_sum_key *key)
{
    const ended_segments *generations[] = {&store->segments, &store->segments_earlier};
    for (size_t at = 0; at < COUNT_OF(generations) && key->segment_began; at++) {
        int32_t found = KEYED_FIND(generations[at], key->cell, key->segment_began);
        if (found != INDEX_ABSENT) {
            key->cell = generations[at]->items[found];
            key->segment_began = 0;
        }
    }
}

static const struct ended_instance *find_awaited(const struct sample_store *store, row_id process,
                                                 const struct sample_sum_key *key)
{
    const ended_instances *generations[] = {&store->ended, &store->ended_earlier};
    for (size_t at = 0; at < COUNT_OF(generations); at++) {
        int32_t found = KEYED_FIND(generations[at], process, key->awaited_team, key->awaited_begin);
        if (found != INDEX_ABSENT)
            return &generations[at]->items[found];
    }
    return NULL;
}

static void step_outward(struct model *model, struct sample_sum_key *key,
                         const struct ended_instance *instance)
{
    if (key->duration < 0)
        key->duration = instance->duration;
    // The opener's own stack already goes through the fork.
    if (model->cells.items[instance->cell].thread != model->cells.items[key->outer_cell].thread) {
        struct stack_chain *chain = KEYED_AT(&model->samples.chains, instance->stack, key->chain);
        *chain = (struct stack_chain){instance->stack, key->chain};
        key->chain = POSITION_IN(&model->samples.chains, chain);
    }
    key->outer_cell = instance->outer.team ? instance->cell : NO_ID;
    await(key, instance->outer);
}

static void follow_instances(struct model *model, struct sample_sum_key *key, bool last_chance)
{
    row_id process = model->threads.items[key->thread].process;
    const struct ended_instance *instance;
    for (int level = 0; level < MOST_LEVELS && key->awaited_team &&
                        (instance = find_awaited(&model->samples, process, key));
         level++)
        step_outward(model, key, instance);
    if (last_chance ||
        key->awaited_begin < model_team(model, process, key->awaited_team)->stale_before)
        await(key, (struct instance_key){0});
}

static void sweep(struct model *model, bool last_chance)
{
    struct sample_store *store = &model->samples;
    tallies waiting = store->waiting;
    store->waiting = (tallies){0};
    VECTOR_EACH (tally, &waiting) {
        follow_segment(store, &tally->key);
        follow_instances(model, &tally->key, last_chance);
        add_tally(store, tally);
    }
    KEYED_DEINIT(&waiting);
    store->progress.waiting_after_sweep = store->waiting.count;

    KEYED_DEINIT(&store->ended_earlier);
    store->ended_earlier = store->ended;
    store->ended = (ended_instances){0};
    KEYED_DEINIT(&store->segments_earlier);
    store->segments_earlier = store->segments;
    store->segments = (ended_segments){0};
    VECTOR_EACH (team, &model->teams)
        team->stale_before = team->newest_begin;
}

static int compare_but_for_time(const void *left, const void *right)
{
    const struct sample_sum *a = left, *b = right;
    size_t rest = sizeof a->key.bucket;
    return memcmp((const char *)&a->key + rest, (const char *)&b->key + rest, sizeof a->key - rest);
}

// Takes all sums out of the store, as a plain vector.
static tallies take_sums(struct sample_store *store)
{
    tallies all = store->settled;
    index_deinit(&all.index);
    VECTOR_EACH (sum, &store->waiting)
        VECTOR_PUSH(&all, *sum);
    KEYED_DEINIT(&store->waiting);
    store->settled = store->waiting = (tallies){0};
    return all;
}

static void return_sums(struct sample_store *store, tallies *all)
{
    VECTOR_EACH (sum, all)
        add_tally(store, sum);
    free(all->items);
    store->progress.waiting_after_sweep = store->waiting.count;
}

// Thins once the sums have grown by half, so that its cost for each sample stays small.
static void thin_if_due(struct model *model, uint64_t now)
{
    struct sample_store *store = &model->samples;
    size_t budget =
        model->shedding.level >= SHED_CALLERS ? 0 : thin_run_budget(model->threads.count).samples;
    if (store->settled.count + store->waiting.count <=
        GREATER(budget, store->progress.after_thinning) * 3 / 2)
        return;
    tallies all = take_sums(store);
    // A sample with a damaged time must not make the run look longer than it is.
    VECTOR_EACH (sum, &all)
        sum->key.bucket = LESSER(sum->key.bucket, bucket_at(model, now));

    struct sample_rows rows = {.items = all.items,
                               .count = all.count,
                               .row_size = sizeof *all.items,
                               .bucket_offset = offsetof(struct sample_sum, key.bucket),
                               .compare = compare_but_for_time,
                               .add = add_totals};
    store->progress.doublings += (unsigned)thin_samples(&rows, budget);
    store->progress.after_thinning = all.count = rows.count;
    return_sums(store, &all);
}

static void subsample_store(struct model *model)
{
    struct sample_store *store = &model->samples;
    tallies all = take_sums(store);
    subsample(model, &all);
    store->progress.after_thinning = LESSER(store->progress.after_thinning, all.count);
    return_sums(store, &all);
}

void samples_advance(struct model *model, uint64_t now)
{
    struct sample_store *store = &model->samples;
    size_t news = store->ended.count + store->segments.count + store->waiting.count -
                  store->progress.waiting_after_sweep;
    // Sweeps are a second apart, which is how long a record may lag behind another.
    if (ticks_between(store->progress.swept_at, now) >= model->run.ticks_per_second &&
        news * SWEEP_WORTH >= store->waiting.count) {
        store->progress.swept_at = now;
        sweep(model, false);
        thin_if_due(model, now);
    }
    if (subsampling_is_due(store))
        subsample_store(model);
}

void samples_finish(struct model *model)
{
    sweep(model, true);
    // Otherwise the profile's size would depend on how long ago the last subsampling was.
    if (model->samples.progress.batch_share > 0 || subsampling_is_due(&model->samples))
        subsample_store(model);
}
