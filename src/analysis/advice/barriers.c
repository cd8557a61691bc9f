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

static double wait_at(const struct construct *construct)
{
    return own_time_in(&construct->account, STATE_IMBALANCE);
}

// Sampling from outside, and profiles of format 1, leave a loop's work with its region. And where
// the compiler gives threads different calls for one barrier, only a line can tell that they are
// one.
static bool has_work_of_team(const struct region_cost *cost, const struct construct *construct)
{
    bool is_partial = construct->kind == SITE_BARRIER &&
                      construct->entries < cost->region->instances * cost->region->smallest_team;
    return construct->account.time_s[STATE_WORK] > 0 && !is_partial;
}

// By site row, as a map for grouping: 0 for the sites that hold this construct's work, else NO_ID.
static const int32_t *sites_of(struct advisor *advisor, const struct region_cost *cost,
                               const struct construct *construct)
{
    struct query *query = advisor->query;
    const int32_t *places = query_places(query);
    int32_t *sites = query_new_map(query, query->profile->sites.count);
    bool has_work = has_work_of_team(cost, construct);
    for (row_id site = 0; (size_t)site < query->profile->sites.count; site++)
        if (regions_find(advisor->costs.regions, site) == cost->region &&
            (places[site] == places[construct->site] || !has_work))
            sites[site] = 0;
    return sites;
}

static void measure_work(struct advisor *advisor, struct barrier_wait *wait)
{
    SCOPED(vector_deinit) group_list groups = {0};
    GROUP_FACTS(query_facts(advisor->query), &groups, {DIMENSION_SITE, wait->sites},
                {DIMENSION_POSITION, NULL});
    wait->positions = wait->cost->region->positions.count;
    wait->work_s = pool_zeroed(advisor->pool, wait->positions, sizeof *wait->work_s);
    VECTOR_EACH (group, &groups) {
        double work_s =
            own_time_in(&group->account, STATE_WORK) * advisor->costs.regions->rank_weight;
        wait->work_s[group->keys[1]] = work_s;
        wait->all_work_s += work_s;
    }
}

static size_t count_workers(const struct barrier_wait *wait, const struct construct *construct)
{
    // A thread that has no sample in a loop may still have worked there.
    if (construct->estimated && construct->kind == SITE_LOOP)
        return wait->positions;
    double most_s = 0;
    for (size_t at = 0; at < wait->positions; at++)
        most_s = fmax(most_s, wait->work_s[at]);
    size_t workers = 0;
    for (size_t at = 0; at < wait->positions; at++)
        workers += wait->work_s[at] > NO_WORK_SHARE * most_s;
    return workers;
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
                                .sites = sites_of(advisor, cost, construct),
                                .gain_s = gain_from(cost, lost_s),
                                .lost_s = lost_s,
                                .passes = construct->entries / cost->threads};
    if (construct->kind == SITE_REGION)
        wait.passes = cost->region->instances;
    const struct directive *directive = advisor_directive(advisor, &wait.place);
    wait.directive = directive ? directive->kind : DIRECTIVE_NONE;
    measure_work(advisor, &wait);
    wait.workers = count_workers(&wait, construct);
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
            add_wait(advisor, cost, construct,
                     all_s > 0 ? wait_at(construct) / all_s : construct->kind == SITE_REGION);
    }
}
