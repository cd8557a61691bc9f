// Code that one thread runs: outside regions, in a team of one, or while its team waits.
#include "analysis/advice/advisor.h"

#include <ctype.h>

struct serial_code {
    const struct advisor *advisor;
    const struct region_cost *cost; // NULL outside regions.
};

static double pick_serial(const struct weight *weight, const void *context)
{
    const struct serial_code *code = context;
    const struct advisor *advisor = code->advisor;
    bool claimed = advisor_has_claimed(advisor, weight);
    bool picked = code->cost ? weight_is_work(weight) &&
                                   costs_find(&advisor->costs, weight->site) == code->cost
                             : weight_is_serial_work(advisor->query, weight) && !claimed;
    return picked && weight_is_in_own_code(advisor->query, weight) ? 1 : 0;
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

// The outermost loop around a stack that is serial throughout; NULL if there is none.
static const struct source_loop *find_serial_loop(struct advisor *advisor, int32_t node,
                                                  struct source_location *place)
{
    const struct call_tree *tree = query_tree(advisor->query);
    const struct source_loop *found = NULL;
    for (; node != NO_ID; node = tree->nodes.items[node].caller) {
        struct source_location call = source_location_of_node(advisor->query, node);
        if (call.file_id == NO_ID || path_is_system(call.file))
            continue;
        const struct outline *outline = source_outline(&advisor->source, call.file_id);
        const struct source_loop *loop = outline_loop_around(outline, call.line);
        for (; loop; loop = outline_outer_loop(outline, loop)) {
            if (leads_to_region(tree, call.file_id, loop->lines))
                return found;
            *place = source_location_at(tree->profile, advisor->pool, call.function, call.file_id,
                                        loop->lines.first);
            found = loop;
        }
    }
    return found;
}

static bool reads_or_writes(const struct outline *outline, struct line_range lines)
{
    static const char *const words[] = {"read",    "write", "print",  "printf", "fprintf",
                                        "fscanf",  "scanf", "fwrite", "fread",  "fgets",
                                        "getline", "cout",  "cin",    "fputs",  "puts"};
    for (int32_t line = lines.first; line <= lines.last; line++)
        for (size_t at = 0; at < COUNT_OF(words); at++)
            if (code_has_word(outline_code(outline, line), words[at]))
                return true;
    return false;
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
                                  struct source_location *place)
{
    struct pool *pool = advisor->pool;
    if (!hot->functions.count)
        return "Record with a higher --rate to see which code this is.";
    const struct hot_spot *top = &hot->functions.items[0];
    *place = source_location_of_node(advisor->query, top->node);
    if (blocked)
        return pool_format(
            pool,
            "Find out whether the parallel work needs what this code waits for%s%s. Only if it "
            "does not can the two overlap.",
            *top->library_call ? " in " : "", top->library_call);
    // Nothing in a profile proves iterations independent, so no directive is ever offered here.
    const struct source_loop *loop = find_serial_loop(advisor, top->node, place);
    if (!loop)
        return pool_format(pool,
                           "Look for independent work in %s or its callers. The profile cannot "
                           "show whether there is any; `ompscope callers` shows where to look.",
                           top->function);
    if (reads_or_writes(source_outline(&advisor->source, place->file_id), loop->lines))
        return "This loop reads or writes in order, so do not share it out as it is. If the time "
               "goes to text, move less of it, or use a binary format.";
    if (!loop->is_counted)
        return "This loop has no count of iterations, so OpenMP cannot share it out as it is. Make "
               "it cheaper, or look for independent work inside it with `ompscope annotate`.";
    return "Find out whether this loop has many iterations, and whether they are independent. The "
           "profile shows neither; a result that changes when the loop runs backwards rules it "
           "out. Share the loop out only if both hold, and compare the results.";
}

// The headline has the summary's serial time, so this accounts for what the gain leaves out.
static const char *describe_outside(struct advisor *advisor, double serial_s,
                                    const struct hot_code *hot)
{
    const char *evidence = describe(advisor, serial_s, hot);
    if (serial_s > 0.95 * advisor->summary->timing.mean.serial_s)
        return evidence;
    return pool_format(advisor->pool,
                       "The gain is for %s of it; the rest is preemption, MPI, other processes or "
                       "another finding. %s",
                       SECONDS_TEXT(serial_s), evidence);
}

static void advise_outside_regions(struct advisor *advisor)
{
    const struct costs *costs = &advisor->costs;
    double serial_s = fmax(costs->serial_s - advisor->claims.serial_s, costs->serial_blocked_s);
    double gain_s = gain_of_sharing(costs, serial_s, costs->serial_blocked_s);
    if (!advisor_would_show(advisor, gain_s))
        return;
    SCOPED(hot_code_deinit) struct hot_code hot;
    hot_code_init(&hot, advisor->query, MEASURE_TIME, pick_serial,
                  &(struct serial_code){advisor, NULL});
    bool blocked = costs->serial_blocked_s > serial_s / 2;
    struct source_location place =
        source_location_at(advisor->query->profile, advisor->pool, "[serial]", NO_ID, 0);
    const char *remedy = remedy_outside(advisor, &hot, blocked, &place);
    double top_share = hot.total_s > 0 ? hot.functions.items[0].value_s / hot.total_s : 1;
    // This joins the first sentence, since the summary shows no other.
    if (top_share < 0.8)
        remedy = pool_format(
            advisor->pool, "%s has only %s of the serial code that this gain is for: %c%s",
            hot.functions.items[0].function, SHARE_TEXT(top_share), tolower(*remedy), remedy + 1);
    advisor_report(
        advisor, place, NULL,
        (struct finding){.kind = FINDING_SERIAL,
                         .cause = blocked ? "blocked" : "outside_regions",
                         .headline = pool_format(
                             advisor->pool, "One thread runs alone for %s, outside any region.",
                             SECONDS_TEXT(advisor->summary->timing.mean.serial_s)),
                         .evidence = describe_outside(advisor, serial_s, &hot),
                         .remedy = remedy,
                         .gain_s = gain_s});
}

static void advise_team_of_one(struct advisor *advisor, const struct region_cost *cost)
{
    double serial_s = (cost->work_s - cost->region->account.nested_s) * cost->weight;
    double blocked_s = cost->region->account.blocked_s[STATE_WORK] * cost->weight;
    double gain_s = gain_of_sharing(&advisor->costs, serial_s, blocked_s);
    if (!advisor_could_show(advisor, cost, gain_s))
        return;
    SCOPED(hot_code_deinit) struct hot_code hot;
    hot_code_init(&hot, advisor->query, MEASURE_TIME, pick_serial,
                  &(struct serial_code){advisor, cost});
    advisor_report(
        advisor, advisor_place(advisor, cost->region->site), NULL,
        (struct finding){
            .kind = FINDING_SERIAL,
            .cause = "team_of_one",
            .headline = pool_format(advisor->pool, "This region ran for %s with a team of one.",
                                    SECONDS_TEXT(cost->region->elapsed_s)),
            .evidence = describe(advisor, serial_s, &hot),
            .remedy =
                "Find out why: an `if` or `num_threads` clause, or a call of omp_set_num_threads. "
                "The code may need one thread, so compare the results if you give it more.",
            .gain_s = gain_s});
}

static void advise_inside_region(struct advisor *advisor, const struct barrier_wait *wait)
{
    double threads = wait->cost->threads, serial_s = wait->gain_s * threads / (threads - 1);
    SCOPED(hot_code_deinit) struct hot_code hot;
    barrier_blamed_code(advisor, wait, &hot);
    advisor_report(
        advisor, wait->place, wait->cost,
        (struct finding){
            .kind = FINDING_SERIAL,
            .cause = "single",
            .headline = pool_format(advisor->pool, "One thread works for %s while its team waits.",
                                    SECONDS_TEXT(serial_s)),
            .evidence = describe(advisor, serial_s, &hot),
            .remedy =
                "Find out whether this work has independent parts, or whether the others need "
                "its result yet. The profile shows neither. Only then share it out, or let them go "
                "on.",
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
    advise_on_serial_processes(advisor);
}
