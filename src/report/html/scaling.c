// The page's data about several runs with different numbers of threads.
#include "report/scaling.h"
#include "report/html/parts.h"

static json_t *point_json(const struct scaling_point *point)
{
    return json_pack(
        "{si si sb so so so so so so}", "threads", point->threads, "runs", point->runs,
        "sharesCores", point->shares_cores, "elapsed_s", json_from_number(point->elapsed_s),
        "least_s", json_from_number(point->least_s), "most_s", json_from_number(point->most_s),
        "speed_up", json_from_number(point->speed_up), "efficiency",
        json_from_number(point->efficiency), "lost_s", page_numbers(point->lost_s, CAUSE_COUNT));
}

static json_t *curve_json(const struct scaling_curve *curve)
{
    json_t *points = json_array();
    VECTOR_EACH (point, &curve->points)
        json_array_append_new(points, point_json(point));
    return json_pack("{so si so}", "place", page_place(&curve->place), "bestThreads",
                     curve->best_threads, "points", points);
}

json_t *page_scaling(const struct scaling *scaling)
{
    SCOPED(document_deinit) struct document document = {0};
    report_scaling(&document, scaling, SIZE_MAX);
    json_t *curves = json_pack("[o]", curve_json(&scaling->program)), *causes = json_array();
    VECTOR_EACH (curve, &scaling->regions)
        json_array_append_new(curves, curve_json(curve));
#define ADD_CAUSE(id, key, title, meaning) \
    json_array_append_new(                 \
        causes, json_pack("{ss ss ss}", "key", key, "title", title, "meaning", meaning));
    SCALING_CAUSES(ADD_CAUSE)
    return json_pack("{so so so so so so}", "curves", curves, "functions",
                     page_table(document_find_table(&document, "functions")), "causes", causes,
                     "verdict", page_texts(scaling->verdict.items, scaling->verdict.count),
                     "cautions", page_texts(scaling->cautions.items, scaling->cautions.count),
                     "findings", page_findings(&scaling->findings));
}
