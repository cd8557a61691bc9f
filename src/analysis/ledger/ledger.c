#include "analysis/ledger/ledger.h"

#include "analysis/code/weights.h"
#include "analysis/ledger/machine_wait.h"
#include "protocol/sites.h"

struct evidence {
    double seen, kept;
};

// What the other tables know about a thread's time in one state at one site.
struct facet {
    double time_s, preempted_s, blocked_s;
    double snapshots, machine_wait_snapshots;
    struct evidence evidence;
};

struct facet_key {
    row_id thread, site;
    int32_t state;
};

struct facets {
    struct index index;
    VECTOR(struct facet) rows;
    struct evidence *by_region;
};

static void facets_deinit(struct facets *facets)
{
    index_deinit(&facets->index);
    vector_deinit(&facets->rows);
    free(facets->by_region);
}

static struct facet *facet_add(struct facets *facets, struct facet_key key)
{
    bool added;
    int32_t id = index_add(&facets->index, &key, sizeof key, &added);
    return added ? VECTOR_ADD(&facets->rows) : &facets->rows.items[id];
}

static struct facet *facet_find(const struct facets *facets, const struct ledger_row *row,
                                int state)
{
    if (!(row->time_s[state] > 0))
        return NULL;
    struct facet_key key = {row->thread, row->site, state};
    int32_t id = index_find(&facets->index, &key, sizeof key);
    return id == INDEX_ABSENT ? NULL : &facets->rows.items[id];
}

static void add_evidence(const struct ledger *ledger, struct facets *facets, struct facet_key key,
                         double seen, double share)
{
    struct evidence *own = &facet_add(facets, key)->evidence;
    own->seen += seen;
    own->kept += seen * share;
    const struct site_row *sites = ledger->profile->sites.items;
    for (row_id region = sites[key.site].region; region != NO_ID;) {
        facets->by_region[region].seen += seen;
        facets->by_region[region].kept += seen * share;
        row_id outer = ledger->outer_regions[region];
        bool encloses = outer != NO_ID && sites[outer].level > 0;
        region = encloses && sites[outer].level < sites[region].level ? outer : NO_ID;
    }
}

static void gather_snapshots(const struct ledger *ledger, struct facets *facets, bool as_evidence)
{
    const struct profile *profile = ledger->profile;
    SCOPED(free_pointer) double *machine_waits = machine_wait_by_snapshot_row(profile);
    VECTOR_EACH (row, &profile->snapshots) {
        if (row->site == NO_ID || (!as_evidence && thread_states[row->state].group != GROUP_WAIT))
            continue;
        struct facet_key key = {row->thread, row->site, row->state};
        struct facet *facet = facet_add(facets, key);
        facet->snapshots += row->count;
        facet->machine_wait_snapshots += machine_waits[row - profile->snapshots.items];
        if (!as_evidence)
            continue;
        row_id run = profile->processes.items[profile->threads.items[row->thread].process].run;
        double snapshot_s = profile->runs.items[run].snapshot_s;
        add_evidence(ledger, facets, key, row->count,
                     filter_time_share(ledger->filter, row->first * snapshot_s,
                                       (row->first + row->count) * snapshot_s));
    }
}

static void gather_samples(const struct ledger *ledger, struct facets *facets)
{
    VECTOR_EACH (sample, &ledger->profile->samples) {
        if (sample->event == NO_ID && sample->site != NO_ID &&
            filter_keeps(ledger->filter, sample->thread, sample->site, sample->state))
            add_evidence(
                ledger, facets, (struct facet_key){sample->thread, sample->site, sample->state},
                sample->weight, ledger->sample_shares[sample - ledger->profile->samples.items]);
    }
}

static void gather(const struct ledger *ledger, struct facets *facets)
{
    const struct profile *profile = ledger->profile;
    facets->by_region = memory_zeroed(profile->sites.count, sizeof *facets->by_region);
    VECTOR_EACH (row, &profile->off_cpu) {
        struct facet *facet =
            facet_add(facets, (struct facet_key){row->thread, row->site, row->state});
        facet->preempted_s += row->preempted_s;
        facet->blocked_s += row->blocked_s;
    }
    bool by_samples = (ledger->filter->parts & FILTER_STACKS) || !profile->snapshots.count;
    gather_snapshots(ledger, facets, ledger->estimated && !by_samples);
    if (ledger->estimated && by_samples)
        gather_samples(ledger, facets);
    VECTOR_EACH (row, &profile->ledger) {
        for (int state = 0; state < STATE_COUNT; state++) {
            struct facet *facet = facet_find(facets, row, state);
            if (facet)
                facet->time_s += row->time_s[state];
        }
    }
}

static double share_kept(struct evidence evidence, double fallback)
{
    return evidence.seen > 0 ? evidence.kept / evidence.seen : fallback;
}

static void book_state(struct booking *booking, int state, double time_s, const struct facet *facet)
{
    struct account *account = &booking->account;
    account->time_s[state] = time_s;
    if (!facet)
        return;
    double off_cpu_s = facet->preempted_s + facet->blocked_s;
    double part = time_s / GREATER(facet->time_s, off_cpu_s);
    account->preempted_s[state] = part * facet->preempted_s;
    account->blocked_s[state] = part * facet->blocked_s;
    if (facet->snapshots > 0)
        account->machine_wait_s[state] = time_s * facet->machine_wait_snapshots / facet->snapshots;
}

static void book(struct ledger *ledger, const struct facets *facets, const struct ledger_row *row,
                 double agent_cost_s)
{
    const bool *states = ledger->filter->states;
    struct booking *booking = VECTOR_ADD(&ledger->bookings);
    booking->row = row;
    booking->region = ledger->profile->sites.items[row->site].region;
    double region_share = ledger->region_shares[booking->region];
    struct evidence whole = {0};
    for (int state = 0; state < STATE_COUNT; state++) {
        const struct facet *facet = facet_find(facets, row, state);
        double share = facet ? share_kept(facet->evidence, region_share) : region_share;
        whole.seen += row->time_s[state];
        whole.kept += row->time_s[state] * share;
        if (states[state])
            book_state(booking, state, row->time_s[state] * share, facet);
    }
    booking->share = share_kept(whole, region_share);
    booking->nested_s = states[STATE_WORK] ? row->nested_s * region_share : 0;
    booking->absent_s = states[STATE_CREATION] ? row->absent_s * region_share : 0;
    booking->agent_cost_s = agent_cost_s * booking->share;
}

static double timed_calls(const struct ledger_row *row)
{
    return fmax((double)row->count + (double)row->chunks - (double)row->untimed, 0);
}

static void book_all(struct ledger *ledger, const struct facets *facets)
{
    const struct profile *profile = ledger->profile;
    SCOPED(free_pointer) double *calls = memory_zeroed(profile->threads.count, sizeof *calls);
    VECTOR_EACH (row, &profile->ledger)
        calls[row->thread] += timed_calls(row);
    VECTOR_EACH (row, &profile->ledger) {
        if (!ledger->filter->threads[row->thread] || !ledger->filter->sites[row->site])
            continue;
        const struct thread_row *thread = &profile->threads.items[row->thread];
        double cost_s = (double)thread->transitions *
                        profile->processes.items[thread->process].transition_cost_s;
        book(ledger, facets, row, cost_s * timed_calls(row) / fmax(calls[row->thread], 1));
    }
}

static void share_samples(struct ledger *ledger)
{
    const struct profile *profile = ledger->profile;
    ledger->sample_shares = pool_zeroed(&ledger->pool, profile->samples.count, sizeof(double));
    if (!(ledger->filter->parts & FILTER_STACKS)) {
        for (size_t id = 0; id < profile->samples.count; id++)
            ledger->sample_shares[id] =
                filter_sample_share(ledger->filter, &profile->samples.items[id]);
        return;
    }
    SCOPED(weights_deinit) struct weights weights;
    weights_init(&weights, ledger_tree(ledger), ledger->filter,
                 (struct measure){.kind = MEASURE_WALL});
    VECTOR_EACH (weight, &weights.rows)
        if (weight->sample)
            ledger->sample_shares[weight->sample - profile->samples.items] =
                filter_sample_share(ledger->filter, weight->sample);
}

static void survey(struct ledger *ledger)
{
    const struct profile *profile = ledger->profile;
    struct pool *pool = &ledger->pool;
    VECTOR_EACH (run, &profile->runs)
        ledger->rank_count += ledger_keeps_run(ledger, run);

    ledger->outer_regions = pool_zeroed(pool, profile->sites.count, sizeof(row_id));
    for (size_t site = 0; site < profile->sites.count; site++)
        ledger->outer_regions[site] = NO_ID;
    VECTOR_EACH (stats, &profile->region_stats)
        ledger->outer_regions[stats->site] = stats->outer;

    ledger->measured = pool_zeroed(pool, profile->processes.count, sizeof(bool));
    VECTOR_EACH (row, &profile->ledger) {
        row_id id = profile->threads.items[row->thread].process;
        const struct process_row *process = &profile->processes.items[id];
        ledger->measured[id] = process->method != PROCESS_NO_LEDGER || !*process->runtime;
    }

    process_tree_init(&ledger->process_tree, ledger->filter, pool);
    ledger->counted = pool_zeroed(pool, profile->threads.count, sizeof(bool));
    for (size_t id = 0; id < profile->threads.count; id++)
        ledger->counted[id] = ledger->filter->threads[id] && ledger->process_tree.in_team[id];
}

void ledger_init(struct ledger *ledger, const struct filter *filter)
{
    const struct profile *profile = filter->profile;
    *ledger = (struct ledger){.profile = profile, .filter = filter};
    ledger->estimated = filter->parts & (FILTER_STACKS | FILTER_TIME);
    survey(ledger);
    share_samples(ledger);
    SCOPED(facets_deinit) struct facets facets = {0};
    gather(ledger, &facets);
    ledger->region_shares = pool_zeroed(&ledger->pool, profile->sites.count, sizeof(double));
    for (size_t site = 0; site < profile->sites.count; site++)
        ledger->region_shares[site] = ledger->estimated ? share_kept(facets.by_region[site], 0) : 1;
    book_all(ledger, &facets);
}

void ledger_deinit(struct ledger *ledger)
{
    vector_deinit(&ledger->bookings);
    call_tree_destroy(ledger->tree);
    pool_deinit(&ledger->pool);
}

struct call_tree *ledger_tree(struct ledger *ledger)
{
    if (!ledger->tree)
        ledger->tree = call_tree_create(ledger->profile, ledger->filter->frames);
    return ledger->tree;
}

double ledger_filtered_share(const struct ledger *ledger)
{
    double all_s = 0, kept_s = 0;
    VECTOR_EACH (thread, &ledger->profile->threads)
        all_s += thread->ended_s - thread->began_s;
    VECTOR_EACH (booking, &ledger->bookings)
        kept_s += account_totals_of(&booking->account).time_s;
    return fmax(1 - kept_s / all_s, 0);
}

bool ledger_keeps_run(const struct ledger *ledger, const struct run_row *run)
{
    return run->lead_process != NO_ID && ledger->filter->processes[run->lead_process];
}

int32_t ledger_rank_of(const struct ledger *ledger, row_id process)
{
    return ledger->profile->runs.items[ledger->profile->processes.items[process].run].rank;
}

const struct run_span *ledger_span_of(const struct ledger *ledger, row_id process)
{
    return &ledger->process_tree.runs[ledger->profile->processes.items[process].run];
}

bool ledger_is_main(const struct ledger *ledger, row_id process)
{
    return ledger->process_tree.processes[process].is_main;
}

bool ledger_takes_part(const struct ledger *ledger, row_id thread)
{
    return ledger_is_main(ledger, ledger->profile->threads.items[thread].process)
               ? ledger->counted[thread]
               : ledger->filter->threads[thread];
}

struct account ledger_useful_work(const struct ledger *ledger, const struct booking *booking)
{
    struct account useful = {0};
    if (!ledger_takes_part(ledger, booking->row->thread))
        return useful;
    row_id id = ledger->profile->threads.items[booking->row->thread].process;
    const struct process_role *process = &ledger->process_tree.processes[id];
    double blocked_s = booking->account.blocked_s[STATE_WORK];
    double running_share = 1, blocked_share = 1;
    if (!process->is_main) {
        const struct process_row *row = &ledger->profile->processes.items[id];
        double running_s =
            process->running_s * filter_time_share(ledger->filter, row->began_s, row->ended_s);
        running_share = fmin(process->apart_s * GREATER(process->threads, 1) / running_s, 1);
        blocked_share = 0;
    } else if (ledger->profile->sites.items[booking->region].kind == SITE_SERIAL) {
        blocked_share = 1 - process->waiting_share;
    }
    useful.preempted_s[STATE_WORK] = booking->account.preempted_s[STATE_WORK] * running_share;
    useful.blocked_s[STATE_WORK] = blocked_s * blocked_share;
    useful.time_s[STATE_WORK] = (booking->account.time_s[STATE_WORK] - blocked_s) * running_share +
                                useful.blocked_s[STATE_WORK];
    return useful;
}

double scaled_count(int64_t count, double share)
{
    return count < 0 ? NAN : (double)count * share;
}

const char *sampled_function_name(const struct call_tree *tree, const struct sample_row *sample)
{
    int32_t node = tree->places[sample - tree->profile->samples.items].node;
    return tree->functions.items[call_tree_function_at(tree, node)->owner].name;
}
