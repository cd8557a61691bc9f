#include "model/register_samples.h"

#include "base/hash.h"
#include "model/rows/build.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_KEPT = 1 << 14, MOST_HALVINGS = 63 };

void register_store_deinit(struct register_store *store)
{
    vector_deinit(&store->kept);
}

// An instant is kept with a chance of one in two to this power. Late ones stand for more time, so
// the early ones are thinned first.
static unsigned rarity(const struct register_store *store, const struct arena_registers *taken)
{
    return store->halvings - LESSER(taken->doublings, store->halvings);
}

static bool is_kept(const struct register_store *store, const struct arena_registers *taken)
{
    return hash_mix(taken->instant) % (1ULL << rarity(store, taken)) == 0;
}

static void halve(struct register_store *store)
{
    store->halvings++;
    size_t count = 0;
    VECTOR_EACH (sample, &store->kept)
        if (is_kept(store, &sample->taken))
            store->kept.items[count++] = *sample;
    store->kept.count = count;
}

void model_add_registers(struct model *model, const struct record *record,
                         const struct arena_registers *taken)
{
    struct register_store *store = &model->registers;
    row_id process = KEYED_FIND(&model->processes, record->process);
    row_id thread = KEYED_FIND(&model->threads, process, record->thread);
    if (thread == INDEX_ABSENT || model->shedding.level >= SHED_CALLERS)
        return;
    while (store->kept.count >= MOST_KEPT && store->halvings < MOST_HALVINGS)
        halve(store);
    if (store->kept.count >= MOST_KEPT || !is_kept(store, taken))
        return;
    VECTOR_PUSH(&store->kept, (struct kept_registers){
                                  .thread = thread,
                                  .cell = model_site_counters(model, thread, record->sample.cell),
                                  .time = record->sample.time,
                                  .segment_began = record->sample.segment_began,
                                  .weight = record->sample.weight,
                                  .taken = *taken});
}

static struct register_sample convert(const struct build *build, const struct kept_registers *kept)
{
    const struct model *model = build->model;
    const struct arena_registers *taken = &kept->taken;
    row_id process = model->threads.items[kept->thread].process;
    int32_t load = KEYED_FIND(&model->loads, process, code_ref_module(taken->code));
    return (struct register_sample){
        .process = process,
        .thread = kept->thread,
        .site = build->cell_sites[kept->cell],
        .instant = taken->instant,
        .time_s = build_instant(build, kept->time),
        .segment_s = build_instant(build, kept->segment_began),
        .weight_s = ldexp((double)kept->weight * 1e-9, (int)rarity(&model->registers, taken)),
        .code = taken->code,
        .bias = load == INDEX_ABSENT ? 0 : model->loads.items[load].bias,
        .partner = -1,
        .is_second = taken->pair_run_ns > 0,
        .pair_run_s = taken->pair_run_ns * 1e-9,
        .registers = &taken->registers};
}

static int compare_samples(const void *left, const void *right)
{
    const struct register_sample *a = left, *b = right;
    if (a->process != b->process)
        return ORDER(a->process, b->process);
    if (a->instant != b->instant)
        return ORDER(a->instant, b->instant);
    return a->thread != b->thread ? ORDER(a->thread, b->thread) : ORDER(a->time_s, b->time_s);
}

// A second sample whose first found no room in the ring is left out.
static void link_pairs(register_samples *samples)
{
    size_t count = 0;
    VECTOR_EACH (sample, samples) {
        struct register_sample *first = count ? &samples->items[count - 1] : NULL;
        if (sample->is_second) {
            if (!first || first->is_second || first->thread != sample->thread ||
                first->instant != sample->instant)
                continue;
            first->partner = (int32_t)count;
            first->pair_run_s = sample->pair_run_s;
            sample->partner = (int32_t)count - 1;
        }
        samples->items[count++] = *sample;
    }
    samples->count = count;
}

register_samples register_samples_build(const struct build *build)
{
    register_samples samples = {0};
    VECTOR_EACH (kept, &build->model->registers.kept)
        VECTOR_PUSH(&samples, convert(build, kept));
    VECTOR_SORT(&samples, compare_samples);
    link_pairs(&samples);
    return samples;
}
