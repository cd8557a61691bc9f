// Probe rows, with the shares of time on a CPU and preempted around them.
#include "model/rows/timeline.h"
#include "profile/thin.h"

#include <math.h>

// A stretch that was this close to wholly on or off its CPU needs no correction from a window.
enum { CLEAR_MARGIN = PROBE_WHOLE / 50 };

// The probes of a thread that fall in one window.
struct snapshot_slice {
    const struct window *window;
    uint64_t first, end;
    double probe_ticks;
};

static uint64_t probes_in(const struct snapshot_slice *slice, const struct probe_run *run)
{
    return ticks_between(GREATER(run->first, slice->first), LESSER(run->end, slice->end));
}

// A long stretch knows only its mean. The part in a window has no more time on or off the CPU than
// that window.
static double off_cpu_share(const struct snapshot_slice *slice, const struct probe_run *run)
{
    double share = (double)run->off_cpu / PROBE_WHOLE;
    double length = (double)(slice->window->to - slice->window->from);
    bool covers = run->first < slice->first && run->end > slice->end;
    double overlap =
        covers ? length : fmin(((double)probes_in(slice, run) - 1) * slice->probe_ticks, length);
    if (overlap <= 0 || run->off_cpu <= CLEAR_MARGIN || run->off_cpu >= PROBE_WHOLE - CLEAR_MARGIN)
        return share;
    return fmin(fmax(share, 1 - slice->window->cpu / overlap),
                (length - slice->window->cpu) / overlap);
}

// Of the time off the CPU in stretches that blocked, the share that was spent queueing.
static double queued_share(const struct snapshot_slice *slice, const struct probe_run *runs,
                           size_t count)
{
    double forced = 0;
    for (size_t at = 0; at < count; at++)
        if (runs[at].forced)
            forced += (double)probes_in(slice, &runs[at]) * slice->probe_ticks *
                      off_cpu_share(slice, &runs[at]);
    const struct window *window = slice->window;
    double queued = fmax(window->queued - forced, 0);
    double blocked = fmax((double)(window->to - window->from) - window->cpu - window->queued, 0);
    return queued > 0 ? queued / (queued + blocked) : 0;
}

static void add_slice(struct timeline_builder *timeline, const struct snapshot_slice *slice,
                      const struct probe_run *runs, size_t count)
{
    const struct build *build = timeline->build;
    double queued = queued_share(slice, runs, count);
    for (const struct probe_run *run = runs; run < runs + count; run++) {
        double off_cpu = off_cpu_share(slice, run);
        double preempted = run->forced ? off_cpu : off_cpu * queued;
        if (!run->forced && preempted > 0)
            *KEYED_AT(&timeline->queued, run->cell, run->state) +=
                (double)probes_in(slice, run) * slice->probe_ticks * preempted;
        profile_add_probes(build->profile,
                           (struct probe_row){
                               .thread = timeline->thread,
                               .first = (int32_t)GREATER(run->first, slice->first),
                               .count = (int32_t)probes_in(slice, run),
                               .site = build->cell_sites[run->cell],
                               .opener = run->opener,
                               .state = build_state(build, run->cell, run->state),
                               .on_cpu = (uint8_t)(PROBE_WHOLE - lround(off_cpu * PROBE_WHOLE)),
                               .preempted = (uint8_t)lround(preempted * PROBE_WHOLE),
                           });
    }
}

void timeline_add_probes(struct timeline_builder *timeline)
{
    const struct model *model = timeline->build->model;
    const struct probe_grid *grid = &model->run.probes;
    const struct thread_timeline *gathered = &model->threads.items[timeline->thread].timeline;
    const struct probe_run *runs = gathered->probes.items;
    unsigned level = model->stretches.level;
    size_t first = 0;
    VECTOR_EACH (window, &timeline->windows) {
        struct snapshot_slice slice = {window, probe_first_from(grid, level, window->from),
                                       probe_first_from(grid, level, window->to),
                                       ldexp((double)grid->period, (int)level)};
        while (first < gathered->probes.count && runs[first].end <= slice.first)
            first++;
        size_t end = first;
        while (end < gathered->probes.count && runs[end].first < slice.end)
            end++;
        if (end > first)
            add_slice(timeline, &slice, runs + first, end - first);
    }
}
