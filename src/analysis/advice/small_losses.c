#include "analysis/advice/small_losses.h"

#include "base/units.h"

#include <string.h>

// More findings than this would repeat one remedy over and over.
enum { MOST_APART = 5, NAMED_PLACES = 3 };

static int compare_causes(const struct finding *a, const struct finding *b)
{
    return a->kind != b->kind ? ORDER(a->kind, b->kind) : strcmp(a->cause, b->cause);
}

static int by_cause_then_gain(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    int order = compare_causes(a, b);
    order = order ? order : ORDER(b->gain_s, a->gain_s);
    return order ? order : strcmp(a->place.name, b->place.name);
}

static bool have_same_setting(const struct finding *a, const struct finding *b)
{
    return a->setting && b->setting && strcmp(a->setting, b->setting) == 0;
}

// A line to paste would mend one place only, so the sum is a bound and has none.
static struct finding sum_of(struct pool *pool, const finding_list *reports)
{
    const struct finding *largest = reports->items;
    struct finding sum = *largest;
    const char *places = "";
    sum.gain_s = 0;
    VECTOR_EACH (report, reports) {
        sum.gain_s += report->gain_s;
        sum.is_tentative |= report->is_tentative;
        if (!have_same_setting(report, largest))
            sum.setting = NULL;
        if (report - largest < NAMED_PLACES)
            places = pool_format(pool, "%s%s%s (%s)", places, *places ? ", " : "",
                                 report->place.name, SECONDS_TEXT(report->gain_s));
    }
    size_t others = reports->count - 1;
    sum.basis = BASIS_BOUND;
    sum.rewritten = NULL;
    sum.caller = NULL;
    sum.place.name =
        pool_format(pool, "%s and %zu more place%s", largest->place.name, others, PLURAL(others));
    sum.headline = pool_format(pool, "%s The gain is the sum of %zu such places.",
                               largest->headline, reports->count);
    sum.evidence =
        pool_format(pool, "The largest are %s. At the first, which the remedy is for: %s", places,
                    largest->evidence);
    return sum;
}

static void add_cause(struct findings *findings, const struct finding *reports, size_t count)
{
    SCOPED(vector_deinit) finding_list rest = {0};
    for (size_t at = 0; at < count; at++) {
        if (findings_would_show(findings, reports[at].gain_s) &&
            (at < MOST_APART || reports[at].basis != BASIS_BOUND))
            findings_add(findings, reports[at]);
        else
            VECTOR_PUSH(&rest, reports[at]);
    }
    if (rest.count)
        findings_add(findings, rest.count > 1 ? sum_of(&findings->pool, &rest) : rest.items[0]);
}

void findings_add_by_cause(struct findings *findings, finding_list *reports)
{
    VECTOR_SORT(reports, by_cause_then_gain);
    for (size_t first = 0, end = 0; first < reports->count; first = end) {
        while (end < reports->count &&
               compare_causes(&reports->items[first], &reports->items[end]) == 0)
            end++;
        add_cause(findings, &reports->items[first], end - first);
    }
}
