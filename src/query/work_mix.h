// Divides the exact time of each entry in the state `work` into the parts of work.
//
// The entry's blocked time is divided as its blocked samples are, and the rest as its other samples
// are. A thread is preempted wherever it runs, so that time follows the samples too. Where an entry
// has no such samples, those of its whole region stand in. The SQL view `work_parts` does the same.
#pragma once

#include "query/facts.h"

// Fills `facts->mixes`, and each entry's `mix`. `sample_entries` gives, by sample row, the entry of
// a sample of time in `work`, and NO_ID for any other sample.
void work_mixes_add(struct facts *facts, const int32_t *sample_entries);
