// Rows for when each site was used: the activity of all threads, added up.
#include "model/rows/build.h"

#include <math.h>

// The start or end of one thread's interval, over which its count is taken to grow evenly.
struct rate_change {
    row_id site;
    uint64_t time;
    double rate;   // Calls for each tick; negative at the end.
    int64_t count; // The interval's, at its end; else 0.
};

typedef VECTOR(struct rate_change) rate_changes;

static int compare_changes(const void *left, const void *right)
{
    const struct rate_change *a = left, *b = right;
    return a->site != b->site ? ORDER(a->site, b->site) : ORDER(a->time, b->time);
}

static void list_changes(const struct build *build, rate_changes *changes)
{
    VECTOR_EACH (cell, &build->model->cells) {
        row_id site = build->cell_sites[POSITION_IN(&build->model->cells, cell)];
        if (cell->account.count == 0 || build_is_sampled(build, site))
            continue;
        VECTOR_EACH (interval, &cell->activity) {
            uint64_t from = build_within(build, interval->from);
            uint64_t to = GREATER(build_within(build, interval->to), from + 1);
            int64_t count = model_count(interval->count);
            double rate = (double)count / (double)(to - from);
            VECTOR_PUSH(changes, (struct rate_change){site, from, rate, 0});
            VECTOR_PUSH(changes, (struct rate_change){site, to, -rate, count});
        }
    }
    VECTOR_SORT(changes, compare_changes);
}

// Adds up the changes from `first` until no thread's interval is open, and returns the next change.
// The running total is rounded, rather than each part, so the parts sum to the exact count.
static const struct rate_change *add_burst(const struct rate_change *first,
                                           activity_intervals *intervals)
{
    const struct rate_change *last = first;
    int64_t total = 0, placed = 0;
    for (int open = 1; open > 0; open += last->rate > 0 ? 1 : -1)
        model_add_count(&total, (uint64_t)(++last)->count);

    double rate = 0, grown = 0;
    uint64_t from = first->time;
    for (const struct rate_change *change = first; change < last; change++) {
        rate += change->rate;
        grown += rate * (double)(change[1].time - change->time);
        // At least one call is kept for the last part, which ends at the last use.
        int64_t reached = LESSER(llround(fmin(grown, 0x1p62)), total - 1);
        if (reached <= placed || change[1].time == from || change[1].time == last->time)
            continue;
        activity_append(intervals, (struct activity_interval){from, change[1].time,
                                                              (uint64_t)(reached - placed)});
        from = change[1].time;
        placed = reached;
    }
    activity_append(intervals,
                    (struct activity_interval){from, last->time, (uint64_t)(total - placed)});
    return last + 1;
}

void build_activity(struct build *build)
{
    SCOPED(vector_deinit) rate_changes changes = {0};
    list_changes(build, &changes);
    for (size_t at = 0; at < changes.count;) {
        row_id site = changes.items[at].site;
        SCOPED(vector_deinit) activity_intervals intervals = {0};
        while (at < changes.count && changes.items[at].site == site)
            at = (size_t)(add_burst(&changes.items[at], &intervals) - changes.items);
        VECTOR_EACH (interval, &intervals)
            *VECTOR_ADD(&build->profile->activity) = (struct activity_row){
                site, build_seconds(build, interval->from - build->origin),
                build_seconds(build, interval->to - build->origin), model_count(interval->count)};
    }
}
