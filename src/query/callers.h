// Names the callers of each region.
//
// A region has one site for each calling context (site_row.context). A caller is the part of such a
// context that a reader needs: the calls in the user's code at which it differs from the region's
// other contexts. Helpers that all contexts pass through are left out, however deep they are. A
// region with one context has the call nearest to it, or the nearest in Python. Contexts with the
// same lines are one caller, in whatever process or rank they ran.
#pragma once

#include "query/places.h"

struct caller {
    // The first call, from the region outward, that no other caller of the region shares.
    struct source_location place;
    // The calls at which contexts part, up to that one: "sweep heat.c:40 from main heat.c:92".
    const char *name;
    bool has_siblings; // Its region has other callers.
};

struct callers {
    VECTOR(struct caller) rows;
    // By site row: the caller of the region that the site is in. NO_ID in serial code, and where
    // the region has no caller in the user's code or none was recorded.
    int32_t *of_site;
};

// Strings and the map belong to the pool.
void callers_init(struct callers *callers, const struct profile *profile, struct pool *pool);
void callers_deinit(struct callers *callers);
