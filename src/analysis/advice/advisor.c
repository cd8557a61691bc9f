#include "analysis/advice/advisor.h"

#include "analysis/ledger/calls.h"

#include <string.h>

// A smaller part of a potential gain is not worth a sentence.
static const double NOTABLE_SHARE = 0.1;
// A loss is worth judging if this many like it would make a finding.
static const double MOST_LIKE_PLACES = 100;
// A processor starts on an iteration before the last has ended, but not across the runtime's atomic
// instructions. Iterations of 30 to 80 ns took a third to two thirds less in large chunks than one
// by one, and the processor's window holds about the second figure's worth of instructions.
static const double OVERLAP_SHARE = 0.5, MOST_OVERLAP_S = 40e-9;

bool advisor_would_show(const struct advisor *advisor, double gain_s)
{
    return findings_would_show(advisor->findings, gain_s);
}

bool advisor_could_show(const struct advisor *advisor, const struct region_cost *cost,
                        double gain_s)
{
    int callers = cost ? GREATER(cost->region->caller_count, 1) : 1;
    return advisor_would_show(advisor, gain_s * callers * MOST_LIKE_PLACES);
}

// Leads from the potential gain that `regions` shows to the part that is the program's.
static const char *explain_gain(struct advisor *advisor, const struct region_cost *cost,
                                const char *evidence)
{
    double potential_s = cost->region->gain_s, preemption_s = potential_s - cost->profiler_s;
    for (int kind = 0; kind < COST_KIND_COUNT; kind++)
        preemption_s -= cost->lost_s[kind] * cost->recoverable;
    if (preemption_s > NOTABLE_SHARE * potential_s)
        evidence = pool_format(advisor->pool,
                               "%s Of the region's potential gain of %s, %s may be for lack of a "
                               "CPU, and is left out.",
                               evidence, SECONDS_TEXT(potential_s), SECONDS_TEXT(preemption_s));
    if (cost->profiler_s > NOTABLE_SHARE * potential_s)
        evidence = pool_format(
            advisor->pool,
            "%s ompscope's own timing took %s of the potential gain, which is left out.", evidence,
            SECONDS_TEXT(cost->profiler_s));
    return evidence;
}

void advisor_report(struct advisor *advisor, struct source_location place,
                    const struct region_cost *cost, struct finding finding)
{
    if (!advisor_could_show(advisor, cost, finding.gain_s))
        return;
    finding.place = place;
    finding.source =
        pool_string(advisor->pool, source_text(&advisor->source, place.file_id, place.line));
    if (place.library)
        advise_from_outside_library(advisor, cost, &finding);
    if (cost)
        finding.evidence = explain_gain(advisor, cost, finding.evidence);
    if (cost && cost->region->caller)
        VECTOR_PUSH(&advisor->held_back, (struct caller_report){cost, finding});
    else
        VECTOR_PUSH(&advisor->reports, finding);
}

struct source_location advisor_place(struct advisor *advisor, row_id site)
{
    return source_location_of_site(advisor->query->profile, advisor->pool, site);
}

const struct directive *advisor_directive(struct advisor *advisor,
                                          const struct source_location *place)
{
    return source_directive(&advisor->source, place->file_id, place->line);
}

const char *directive_in_language(struct pool *pool, const struct source_location *place,
                                  const char *words)
{
    if (!source_is_fortran(place))
        return pool_format(pool, "`#pragma omp %s`", words);
    int length = (int)strlen(words);
    bool is_loop = length >= 3 && strcmp(words + length - 3, "for") == 0;
    return pool_format(pool, "`!$omp %.*s%s`", length - 3 * is_loop, words, is_loop ? "do" : "");
}

struct advised_region {
    const struct advisor *advisor;
    const struct region_cost *cost;
};

static double pick_blame(const struct weight *weight, const void *context)
{
    const struct advised_region *choice = context;
    const struct advisor *advisor = choice->advisor;
    return weight_is_work(weight) &&
           regions_find(advisor->costs.regions, weight->site) == choice->cost->region;
}

void advisor_blamed_code(struct advisor *advisor, const struct region_cost *cost,
                         struct hot_code *ret)
{
    hot_code_init(ret, advisor->query, MEASURE_IDLE_BLAME, pick_blame,
                  &(struct advised_region){advisor, cost});
}

const char *advisor_describe_tasks(struct advisor *advisor, const struct construct *task,
                                   struct account *ret)
{
    SCOPED(calls_deinit) struct calls tasks;
    calls_init(&tasks, advisor->query, CALLS_TASKS);
    const int32_t *places = query_places(advisor->query);
    *ret = task->account;
    VECTOR_EACH (row, &tasks.rows)
        if (places[row->site] == places[task->site])
            *ret = row->account;
    if (!(ret->count > 0))
        return "The tasks of this line were not counted.";
    return pool_format(advisor->pool, "Each of this line's %s tasks had %s of work and cost %s.",
                       COUNT_TEXT(metric_value(&metric_count, ret)),
                       SECONDS_TEXT(metric_value(&metric_work_each, ret)),
                       SECONDS_TEXT(metric_value(&metric_tasking_each, ret)));
}

void advisor_add_overlap(struct advisor *advisor, const struct region_cost *cost, double pieces,
                         double work_s, double share, struct finding *finding)
{
    double overlap_s = fmin(OVERLAP_SHARE * work_s, MOST_OVERLAP_S * pieces);
    double gain_s = gain_from(cost, share * overlap_s / cost->threads);
    finding->gain_s += gain_s;
    if (gain_s > NOTABLE_SHARE * finding->gain_s)
        finding->evidence = pool_format(
            advisor->pool,
            "%s The gain includes a rough %s of work, since the processor can overlap such short "
            "pieces once no call of the runtime parts them.",
            finding->evidence, SECONDS_TEXT(gain_s));
}

double chunk_size_for(double chunk_s, double iteration_s, double iterations, double threads)
{
    double wanted = exp2(ceil(log2(chunk_s / iteration_s)));
    double most = exp2(floor(log2(iterations / (threads * CHUNKS_A_THREAD))));
    return fmax(fmin(wanted, most), 1);
}
