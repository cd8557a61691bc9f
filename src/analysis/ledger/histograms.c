#include "analysis/ledger/histograms.h"

#include <math.h>

const char *const band_names[BAND_COUNT] = {"idle", "poor", "ok", "ideal", "over"};

// A run at one snapshot, or the change from the snapshot before.
struct moment {
    int32_t alive, kept;     // Threads.
    int32_t on_cpu, running; // Working threads, in shares of SNAPSHOT_WHOLE.
};

struct snapshot_range {
    row_id head; // Of the chain of its rows.
    int32_t first, end;
};

double usable_cpus(const struct run_row *run)
{
    return fmin(GREATER(run->allowed_cpus, 1), ceil(run->quota_cpus));
}

double histograms_share(const struct histograms *histograms, double time_s)
{
    return time_s / histograms->elapsed_s;
}

enum band band_of(struct bands bands, size_t threads)
{
    double share = (double)threads / bands.target - 1e-9;
    if (threads == 0)
        return BAND_IDLE;
    if (share <= bands.poor_to)
        return BAND_POOR;
    if (share <= bands.ok_to)
        return BAND_OK;
    return share <= 1 ? BAND_IDEAL : BAND_OVER;
}

static void note_change(struct moment *moment, struct query *query, const struct snapshot_row *row,
                        int sign)
{
    moment->alive += sign;
    if (row->site != NO_ID && !query->filter->sites[row->site])
        return;
    moment->kept += sign;
    if (row->state == STATE_WORK) {
        moment->on_cpu += sign * row->on_cpu;
        moment->running += sign * (row->on_cpu + row->preempted);
    }
}

// The threads' shares give an expected number, which is split between the whole ones around it.
static void add_moment(struct histogram *histogram, int32_t shares, double time_s)
{
    size_t below = shares / SNAPSHOT_WHOLE;
    int32_t rest = shares % SNAPSHOT_WHOLE;
    while (histogram->time_s.count <= below + (rest > 0))
        (void)VECTOR_ADD(&histogram->time_s);
    histogram->time_s.items[below] += time_s * (SNAPSHOT_WHOLE - rest) / SNAPSHOT_WHOLE;
    if (rest)
        histogram->time_s.items[below + 1] += time_s * rest / SNAPSHOT_WHOLE;
}

static void add_run(struct histograms *histograms, struct query *query,
                    const struct rank_timing *rank, struct snapshot_range range, const row_id *next)
{
    const struct profile *profile = query->profile;
    size_t count = (size_t)(range.end - range.first);
    SCOPED(free_pointer) struct moment *moments = memory_zeroed(count + 1, sizeof *moments);
    for (row_id id = range.head; id != NO_ID; id = next[id]) {
        const struct snapshot_row *row = &profile->snapshots.items[id];
        note_change(&moments[row->first - range.first], query, row, 1);
        note_change(&moments[row->first - range.first + row->count], query, row, -1);
    }
    size_t snapshots = moments->alive > 0;
    for (struct moment *now = moments + 1; now < moments + count; now++) {
        *now = (struct moment){now->alive + now[-1].alive, now->kept + now[-1].kept,
                               now->on_cpu + now[-1].on_cpu, now->running + now[-1].running};
        snapshots += now->alive > 0;
    }
    const struct run_span *run = &query->processes.runs[rank->run];
    double each_s = (run->ended_s - run->began_s) / (double)snapshots / query->rank_count;
    double snapshot_s = profile->runs.items[rank->run].snapshot_s;
    bool by_time = query->filter->parts & FILTER_TIME;
    for (size_t i = 0; i < count; i++) {
        double from_s = (double)(range.first + i) * snapshot_s;
        double share = by_time ? filter_time_share(query->filter, from_s, from_s + snapshot_s) : 1;
        if (!moments[i].kept || share == 0)
            continue;
        add_moment(&histograms->cpu_usage, moments[i].on_cpu, each_s * share);
        add_moment(&histograms->concurrency, moments[i].running, each_s * share);
        histograms->elapsed_s += each_s * share;
    }
}

static void add_runs(struct histograms *histograms, struct query *query,
                     const struct timing *timing)
{
    const struct profile *profile = query->profile;
    SCOPED(free_pointer) row_id *next = memory_zeroed(profile->snapshots.count, sizeof *next);
    SCOPED(free_pointer)
    struct snapshot_range *ranges = memory_zeroed(profile->runs.count, sizeof *ranges);
    for (size_t run = 0; run < profile->runs.count; run++)
        ranges[run] = (struct snapshot_range){.head = NO_ID, .first = INT32_MAX};
    VECTOR_EACH (row, &profile->snapshots) {
        if (!processes_take_part(&query->processes, query->filter, row->thread) || row->count <= 0)
            continue;
        row_id process = profile->threads.items[row->thread].process;
        struct snapshot_range *range = &ranges[profile->processes.items[process].run];
        row_id id = (row_id)(row - profile->snapshots.items);
        next[id] = range->head;
        *range = (struct snapshot_range){id, LESSER(range->first, row->first),
                                         GREATER(range->end, row->first + row->count)};
    }
    VECTOR_EACH (rank, &timing->ranks)
        if (ranges[rank->run].head != NO_ID && query_role(query, rank->process)->is_measured)
            add_run(histograms, query, rank, ranges[rank->run], next);
}

static void finish(struct histogram *histogram, const struct histograms *both, size_t length)
{
    while (histogram->time_s.count < length)
        (void)VECTOR_ADD(&histogram->time_s);
    double sum = 0;
    for (size_t threads = 0; threads < length; threads++) {
        histogram->band_s[band_of(both->bands, threads)] += histogram->time_s.items[threads];
        sum += (double)threads * histogram->time_s.items[threads];
    }
    histogram->mean = length ? sum / both->elapsed_s : NAN;
}

void histograms_init(struct histograms *histograms, struct query *query,
                     const struct timing *timing, struct bands bands)
{
    *histograms = (struct histograms){.bands = bands};
    if (!bands.ok_to) {
        histograms->bands.poor_to = 0.5;
        histograms->bands.ok_to = 0.85;
    }
    if (!bands.target)
        VECTOR_EACH (rank, &timing->ranks)
            histograms->bands.target =
                fmax(histograms->bands.target, usable_cpus(&query->profile->runs.items[rank->run]));
    // Snapshots have no stacks.
    if (!(query->filter->parts & FILTER_STACKS))
        add_runs(histograms, query, timing);
    size_t length = histograms->concurrency.time_s.count;
    if (length)
        length = GREATER(length, (size_t)timing->most.threads + 1);
    finish(&histograms->cpu_usage, histograms, length);
    finish(&histograms->concurrency, histograms, length);
    histograms->differ = histograms->concurrency.mean - histograms->cpu_usage.mean >
                         0.1 * fmax(histograms->concurrency.mean, 1);
}

void histograms_deinit(struct histograms *histograms)
{
    vector_deinit(&histograms->cpu_usage.time_s);
    vector_deinit(&histograms->concurrency.time_s);
}
