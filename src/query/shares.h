// How much of each basis (facts.h) lies in a range of time.
//
// Snapshots show when each entry's time passed. Their estimate is then corrected so that each
// thread's entries fill exactly the part of its life that lies in the range. An entry that is
// wholly inside or outside stays so, and two ranges that make up the run give shares that sum to 1.
//
// The page narrows to a range by itself, so report/html/page/model/shares.js does the same steps.
#pragma once

#include "query/facts.h"

// The share, from 0 to 1, of an interval that lies in the range. An empty interval is an instant.
double span_share(struct span interval, struct span range);

// Gives the shares by basis. The caller frees the result.
double *shares_in_range(const struct facts *facts, const struct processes *processes,
                        struct span range);

// A sum, and the part of it that passes a filter.
struct evidence {
    double seen, kept;
};

static inline void evidence_add(struct evidence *sum, double seen, double share)
{
    sum->seen += seen;
    sum->kept += seen * share;
}

static inline double evidence_share(struct evidence evidence, double if_unseen)
{
    return evidence.seen > 0 ? evidence.kept / evidence.seen : if_unseen;
}

// Adds to the evidence, which is by basis, for a site and for each region around it.
void evidence_add_around(struct evidence *by_basis, const struct facts *facts,
                         const struct processes *processes, row_id site, double seen, double share);
