#include "analysis/advice/findings.h"

#include <math.h>

#define AS_NAME(id, name) [FINDING_##id] = #name,
const char *const finding_ids[FINDING_KIND_COUNT] = {[FINDING_WORK_INFLATION] = "work_inflation",
                                                     FINDING_KINDS(AS_NAME)};

const char *const finding_basis_names[BASIS_COUNT] = {
    [BASIS_BOUND] = "bound", [BASIS_ESTIMATE] = "estimate", [BASIS_MEASURED] = "measured"};

bool findings_would_show(const struct findings *findings, double gain_s)
{
    return gain_s >= fmax(FINDING_LEAST_SHARE * findings->elapsed_s, FINDING_LEAST_GAIN_S);
}

// Nearly every loop could be made faster in principle. That must not bury a loss that was measured.
static double rank_of(const struct finding *finding)
{
    return fmax(finding->is_tentative ? finding->gain_s / 3 : finding->gain_s, finding->outranks_s);
}

void findings_add(struct findings *findings, struct finding finding)
{
    if (!findings_would_show(findings, finding.gain_s))
        return;
    double unprofiled_s = findings->elapsed_s - findings->profiler_s;
    finding.gain_s = fmin(finding.gain_s, unprofiled_s);
    finding.gain_share = finding.gain_s / findings->elapsed_s;
    finding.predicted_s = unprofiled_s - finding.gain_s;
    finding.rewritten = finding.rewritten ? finding.rewritten : "";
    finding.variable = finding.variable ? finding.variable : "";
    finding.setting = finding.setting ? finding.setting : "";
    struct finding *slot = VECTOR_ADD(&findings->rows);
    for (; slot > findings->rows.items && rank_of(&slot[-1]) < rank_of(&finding); slot--)
        *slot = slot[-1];
    *slot = finding;
}

void findings_deinit(struct findings *findings)
{
    vector_deinit(&findings->rows);
    pool_deinit(&findings->pool);
}
