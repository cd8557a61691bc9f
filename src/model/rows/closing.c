#include "model/rows/closing.h"

#include "model/rows/build.h"

#include <math.h>

// A ledger read while its thread runs is off by a transition. Beyond this, say so.
#define TOLERATED_SHARE 0.01
#define TOLERATED_S 0.01
// How long threads may go on after the end of the run was noted.
#define LONGEST_OVERRUN_S 0.5

void closing_last_intervals(const struct model_thread *thread,
                            struct state_interval ret[LAST_INTERVALS])
{
    const struct open_position *position = &thread->position;
    uint64_t released = thread->ended;
    if (position->idle_since)
        released = LESSER(GREATER(position->idle_since, position->since), thread->ended);
    ret[0] = (struct state_interval){.from = position->since,
                                     .to = released,
                                     .cell = position->cell,
                                     .opener = position->opener,
                                     .state = position->state};
    ret[1] = (struct state_interval){.from = released,
                                     .to = thread->ended,
                                     .cell = position->serial_cell,
                                     .opener = position->opener,
                                     .state = STATE_IDLE};
}

static void bound_life(const struct build *build, struct model_thread *thread)
{
    const struct process_record *process = &build->model->processes.items[thread->process].info;
    thread->began = LESSER(GREATER(thread->began, process->began), process->ended);
    thread->ended = thread->ended ? LESSER(GREATER(thread->ended, thread->began), process->ended)
                                  : process->ended;
    thread->vacant = LESSER(thread->vacant, thread->ended - thread->began);
}

// Scales every entry, holds their sum to `most`, and gives that sum.
static uint64_t fit_cells(struct model *model, const struct model_thread *thread, double scale,
                          uint64_t most)
{
    uint64_t sum = 0;
    for (row_id id = thread->newest_cell; id != NO_ID; id = model->cells.items[id].older) {
        for (int state = 0; state < STATE_COUNT; state++) {
            uint64_t *time = &model->cells.items[id].account.time[state];
            uint64_t scaled = scale < 1 ? (uint64_t)((double)*time * scale) : *time;
            *time = LESSER(scaled, most - sum);
            sum += *time;
        }
    }
    return sum;
}

// An entry beyond any possible length is garbage, and must not crowd out the true ones.
static double sum_possible_entries(const struct build *build, const struct model_thread *thread)
{
    struct model *model = build->model;
    double sum = 0;
    double longest = (double)(build->end - build->origin) + LONGEST_OVERRUN_S / build->tick_s;
    for (row_id id = thread->newest_cell; id != NO_ID; id = model->cells.items[id].older) {
        for (int state = 0; state < STATE_COUNT; state++) {
            uint64_t *time = &model->cells.items[id].account.time[state];
            if ((double)*time > longest)
                *time = 0;
            sum += (double)*time;
        }
    }
    return sum;
}

static void end_held_locks(struct model *model, const struct model_thread *thread)
{
    uint64_t lifetime = model_thread_lifetime(thread);
    for (row_id id = thread->newest_cell; id != NO_ID; id = model->cells.items[id].older) {
        struct model_site_counters *cell = &model->cells.items[id];
        if (cell->held_since && cell->held_as_of == thread->position.since)
            cell->account.held += LESSER(ticks_between(cell->held_since, thread->ended), lifetime);
    }
}

static void close_ledger(struct build *build, struct model_thread *thread)
{
    struct model *model = build->model;
    struct open_position *position = &thread->position;
    bound_life(build, thread);
    end_held_locks(model, thread);
    if (position->since == 0 && thread->in_team)
        position->state = STATE_OTHER;

    uint64_t lifetime = model_thread_lifetime(thread);
    double claimed = sum_possible_entries(build, thread);
    thread->unbooked = (double)lifetime - claimed -
                       (double)LESSER(ticks_between(position->since, thread->ended), lifetime);
    double scale = claimed > (double)lifetime ? (double)lifetime / claimed : 1;
    uint64_t unbooked = lifetime - fit_cells(model, thread, scale, lifetime);
    uint64_t open =
        scale < 1 ? unbooked : LESSER(ticks_between(position->since, thread->ended), unbooked);
    position->since = thread->ended - open;

    struct state_interval last[LAST_INTERVALS];
    closing_last_intervals(thread, last);
    for (int at = 0; at < LAST_INTERVALS; at++)
        model->cells.items[last[at].cell].account.time[last[at].state] +=
            last[at].to - last[at].from;
    model->cells.items[position->serial_cell].account.time[STATE_OTHER] += unbooked - open;

    double error = fabs(thread->unbooked);
    if (error > TOLERATED_SHARE * (double)lifetime && error * build->tick_s > TOLERATED_S)
        model_warn(
            model, thread->process, WARNING_LEDGER_DAMAGED,
            "a thread's states did not add up to its lifetime, so its figures are estimates; "
            "it may have run on past the end, or the program overwrote the profiler's memory");
}

void build_close_ledgers(struct build *build)
{
    VECTOR_EACH (thread, &build->model->threads)
        close_ledger(build, thread);
}
