// Target regions that ran on the host without a word from the runtime.
//
// No runtime tells when such a region ends, so its time is that of the samples in its body. How
// fast a device would be is unknown, which makes the gain a bound.
#include "analysis/advice/advisor.h"
#include "symbols/spelling.h"

#include <string.h>
#include <strings.h>

static double unasked_runs(const struct device_account *account)
{
    return account->remarks[REMARK_NO_DEVICE].count + account->remarks[REMARK_NO_DEVICE_CODE].count;
}

// A process that was sampled from outside has no sites, whatever it called.
static bool may_have_launched(const struct profile *profile)
{
    VECTOR_EACH (site, &profile->sites)
        if (site->kind == SITE_TARGET)
            return true;
    VECTOR_EACH (process, &profile->processes)
        if (process->method == PROCESS_SAMPLED)
            return true;
    return false;
}

static bool is_body_of(const struct profile *profile, row_id function,
                       const struct offload_construct *construct)
{
    const struct function_row *row = &profile->functions.items[function];
    const struct site_row *site = &profile->sites.items[construct->site];
    if (row->kind != FUNCTION_REGION && row->kind != FUNCTION_TASK)
        return false;
    if (site->line > 0)
        return row->file == site->file && row->line == site->line;
    return site->location != NO_ID &&
           profile->frames.items[profile->locations.items[site->location].frame].function ==
               function;
}

// By function row; the caller frees the result. Without -fopenmp-targets, Clang calls a region's
// body and not the runtime, so only the body's name shows it. A false `if` clause looks the same.
static bool *find_bodies(struct advisor *advisor)
{
    const struct profile *profile = advisor->query->profile;
    bool *bodies = memory_zeroed(profile->functions.count, sizeof *bodies);
    bool by_name = !may_have_launched(profile);
    for (row_id id = 0; (size_t)id < profile->functions.count; id++) {
        const struct function_row *row = &profile->functions.items[id];
        bodies[id] = by_name && symbol_is_target_body(row->symbol) &&
                     !directive_has(source_directive(&advisor->source, row->file, row->line), "if");
        VECTOR_EACH (construct, &advisor->offload.constructs)
            bodies[id] |=
                unasked_runs(&construct->account) > 0 && is_body_of(profile, id, construct);
    }
    return bodies;
}

struct host_time {
    double wall_s;
    row_id heaviest; // A function row, or NO_ID.
};

// A team runs a body side by side, so the wall time is that of each process's busiest thread.
static struct host_time time_in_bodies(struct advisor *advisor, const bool *bodies)
{
    const struct profile *profile = advisor->query->profile;
    const struct weights *weights = query_weights_by(advisor->query, MEASURE_TIME);
    const struct call_tree *tree = weights->tree;
    SCOPED(free_pointer) row_id *body_of = memory_zeroed(tree->nodes.count, sizeof *body_of);
    VECTOR_EACH (node, &tree->nodes) {
        row_id outer = node->caller == NO_ID ? NO_ID : body_of[node->caller];
        bool is_body = (size_t)node->function < profile->functions.count && bodies[node->function];
        body_of[node - tree->nodes.items] = outer == NO_ID && is_body ? node->function : outer;
    }
    SCOPED(free_pointer) double *thread_s = memory_zeroed(profile->threads.count, sizeof(double));
    SCOPED(free_pointer) double *body_s = memory_zeroed(profile->functions.count, sizeof(double));
    SCOPED(free_pointer) double *most_s = memory_zeroed(profile->processes.count, sizeof(double));
    struct host_time found = {.heaviest = NO_ID};
    VECTOR_EACH (weight, &weights->rows) {
        row_id body = body_of[weight->node];
        if (body == NO_ID || weight->thread == NO_ID)
            continue;
        double *process_s = &most_s[profile->threads.items[weight->thread].process];
        *process_s = fmax(*process_s, thread_s[weight->thread] += weight->amount.value);
        body_s[body] += weight->amount.value;
        if (found.heaviest == NO_ID || body_s[body] > body_s[found.heaviest])
            found.heaviest = body;
    }
    for (size_t id = 0; id < profile->processes.count; id++)
        found.wall_s += most_s[id] / advisor->query->rank_count;
    return found;
}

static bool is_disabled(const struct profile *profile)
{
    VECTOR_EACH (fact, &profile->facts)
        if (fact->kind == FACT_ENVIRONMENT && strcmp(fact->name, "OMP_TARGET_OFFLOAD") == 0 &&
            strcasecmp(fact->value, "disabled") == 0)
            return true;
    return false;
}

static void explain(struct advisor *advisor, struct finding *finding)
{
    static const char build[] =
        "`-foffload=nvptx-none` or `-foffload=amdgcn-amdhsa` for GCC, and `--offload-arch=native` "
        "for Clang";
    const struct device_account *all = &advisor->offload.account;
    double runs = unasked_runs(all);
    const char *reason;
    if (runs > 0 && is_disabled(advisor->query->profile)) {
        finding->cause = "disabled";
        reason = "OMP_TARGET_OFFLOAD is `disabled`";
        finding->remedy = "Unset OMP_TARGET_OFFLOAD, unless the host was meant.";
    } else if (!(runs > 0) || all->remarks[REMARK_NO_DEVICE_CODE].count > runs / 2) {
        finding->cause = "no_device_code";
        reason = "the program has no code for a device";
        finding->remedy = pool_format(advisor->pool,
                                      "If a device was meant, compile and link for it: %s.", build);
    } else {
        finding->cause = "no_device";
        reason = "the runtime found no device";
        finding->remedy = pool_format(advisor->pool,
                                      "If a device was meant, see that the job can use one and "
                                      "that the runtime's plug-in for "
                                      "it is installed. The program must be built for it too: %s.",
                                      build);
    }
    finding->evidence = pool_format(
        advisor->pool,
        "%s ran on the host, for %s, because %s. The gain is all of that time, since the profile "
        "cannot tell how fast a device would be.",
        runs > 0 ? pool_format(advisor->pool, "%s target region%s", COUNT_TEXT(runs), PLURAL(runs))
                 : "The target regions",
        SECONDS_TEXT(finding->gain_s), reason);
}

void advise_on_host_fallback(struct advisor *advisor)
{
    const struct profile *profile = advisor->query->profile;
    SCOPED(free_pointer) bool *bodies = find_bodies(advisor);
    if (!memchr(bodies, true, profile->functions.count))
        return;
    struct host_time found = time_in_bodies(advisor, bodies);
    if (found.heaviest == NO_ID)
        return;
    const struct function_row *body = &profile->functions.items[found.heaviest];
    struct finding finding = {.kind = FINDING_HOST_FALLBACK,
                              .headline = "Target regions run on the host, and not on a device.",
                              .is_tentative = true,
                              .gain_s = found.wall_s};
    explain(advisor, &finding);
    advisor_report(advisor,
                   source_location_at(profile, advisor->pool, body->name, body->file, body->line),
                   NULL, finding);
}
