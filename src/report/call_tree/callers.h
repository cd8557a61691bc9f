// The table of `callers`: the tree up from a function, or down.
#pragma once

#include "analysis/code/relatives.h"
#include "report/table/table.h"

void report_callers(struct document *document, const struct weights *weights,
                    const struct function_choice *choice, const struct relatives_options *options);
