// Rows for what target constructs did with devices, and for each device's track.
#include "model/offload/names.h"

#include <math.h>

static void add_operations(struct build *build)
{
    const struct offload_store *store = &build->model->offload;
    SCOPED(free_pointer) struct mapped_name *names = mapped_names_of(build);
    VECTOR_EACH (counters, &store->counters) {
        const struct arena_device_counters *account = &counters->account;
        const struct model_mapped_variable *variable = &store->variables.items[counters->variable];
        if (account->count == 0 && account->ticks == 0)
            continue;
        *VECTOR_ADD(&build->profile->device_operations) = (struct device_operation_row){
            .thread = build->model->cells.items[variable->cell].thread,
            .site = build->cell_sites[variable->cell],
            .device = GREATER(account->device, NO_DEVICE),
            .operation = account->operation,
            .remark = account->remark,
            .item = GREATER(variable->account.item, NO_MAP_ITEM),
            .variable = names[counters->variable].variable,
            .section = names[counters->variable].section,
            .count = model_count(account->count),
            .bytes = model_count(account->bytes),
            .unproved = model_count(account->unproved),
            .peak_bytes = model_count(account->peak_bytes),
            .time_s = build_seconds(build, account->ticks),
            .shortest_s = build_seconds(build, account->shortest),
            .unread_s = build_seconds(build, account->unread),
            .is_nowait = variable->account.is_nowait != 0,
        };
    }
}

// The snapshots from `first` up to `end` found a device in one operation.
struct device_snapshots {
    row_id process, site;
    int32_t device, operation;
    uint64_t first, end;
};

static int by_device_and_time(const void *left, const void *right)
{
    const struct device_snapshots *a = left, *b = right;
    int order = ORDER(a->process, b->process);
    order = order ? order : ORDER(a->device, b->device);
    order = order ? order : ORDER(a->first, b->first);
    return order ? order : ORDER(a->operation, b->operation);
}

// Where threads keep one device busy at once, the operation that began first stands for all.
static void add_track_rows(struct build *build, const struct device_snapshots *runs, size_t count)
{
    struct profile *profile = build->profile;
    double snapshot_s = ldexp(build_seconds(build, build->model->run.snapshots.period),
                              (int)build->model->offload.level);
    struct device_snapshots last = {.process = NO_ID};
    for (size_t at = 0; at < count; at++) {
        struct device_snapshots run = runs[at];
        bool is_same_track = run.process == last.process && run.device == last.device;
        run.first = is_same_track ? GREATER(run.first, last.end) : run.first;
        if (run.first >= run.end)
            continue;
        if (!is_same_track || run.first > last.end || run.site != last.site ||
            run.operation != last.operation)
            VECTOR_PUSH(&profile->device_activity,
                        (struct device_activity_row){.site = run.site,
                                                     .device = run.device,
                                                     .from_s = (double)run.first * snapshot_s,
                                                     .operation = run.operation});
        profile->device_activity.items[profile->device_activity.count - 1].to_s =
            (double)run.end * snapshot_s;
        last = run;
    }
}

static void add_activity(struct build *build)
{
    struct model *model = build->model;
    const struct offload_store *store = &model->offload;
    const struct snapshot_grid *grid = &model->run.snapshots;
    offload_store_advance(model, build->end);
    SCOPED(vector_deinit) VECTOR(struct device_snapshots) runs = {0};
    VECTOR_EACH (interval, &store->intervals) {
        int32_t at = KEYED_FIND(&store->counters, interval->process, interval->counters);
        const struct model_device_counters *counters =
            at == INDEX_ABSENT ? NULL : &store->counters.items[at];
        if (!counters || counters->account.device < 0 ||
            !device_operation_is_activity(counters->account.operation))
            continue;
        *VECTOR_ADD(&runs) = (struct device_snapshots){
            interval->process,
            build->cell_sites[store->variables.items[counters->variable].cell],
            counters->account.device,
            counters->account.operation,
            snapshot_first_from(grid, store->level, build_within(build, interval->from)),
            snapshot_first_from(grid, store->level, build_within(build, interval->to))};
    }
    VECTOR_SORT(&runs, by_device_and_time);
    add_track_rows(build, runs.items, runs.count);
}

void build_offload(struct build *build)
{
    add_operations(build);
    add_activity(build);
}
