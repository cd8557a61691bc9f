// Losses that are too small to show one by one.
//
// A program with a hundred tiny regions loses most of its time, and under 1% at any one place. So
// no report is dropped for its size until all rules have run. Those of one cause that are not shown
// on their own then become one finding, for which the largest speaks.
#pragma once

#include "analysis/advice/findings.h"

typedef VECTOR(struct finding) finding_list;

// Sorts the reports, and adds their findings.
void findings_add_by_cause(struct findings *findings, finding_list *reports);
