// Snapshot rows, with the shares of time on a CPU and preempted around them.
#include "model/rows/timeline.h"
#include "profile/thin.h"

#include <math.h>

// A state interval that was this close to wholly on or off its CPU needs no correction from the
// scheduler.
enum { CLEAR_MARGIN = SNAPSHOT_WHOLE / 50 };

// The snapshots of a thread that fall in one scheduler interval.
struct snapshot_slice {
    const struct sched_interval *sched_interval;
    uint64_t first, end;
    double snapshot_ticks;
    double
        blocked_share; // Of the time neither on a CPU nor queued, when a lane may also be vacant.
};

static uint64_t snapshots_in(const struct snapshot_slice *slice, const struct snapshot_run *run)
{
    return ticks_between(GREATER(run->first, slice->first), LESSER(run->end, slice->end));
}

// A long state interval knows only its mean. The part in a scheduler interval has no more time on
// or off the CPU than that scheduler interval.
static double off_cpu_share(const struct snapshot_slice *slice, const struct snapshot_run *run)
{
    double share = (double)run->off_cpu / SNAPSHOT_WHOLE;
    double length = (double)(slice->sched_interval->to - slice->sched_interval->from);
    bool covers = run->first < slice->first && run->end > slice->end;
    double overlap =
        covers ? length
               : fmin(((double)snapshots_in(slice, run) - 1) * slice->snapshot_ticks, length);
    if (overlap <= 0 || run->off_cpu <= CLEAR_MARGIN ||
        run->off_cpu >= SNAPSHOT_WHOLE - CLEAR_MARGIN)
        return share;
    return fmin(fmax(share, 1 - slice->sched_interval->cpu / overlap),
                (length - slice->sched_interval->cpu) / overlap);
}

// Of the time off the CPU in state intervals that blocked, the share that was spent queueing.
static double queued_share(const struct snapshot_slice *slice, const struct snapshot_run *runs,
                           size_t count)
{
    double forced = 0;
    for (size_t at = 0; at < count; at++)
        if (runs[at].forced)
            forced += (double)snapshots_in(slice, &runs[at]) * slice->snapshot_ticks *
                      off_cpu_share(slice, &runs[at]);
    const struct sched_interval *sched_interval = slice->sched_interval;
    double queued = fmax(sched_interval->queued - forced, 0);
    double blocked = fmax((double)(sched_interval->to - sched_interval->from) -
                              sched_interval->cpu - sched_interval->queued,
                          0);
    return queued > 0 ? queued / (queued + blocked * slice->blocked_share) : 0;
}

static void add_slice(struct timeline_builder *timeline, const struct snapshot_slice *slice,
                      const struct snapshot_run *runs, size_t count)
{
    const struct build *build = timeline->build;
    double queued = queued_share(slice, runs, count);
    for (const struct snapshot_run *run = runs; run < runs + count; run++) {
        double off_cpu = off_cpu_share(slice, run);
        double preempted = run->forced ? off_cpu : off_cpu * queued;
        if (!run->forced && preempted > 0)
            *KEYED_AT(&timeline->queued, run->cell, run->state) +=
                (double)snapshots_in(slice, run) * slice->snapshot_ticks * preempted;
        profile_add_snapshots(
            build->profile,
            (struct snapshot_row){
                .thread = timeline->thread,
                .first = (int32_t)GREATER(run->first, slice->first),
                .count = (int32_t)snapshots_in(slice, run),
                .site = build->cell_sites[run->cell],
                .opener = run->opener,
                .state = build_state(build, run->cell, run->state),
                .on_cpu = (uint8_t)(SNAPSHOT_WHOLE - lround(off_cpu * SNAPSHOT_WHOLE)),
                .preempted = (uint8_t)lround(preempted * SNAPSHOT_WHOLE),
            });
    }
}

static double blocked_share(const struct timeline_builder *timeline)
{
    const struct thread_row *row = &timeline->build->profile->threads.items[timeline->thread];
    double blocked_s = fmax(thread_lifetime_s(row) - row->cpu_s - row->preempted_s, 0);
    return row->vacant_s > 0 ? blocked_s / (blocked_s + row->vacant_s) : 1;
}

void timeline_add_snapshots(struct timeline_builder *timeline)
{
    const struct model *model = timeline->build->model;
    const struct snapshot_grid *grid = &model->run.snapshots;
    const struct thread_timeline *gathered = &model->threads.items[timeline->thread].timeline;
    const struct snapshot_run *runs = gathered->snapshots.items;
    unsigned level = model->intervals.level;
    size_t first = 0;
    VECTOR_EACH (sched_interval, &timeline->sched_intervals) {
        struct snapshot_slice slice = {
            sched_interval, snapshot_first_from(grid, level, sched_interval->from),
            snapshot_first_from(grid, level, sched_interval->to),
            ldexp((double)grid->period, (int)level), blocked_share(timeline)};
        while (first < gathered->snapshots.count && runs[first].end <= slice.first)
            first++;
        size_t end = first;
        while (end < gathered->snapshots.count && runs[end].first < slice.end)
            end++;
        if (end > first)
            add_slice(timeline, &slice, runs + first, end - first);
    }
}
