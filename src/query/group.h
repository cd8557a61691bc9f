// The one group-by: sums facts by any of their dimensions.
//
//     SCOPED(vector_deinit) group_list groups = {0};
//     GROUP_FACTS(facts, &groups, {DIMENSION_SITE, region_of_site}, {DIMENSION_POSITION, NULL});
//
// report/html/page/model/facts.js does the same for the page.
#pragma once

#include "query/facts.h"

enum { GROUPINGS_MOST = 8 };

// One level of grouping. The key is the fact's value in the dimension, or what `map` has for that
// value. A fact is left out if either is NO_ID, so a map also filters.
struct grouping {
    enum dimension dimension;
    const int32_t *map; // May be NULL.
};

struct group {
    int32_t keys[GROUPINGS_MOST];
    struct account account;
};

typedef VECTOR(struct group) group_list;

// Numbers the groups from 0 in order of appearance, and gives each fact's number, or NO_ID. `keys`
// starts empty and gets each group's keys. The caller frees the result.
int32_t *group_numbers(const fact_list *facts, const struct grouping *levels, size_t count,
                       struct index *keys);

// Appends the groups, in order of appearance, to an empty list.
void group_facts(const fact_list *facts, const struct grouping *levels, size_t count,
                 group_list *ret);

#define GROUP_FACTS(facts, ret, ...)                           \
    group_facts(facts, (const struct grouping[]){__VA_ARGS__}, \
                COUNT_OF(((const struct grouping[]){__VA_ARGS__})), ret)

static inline void account_add_fact(struct account *account, const struct fact *fact)
{
    account->slots[account_slot(fact->measure, fact->state)] += fact->value;
}
