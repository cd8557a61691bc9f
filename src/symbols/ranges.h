// Finds which of many address ranges holds an address, by binary search. Ranges may nest or
// overlap. Add all of them, sort once, and then search. A zeroed table is empty.
#pragma once

#include "base/vector.h"

#include <stdint.h>

struct address_range {
    uint64_t start, end;
    size_t value;
    uint64_t reach; // The highest end so far, which bounds the search among nested ranges.
};

struct ranges {
    VECTOR(struct address_range) all;
};

// Ignores an empty range, and one at the addresses that linkers give to discarded code.
void ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, size_t value);
// Call between the last addition and the first search.
void ranges_sort(struct ranges *ranges);
// The one that starts last, and of those the one with the lowest value; NULL if there is none.
const struct address_range *ranges_find(const struct ranges *ranges, uint64_t address);
void ranges_deinit(struct ranges *ranges);
