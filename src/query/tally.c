#include "query/tally.h"

double tally_add(struct tally *tally, const void *key, size_t size, double value)
{
    size_t at = index_add(&tally->keys, key, size, NULL);
    if (at == tally->sums.count)
        VECTOR_PUSH(&tally->sums, 0);
    return tally->sums.items[at] += value;
}

void tally_deinit(struct tally *tally)
{
    index_deinit(&tally->keys);
    vector_deinit(&tally->sums);
}
