// Scaling curves and tuning trials as tables.
#pragma once

#include "analysis/scaling/scaling.h"
#include "analysis/scaling/tuning.h"
#include "report/table/table.h"

// The tables "program", "regions" and "functions", under the verdict. Text shows the `most_regions`
// longest regions.
void report_scaling(struct document *document, const struct scaling *scaling, size_t most_regions);
// The tables "trials" and, for scripts, "result".
void report_tuning(struct document *document, const struct tuning *tuning, bool for_reading);
