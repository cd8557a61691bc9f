// Code that one thread runs: outside regions, in a team of one, or while its team waits.
#include "analysis/advice/advisor.h"
#include "base/arena.h"

struct serial_code {
    const struct advisor *advisor;
    const struct region_cost *cost; // NULL outside regions.
};

static double pick_serial(const struct sample_row *sample, const void *context)
{
    const struct serial_code *code = context;
    const struct advisor *advisor = code->advisor;
    bool claimed = sample->kind == SAMPLE_KERNEL && advisor->serial_kernel_s > 0;
    bool picked = code->cost
                      ? sample_is_work(sample) &&
                            costs_find(&advisor->costs, advisor->ledger, sample->site) == code->cost
                      : sample_is_serial_work(advisor->ledger, sample) && !claimed;
    return picked && sample_is_in_own_code(advisor->ledger, sample) ? sample->weight : 0;
}

static bool leads_to_region(const struct call_tree *tree, row_id file, struct line_range loop)
{
    VECTOR_EACH (site, &tree->profile->sites)
        if (site->kind == SITE_REGION && site->file == file && site->line >= loop.first &&
            site->line <= loop.last)
            return true;
    VECTOR_EACH (body, &tree->nodes) {
        if (tree->functions.items[body->function].kind != CODE_REGION)
            continue;
        for (int32_t node = body->caller; node != NO_ID; node = tree->nodes.items[node].caller) {
            const struct code_node *call = &tree->nodes.items[node];
            if (call->file == file && call->line >= loop.first && call->line <= loop.last)
                return true;
        }
    }
    return false;
}

// The outermost loop around a stack that is serial throughout. Tells whether there is one.
static bool find_serial_loop(struct advisor *advisor, int32_t node, struct spot *spot)
{
    const struct call_tree *tree = ledger_tree(advisor->ledger);
    bool found = false;
    for (; node != NO_ID; node = tree->nodes.items[node].caller) {
        struct spot call = spot_of_node(advisor->ledger, node);
        if (call.file == NO_ID || path_is_system(call.place.file))
            continue;
        struct line_range loop = source_loop_around(&advisor->source, call.file, call.place.line);
        for (; loop.first; loop = source_outer_loop(&advisor->source, call.file, loop)) {
            if (leads_to_region(tree, call.file, loop))
                return found;
            *spot =
                spot_at(tree->profile, advisor->pool, call.place.function, call.file, loop.first);
            found = true;
        }
    }
    return found;
}

static const char *describe(struct advisor *advisor, double serial_s, const struct hot_code *hot)
{
    const struct costs *costs = &advisor->costs;
    double work_s = costs->serial_s;
    VECTOR_EACH (cost, &costs->rows)
        work_s += cost->region->level == 1 ? cost->work_s : 0;
    return pool_format(advisor->pool,
                       "%s%s%sBy Amdahl's law it limits the speed-up to %s×, on any number of "
                       "threads.",
                       hot->total_s > 0 ? "The time is in " : "", hot_code_list(hot, advisor->pool),
                       hot->total_s > 0 ? ". " : "", NUMBER_TEXT(fmax(work_s / serial_s, 1)));
}

// Threads share out waiting for input even where they have no CPU each.
static double gain_of_sharing(const struct costs *costs, double serial_s, double blocked_s)
{
    double cpus = fmax(fmin(costs->threads, costs->cpus), 1);
    return (serial_s - blocked_s) * (1 - 1 / cpus) + blocked_s * (1 - 1.0 / costs->threads);
}

static const char *remedy_outside(struct advisor *advisor, const struct hot_code *hot, bool blocked,
                                  struct spot *spot)
{
    struct pool *pool = advisor->pool;
    if (!hot->functions.count)
        return "Record with a higher --rate to see which code this is.";
    const struct hot_spot *top = &hot->functions.items[0];
    *spot = spot_of_node(advisor->ledger, top->node);
    if (blocked)
        return pool_format(
            pool,
            "Most of it is spent blocked%s%s. Overlap it with the parallel work, in a "
            "%s or a %s, or let several threads wait at once.",
            *top->library_call ? ", in " : "", top->library_call,
            directive_in_language(pool, spot, "task"),
            directive_in_language(pool, spot, "single nowait"));
    if (find_serial_loop(advisor, top->node, spot))
        return pool_format(pool,
                           "If this loop's iterations are independent, put %s before it, with a "
                           "reduction clause for what it sums.",
                           directive_in_language(pool, spot, "parallel for"));
    return pool_format(pool,
                       "Share out the work of %s with %s or tasks; `ompscope callers` shows where "
                       "it is called from.",
                       top->function, directive_in_language(pool, spot, "parallel for"));
}

static void advise_outside_regions(struct advisor *advisor)
{
    const struct costs *costs = &advisor->costs;
    double serial_s = fmax(costs->serial_s - advisor->serial_kernel_s, costs->serial_blocked_s);
    double gain_s = gain_of_sharing(costs, serial_s, costs->serial_blocked_s);
    if (!advisor_would_show(advisor, gain_s))
        return;
    SCOPED(hot_code_deinit) struct hot_code hot;
    hot_code_init(&hot, advisor->ledger, pick_serial, &(struct serial_code){advisor, NULL});
    bool blocked = costs->serial_blocked_s > serial_s / 2;
    struct spot spot = spot_at(advisor->ledger->profile, advisor->pool, "[serial]", NO_ID, 0);
    const char *remedy = remedy_outside(advisor, &hot, blocked, &spot);
    double top_share = hot.total_s > 0 ? hot.functions.items[0].value_s / hot.total_s : 1;
    if (top_share < 0.8)
        remedy =
            pool_format(advisor->pool, "%s The gain is for all serial code; %s alone has %s of it.",
                        remedy, hot.functions.items[0].function, SHARE_TEXT(top_share));
    advisor_report(advisor, spot, advisor->summary->timing.mean.serial_s,
                   (struct finding){
                       .kind = FINDING_SERIAL,
                       .cause = blocked ? "blocked" : "outside_regions",
                       .headline = pool_format(advisor->pool,
                                               "One thread runs alone for %s, outside any region.",
                                               SECONDS_TEXT(serial_s)),
                       .evidence = describe(advisor, serial_s, &hot),
                       .remedy = remedy,
                       .gain_s = gain_s});
}

static void advise_team_of_one(struct advisor *advisor, const struct region_cost *cost)
{
    double serial_s = (cost->work_s - cost->nested_s) * cost->weight;
    double blocked_s = cost->region->account.blocked_s[STATE_WORK] * cost->weight;
    double gain_s = gain_of_sharing(&advisor->costs, serial_s, blocked_s);
    if (!advisor_would_show(advisor, gain_s))
        return;
    SCOPED(hot_code_deinit) struct hot_code hot;
    hot_code_init(&hot, advisor->ledger, pick_serial, &(struct serial_code){advisor, cost});
    advisor_report(
        advisor, advisor_spot(advisor, cost->region->site), cost_spent_s(cost),
        (struct finding){.kind = FINDING_SERIAL,
                         .cause = "team_of_one",
                         .headline = pool_format(advisor->pool,
                                                 "This region ran for %s with a team of one.",
                                                 SECONDS_TEXT(serial_s)),
                         .evidence = describe(advisor, serial_s, &hot),
                         .remedy = "Loosen its `if` or `num_threads` clause, or the call of "
                                   "omp_set_num_threads before it.",
                         .gain_s = gain_s});
}

static void advise_inside_region(struct advisor *advisor, const struct barrier_wait *wait)
{
    double threads = wait->cost->threads, serial_s = wait->gain_s * threads / (threads - 1);
    SCOPED(hot_code_deinit) struct hot_code hot;
    advisor_blamed_code(advisor, wait->cost, &hot);
    advisor_report(
        advisor, wait->spot, cost_spent_s(wait->cost),
        (struct finding){
            .kind = FINDING_SERIAL,
            .cause = "single",
            .headline = pool_format(advisor->pool, "One thread works for %s while its team waits.",
                                    SECONDS_TEXT(serial_s)),
            .evidence = describe(advisor, serial_s, &hot),
            .remedy = pool_format(advisor->pool,
                                  "Share this work out with %s or tasks. If the others do not need "
                                  "its result yet, let them go on with `nowait`.",
                                  directive_in_language(advisor->pool, &wait->spot, "for")),
            .gain_s = wait->gain_s});
}

void advise_on_serial(struct advisor *advisor)
{
    if (advisor->costs.threads < 2)
        return;
    advise_outside_regions(advisor);
    VECTOR_EACH (cost, &advisor->costs.rows)
        if (cost->region->level == 1 && cost->region->team_size == 1)
            advise_team_of_one(advisor, cost);
    VECTOR_EACH (wait, &advisor->barriers)
        if (wait->kind == FINDING_SERIAL)
            advise_inside_region(advisor, wait);
}
