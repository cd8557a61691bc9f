#include "analysis/advice/by_caller.h"

#include "base/units.h"

#include <math.h>
#include <string.h>

// More findings than this would repeat one remedy over and over.
enum { MOST_APART = 3 };
// Callers that are too small to show may be left out if together they have this share of the gain.
static const double NEGLIGIBLE_GAIN = 0.1;
// A directive that was tuned for one caller suits another whose work comes in pieces of a size
// within this factor, and cannot do much harm to one that takes this share of the run.
static const double LIKE_GRAIN = 4, NEGLIGIBLE_RUN_SHARE = 0.002;

static int compare_causes(const struct caller_report *a, const struct caller_report *b)
{
    int order = ORDER(a->finding.kind, b->finding.kind);
    order = order ? order : strcmp(a->finding.cause, b->finding.cause);
    order = order ? order : strcmp(a->cost->region->title, b->cost->region->title);
    return order ? order : strcmp(a->finding.place.name, b->finding.place.name);
}

static int by_cause_then_gain(const void *left, const void *right)
{
    const struct caller_report *a = left, *b = right;
    int order = compare_causes(a, b);
    order = order ? order : ORDER(b->finding.gain_s, a->finding.gain_s);
    return order ? order : ORDER(a->cost, b->cost);
}

// The work of an iteration, or of an instance where iterations are not counted.
static double grain_s(const struct region_cost *cost)
{
    double iterations = cost->region->account.iterations;
    return cost->work_s / (iterations > 0 ? iterations : cost->region->instances);
}

static bool suits_all_callers(const struct costs *costs, const struct region_cost *cost)
{
    VECTOR_EACH (other, &costs->rows) {
        double ratio = grain_s(other) / grain_s(cost);
        if (strcmp(other->region->title, cost->region->title) == 0 &&
            other->region->elapsed_s * other->weight > NEGLIGIBLE_RUN_SHARE * costs->elapsed_s &&
            !(ratio < LIKE_GRAIN && ratio > 1 / LIKE_GRAIN))
            return false;
    }
    return true;
}

// The report's finding, with a remedy that minds the region's other callers.
static struct finding finding_of(struct pool *pool, const struct costs *costs,
                                 const struct caller_report *report)
{
    struct finding finding = report->finding;
    if (finding.basis == BASIS_ESTIMATE && !suits_all_callers(costs, report->cost)) {
        finding.basis = BASIS_BOUND;
        finding.setting = "";
        finding.rewritten = NULL;
        finding.remedy = pool_format(
            pool,
            "%s Other callers run this code with work of another size, which the change may slow "
            "down: make it for %s alone, or time the others too.",
            finding.remedy, report->cost->region->caller->name);
    }
    return finding;
}

static struct finding finding_apart(struct findings *findings, const struct costs *costs,
                                    const struct caller_report *report)
{
    struct finding finding = finding_of(&findings->pool, costs, report);
    finding.caller = report->cost->region->caller;
    return finding;
}

// The caller with the largest gain speaks for the others.
static struct finding finding_together(struct findings *findings, const struct costs *costs,
                                       const struct caller_report *reports, size_t count,
                                       double gain_s)
{
    struct finding finding = finding_of(&findings->pool, costs, reports);
    finding.evidence = pool_format(
        &findings->pool, "%zu callers show this. The largest is %s, with %s of the gain. There: %s",
        count, reports->cost->region->caller->name, SHARE_TEXT(finding.gain_s / gain_s),
        finding.evidence);
    finding.gain_s = gain_s;
    return finding;
}

static void add_cause(struct findings *findings, const struct costs *costs,
                      const struct caller_report *reports, size_t count, finding_list *ret)
{
    double all_s = 0, apart_s = 0;
    size_t apart = 0;
    for (size_t at = 0; at < count; at++) {
        all_s += reports[at].finding.gain_s;
        if (at < MOST_APART && findings_would_show(findings, reports[at].finding.gain_s)) {
            apart_s += reports[at].finding.gain_s;
            apart++;
        }
    }
    if (count > 1 && all_s - apart_s > NEGLIGIBLE_GAIN * all_s) {
        VECTOR_PUSH(ret, finding_together(findings, costs, reports, count, all_s));
        return;
    }
    for (size_t at = 0; at < GREATER(apart, 1); at++)
        VECTOR_PUSH(ret, finding_apart(findings, costs, &reports[at]));
}

void join_callers(struct findings *findings, const struct costs *costs, caller_reports *reports,
                  finding_list *ret)
{
    VECTOR_SORT(reports, by_cause_then_gain);
    for (size_t first = 0, end = 0; first < reports->count; first = end) {
        while (end < reports->count &&
               compare_causes(&reports->items[first], &reports->items[end]) == 0)
            end++;
        add_cause(findings, costs, &reports->items[first], end - first, ret);
    }
}
