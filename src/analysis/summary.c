#include "analysis/summary.h"

void summary_init(struct summary *summary, const struct filter *filter, struct bands bands)
{
    struct ledger *ledger = &summary->ledger;
    summary->has_region_details = false;
    ledger_init(ledger, filter);
    regions_init(&summary->regions, ledger, REGIONS_ACROSS_RANKS);
    timing_init(&summary->timing, ledger, &summary->regions);
    threads_init(&summary->threads, ledger);
    histograms_init(&summary->histograms, ledger, &summary->timing, bands);
    audit_init(&summary->audit, &(struct audit_basis){ledger, &summary->regions, &summary->timing,
                                                      &summary->threads});
}

void summary_deinit(struct summary *summary)
{
    audit_deinit(&summary->audit);
    histograms_deinit(&summary->histograms);
    threads_deinit(&summary->threads);
    timing_deinit(&summary->timing);
    regions_deinit(&summary->regions);
    ledger_deinit(&summary->ledger);
}

const struct regions *summary_detailed_regions(struct summary *summary)
{
    if (!summary->has_region_details)
        regions_add_details(&summary->regions, &summary->ledger, (struct duration_limits){0});
    summary->has_region_details = true;
    return &summary->regions;
}

void summary_hot_functions(struct summary *summary, struct code_totals *ret)
{
    SCOPED(weights_deinit) struct weights weights;
    weights_init_joined(&weights, ledger_tree(&summary->ledger), summary->ledger.filter,
                        (struct measure){.kind = MEASURE_CPU});
    code_totals_init(ret, &weights, CODE_BY_FUNCTION);
}
