// Code that one thread runs: outside regions, in a team of one, or while its team waits.
#include "analysis/advice/serial_code.h"
#include "base/keyed.h"

struct picked_code {
    const struct advisor *advisor;
    const struct region_cost *cost; // Of a team of one.
    const struct serial_code *code; // Or else one piece of this.
    int32_t piece;
};

static double pick_serial(const struct weight *weight, const void *context)
{
    const struct picked_code *picked = context;
    const struct advisor *advisor = picked->advisor;
    if (picked->code)
        return weight_is_unclaimed_serial(advisor, weight) &&
               picked->code->piece_of_node[weight->code_node] == picked->piece;
    return weight_is_work(weight) && costs_find(&advisor->costs, weight->site) == picked->cost &&
           weight_is_in_own_code(advisor->query, weight);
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

// Nothing in a profile proves iterations independent, so no directive is ever offered here.
static const char *remedy_for_loop(struct advisor *advisor, const struct known_loop *loop)
{
    const char *known = loop_idle_directive(advisor, loop);
    known = known ? known : serial_loop_obstacle(advisor, loop);
    if (known)
        return known;
    const struct loop_row *row = loop->machine;
    bool is_counted = row && row->trips > 0;
    return pool_format(
        advisor->pool,
        "Find out whether this loop%s independent, which a profile cannot prove. A result that "
        "changes when the loop runs backwards rules it out. Only then share the loop out%s, and "
        "compare the results.",
        is_counted ? pool_format(advisor->pool, "'s %s iterations are", COUNT_TEXT(row->trips))
                   : " has many iterations, and whether they are",
        row && row->dependence == DEPENDENCE_REDUCTION
            ? ", with a `reduction` clause for the value that it accumulates"
            : "");
}

static const char *remedy_outside(struct advisor *advisor, const struct serial_piece *piece,
                                  const struct hot_code *hot)
{
    bool blocked = piece->blocked_s > piece->running_s;
    if (piece->node == NO_ID)
        return blocked ? "No sample shows what the thread waits for; `ompscope audit` may say why."
                       : "Record with a higher --rate to see which code this is.";
    const char *call = hot->functions.count ? hot->functions.items[0].library_call : "";
    if (blocked)
        return pool_format(
            advisor->pool,
            "Find out whether the parallel work needs what this code waits for%s%s. Only if it "
            "does not can the two overlap.",
            *call ? " in " : "", call);
    if (piece->loop.source)
        return remedy_for_loop(advisor, &piece->loop);
    return pool_format(advisor->pool,
                       "Look for independent work in %s or its callers. The profile cannot show "
                       "whether there is any; `ompscope callers` shows where to look.",
                       piece->place.function);
}

// The headline has the summary's serial time, so this accounts for what the gain leaves out.
static const char *describe_outside(struct advisor *advisor, const struct serial_piece *piece,
                                    const struct hot_code *hot)
{
    double serial_s = piece->running_s + piece->blocked_s;
    const char *evidence = describe(advisor, serial_s, hot);
    const struct known_loop *inner = &piece->innermost;
    if (inner->source != piece->loop.source && loop_has_recurrence(inner))
        evidence =
            pool_format(advisor->pool,
                        "%s The inner loop at %s has a recurrence, and must stay serial.", evidence,
                        source_location_at(advisor->query->profile, advisor->pool, "", inner->file,
                                           inner->source->lines.first)
                            .where);
    if (serial_s > 0.95 * advisor->summary->timing.mean.serial_s)
        return evidence;
    return pool_format(advisor->pool,
                       "The gain is for %s of it; the rest is other code, preemption, MPI or other "
                       "processes. %s",
                       SECONDS_TEXT(serial_s), evidence);
}

static void advise_on_piece(struct advisor *advisor, const struct serial_code *code,
                            const struct serial_piece *piece)
{
    double gain_s =
        gain_of_sharing(&advisor->costs, piece->running_s + piece->blocked_s, piece->blocked_s);
    if (!advisor_could_show(advisor, NULL, gain_s))
        return;
    // This takes a pass over all samples, which the many small pieces of a program are not worth.
    SCOPED(hot_code_deinit) struct hot_code hot = {0};
    if (advisor_would_show(advisor, gain_s))
        hot_code_init(&hot, advisor->query, MEASURE_TIME, pick_serial,
                      &(struct picked_code){advisor, .code = code,
                                            .piece = POSITION_IN(&code->pieces, piece)});
    bool blocked = piece->blocked_s > piece->running_s;
    advisor_report(
        advisor,
        blocked && hot.functions.count
            ? source_location_of_node(advisor->query, hot.functions.items[0].node)
            : piece->place,
        NULL,
        (struct finding){.kind = FINDING_SERIAL,
                         .cause = blocked ? "blocked" : "outside_regions",
                         .headline = pool_format(
                             advisor->pool, "One thread runs alone for %s, outside any region.",
                             SECONDS_TEXT(advisor->summary->timing.mean.serial_s)),
                         .evidence = describe_outside(advisor, piece, &hot),
                         .remedy = remedy_outside(advisor, piece, &hot),
                         .gain_s = gain_s});
}

static void advise_outside_regions(struct advisor *advisor)
{
    const struct costs *costs = &advisor->costs;
    double blocked_s = costs->serial_blocked_s;
    double running_s = fmax(costs->serial_s - advisor->claims.serial_s - blocked_s, 0);
    if (!advisor_would_show(advisor, gain_of_sharing(costs, running_s + blocked_s, blocked_s)))
        return;
    SCOPED(serial_code_deinit) struct serial_code code;
    serial_code_init(&code, advisor, running_s, blocked_s);
    VECTOR_EACH (piece, &code.pieces)
        advise_on_piece(advisor, &code, piece);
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
                  &(struct picked_code){advisor, .cost = cost});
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
