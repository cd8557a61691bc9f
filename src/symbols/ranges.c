#include "symbols/ranges.h"

#include "base/macros.h"

#include <assert.h>

void ranges_add(struct ranges *ranges, uint64_t start, uint64_t end, size_t value)
{
    if (start > 1 && start < end)
        VECTOR_PUSH(&ranges->all, (struct address_range){start, end, value, 0});
}

static int compare_ranges(const void *left, const void *right)
{
    const struct address_range *a = left, *b = right;
    return a->start != b->start ? ORDER(a->start, b->start) : ORDER(b->value, a->value);
}

void ranges_sort(struct ranges *ranges)
{
    VECTOR_SORT(&ranges->all, compare_ranges);
    uint64_t reach = 0;
    VECTOR_EACH (range, &ranges->all) {
        reach = GREATER(reach, range->end);
        range->reach = reach;
    }
}

const struct address_range *ranges_find(const struct ranges *ranges, uint64_t address)
{
    const struct address_range *all = ranges->all.items;
    size_t low = 0, high = ranges->all.count;
    assert(high == 0 || all[high - 1].reach > 0); // Nothing was added since the last sort.
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (all[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    while (low-- > 0 && all[low].reach > address)
        if (all[low].end > address)
            return &all[low];
    return NULL;
}

void ranges_deinit(struct ranges *ranges)
{
    vector_deinit(&ranges->all);
}
