#include "analysis/code/contexts.h"

#include "query/places.h"

void contexts_init(struct contexts *contexts, const struct weights *weights,
                   const int32_t *place_of)
{
    const struct profile *profile = weights->tree->profile;
    *contexts = (struct contexts){0};
    const char **names = pool_zeroed(&contexts->pool, profile->sites.count, sizeof *names);
    SCOPED(index_deinit) struct index seen = {0};
    VECTOR_EACH (weight, &weights->rows) {
        row_id region = weight_region(profile, weight);
        if (region != NO_ID && !names[region])
            names[region] = source_location_of_site(profile, &contexts->pool, region).name;
        int32_t state = weight->state;
        int32_t key[] = {place_of ? place_of[weight->node] : weight->node, weight->thread, region,
                         state};
        bool added;
        int32_t at = index_add(&seen, key, sizeof key, &added);
        if (added)
            VECTOR_PUSH(&contexts->rows,
                        (struct context){.node = weight->node,
                                         .thread = weight->thread,
                                         .region = region == NO_ID ? "" : names[region],
                                         .state = state == NO_ID ? "" : thread_states[state].name});
        amount_add(&contexts->rows.items[at].amount, weight->amount);
    }
}

void contexts_deinit(struct contexts *contexts)
{
    vector_deinit(&contexts->rows);
    pool_deinit(&contexts->pool);
}
