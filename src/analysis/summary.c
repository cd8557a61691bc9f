#include "analysis/summary.h"

void summary_init(struct summary *summary, const struct filter *filter, struct bands bands)
{
    struct query *query = &summary->query;
    summary->has_region_details = false;
    query_init(query, filter);
    regions_init(&summary->regions, query, REGIONS_ACROSS_RANKS);
    timing_init(&summary->timing, query);
    threads_init(&summary->threads, query);
    histograms_init(&summary->histograms, query, &summary->timing, bands);
    audit_init(&summary->audit, &(struct audit_basis){query, &summary->regions, &summary->timing,
                                                      &summary->threads});
}

void summary_deinit(struct summary *summary)
{
    audit_deinit(&summary->audit);
    histograms_deinit(&summary->histograms);
    threads_deinit(&summary->threads);
    timing_deinit(&summary->timing);
    regions_deinit(&summary->regions);
    query_deinit(&summary->query);
}

const struct regions *summary_detailed_regions(struct summary *summary)
{
    if (!summary->has_region_details)
        regions_add_details(&summary->regions, &summary->query, (struct duration_limits){0});
    summary->has_region_details = true;
    return &summary->regions;
}

void summary_hot_functions(struct summary *summary, struct code_totals *ret)
{
    code_totals_init(ret, query_weights_by(&summary->query, MEASURE_CPU), CODE_BY_FUNCTION);
}
