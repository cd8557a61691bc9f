// Shares a thread's preempted and blocked time out among the entries of its ledger.
#include "model/rows/timeline.h"

#include <math.h>

// The evidence for where time went, from best to worst. Each takes what the earlier ones left.
enum off_cpu_clue { OFF_REPORTED, OFF_WAITING, OFF_ANYWHERE, OFF_CLUES };
enum preempted_clue {
    PREEMPTED_FORCED,
    PREEMPTED_IN_SNAPSHOTS,
    PREEMPTED_ANYWHERE,
    PREEMPTED_CLUES
};

struct off_cpu_share {
    double claims[GREATER((int)OFF_CLUES, (int)PREEMPTED_CLUES)];
    double most, given;
};

struct off_cpu_entry {
    row_id cell;
    enum thread_state state;
    struct off_cpu_share off_cpu, preempted;
};

typedef VECTOR(struct off_cpu_entry) entries;

static struct off_cpu_share *share_of(struct off_cpu_entry *entry, bool preempted)
{
    return preempted ? &entry->preempted : &entry->off_cpu;
}

static double claim_of(const struct off_cpu_share *share, size_t clue)
{
    return fmax(fmin(share->claims[clue], share->most - share->given), 0);
}

// Meets the claims clue by clue, and in proportion once `ticks` is too little for them.
static void share_out(entries *list, bool preempted, double ticks)
{
    for (size_t clue = 0; clue < COUNT_OF(list->items->off_cpu.claims) && ticks > 0; clue++) {
        double claimed = 0;
        VECTOR_EACH (entry, list)
            claimed += claim_of(share_of(entry, preempted), clue);
        double scale = claimed > ticks ? ticks / claimed : 1;
        VECTOR_EACH (entry, list)
            share_of(entry, preempted)->given += scale * claim_of(share_of(entry, preempted), clue);
        ticks -= claimed;
    }
}

static struct off_cpu_entry describe_entry(const struct timeline_builder *timeline, row_id cell,
                                           enum thread_state state)
{
    const struct model *model = timeline->build->model;
    struct off_cpu_sum reported = intervals_off_cpu(model, cell, state);
    int32_t in_snapshots = KEYED_FIND(&timeline->queued, cell, state);
    return (struct off_cpu_entry){
        .cell = cell,
        .state = state,
        .off_cpu = {.claims = {[OFF_REPORTED] = reported.all,
                               [OFF_WAITING] =
                                   thread_states[state].group == GROUP_WAIT ? INFINITY : 0,
                               [OFF_ANYWHERE] = INFINITY},
                    .most = (double)model->cells.items[cell].account.time[state]},
        .preempted = {.claims = {[PREEMPTED_FORCED] = reported.forced,
                                 [PREEMPTED_IN_SNAPSHOTS] =
                                     in_snapshots == INDEX_ABSENT
                                         ? 0
                                         : timeline->queued.items[in_snapshots],
                                 [PREEMPTED_ANYWHERE] = INFINITY}},
    };
}

static void add_row(const struct timeline_builder *timeline, struct index *row_index,
                    const struct off_cpu_entry *entry)
{
    const struct build *build = timeline->build;
    row_id site = build->cell_sites[entry->cell];
    enum thread_state state = build_state(build, entry->cell, entry->state);
    struct off_cpu_row *row =
        UPSERT(row_index, &build->profile->off_cpu, KEY(timeline->thread, site, state));
    row->thread = timeline->thread;
    row->site = site;
    row->state = state;
    row->preempted_s += entry->preempted.given * build->tick_s;
    row->blocked_s += fmax(entry->off_cpu.given - entry->preempted.given, 0) * build->tick_s;
}

void timeline_add_off_cpu(struct timeline_builder *timeline, struct index *row_index)
{
    const struct build *build = timeline->build;
    const struct model *model = build->model;
    SCOPED(vector_deinit) entries list = {0};
    for (row_id cell = model->threads.items[timeline->thread].newest_cell; cell != NO_ID;
         cell = model->cells.items[cell].older)
        for (enum thread_state state = 0; state < STATE_COUNT; state++)
            if (model->cells.items[cell].account.time[state] > 0)
                VECTOR_PUSH(&list, describe_entry(timeline, cell, state));

    const struct thread_row *thread = &build->profile->threads.items[timeline->thread];
    share_out(&list, false, (thread_lifetime_s(thread) - thread->cpu_s) / build->tick_s);
    VECTOR_EACH (entry, &list)
        entry->preempted.most = entry->off_cpu.given;
    share_out(&list, true, thread->preempted_s / build->tick_s);
    VECTOR_EACH (entry, &list)
        if (entry->off_cpu.given > 0)
            add_row(timeline, row_index, entry);
}
