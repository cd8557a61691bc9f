#include "model/rows/divisions.h"

#include "model/rows/build.h"

#include <math.h>

static struct division *find_division(const struct build *build, row_id cell, unsigned state)
{
    int32_t at = KEYED_FIND(&build->divisions, cell, state);
    return at == INDEX_ABSENT ? NULL : &build->divisions.items[at];
}

void division_add(struct division *division, row_id site, double amount)
{
    if (!(amount > 0))
        return;
    VECTOR_EACH (portion, &division->portions) {
        if (portion->site == site) {
            portion->share += amount;
            return;
        }
    }
    VECTOR_PUSH(&division->portions, (struct portion){.site = site, .share = amount});
}

void division_normalise(struct division *division)
{
    double whole = 0;
    VECTOR_EACH (portion, &division->portions)
        whole += portion->share;
    VECTOR_EACH (portion, &division->portions)
        portion->share /= whole;
}

row_id division_part_at(struct build *build, row_id cell, row_id site)
{
    if (build->cell_sites[cell] == site)
        return cell;
    struct model *model = build->model;
    row_id part = model_part_of(model, cell, site);
    build->cell_sites = memory_resize(build->cell_sites, model->cells.count, sizeof(row_id));
    build->cell_sites[part] = site;
    return part;
}

static void move_share(uint64_t *from, uint64_t *to, uint64_t whole, double share)
{
    uint64_t ticks = (uint64_t)fmin(ceil((double)whole * share), (double)INT64_MAX);
    ticks = LESSER(ticks, *from);
    *from -= ticks;
    *to += ticks;
}

void division_make(struct build *build, row_id cell, enum thread_state state,
                   struct division division)
{
    const struct model_site_counters whole = build->model->cells.items[cell];
    VECTOR_EACH (portion, &division.portions) {
        portion->cell = division_part_at(build, cell, portion->site);
        struct model_site_counters *from = &build->model->cells.items[cell],
                                   *to = &build->model->cells.items[portion->cell];
        move_share(&from->account.time[state], &to->account.time[state], whole.account.time[state],
                   portion->share);
        if (state == STATE_WORK)
            move_share(&from->nested, &to->nested, whole.nested, portion->share);
    }
    *KEYED_AT(&build->divisions, cell, state) = division;
}

void divisions_deal_sample(struct build *build, struct sample_sum *sample)
{
    const struct division *division = find_division(build, sample->key.cell, sample->key.state);
    if (!division)
        return;
    struct portion *next = division->portions.items;
    VECTOR_EACH (portion, &division->portions)
        if (portion->dealt_samples * next->share < next->dealt_samples * portion->share)
            next = portion;
    next->dealt_samples += (double)sample->count;
    sample->key.cell = next->cell;
}

// Cuts the run into one piece for each portion that has had less than its share so far.
static void deal_run(struct model *model, row_id thread, const struct division *division,
                     struct snapshot_run run)
{
    uint64_t end = run.end;
    double dealt = (double)(end - run.first);
    VECTOR_EACH (portion, &division->portions)
        dealt += portion->dealt_snapshots;
    VECTOR_EACH (portion, &division->portions) {
        double due = fmax(round(dealt * portion->share - portion->dealt_snapshots), 0);
        bool is_last = POSITION_IN(&division->portions, portion) + 1U == division->portions.count;
        run.end = is_last ? end : LESSER(run.first + (uint64_t)due, end);
        run.cell = portion->cell;
        intervals_add_run(model, thread, run);
        portion->dealt_snapshots += (double)(run.end - run.first);
        run.first = run.end;
    }
}

static void deal_off_cpu(struct model *model, row_id cell, enum thread_state state,
                         const struct division *division)
{
    struct off_cpu_sum whole = intervals_off_cpu(model, cell, state);
    if (whole.all == 0)
        return;
    VECTOR_EACH (portion, &division->portions)
        intervals_move_off_cpu(
            model, cell, portion->cell, state,
            (struct off_cpu_sum){whole.all * portion->share, whole.forced * portion->share});
}

void divisions_deal_intervals(struct build *build, row_id thread)
{
    struct model *model = build->model;
    SCOPED(vector_deinit) snapshot_runs runs = intervals_take_runs(model, thread, 0);
    VECTOR_EACH (run, &runs) {
        const struct division *division = find_division(build, run->cell, run->state);
        if (division)
            deal_run(model, thread, division, *run);
        else
            intervals_add_run(model, thread, *run);
    }
    for (row_id cell = model->threads.items[thread].newest_cell; cell != NO_ID;
         cell = model->cells.items[cell].older) {
        for (enum thread_state state = 0; state < STATE_COUNT; state++) {
            const struct division *division = find_division(build, cell, state);
            if (division)
                deal_off_cpu(model, cell, state, division);
        }
    }
}

void divisions_deinit(division_table *divisions)
{
    VECTOR_EACH (division, divisions)
        vector_deinit(&division->portions);
    KEYED_DEINIT(divisions);
}
