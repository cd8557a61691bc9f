#include "model/rows/decoding.h"

#include "model/naming/rows.h"
#include "model/rows/build.h"
#include "symbols/loops/machine_code.h"

enum { BUDGET_BYTES = 384 << 10 };

bool decoding_is_own(const struct profile *profile, row_id location)
{
    row_id module = profile->locations.items[location].module;
    return module != NO_ID && profile->modules.items[module].kind == MODULE_USER &&
           !function_at(profile, location)->in_runtime;
}

// The share of the work under each location. The caller frees it.
static double *shares_by_location(const struct profile *profile)
{
    SCOPED(free_pointer) double *stacks = memory_zeroed(profile->stacks.count, sizeof *stacks);
    double all_s = 0;
    VECTOR_EACH (sample, &profile->samples) {
        if (sample->state != STATE_WORK || sample->kind == SAMPLE_EVENT || sample->stack == NO_ID)
            continue;
        stacks[sample->stack] += sample->weight;
        all_s += sample->weight;
    }
    double *shares = memory_zeroed(profile->locations.count, sizeof *shares);
    for (size_t at = profile->stacks.count; all_s > 0 && at-- > 0;) {
        const struct stack_row *stack = &profile->stacks.items[at];
        if (stack->caller != NO_ID)
            stacks[stack->caller] += stacks[at];
        shares[stack->location] += stacks[at] / all_s;
    }
    return shares;
}

static int densest_first(const void *left, const void *right)
{
    const struct own_function *a = *(struct own_function *const *)left;
    const struct own_function *b = *(struct own_function *const *)right;
    int order = ORDER(b->share * (double)a->size, a->share * (double)b->size);
    return order ? order : ORDER(a, b);
}

void decoding_choose(struct build *build)
{
    const struct profile *profile = build->profile;
    SCOPED(free_pointer) double *shares = shares_by_location(profile);
    VECTOR_EACH (location, &profile->locations) {
        row_id id = POSITION_IN(&profile->locations, location);
        if (!(shares[id] > 0) || !decoding_is_own(profile, id))
            continue;
        struct extent extent =
            binary_extent(binary_of(build->naming, location->module), location->address);
        struct own_function *function =
            KEYED_AT(&build->own_functions, location->module, extent.start);
        function->module = location->module;
        function->start = extent.start;
        function->size = GREATER(extent.end - extent.start, 1);
        function->share += shares[id];
    }
    SCOPED(vector_deinit) VECTOR(struct own_function *) ranked = {0};
    VECTOR_EACH (function, &build->own_functions)
        VECTOR_PUSH(&ranked, function);
    VECTOR_SORT(&ranked, densest_first);
    uint64_t left = BUDGET_BYTES;
    VECTOR_EACH (function, &ranked) {
        (*function)->is_chosen = (*function)->size <= left;
        left -= (*function)->is_chosen ? (*function)->size : 0;
    }
}

struct machine_code *decoding_code_at(struct build *build, struct naming_address at,
                                      double least_share)
{
    if (at.module == NO_ID || build->profile->modules.items[at.module].kind != MODULE_USER)
        return NULL;
    struct binary *binary = binary_of(build->naming, at.module);
    int32_t found =
        KEYED_FIND(&build->own_functions, at.module, binary_extent(binary, at.address).start);
    if (found == INDEX_ABSENT)
        return NULL;
    const struct own_function *function = &build->own_functions.items[found];
    return function->is_chosen && function->share >= least_share
               ? binary_machine_code(binary, at.address)
               : NULL;
}
