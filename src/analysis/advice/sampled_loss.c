#include "analysis/advice/sampled_loss.h"

enum { LEAST_SAMPLES = 4, NAMED_LINES = 3, TENTHS = 10 };
static const double NAMED_LEAST_SHARE = 0.1;

static double wall_time_factor(const struct weight *weight, const void *context)
{
    const struct sampled_loss *loss = context;
    const struct advisor *advisor = loss->advisor;
    const struct query *query = advisor->query;
    if (!query->counted[weight->thread] ||
        !query_role(query, query->profile->threads.items[weight->thread].process)->is_main ||
        !loss->test(advisor, weight, loss->context))
        return 0;
    const struct region_cost *cost = costs_find(&advisor->costs, weight->site);
    if (!cost)
        return 1;
    return cost->weight /
           (loss->measure == MEASURE_CPU ? fmin(cost->threads, cost->cpus) : cost->threads);
}

bool sampled_loss_measure(struct sampled_loss *loss)
{
    struct advisor *advisor = loss->advisor;
    hot_callers_init(&loss->hot, advisor->query, loss->measure, wall_time_factor, loss);
    if (!loss->hot.lines.count)
        return false;
    loss->place = source_location_of_node(advisor->query, loss->hot.lines.items[0].node);
    return loss->hot.samples >= LEAST_SAMPLES &&
           (loss->is_one_of_many ? advisor_could_show(advisor, NULL, loss->hot.total_s)
                                 : advisor_would_show(advisor, loss->hot.total_s));
}

void sampled_loss_deinit(struct sampled_loss *loss)
{
    hot_code_deinit(&loss->hot);
}

double sampled_loss_part(const struct sampled_loss *loss, const struct weight *weight)
{
    if (!weight->sample)
        return 0;
    return wall_time_factor(weight, loss) * weight->amount.value /
           GREATER(loss->advisor->query->rank_count, 1);
}

double weight_moment(const struct profile *profile, const struct weight *weight)
{
    const struct process_row *process =
        &profile->processes.items[profile->threads.items[weight->thread].process];
    double at_s = (weight->sample->bucket + 0.5) * profile->runs.items[process->run].bucket_s;
    return fmin(fmax((at_s - process->began_s) / (process->ended_s - process->began_s), 0), 1);
}

int sampled_loss_busy_tenths(const struct sampled_loss *loss)
{
    struct query *query = loss->advisor->query;
    double tenths_s[TENTHS] = {0};
    const struct weights *weights = query_weights_by(query, loss->measure);
    VECTOR_EACH (weight, &weights->rows)
        if (weight->sample)
            tenths_s[LESSER((int)(weight_moment(query->profile, weight) * TENTHS), TENTHS - 1)] +=
                sampled_loss_part(loss, weight);
    int busy = 0;
    for (int tenth = 0; tenth < TENTHS; tenth++)
        busy += tenths_s[tenth] > loss->hot.total_s / TENTHS / 3;
    return busy;
}

const char *sampled_loss_call(const struct sampled_loss *loss, const char *otherwise)
{
    const char *call = loss->hot.lines.items[0].library_call;
    return *call ? call : otherwise;
}

const char *sampled_loss_describe(const struct sampled_loss *loss, const char *subject)
{
    struct advisor *advisor = loss->advisor;
    const struct hot_code *hot = &loss->hot;
    const char *lines = "";
    for (size_t at = 0; at < LESSER(hot->lines.count, NAMED_LINES); at++) {
        double share = hot->lines.items[at].value_s / hot->total_s;
        if (at == 0 || share >= NAMED_LEAST_SHARE)
            lines =
                pool_format(advisor->pool, "%s%s%s (%s)", lines, at ? ", " : "",
                            source_location_of_node(advisor->query, hot->lines.items[at].node).name,
                            SHARE_TEXT(share));
    }
    return pool_format(advisor->pool, "%s took %s of the run, in %s.", subject,
                       SECONDS_TEXT(hot->total_s), lines);
}

static void claim(const struct sampled_loss *loss)
{
    struct advisor *advisor = loss->advisor;
    const struct weights *weights = query_weights_by(advisor->query, loss->measure);
    VECTOR_EACH (weight, &weights->rows) {
        double part_s = sampled_loss_part(loss, weight);
        if (!(part_s > 0))
            continue;
        const struct region_cost *cost = costs_find(&advisor->costs, weight->site);
        advisor->claims.samples[weight->sample - advisor->query->profile->samples.items] = true;
        if (cost)
            advisor->claims.region_s[cost - advisor->costs.rows.items] += part_s;
        else
            advisor->claims.serial_s += part_s;
    }
}

void sampled_loss_report(const struct sampled_loss *loss, struct finding finding)
{
    finding.gain_s = loss->hot.total_s;
    advisor_report(loss->advisor, loss->place, NULL, finding);
    claim(loss);
}
