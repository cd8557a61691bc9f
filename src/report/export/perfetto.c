// Trace-event JSON, as Perfetto and Chromium read it. It is written an event at a time, since a
// wide run has millions.
#include "protocol/sites.h"
#include "query/places.h"
#include "query/tally.h"
#include "report/export/stack_formats.h"
#include "report/json.h"

// The kernel's ids lie below this number, so higher ones are free for other tracks.
enum { BEYOND_KERNEL_IDS = 1 << 22 };

struct perfetto_trace {
    FILE *file;
    const struct filter *filter;
    const struct profile *profile;
    double earliest_start;
    int32_t *pids; // By process.
    size_t events;
    struct pool pool;
};

struct perfetto_slice {
    const char *name, *category;
    row_id process;
    int32_t tid;
    double from_s, to_s;
};

static const struct run_row *run_of(const struct perfetto_trace *trace, row_id process)
{
    return &trace->profile->runs.items[trace->profile->processes.items[process].run];
}

// Whole microseconds, so that slices which touch do not overlap by rounding.
static json_int_t timestamp(const struct perfetto_trace *trace, row_id process, double instant_s)
{
    double late_s = run_of(trace, process)->started_at - trace->earliest_start;
    return llround(fmin(fmax(1e6 * (late_s + instant_s), 0), 1e18));
}

// Takes over `details`, which may be NULL.
static json_t *event_create(const struct perfetto_trace *trace, const char *phase,
                            struct perfetto_slice slice, json_t *details)
{
    return json_pack("{ss so ss si si sI so*}", "ph", phase, "name", json_from_text(slice.name),
                     "cat", slice.category, "pid", trace->pids[slice.process], "tid", slice.tid,
                     "ts", timestamp(trace, slice.process, slice.from_s), "args", details);
}

static void write_event(struct perfetto_trace *trace, json_t *event)
{
    fputs(trace->events++ ? ",\n" : "\n", trace->file);
    json_dumpf(event, trace->file, JSON_COMPACT | JSON_REAL_PRECISION(9));
    json_decref(event);
}

static void write_name(struct perfetto_trace *trace, const char *kind, row_id process, int32_t tid,
                       const char *name)
{
    struct perfetto_slice slice = {
        .name = kind, .category = "__metadata", .process = process, .tid = tid};
    write_event(trace,
                event_create(trace, "M", slice, json_pack("{so}", "name", json_from_text(name))));
}

static void write_slice(struct perfetto_trace *trace, struct perfetto_slice slice, json_t *details)
{
    slice.from_s = fmax(slice.from_s, trace->filter->from_s);
    slice.to_s = fmin(slice.to_s, trace->filter->to_s);
    json_int_t length =
        timestamp(trace, slice.process, slice.to_s) - timestamp(trace, slice.process, slice.from_s);
    json_t *event = event_create(trace, "X", slice, details);
    json_object_set_new(event, "dur", json_integer(length));
    if (length > 0)
        write_event(trace, event);
    else
        json_decref(event);
}

// Processes on different hosts may share a pid, and so do the processes before and after an exec.
static void write_processes(struct perfetto_trace *trace)
{
    SCOPED(index_deinit) struct index taken = {0};
    VECTOR_EACH (process, &trace->profile->processes) {
        row_id id = process - trace->profile->processes.items;
        int32_t pid = process->pid;
        if (index_find(&taken, &pid, sizeof pid) != INDEX_ABSENT)
            pid = BEYOND_KERNEL_IDS + id;
        index_add(&taken, &pid, sizeof pid, NULL);
        trace->pids[id] = pid;
        int32_t rank = run_of(trace, id)->rank;
        if (trace->filter->processes[id])
            write_name(trace, "process_name", id, process->pid,
                       rank < 0 ? process->command
                                : pool_format(&trace->pool, "rank %d: %s", rank, process->command));
    }
}

static void write_threads(struct perfetto_trace *trace)
{
    VECTOR_EACH (thread, &trace->profile->threads) {
        row_id id = thread - trace->profile->threads.items;
        if (trace->filter->threads[id])
            write_name(trace, "thread_name", thread->process, thread->tid,
                       pool_format(&trace->pool, "thread %d %s", trace->filter->thread_numbers[id],
                                   thread->name));
    }
}

static void write_phases(struct perfetto_trace *trace)
{
    SCOPED(index_deinit) struct index tracks = {0};
    VECTOR_EACH (phase, &trace->profile->phases) {
        if (!trace->filter->processes[phase->process])
            continue;
        // A pause need not nest within a phase, and slices of one track must.
        int32_t key[] = {phase->process, phase->paused};
        bool added;
        int32_t tid = 2 * BEYOND_KERNEL_IDS + index_add(&tracks, key, sizeof key, &added);
        if (added)
            write_name(trace, "thread_name", phase->process, tid,
                       phase->paused ? "pauses" : "phases");
        write_slice(trace,
                    (struct perfetto_slice){phase->paused ? "paused" : phase->name, "phase",
                                            phase->process, tid, phase->from_s, phase->to_s},
                    NULL);
    }
}

static void write_devices(struct perfetto_trace *trace)
{
#define AS_NAME(id, name) #name,
    static const char *const names[] = {DEVICE_OPERATIONS(AS_NAME)};
    SCOPED(index_deinit) struct index tracks = {0};
    VECTOR_EACH (row, &trace->profile->device_activity) {
        row_id process = trace->profile->sites.items[row->site].process;
        if (!trace->filter->processes[process] || !trace->filter->sites[row->site])
            continue;
        int32_t key[] = {process, row->device}, tid = 3 * BEYOND_KERNEL_IDS + row->device;
        bool added;
        index_add(&tracks, key, sizeof key, &added);
        SCOPED(pool_deinit) struct pool pool = {0};
        if (added)
            write_name(trace, "thread_name", process, tid,
                       pool_format(&pool, "device %d", row->device));
        const char *construct = source_location_of_site(trace->profile, &pool, row->site).name;
        write_slice(trace,
                    (struct perfetto_slice){names[row->operation], "device", process, tid,
                                            row->from_s, row->to_s},
                    json_pack("{so}", "construct", json_from_text(construct)));
    }
}

static struct perfetto_slice slice_of(const struct perfetto_trace *trace,
                                      const struct snapshot_row *first,
                                      const struct snapshot_row *last)
{
    const struct thread_row *thread = &trace->profile->threads.items[first->thread];
    double snapshot_s = run_of(trace, thread->process)->snapshot_s;
    return (struct perfetto_slice){
        .name = thread_states[first->state].name,
        .category = "state",
        .process = thread->process,
        .tid = thread->tid,
        .from_s = fmax(first->first * snapshot_s, thread->began_s),
        .to_s = fmin(((double)last->first + last->count) * snapshot_s, thread->ended_s)};
}

static void write_state(struct perfetto_trace *trace, const struct snapshot_row *snapshot)
{
    json_t *details = json_pack("{sf sf}", "on_cpu", (double)snapshot->on_cpu / SNAPSHOT_WHOLE,
                                "preempted", (double)snapshot->preempted / SNAPSHOT_WHOLE);
    const struct site_row *site =
        snapshot->site == NO_ID ? NULL : &trace->profile->sites.items[snapshot->site];
    if (site && site->region != snapshot->site) {
        SCOPED(pool_deinit) struct pool pool = {0};
        const char *construct =
            pool_format(&pool, "%s %s", site_kind_names[site->kind],
                        source_location_of_site(trace->profile, &pool, snapshot->site).where);
        json_object_set_new(details, "construct", json_from_text(construct));
    }
    write_slice(trace, slice_of(trace, snapshot, snapshot), details);
}

static bool is_kept(const struct perfetto_trace *trace, const struct snapshot_row *snapshot)
{
    return filter_keeps(trace->filter, snapshot->thread, snapshot->site, snapshot->state);
}

static row_id region_of(const struct perfetto_trace *trace, const struct snapshot_row *snapshot)
{
    return snapshot->site == NO_ID ? NO_ID : trace->profile->sites.items[snapshot->site].region;
}

static bool continues_region(const struct perfetto_trace *trace,
                             const struct snapshot_row *snapshot)
{
    const struct snapshot_row *before = snapshot - 1;
    return is_kept(trace, snapshot) && snapshot->thread == before->thread &&
           snapshot->first == (int64_t)before->first + before->count &&
           region_of(trace, snapshot) == region_of(trace, before);
}

// Each stay in a region is a slice, with a slice for each state below it.
static void write_snapshots(struct perfetto_trace *trace)
{
    const struct snapshot_row *snapshots = trace->profile->snapshots.items;
    size_t count = trace->profile->snapshots.count;
    for (size_t first = 0, end; first < count; first = end) {
        end = first + 1;
        if (!is_kept(trace, &snapshots[first]))
            continue;
        while (end < count && continues_region(trace, &snapshots[end]))
            end++;
        SCOPED(pool_deinit) struct pool pool = {0};
        row_id region = region_of(trace, &snapshots[first]);
        struct perfetto_slice stay = slice_of(trace, &snapshots[first], &snapshots[end - 1]);
        stay.name = region == NO_ID ? "[unknown]"
                                    : source_location_of_site(trace->profile, &pool, region).name;
        stay.category = "region";
        write_slice(trace, stay, NULL);
        for (size_t at = first; at < end; at++)
            write_state(trace, &snapshots[at]);
    }
}

// Samples know their time only to a bucket, so each function has one mark in a bucket's middle.
static void write_samples(struct perfetto_trace *trace, const struct weights *weights,
                          enum code_grouping grouping)
{
    struct mark {
        int32_t thread, bucket, function;
    };
    SCOPED(tally_deinit) struct tally marks = {0};
    VECTOR_EACH (weight, &weights->rows) {
        struct mark mark = {weight->thread, weight->sample ? weight->sample->bucket : 0,
                            code_grouped_function(weights->tree, weight->node, grouping)};
        tally_add(&marks, &mark, sizeof mark, weight->amount.value);
    }
    for (size_t at = 0; at < marks.sums.count; at++) {
        const struct mark *mark = marks.keys.keys.items[at].bytes;
        const struct thread_row *thread = &trace->profile->threads.items[mark->thread];
        double middle_s = (mark->bucket + 0.5) * run_of(trace, thread->process)->bucket_s;
        struct perfetto_slice slice = {.name = weights->tree->functions.items[mark->function].name,
                                       .category = "sample",
                                       .process = thread->process,
                                       .tid = thread->tid,
                                       .from_s =
                                           fmin(fmax(middle_s, thread->began_s), thread->ended_s)};
        const char *key = weights->measure.kind == MEASURE_EVENT ? "self_events" : "self_s";
        write_event(trace,
                    event_create(trace, "i", slice,
                                 json_pack("{so}", key, json_from_number(marks.sums.items[at]))));
    }
}

void export_perfetto(FILE *file, const struct weights *weights, const struct filter *filter,
                     enum code_grouping grouping)
{
    const struct profile *profile = filter->profile;
    struct perfetto_trace trace = {
        .file = file, .filter = filter, .profile = profile, .earliest_start = INFINITY};
    trace.pids = pool_zeroed(&trace.pool, profile->processes.count, sizeof *trace.pids);
    VECTOR_EACH (run, &profile->runs)
        trace.earliest_start = fmin(trace.earliest_start, run->started_at);
    fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[", file);
    write_processes(&trace);
    write_threads(&trace);
    write_phases(&trace);
    write_devices(&trace);
    write_snapshots(&trace);
    write_samples(&trace, weights, grouping);
    fputs("\n]}\n", file);
    pool_deinit(&trace.pool);
}
