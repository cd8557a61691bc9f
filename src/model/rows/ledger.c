// Rows for each thread's accounts.
#include "model/rows/build.h"

#include <math.h>

static void add_cell(struct build *build, struct index *index,
                     const struct model_site_counters *cell)
{
    const struct arena_site_counters *account = &cell->account;
    struct profile *profile = build->profile;
    row_id id = POSITION_IN(&build->model->cells, cell), site = build->cell_sites[id];
    bool serial = profile->sites.items[site].level == 0;
    const struct model_site_counters *origin = cell;
    while (origin->part_of != NO_ID)
        origin = &build->model->cells.items[origin->part_of];
    int32_t position = serial ? 0 : origin->account.position;
    int32_t team_size = serial ? 1 : GREATER(origin->account.team_size, 1);
    position = LESSER(position, team_size - 1);
    struct ledger_row *row =
        UPSERT(index, &profile->ledger, KEY(cell->thread, site, position, team_size));
    row->thread = cell->thread;
    row->site = site;
    row->position = position;
    row->team_size = team_size;
#define ADD_COUNTER(id, name, ...) model_add_count(&row->name, account->name);
    SITE_COUNTERS(ADD_COUNTER)
    if (cell->is_uncounted)
        row->count = -1;
    row->held_s += build_seconds(build, account->held);
    row->nested_s += build_seconds(build, cell->nested);
    row->absent_s += build_seconds(build, account->absent);
    for (int state = 0; state < STATE_COUNT; state++)
        row->time_s[build_state(build, id, state)] += build_seconds(build, account->time[state]);
    if (build_is_sampled(build, site)) {
        row->count = -1;
        row->held_s = site_is_lock(profile->sites.items[site].kind) ? NAN : 0;
    }
}

void build_ledger(struct build *build)
{
    SCOPED(index_deinit) struct index index = {0};
    VECTOR_EACH (cell, &build->model->cells)
        if (model_cell_is_used(cell) || cell->nested > 0)
            add_cell(build, &index, cell);
}
