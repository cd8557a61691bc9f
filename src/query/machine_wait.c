#include "query/machine_wait.h"

#include <math.h>

// A team at one snapshot, or the change from the snapshot before.
struct team_moment {
    int32_t busy;
    int32_t busy_preempted, waiting_preempted; // Sums of shares of SNAPSHOT_WHOLE.
    double machine_wait_before;                // Summed over all earlier snapshots.
};

static bool awaits_team(const struct snapshot_row *row)
{
    return thread_states[row->state].group == GROUP_WAIT && !state_is_working(row->state);
}

static row_id team_of(const struct snapshot_row *row)
{
    return row->opener == NO_ID ? row->thread : row->opener;
}

static void note_change(struct team_moment *moment, const struct snapshot_row *row, int sign)
{
    if (awaits_team(row)) {
        moment->waiting_preempted += sign * row->preempted;
    } else {
        moment->busy += sign;
        moment->busy_preempted += sign * row->preempted;
    }
}

static void accumulate(struct team_moment *moments, size_t count)
{
    struct team_moment now = {0};
    for (size_t i = 0; i < count; i++) {
        now.busy += moments[i].busy;
        now.busy_preempted += moments[i].busy_preempted;
        now.waiting_preempted += moments[i].waiting_preempted;
        moments[i].machine_wait_before = now.machine_wait_before;
        double preempted = now.busy ? (double)now.busy_preempted / now.busy : now.waiting_preempted;
        now.machine_wait_before += LESSER(preempted / SNAPSHOT_WHOLE, 1);
    }
}

// `next` chains the team's rows, starting from `head`.
static void weigh_team(const struct snapshot_row *rows, const row_id *next, row_id head,
                       double *ret)
{
    int32_t first = INT32_MAX, end = 0;
    bool preempted = false;
    for (row_id id = head; id != NO_ID; id = next[id]) {
        first = LESSER(first, rows[id].first);
        end = GREATER(end, rows[id].first + rows[id].count);
        preempted |= rows[id].preempted > 0;
    }
    if (!preempted)
        return;
    size_t count = (size_t)(end - first) + 1;
    SCOPED(free_pointer) struct team_moment *moments = memory_zeroed(count, sizeof *moments);
    for (row_id id = head; id != NO_ID; id = next[id]) {
        note_change(&moments[rows[id].first - first], &rows[id], 1);
        note_change(&moments[rows[id].first - first + rows[id].count], &rows[id], -1);
    }
    accumulate(moments, count);
    for (row_id id = head; id != NO_ID; id = next[id]) {
        const struct team_moment *start = &moments[rows[id].first - first];
        if (awaits_team(&rows[id]))
            ret[id] = start[rows[id].count].machine_wait_before - start->machine_wait_before;
    }
}

double *machine_wait_by_snapshot_row(const struct profile *profile)
{
    const struct snapshot_row *rows = profile->snapshots.items;
    double *waits = memory_zeroed(profile->snapshots.count, sizeof *waits);
    SCOPED(free_pointer) row_id *next = memory_zeroed(profile->snapshots.count, sizeof *next);
    SCOPED(free_pointer) row_id *heads = memory_zeroed(profile->threads.count, sizeof *heads);
    for (size_t team = 0; team < profile->threads.count; team++)
        heads[team] = NO_ID;
    for (size_t id = 0; id < profile->snapshots.count; id++) {
        next[id] = heads[team_of(&rows[id])];
        heads[team_of(&rows[id])] = (row_id)id;
    }
    for (size_t team = 0; team < profile->threads.count; team++)
        weigh_team(rows, next, heads[team], waits);
    return waits;
}
