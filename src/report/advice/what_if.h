// What-if forecasts as a table.
#pragma once

#include "analysis/advice/what_if.h"
#include "report/table/table.h"

// The table "what_if", unless the profile has no region.
void report_what_if(struct document *document, const struct what_if *what_if);
