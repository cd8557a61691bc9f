// Decides which rule explains the waiting that each construct caused.
//
// The profile has given each barrier's wait to the constructs that caused it, and has each one's
// work by thread. A region's waiting, less what the machine caused, is shared out in the same
// proportions. From the kind of construct, its pieces and the threads that had work follows whether
// it is serial code, has too few pieces, or is unevenly divided.
#include "analysis/advice/advisor.h"

// A thread with less than this share of the busiest one's work had none.
static const double NO_WORK_SHARE = 0.005;
// CPUs of one machine differ in speed by about this much.
static const double SPEED_SPREAD = 0.05;
// With this much of a region's waiting, a barrier can be judged by the whole region's work.
static const double MAIN_BARRIER_SHARE = 0.8;

static double wait_at(const struct construct *construct)
{
    return own_time_in(&construct->account, STATE_IMBALANCE);
}

// Where the compiler gives threads different calls for one barrier, only a line can tell that they
// are one; each call then has the work of some threads.
static bool has_work_of_team(const struct region *region, const struct construct *construct)
{
    if (!region->is_divided && !site_shares_work(construct->kind))
        return false;
    bool is_partial = construct->kind == SITE_BARRIER &&
                      construct->entries < region->instances * region->smallest_team;
    return construct->account.time_s[STATE_WORK] > 0 && !is_partial;
}

// In a region that is not divided, the closing barrier ends the only loop that has no barrier.
static const struct construct *cause_of_wait(const struct region *region,
                                             const struct construct *waiting)
{
    const struct construct *open = NULL;
    int open_count = 0;
    VECTOR_EACH (construct, &region->constructs) {
        if (site_shares_work(construct->kind) && !construct->has_barrier) {
            open = construct;
            open_count++;
        }
    }
    return !region->is_divided && waiting->kind == SITE_REGION && open_count == 1 ? open : waiting;
}

// By site row, as a map for grouping: 0 for the construct's sites, or without one for all of the
// region's, and else NO_ID.
static const int32_t *sites_of(struct advisor *advisor, const struct region *region,
                               const struct construct *construct)
{
    struct query *query = advisor->query;
    const int32_t *places = query_places(query);
    int32_t *sites = query_new_map(query, query->profile->sites.count);
    for (row_id site = 0; (size_t)site < query->profile->sites.count; site++)
        if (regions_find(advisor->costs.regions, site) == region &&
            (!construct || places[site] == places[construct->site]))
            sites[site] = 0;
    return sites;
}

// Without what the machine caused. The result is in the advisor's pool.
static double *time_by_position(struct advisor *advisor, const struct barrier_wait *wait,
                                const int32_t *sites, enum thread_state state)
{
    SCOPED(vector_deinit) group_list groups = {0};
    GROUP_FACTS(query_facts(advisor->query), &groups, {DIMENSION_SITE, sites},
                {DIMENSION_POSITION, NULL});
    double *time_s = pool_zeroed(advisor->pool, wait->positions, sizeof *time_s);
    VECTOR_EACH (group, &groups)
        time_s[group->keys[1]] =
            own_time_in(&group->account, state) * advisor->costs.regions->rank_weight;
    return time_s;
}

static double largest_of(const double *values, size_t count)
{
    double largest = 0;
    for (size_t at = 0; at < count; at++)
        largest = fmax(largest, values[at]);
    return largest;
}

static void measure_work(struct advisor *advisor, struct barrier_wait *wait,
                         const struct construct *construct, double share)
{
    const struct region *region = wait->cost->region;
    bool is_measured = has_work_of_team(region, construct);
    wait->positions = region->positions.count;
    wait->sites = sites_of(advisor, region, is_measured ? construct : NULL);
    wait->work_s = time_by_position(advisor, wait, wait->sites, STATE_WORK);
    double most_s = largest_of(wait->work_s, wait->positions);
    // A thread that has no sample in a loop may still have worked there.
    bool is_sampled_loop = construct->estimated && construct->kind == SITE_LOOP && is_measured;
    for (size_t at = 0; at < wait->positions; at++) {
        wait->all_work_s += wait->work_s[at];
        wait->workers += is_sampled_loop || wait->work_s[at] > NO_WORK_SHARE * most_s;
    }
    if (is_measured || share >= MAIN_BARRIER_SHARE)
        return;

    // The region's work is then that of several barriers. The less a thread waits at this one, the
    // more it worked before it.
    const double *waits_s =
        time_by_position(advisor, wait, sites_of(advisor, region, construct), STATE_IMBALANCE);
    double longest_s = largest_of(waits_s, wait->positions);
    for (size_t at = 0; at < wait->positions; at++)
        wait->work_s[at] = longest_s - waits_s[at];
}

static double pick_work(const struct weight *weight, const void *context)
{
    const int32_t *sites = context;
    return weight_is_work(weight) && weight->site != NO_ID && sites[weight->site] != NO_ID;
}

void barrier_blamed_code(struct advisor *advisor, const struct barrier_wait *wait,
                         struct hot_code *ret)
{
    hot_code_init(ret, advisor->query, MEASURE_IDLE_BLAME, pick_work, wait->sites);
}

// Whether equal pieces, so few, would leave most of this waiting.
static bool pieces_explain(const struct barrier_wait *wait, double pieces, double lost_s)
{
    double threads = wait->cost->threads;
    double rounds = ceil(pieces / threads - 1e-6);
    return pieces < threads - 0.5 ||
           wait->all_work_s * (rounds / pieces - 1 / threads) > 0.7 * lost_s;
}

static enum finding_kind classify(const struct barrier_wait *wait, double lost_s)
{
    if (wait->directive == DIRECTIVE_SINGLE || wait->directive == DIRECTIVE_MASKED ||
        (wait->loop && wait->loop->kind == SITE_SINGLE))
        return FINDING_SERIAL;
    double pieces = NAN;
    if (wait->loop)
        pieces =
            fmin(construct_pieces(wait->loop, wait->cost->threads),
                 ceil(construct_pieces(wait->loop, wait->cost->threads) / wait->loop->chunk_size));
    if (pieces > 0)
        return pieces_explain(wait, pieces, lost_s) ? FINDING_FEW_ITERATIONS : FINDING_IMBALANCE;
    if (wait->workers == wait->positions)
        return FINDING_IMBALANCE;
    if (wait->directive == DIRECTIVE_PARALLEL || wait->directive == DIRECTIVE_BARRIER)
        return wait->workers == 1 ? FINDING_SERIAL : FINDING_IMBALANCE;
    return FINDING_FEW_ITERATIONS;
}

static void add_wait(struct advisor *advisor, const struct region_cost *cost,
                     const struct construct *construct, double share)
{
    double lost_s = share * cost->lost_s[COST_WAITING];
    if (!advisor_could_show(advisor, cost, gain_from(cost, lost_s)))
        return;
    struct barrier_wait wait = {.cost = cost,
                                .loop = site_shares_work(construct->kind) ? construct : NULL,
                                .place = advisor_place(advisor, construct->site),
                                .gain_s = gain_from(cost, lost_s),
                                .lost_s = lost_s,
                                .passes = construct->entries / cost->threads};
    if (construct->kind == SITE_REGION)
        wait.passes = cost->region->instances;
    const struct directive *directive = advisor_directive(advisor, &wait.place);
    wait.directive = directive ? directive->kind : DIRECTIVE_NONE;
    measure_work(advisor, &wait, construct, share);
    wait.kind = classify(&wait, lost_s);
    if (wait.kind != FINDING_IMBALANCE ||
        cost->lost_s[COST_WAITING] > SPEED_SPREAD * cost->shared_s)
        VECTOR_PUSH(&advisor->barriers, wait);
}

void find_barrier_waits(struct advisor *advisor)
{
    VECTOR_EACH (cost, &advisor->costs.rows) {
        if (region_runs_on_tasks(cost) || !cost->region->positions.count ||
            cost->region->team_size == 1)
            continue;
        double all_s = 0;
        VECTOR_EACH (construct, &cost->region->constructs)
            all_s += wait_at(construct);
        VECTOR_EACH (construct, &cost->region->constructs)
            add_wait(advisor, cost, cause_of_wait(cost->region, construct),
                     all_s > 0 ? wait_at(construct) / all_s : construct->kind == SITE_REGION);
    }
}
