// Shares a region's waiting out among its barriers, and decides which rule each belongs to.
#include "analysis/advice/advisor.h"

// A thread with less than this share of the busiest one's work had none.
static const double NO_WORK_SHARE = 0.005;
// CPUs of one machine differ in speed by about this much.
static const double SPEED_SPREAD = 0.05;
static const double MAIN_BARRIER_SHARE = 0.8;

static double wait_at(const struct construct *construct)
{
    return own_time_in(&construct->account, STATE_IMBALANCE);
}

static bool shares_out_work(const struct construct *construct)
{
    return construct->kind == SITE_LOOP || construct->kind == SITE_SECTIONS ||
           construct->kind == SITE_SINGLE;
}

// The line of the region's own body through which most blame passes, after its other barriers.
static int32_t last_blamed_line(struct advisor *advisor, const struct barrier_wait *wait)
{
    int32_t after = 0;
    VECTOR_EACH (construct, &wait->cost->region->constructs)
        if (construct->kind != SITE_REGION && construct->account.time_s[STATE_IMBALANCE] > 0)
            after = GREATER(after, construct->place.line);
    SCOPED(hot_code_deinit) struct hot_code blamed;
    advisor_blamed_code(advisor, wait->cost, &blamed);
    const struct call_tree *tree = query_tree(advisor->query);
    VECTOR_EACH (line, &blamed.lines) {
        int32_t node = line->node;
        while (node != NO_ID && call_tree_function_at(tree, node)->kind != CODE_REGION)
            node = tree->nodes.items[node].caller;
        if (node != NO_ID && tree->nodes.items[node].file == wait->place.file_id &&
            tree->nodes.items[node].line > after)
            return tree->nodes.items[node].line;
    }
    return 0;
}

static void move_to_directive(struct advisor *advisor, struct barrier_wait *wait,
                              const struct construct *barrier)
{
    struct source_location *place = &wait->place;
    const struct directive *own =
        source_directive_above(&advisor->source, place->file_id, place->line, place->line);
    wait->directive = own ? own->kind : DIRECTIVE_NONE;
    int32_t from = place->line, least = wait->cost->region->place.line;
    if (barrier->kind == SITE_REGION && wait->directive == DIRECTIVE_PARALLEL)
        from = last_blamed_line(advisor, wait);
    // An orphaned construct lies outside its region's text.
    const struct directive *above = source_directive_above(&advisor->source, place->file_id, from,
                                                           from >= least || from == 0 ? least : 1);
    if (!above || (above->kind == DIRECTIVE_BARRIER && barrier->kind == SITE_REGION))
        return;
    *place = source_location_at(advisor->query->profile, advisor->pool, place->function,
                                place->file_id, above->lines.first);
    wait->directive = above->kind;
}

// Without source, the closing barrier ends the region's only construct that has no barrier.
static const struct construct *find_loop(const struct barrier_wait *wait,
                                         const struct construct *barrier)
{
    if (shares_out_work(barrier))
        return barrier;
    const struct construct *open = NULL;
    int open_count = 0;
    VECTOR_EACH (construct, &wait->cost->region->constructs) {
        if (!shares_out_work(construct))
            continue;
        if (construct->place.line > 0 && construct->place.line == wait->place.line)
            return construct;
        if (construct->account.time_s[STATE_IMBALANCE] == 0) {
            open = construct;
            open_count++;
        }
    }
    bool unread = wait->directive == DIRECTIVE_NONE || wait->directive == DIRECTIVE_PARALLEL;
    return unread && barrier->kind == SITE_REGION && open_count == 1 ? open : NULL;
}

// Among several barriers, the less a thread waits at one, the more it worked before it.
static void work_from_waits(struct advisor *advisor, struct barrier_wait *wait,
                            const struct construct *barrier)
{
    struct query *query = advisor->query;
    const struct regions *regions = advisor->costs.regions;
    const int32_t *places = query_places(query);
    SCOPED(free_pointer)
    int32_t *chosen = memory_zeroed(query->profile->sites.count, sizeof *chosen);
    for (row_id site = 0; (size_t)site < query->profile->sites.count; site++)
        if (places[site] != places[barrier->site] ||
            regions_find(regions, site) != wait->cost->region)
            chosen[site] = NO_ID;
    SCOPED(vector_deinit) group_list groups = {0};
    GROUP_FACTS(query_facts(query), &groups, {DIMENSION_SITE, chosen}, {DIMENSION_POSITION, NULL});
    VECTOR_EACH (group, &groups)
        wait->work_s[group->keys[1]] -=
            own_time_in(&group->account, STATE_IMBALANCE) * regions->rank_weight;
    double least_s = 0;
    for (size_t at = 0; at < wait->positions; at++)
        least_s = fmin(least_s, wait->work_s[at]);
    for (size_t at = 0; at < wait->positions; at++)
        wait->work_s[at] -= least_s;
}

static size_t count_workers(const struct region_cost *cost)
{
    double most_s = 0;
    size_t workers = 0, positions = cost->region->positions.count;
    for (size_t at = 0; at < positions; at++)
        most_s = fmax(most_s, cost_work_at(cost, at));
    for (size_t at = 0; at < positions; at++)
        workers += cost_work_at(cost, at) > NO_WORK_SHARE * most_s;
    return workers;
}

// Whether equal pieces, so few, would leave most of this waiting.
static bool pieces_explain(const struct barrier_wait *wait, double pieces, double lost_s)
{
    double threads = wait->cost->threads;
    double work_s = own_time_in(&wait->loop->account, STATE_WORK);
    double rounds = ceil(pieces / threads - 1e-6);
    return pieces < threads - 0.5 || work_s * (rounds / pieces - 1 / threads) > 0.7 * lost_s;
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

static void add_barrier(struct advisor *advisor, const struct region_cost *cost,
                        const struct construct *barrier, double share)
{
    double lost_s = share * cost->lost_s[COST_WAITING];
    if (!advisor_could_show(advisor, cost, gain_from(cost, lost_s)))
        return;
    size_t positions = cost->region->positions.count;
    struct barrier_wait wait = {.cost = cost,
                                .place = advisor_place(advisor, barrier->site),
                                .gain_s = gain_from(cost, lost_s),
                                .lost_s = lost_s,
                                .passes = barrier->kind == SITE_REGION
                                              ? cost->region->instances
                                              : barrier->entries / cost->threads,
                                .work_s = pool_zeroed(advisor->pool, positions, sizeof(double)),
                                .positions = positions,
                                .workers = count_workers(cost)};
    move_to_directive(advisor, &wait, barrier);
    wait.loop = find_loop(&wait, barrier);
    if (share < MAIN_BARRIER_SHARE)
        work_from_waits(advisor, &wait, barrier);
    for (size_t at = 0; share >= MAIN_BARRIER_SHARE && at < positions; at++)
        wait.work_s[at] = cost_work_at(cost, at);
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
            add_barrier(advisor, cost, construct,
                        all_s > 0 ? wait_at(construct) / all_s : construct->kind == SITE_REGION);
    }
}
