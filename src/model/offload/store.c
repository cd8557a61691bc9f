#include "model/offload/store.h"

#include "model/state.h"

enum { MOST_DEVICE_SNAPSHOTS = 2048, MOST_DEVICE_INTERVALS = 1 << 18 };

void offload_store_deinit(struct offload_store *store)
{
    KEYED_DEINIT(&store->variables);
    KEYED_DEINIT(&store->counters);
    KEYED_DEINIT(&store->clues);
    vector_deinit(&store->intervals);
}

void gather_mapped_variable(struct model *model, row_id thread, const struct record *record)
{
    row_id cell = model_site_counters(model, thread, record->mapped.cell);
    *KEYED_AT(&model->offload.variables, model->threads.items[thread].process, record->mapped.ref) =
        (struct model_mapped_variable){record->mapped.variable, cell,
                                       model_string(model, record->strings[0])};
}

void model_add_variable_clue(struct model *model, const struct record *record,
                             const struct arena_variable_clue *clue,
                             const struct arch_registers *caller)
{
    row_id process = KEYED_FIND(&model->processes, record->process);
    row_id variable = KEYED_FIND(&model->offload.variables, process, record->mapped.ref);
    if (variable != INDEX_ABSENT)
        *KEYED_AT(&model->offload.clues, variable) = (struct model_variable_clue){*clue, *caller};
}

void gather_device_counters(struct model *model, row_id thread, const struct record *record)
{
    const struct arena_device_counters *account = &record->device.counters;
    row_id process = model->threads.items[thread].process;
    row_id variable = KEYED_FIND(&model->offload.variables, process, record->device.variable);
    if (variable != INDEX_ABSENT && account->operation < DEVICE_OPERATION_COUNT &&
        account->remark < REMARK_COUNT)
        *KEYED_AT(&model->offload.counters, process, record->device.ref) =
            (struct model_device_counters){*account, variable};
}

static bool holds_snapshot(const struct model *model, struct model_device_interval interval)
{
    const struct snapshot_grid *grid = &model->run.snapshots;
    return snapshot_first_from(grid, model->offload.level, interval.from) <
           snapshot_first_from(grid, model->offload.level, interval.to);
}

void offload_store_advance(struct model *model, uint64_t time)
{
    struct offload_store *store = &model->offload;
    unsigned before = store->level;
    while (snapshot_first_from(&model->run.snapshots, store->level, time) > MOST_DEVICE_SNAPSHOTS)
        store->level++;
    if (store->level == before)
        return;
    size_t kept = 0;
    VECTOR_EACH (interval, &store->intervals)
        if (holds_snapshot(model, *interval))
            store->intervals.items[kept++] = *interval;
    store->intervals.count = kept;
}

void gather_device_interval(struct model *model, row_id thread,
                            const struct arena_state_interval *interval)
{
    struct model_device_interval kept = {interval->from, interval->to,
                                         model->threads.items[thread].process, interval->cell};
    offload_store_advance(model, model->last_clock.ticks);
    if (holds_snapshot(model, kept) && model->offload.intervals.count < MOST_DEVICE_INTERVALS)
        VECTOR_PUSH(&model->offload.intervals, kept);
}
