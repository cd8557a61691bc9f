#include "analysis/ledger/calls.h"

#include "analysis/code/weights.h"

#include <string.h>

static const enum thread_state main_states[] = {
    [CALLS_LOCKS] = STATE_LOCK, [CALLS_TASKS] = STATE_WORK, [CALLS_MPI] = STATE_MPI};

static bool is_in_family(enum site_kind kind, enum call_family family)
{
    if (family == CALLS_LOCKS)
        return site_is_lock(kind);
    return kind == (family == CALLS_TASKS ? SITE_TASK : SITE_MPI);
}

bool call_family_has(enum call_family family, enum site_kind kind, enum thread_state state)
{
    if (family == CALLS_ANY)
        return true;
    return family == CALLS_TASKS ? kind == SITE_TASK : state == main_states[family];
}

// Gives each site's row, or NULL. The caller frees the result.
static struct call_place **add_rows(struct calls *calls, struct ledger *ledger,
                                    enum call_family family)
{
    const struct profile *profile = ledger->profile;
    SCOPED(index_deinit) struct index names = {0};
    SCOPED(free_pointer) int32_t *numbers = memory_zeroed(profile->sites.count, sizeof *numbers);
    VECTOR_EACH (booking, &ledger->bookings) {
        row_id id = booking->row->site;
        const struct site_row *site = &profile->sites.items[id];
        if (numbers[id] || !is_in_family(site->kind, family) || !(booking->share > 0))
            continue;
        struct source_location place = source_location_of_site(profile, &ledger->pool, id);
        bool added;
        numbers[id] = place_index_add(&names, &place, site->kind, site->label, &added) + 1;
        if (added)
            VECTOR_PUSH(&calls->rows, (struct call_place){.site = id,
                                                          .place = place,
                                                          .kind = site->kind,
                                                          .label = site->label,
                                                          .estimated = ledger->estimated});
    }
    struct call_place **rows = memory_zeroed(profile->sites.count, sizeof(struct call_place *));
    for (size_t id = 0; id < profile->sites.count; id++)
        rows[id] = numbers[id] ? &calls->rows.items[numbers[id] - 1] : NULL;
    return rows;
}

static void add_booking(struct call_place *call, const struct booking *booking,
                        enum thread_state state)
{
    const struct ledger_row *row = booking->row;
    call->count += scaled_count(row->count, booking->share);
    call->held_s += row->count < 0 ? NAN : row->held_s * booking->share;
    call->time_s += booking->account.time_s[state];
    call->cost_s += booking->account.time_s[STATE_TASKING];
    call->estimated |= row->untimed > 0 || row->count < 0;
    account_add(&call->account, &booking->account, 1);
}

// `by_run` has each run's time at this place.
static void compare_ranks(struct call_place *call, const struct ledger *ledger,
                          const double *by_run)
{
    call->least_s = call->most_s = NAN;
    call->mean_s = call->time_s / ledger->rank_count;
    VECTOR_EACH (run, &ledger->profile->runs) {
        double time_s = by_run[run - ledger->profile->runs.items];
        if (!ledger_keeps_run(ledger, run))
            continue;
        if (!(time_s <= call->most_s))
            call->most_rank = run->rank;
        call->most_s = fmax(call->most_s, time_s);
        call->least_s = fmin(call->least_s, time_s);
    }
}

static void add_bookings(struct calls *calls, const struct ledger *ledger, struct call_place **rows,
                         enum thread_state state)
{
    const struct profile *profile = ledger->profile;
    size_t runs = profile->runs.count;
    SCOPED(free_pointer) double *by_run = memory_zeroed(calls->rows.count * runs, sizeof *by_run);
    VECTOR_EACH (booking, &ledger->bookings) {
        struct call_place *call = rows[booking->row->site];
        if (!call)
            continue;
        add_booking(call, booking, state);
        row_id run = profile->processes.items[profile->sites.items[booking->row->site].process].run;
        by_run[(call - calls->rows.items) * runs + run] += booking->account.time_s[state];
    }
    VECTOR_EACH (call, &calls->rows) {
        compare_ranks(call, ledger, &by_run[(call - calls->rows.items) * runs]);
        call->time_each_s = call->time_s / call->count;
        call->held_each_s = call->held_s / call->count;
        call->cost_each_s = call->cost_s / call->count;
        call->is_costly = call->cost_s > call->time_s / 4;
    }
}

static void add_blame(struct call_place *call, const char *function, double blame_s)
{
    call->blame_s += blame_s;
    VECTOR_EACH (holder, &call->holders) {
        if (strcmp(holder->function, function) == 0) {
            holder->blame_s += blame_s;
            return;
        }
    }
    VECTOR_PUSH(&call->holders, (struct lock_holder){.function = function, .blame_s = blame_s});
}

static int more_blame_first(const void *left, const void *right)
{
    const struct lock_holder *a = left, *b = right;
    return a->blame_s != b->blame_s ? ORDER(b->blame_s, a->blame_s)
                                    : strcmp(a->function, b->function);
}

static void add_holders(struct calls *calls, struct ledger *ledger, struct call_place **rows)
{
    struct call_tree *tree = ledger_tree(ledger);
    SCOPED(weights_deinit) struct weights weights;
    weights_init(&weights, tree, ledger->filter, (struct measure){.kind = MEASURE_LOCK_BLAME});
    VECTOR_EACH (weight, &weights.rows) {
        const struct sample_row *sample = weight->sample;
        if (sample && sample->held_site != NO_ID && rows[sample->held_site])
            add_blame(rows[sample->held_site], sampled_function_name(tree, sample),
                      weight->amount.value);
    }
    VECTOR_EACH (call, &calls->rows) {
        VECTOR_EACH (holder, &call->holders)
            holder->share = holder->blame_s / call->blame_s;
        VECTOR_SORT(&call->holders, more_blame_first);
    }
}

static bool is_foreign_library(const struct module_row *module)
{
    return module->kind == MODULE_SYSTEM || (!module->has_lines && strstr(module->name, ".so"));
}

// Such as those that libgfortran takes for every `print`, or an MPI library as it starts.
static bool is_quiet_library_mutex(const struct profile *profile, const struct call_place *call)
{
    // Taking a free mutex is booked as waiting too.
    const double least_wait_s = 1e-3, free_mutex_s = 2e-7;
    row_id location = profile->sites.items[call->site].location;
    row_id module = location == NO_ID ? NO_ID : profile->locations.items[location].module;
    return call->kind == SITE_MUTEX && module != NO_ID &&
           is_foreign_library(&profile->modules.items[module]) &&
           fmax(call->time_s - free_mutex_s * call->count, call->blame_s) < least_wait_s &&
           !isnan(call->count);
}

static void place_deinit(struct call_place *call)
{
    durations_deinit(&call->sizes);
    vector_deinit(&call->holders);
}

static void drop_quiet_library_mutexes(struct calls *calls, const struct profile *profile)
{
    size_t kept = 0;
    VECTOR_EACH (call, &calls->rows) {
        if (is_quiet_library_mutex(profile, call))
            place_deinit(call);
        else
            calls->rows.items[kept++] = *call;
    }
    calls->rows.count = kept;
}

static int more_time_first(const void *left, const void *right)
{
    const struct call_place *a = left, *b = right;
    return a->time_s != b->time_s ? ORDER(b->time_s, a->time_s) : ORDER(a->site, b->site);
}

void calls_init(struct calls *calls, struct ledger *ledger, enum call_family family)
{
    const struct profile *profile = ledger->profile;
    *calls = (struct calls){.rank_count = ledger->rank_count};
    SCOPED(free_pointer) struct call_place **rows = add_rows(calls, ledger, family);
    add_bookings(calls, ledger, rows, main_states[family]);
    if (family == CALLS_LOCKS && calls->rows.count)
        add_holders(calls, ledger, rows);
    VECTOR_EACH (row, &profile->durations)
        if (rows[row->site])
            durations_add(&rows[row->site]->sizes, row,
                          ledger->region_shares[profile->sites.items[row->site].region]);
    drop_quiet_library_mutexes(calls, profile);
    VECTOR_SORT(&calls->rows, more_time_first);
}

void calls_deinit(struct calls *calls)
{
    VECTOR_EACH (call, &calls->rows)
        place_deinit(call);
    vector_deinit(&calls->rows);
}
