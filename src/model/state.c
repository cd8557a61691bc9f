#include "model/state.h"

static void init_counters(struct model *model, struct model_site_counters *cell, row_id thread)
{
    cell->thread = thread;
    cell->older = model->threads.items[thread].newest_cell;
    cell->region = cell->closed_by = cell->part_of = NO_ID;
    cell->opened_from = cell->opener_stack = NO_ID;
    cell->label = "";
    model->threads.items[thread].newest_cell = POSITION_IN(&model->cells, cell);
}

row_id model_site_counters(struct model *model, row_id thread, arena_ref ref)
{
    size_t known = model->cells.count;
    struct model_site_counters *cell = KEYED_AT(&model->cells, thread, ref);
    if (model->cells.count > known)
        init_counters(model, cell, thread);
    return POSITION_IN(&model->cells, cell);
}

row_id model_part_of(struct model *model, row_id cell, row_id site)
{
    size_t known = model->cells.count;
    row_id thread = model->cells.items[cell].thread;
    struct model_site_counters *part = KEYED_AT(&model->cells, thread, cell, site);
    if (model->cells.count > known) {
        init_counters(model, part, thread);
        part->part_of = cell;
    }
    return POSITION_IN(&model->cells, part);
}

struct model_team *model_team(struct model *model, row_id process, arena_ref ref)
{
    size_t known = model->teams.count;
    struct model_team *team = KEYED_AT(&model->teams, process, ref);
    if (model->teams.count > known)
        team->opener = NO_ID;
    return team;
}

void model_warn_by_code(struct model *model, row_id process, const char *code, const char *message)
{
    SCOPED(free_pointer) char *key = string_format("%d %s", process, message);
    bool added;
    index_add_string(&model->warning_index, key, &added);
    struct pool *pool = &model->profile->pool;
    if (added)
        VECTOR_PUSH(
            &model->profile->warnings,
            (struct warning_row){0, process, pool_string(pool, code), pool_string(pool, message)});
}

void model_warn(struct model *model, row_id process, enum warning warning, const char *message)
{
    model_warn_by_code(model, process, warning_list[warning].code, message);
}

const char *model_string(struct model *model, const char *text)
{
    int32_t number = index_add_string(&model->strings, text, NULL);
    return model->strings.keys.items[number].bytes;
}

bool model_cell_is_used(const struct model_site_counters *cell)
{
    bool used = cell->account.count > 0;
    for (int state = 0; state < STATE_COUNT; state++)
        used |= cell->account.time[state] > 0;
    return used;
}
