#include "analysis/ledger/regions.h"

#include "analysis/code/weights.h"
#include "protocol/arena.h"

#include <math.h>

// The instances of one region with one team size. Gains are worked out for each of these.
struct team_instances {
    row_id site;
    int32_t size;
    double elapsed_s, share_s;
    double booked_s; // Whatever the filters.
    double gain_s;
};

struct teams {
    struct index index;
    VECTOR(struct team_instances) rows;
};

static void teams_deinit(struct teams *teams)
{
    index_deinit(&teams->index);
    vector_deinit(&teams->rows);
}

static struct team_instances *team_for(struct teams *teams, row_id site, int32_t size)
{
    int32_t key[] = {site, size};
    bool added;
    int32_t id = index_add(&teams->index, key, sizeof key, &added);
    if (added)
        VECTOR_PUSH(&teams->rows, (struct team_instances){.site = site, .size = GREATER(size, 1)});
    return &teams->rows.items[id];
}

struct region *regions_find(const struct regions *regions, const struct ledger *ledger, row_id site)
{
    int32_t row = regions->row_of_site[ledger->profile->sites.items[site].region];
    return row == NO_ID ? NULL : &regions->rows.items[row];
}

struct account booking_in_region(const struct booking *booking)
{
    struct account account = booking->account;
    account.time_s[STATE_WORK] += booking->nested_s;
    account.time_s[STATE_CREATION] += booking->absent_s;
    return account;
}

static void add_row(struct regions *regions, struct ledger *ledger, struct index *names, row_id id)
{
    const struct site_row *site = &ledger->profile->sites.items[id];
    struct source_location place = source_location_of_site(ledger->profile, &ledger->pool, id);
    bool added;
    regions->row_of_site[id] =
        regions->across_ranks
            ? place_index_add(names, &place, site->level, "", &added)
            : index_add(names, &ledger->process_tree.first_sites[id], sizeof(row_id), &added);
    if (!added)
        regions->rows.items[regions->row_of_site[id]].many_processes = true;
    else
        VECTOR_PUSH(&regions->rows,
                    (struct region){.site = id,
                                    .process = site->process,
                                    .place = place,
                                    .title = site->level > 1
                                                 ? pool_format(&ledger->pool, "%s (level %d)",
                                                               place.name, site->level)
                                                 : place.name,
                                    .level = site->level,
                                    .smallest_team = INT32_MAX,
                                    .estimated = ledger->estimated,
                                    .shortest_s = NAN,
                                    .longest_s = NAN,
                                    .span_s = NAN,
                                    .span_work_s = NAN});
}

static void add_rows(struct regions *regions, struct ledger *ledger)
{
    const struct profile *profile = ledger->profile;
    regions->row_of_site = pool_zeroed(&ledger->pool, profile->sites.count, sizeof(int32_t));
    for (size_t id = 0; id < profile->sites.count; id++)
        regions->row_of_site[id] = NO_ID;
    SCOPED(index_deinit) struct index names = {0};
    VECTOR_EACH (booking, &ledger->bookings) {
        row_id id = booking->region;
        if (regions->row_of_site[id] == NO_ID && profile->sites.items[id].kind == SITE_REGION &&
            ledger->region_shares[id] > 0)
            add_row(regions, ledger, &names, id);
    }
}

static void add_if_measured(double *sum, double part)
{
    if (!isnan(part))
        *sum = isnan(*sum) ? part : *sum + part;
}

static void add_region_stats(struct regions *regions, const struct ledger *ledger,
                             struct teams *teams, const struct region_stats_row *stats)
{
    struct region *region = regions_find(regions, ledger, stats->site);
    if (!region)
        return;
    struct team_instances *team = team_for(teams, stats->site, stats->team_size);
    team->elapsed_s += stats->elapsed_s;
    team->share_s += stats->share_s;

    double weight = ledger->region_shares[stats->site] * regions->rank_weight;
    region->instances += scaled_count(stats->instances, weight);
    region->estimated |= stats->instances < 0;
    region->elapsed_s += stats->elapsed_s * weight;
    region->team_size = GREATER(region->team_size, stats->team_size);
    region->smallest_team = LESSER(region->smallest_team, stats->team_size);
    region->shortest_s = fmin(region->shortest_s, stats->shortest_s);
    region->longest_s = fmax(region->longest_s, stats->longest_s);
    add_if_measured(&region->span_s, stats->span_s * weight);
    add_if_measured(&region->span_work_s, stats->span_work_s * weight);
}

static void add_account(const struct regions *regions, struct region *region,
                        struct team_instances *team, const struct account *account)
{
    account_add(&region->account, account, regions->rank_weight);
    for (int state = 0; state < STATE_COUNT; state++) {
        double gain_s = state_is_loss(state) ? account->time_s[state] / team->size : 0;
        team->gain_s += gain_s;
        region->gain_by_state_s[state] += gain_s * regions->rank_weight;
    }
}

static void add_bookings(struct regions *regions, const struct ledger *ledger, struct teams *teams)
{
    VECTOR_EACH (booking, &ledger->bookings) {
        struct region *region = regions_find(regions, ledger, booking->region);
        if (!region)
            continue;
        struct account account = booking_in_region(booking);
        add_account(regions, region, team_for(teams, booking->region, booking->row->team_size),
                    &account);
        region->agent_cost_s += booking->agent_cost_s * regions->rank_weight;
    }
    VECTOR_EACH (row, &ledger->profile->ledger) {
        if (!regions_find(regions, ledger, row->site))
            continue;
        row_id region = ledger->profile->sites.items[row->site].region;
        struct team_instances *team = team_for(teams, region, row->team_size);
        team->booked_s += row->nested_s + row->absent_s;
        for (int state = 0; state < STATE_COUNT; state++)
            team->booked_s += row->time_s[state];
    }
}

// What no thread booked is `other`. It is no thread's own, so choosing threads leaves it out.
static void settle(struct regions *regions, const struct ledger *ledger,
                   struct team_instances *team, const bool *lacks_threads)
{
    struct region *region = regions_find(regions, ledger, team->site);
    const struct site_row *site = &ledger->profile->sites.items[team->site];
    double share = ledger->region_shares[team->site];
    double rest_s = (team->size * team->elapsed_s - team->booked_s) * share;
    if (ledger->filter->states[STATE_OTHER] && !lacks_threads[site->process]) {
        add_account(regions, region, team,
                    &(struct account){.time_s[STATE_OTHER] = fmax(rest_s, 0)});
        team->gain_s = fmax(team->gain_s + fmin(rest_s, 0) / team->size, 0);
    }
    region->gain_s += team->gain_s * regions->rank_weight;
    if (site->level != 1 || !(team->elapsed_s > 0))
        return;
    struct parallel_time *process = &regions->by_process[site->process];
    double weight = ledger->process_tree.region_weights[team->site];
    process->own_s += team->share_s * share;
    process->parallel_s += team->share_s * share * weight;
    process->gain_s += team->gain_s * team->share_s / team->elapsed_s * weight;
    region->run_share += team->share_s * share * weight /
                         ledger_span_of(ledger, site->process)->elapsed_s * regions->rank_weight;
}

// Teams are in order of their sites' openings, which need not keep a rank's together.
static void compare_ranks(struct regions *regions, const struct ledger *ledger,
                          const struct teams *teams)
{
    const struct profile *profile = ledger->profile;
    SCOPED(index_deinit) struct index pairs = {0};
    SCOPED(free_pointer) double *elapsed_s = memory_zeroed(teams->rows.count, sizeof *elapsed_s);
    VECTOR_EACH (team, &teams->rows) {
        int32_t key[] = {regions->row_of_site[team->site],
                         ledger_rank_of(ledger, profile->sites.items[team->site].process)};
        elapsed_s[index_add(&pairs, key, sizeof key, NULL)] +=
            team->elapsed_s * ledger->region_shares[team->site];
    }
    SCOPED(free_pointer) int *ranks = memory_zeroed(regions->rows.count, sizeof *ranks);
    for (size_t pair = 0; pair < pairs.keys.count; pair++) {
        const int32_t *key = pairs.keys.items[pair].bytes;
        struct region *region = &regions->rows.items[key[0]];
        bool first = ranks[key[0]]++ == 0;
        if (first || elapsed_s[pair] < region->least_elapsed_s)
            region->least_elapsed_s = elapsed_s[pair];
        if (first || elapsed_s[pair] > region->most_elapsed_s) {
            region->most_elapsed_s = elapsed_s[pair];
            region->slowest_rank = key[1];
        }
    }
    for (size_t row = 0; regions->across_ranks && row < regions->rows.count; row++)
        if (ranks[row] < ledger->rank_count)
            regions->rows.items[row].least_elapsed_s = 0;
}

static bool delays_in_agent(const struct profile *profile, const struct sample_row *sample)
{
    if (sample->kind != SAMPLE_USER || sample->site == NO_ID || sample->stack == NO_ID ||
        thread_states[sample->state].group == GROUP_WAIT)
        return false;
    row_id module = profile->locations.items[profile->stacks.items[sample->stack].location].module;
    return module != NO_ID && profile->modules.items[module].kind == MODULE_AGENT;
}

// The agent times its calls with warm caches. Samples show more where that is too little; only
// what they show beyond chance counts.
static void raise_agent_costs(struct regions *regions, const struct ledger *ledger)
{
    SCOPED(free_pointer)
    struct amount *sampled = memory_zeroed(regions->rows.count, sizeof *sampled);
    VECTOR_EACH (sample, &ledger->profile->samples) {
        const struct region *region = delays_in_agent(ledger->profile, sample)
                                          ? regions_find(regions, ledger, sample->site)
                                          : NULL;
        double share = ledger->sample_shares[sample - ledger->profile->samples.items];
        if (region)
            amount_add(&sampled[region - regions->rows.items],
                       (struct amount){.value = sample->weight * share,
                                       .samples = (double)sample->count * share});
    }
    VECTOR_EACH (region, &regions->rows) {
        struct amount own = sampled[region - regions->rows.items];
        region->agent_cost_s = fmax(region->agent_cost_s,
                                    own.value * (1 - 2 / sqrt(own.samples)) * regions->rank_weight);
    }
}

static int longer_first(const void *left, const void *right)
{
    const struct region *a = left, *b = right;
    int order = ORDER(b->elapsed_s, a->elapsed_s);
    return order ? order : ORDER(a->site, b->site);
}

static void sort_rows(struct regions *regions, const struct profile *profile)
{
    VECTOR_SORT(&regions->rows, longer_first);
    SCOPED(free_pointer) int32_t *moved_to = memory_zeroed(regions->rows.count, sizeof *moved_to);
    VECTOR_EACH (region, &regions->rows)
        moved_to[regions->row_of_site[region->site]] = (int32_t)(region - regions->rows.items);
    for (size_t site = 0; site < profile->sites.count; site++)
        if (regions->row_of_site[site] != NO_ID)
            regions->row_of_site[site] = moved_to[regions->row_of_site[site]];
}

void regions_init(struct regions *regions, struct ledger *ledger, enum region_scope scope)
{
    const struct profile *profile = ledger->profile;
    *regions = (struct regions){0};
    regions->across_ranks = scope == REGIONS_ACROSS_RANKS && ledger->rank_count > 1;
    regions->rank_weight = regions->across_ranks ? 1.0 / ledger->rank_count : 1;
    regions->by_process =
        pool_zeroed(&ledger->pool, profile->processes.count, sizeof *regions->by_process);
    add_rows(regions, ledger);

    SCOPED(teams_deinit) struct teams teams = {0};
    VECTOR_EACH (stats, &profile->region_stats)
        add_region_stats(regions, ledger, &teams, stats);
    add_bookings(regions, ledger, &teams);
    bool *lacks_threads = pool_zeroed(&ledger->pool, profile->processes.count, sizeof(bool));
    for (size_t id = 0; id < profile->threads.count; id++)
        lacks_threads[profile->threads.items[id].process] |= !ledger->filter->threads[id];
    VECTOR_EACH (team, &teams.rows)
        settle(regions, ledger, team, lacks_threads);
    compare_ranks(regions, ledger, &teams);
    raise_agent_costs(regions, ledger);

    VECTOR_EACH (region, &regions->rows) {
        region->smallest_team = LESSER(region->smallest_team, region->team_size);
        region->parallelism = region->span_work_s / region->span_s;
        if (region->level != 1)
            region->run_share = NAN;
    }
    sort_rows(regions, profile);
}

void regions_deinit(struct regions *regions)
{
    VECTOR_EACH (region, &regions->rows) {
        vector_deinit(&region->constructs);
        vector_deinit(&region->positions);
        durations_deinit(&region->durations);
        vector_deinit(&region->slowest);
        vector_deinit(&region->span_parts);
    }
    vector_deinit(&regions->rows);
}
