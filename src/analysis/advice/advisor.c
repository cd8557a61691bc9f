#include "analysis/advice/advisor.h"

#include <string.h>

// Below this, threads also wait because tasks cannot be handed out as fast as they end.
static const double FINE_TASK_S = 10e-6;

// A busy machine stretches the whole run, and with it what a remedy saves.
static double as_run(const struct advisor *advisor, double gain_s)
{
    const struct costs *costs = &advisor->costs;
    return gain_s * costs->elapsed_s / fmax(costs->elapsed_s - costs->machine_s, gain_s);
}

bool advisor_would_show(const struct advisor *advisor, double gain_s)
{
    return gain_s >= FINDING_LEAST_GAIN_S &&
           as_run(advisor, gain_s) >= FINDING_LEAST_SHARE * advisor->costs.elapsed_s;
}

void advisor_report(struct advisor *advisor, struct source_location place, double spent_s,
                    struct finding finding)
{
    if (finding.gain_s < FINDING_LEAST_GAIN_S)
        return;
    finding.place = place;
    finding.source =
        pool_string(advisor->pool, source_text(&advisor->source, place.file_id, place.line));
    if (finding.kind != FINDING_OVERSUBSCRIPTION)
        finding.gain_s = fmin(as_run(advisor, finding.gain_s), fmax(spent_s, finding.gain_s));
    findings_add(advisor->findings, finding);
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

const struct construct *heaviest_construct(const struct region *region, enum thread_state state)
{
    const struct construct *heaviest = NULL;
    VECTOR_EACH (construct, &region->constructs)
        if (own_time_in(&construct->account, state) >
            (heaviest ? own_time_in(&heaviest->account, state) : 0))
            heaviest = construct;
    return heaviest;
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

bool region_runs_on_tasks(const struct region_cost *cost)
{
    return cost->task_work_s > 0.2 * cost->work_s ||
           cost->lost_s[COST_TASKING] > 0.2 * cost->shared_s;
}

bool region_has_fine_tasks(const struct region_cost *cost)
{
    return region_runs_on_tasks(cost) && cost->work_s < FINE_TASK_S * cost->tasks;
}

double chunk_size_for(double chunk_s, double iteration_s, double iterations, double threads)
{
    double wanted = exp2(ceil(log2(chunk_s / iteration_s)));
    double most = exp2(floor(log2(iterations / (threads * CHUNKS_A_THREAD))));
    return fmax(fmin(wanted, most), 1);
}
