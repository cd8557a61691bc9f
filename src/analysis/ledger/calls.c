#include "analysis/ledger/calls.h"

#include "analysis/advice/source.h"
#include "analysis/ledger/library_locks.h"
#include "profile/sample_causes.h"
#include "protocol/arena.h"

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

// Numbers the rows, and gives each site's row or NO_ID.
static const int32_t *add_rows(struct calls *calls, struct query *query, enum call_family family)
{
    const struct profile *profile = query->profile;
    const bool *has_facts = query_sites(query);
    const int32_t *places = query_places(query);
    int32_t *rows = query_new_map(query, profile->sites.count);
    SCOPED(index_deinit) struct index known = {0};
    for (row_id id = 0; (size_t)id < profile->sites.count; id++) {
        const struct site_row *site = &profile->sites.items[id];
        if (!has_facts[id] || !is_in_family(site->kind, family))
            continue;
        bool added;
        rows[id] = index_add(&known, &places[id], sizeof *places, &added);
        if (added)
            VECTOR_PUSH(&calls->rows, (struct call_place){.site = id,
                                                          .place = source_location_of_site(
                                                              profile, &query->pool, id),
                                                          .kind = site->kind,
                                                          .label = site->label,
                                                          .least_s = NAN,
                                                          .most_s = NAN});
    }
    return rows;
}

// Sums each place's facts, rank by rank, and compares the ranks' times.
static void add_accounts(struct calls *calls, struct query *query, const int32_t *rows,
                         enum thread_state state)
{
    SCOPED(vector_deinit) group_list groups = {0};
    GROUP_FACTS(query_facts(query), &groups, {DIMENSION_SITE, rows},
                {DIMENSION_PROCESS, query_runs_of_processes(query)});
    SCOPED(free_pointer) int *ranks = memory_zeroed(calls->rows.count, sizeof *ranks);
    VECTOR_EACH (group, &groups) {
        struct call_place *call = &calls->rows.items[group->keys[0]];
        account_add(&call->account, &group->account, 1);
        double time_s = group->account.time_s[state];
        if (!(time_s <= call->most_s))
            call->most_rank = query->profile->runs.items[group->keys[1]].rank;
        call->most_s = fmax(call->most_s, time_s);
        call->least_s = fmin(call->least_s, time_s);
        ranks[group->keys[0]]++;
    }
    VECTOR_EACH (call, &calls->rows) {
        const struct account *account = &call->account;
        call->count = metric_value(&metric_count, account);
        call->time_s = account->time_s[state];
        call->mean_s = call->time_s / query->rank_count;
        if (ranks[call - calls->rows.items] < query->rank_count)
            call->least_s = 0;
        call->is_costly = metric_value(&metric_tasking, account) > call->time_s / 4;
        call->estimated = query->estimated || account->untimed > 0 || isnan(call->count);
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

static void add_holders(struct calls *calls, struct query *query, const int32_t *rows)
{
    const struct weights *weights = query_weights_by(query, MEASURE_LOCK_BLAME);
    const struct call_tree *tree = weights->tree;
    VECTOR_EACH (weight, &weights->rows) {
        row_id held = weight->sample ? weight->sample->held_site : NO_ID;
        if (held != NO_ID && rows[held] != NO_ID)
            add_blame(&calls->rows.items[rows[held]],
                      tree->functions.items[call_tree_function_at(tree, weight->node)->owner].name,
                      weight->amount.value);
    }
    VECTOR_EACH (call, &calls->rows) {
        VECTOR_EACH (holder, &call->holders)
            holder->share = holder->blame_s / call->blame_s;
        VECTOR_SORT(&call->holders, more_blame_first);
    }
}

// Such as those that libgfortran takes for every `print`, or an MPI library as it starts.
static bool is_quiet_library_mutex(const struct profile *profile, const struct call_place *call)
{
    // Taking a free mutex is booked as waiting too.
    const double least_wait_s = 1e-3, free_mutex_s = 2e-7;
    return site_is_library_mutex(profile, call->site) &&
           fmax(call->time_s - free_mutex_s * call->count, call->blame_s) < least_wait_s &&
           !isnan(call->count);
}

static void place_deinit(struct call_place *call)
{
    durations_deinit(&call->sizes);
    vector_deinit(&call->holders);
}

static void drop_empty_rows(struct calls *calls, const struct profile *profile)
{
    size_t kept = 0;
    VECTOR_EACH (call, &calls->rows) {
        // No rank has a figure if the filter left nothing of the place.
        if (isnan(call->most_s) || is_quiet_library_mutex(profile, call))
            place_deinit(call);
        else
            calls->rows.items[kept++] = *call;
    }
    calls->rows.count = kept;
}

static struct call_place library_call_at(struct query *query, const struct weight *weight)
{
    const struct call_tree *tree = query_tree(query);
    const char *call = sample_library_call(query->profile, weight->sample);
    return (struct call_place){
        .site = NO_ID,
        .place = source_location_of_node(query, weight_calling_node(tree, weight)),
        .kind = SITE_MUTEX,
        .label = call ? call : "",
        .count = NAN,
        .estimated = true,
        .is_in_library = true,
        .account = {.count = NAN, .held_s = NAN},
        .least_s = NAN,
        .mean_s = NAN,
        .most_s = NAN,
        .most_rank = -1};
}

// The ledger has the address from which libc was called. That is a library's, or that of a C++
// template which was not inlined, unless the program made the call itself.
static bool is_away_from_program(const struct profile *profile, const struct call_place *call)
{
    return !call->place.file || path_is_system(call->place.file) ||
           site_is_in_library(profile, call->site);
}

// The heaviest sample of a wait in libc shows what the program called, and from which line.
static void place_at_callers(struct calls *calls, struct query *query, const int32_t *rows)
{
    const struct profile *profile = query->profile;
    SCOPED(free_pointer)
    const struct weight **heaviest = memory_zeroed(calls->rows.count, sizeof(struct weight *));
    const struct weights *weights = query_weights_by(query, MEASURE_TIME);
    VECTOR_EACH (weight, &weights->rows) {
        int32_t row = weight->sample && weight->site != NO_ID ? rows[weight->site] : NO_ID;
        if (row != NO_ID && weight->state == STATE_LOCK && weight->sample->stack != NO_ID &&
            (!heaviest[row] || weight->amount.value > heaviest[row]->amount.value))
            heaviest[row] = weight;
    }
    VECTOR_EACH (call, &calls->rows) {
        const struct weight *weight = heaviest[call - calls->rows.items];
        call->is_in_library = weight ? weight_is_at_library_lock(profile, weight)
                                     : site_is_library_mutex(profile, call->site);
        if (site_awaits_thread(call->kind))
            call->account.held_s = NAN;
        if (!weight || !site_is_in_libc(call->kind))
            continue;
        struct call_place caller = library_call_at(query, weight);
        if (call->is_in_library || is_away_from_program(profile, call))
            call->place = caller.place;
        call->label = call->is_in_library ? caller.label : weight_called_name(query, weight);
    }
}

// Fails unless the weight is a wait that the ledger took for work.
static bool find_sampled_lock(struct query *query, const struct weight *weight,
                              struct call_place *ret)
{
    struct source_location loop;
    bool spins = weight_is_spinning(query, weight, &loop);
    if (!spins &&
        (weight->state != STATE_WORK || !weight_is_at_library_lock(query->profile, weight)))
        return false;
    *ret = library_call_at(query, weight);
    if (spins) {
        ret->place = loop;
        ret->label = "";
        ret->is_in_library = false;
    }
    return true;
}

static void add_sampled_locks(struct calls *calls, struct query *query)
{
    size_t first = calls->rows.count;
    SCOPED(index_deinit) struct index known = {0};
    const struct weights *weights = query_weights_by(query, MEASURE_TIME);
    VECTOR_EACH (weight, &weights->rows) {
        struct call_place found;
        if (!find_sampled_lock(query, weight, &found))
            continue;
        bool added;
        size_t at = first + (size_t)place_index_add(&known, &found.place, found.is_in_library,
                                                    found.label, &added);
        if (added)
            VECTOR_PUSH(&calls->rows, found);
        struct call_place *call = &calls->rows.items[at];
        call->account.time_s[STATE_LOCK] = call->time_s += weight->amount.value;
        if (weight->sample->kind == SAMPLE_BLOCKED)
            call->account.blocked_s[STATE_LOCK] += weight->amount.value;
    }
}

static int more_time_first(const void *left, const void *right)
{
    const struct call_place *a = left, *b = right;
    return a->time_s != b->time_s ? ORDER(b->time_s, a->time_s) : ORDER(a->site, b->site);
}

void calls_init(struct calls *calls, struct query *query, enum call_family family)
{
    const struct profile *profile = query->profile;
    *calls = (struct calls){.rank_count = query->rank_count};
    const int32_t *rows = add_rows(calls, query, family);
    add_accounts(calls, query, rows, main_states[family]);
    if (family == CALLS_LOCKS && calls->rows.count)
        add_holders(calls, query, rows);
    VECTOR_EACH (row, &profile->durations)
        if (rows[row->site] != NO_ID)
            durations_add(&calls->rows.items[rows[row->site]].sizes, row,
                          query_region_share(query, profile->sites.items[row->site].region));
    if (family == CALLS_LOCKS)
        place_at_callers(calls, query, rows);
    drop_empty_rows(calls, profile);
    if (family == CALLS_LOCKS)
        add_sampled_locks(calls, query);
    VECTOR_SORT(&calls->rows, more_time_first);
}

void calls_deinit(struct calls *calls)
{
    VECTOR_EACH (call, &calls->rows)
        place_deinit(call);
    vector_deinit(&calls->rows);
}
