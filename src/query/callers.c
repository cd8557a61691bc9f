#include "query/callers.h"

#include "base/installed.h"
#include "base/keyed.h"
#include "profile/generated_code.h"
#include "protocol/sites.h"
#include "query/origin.h"

// The contexts of one region form a tree, with the region at its root and a call at each other
// node.
struct call_node {
    struct source_location place;
    int32_t inner; // NO_ID in a root.
    int callers;   // How many nodes have this as their inner one.
    bool ends_context, is_python;
    int32_t caller; // Of the context that ends here, once it is named.
};

struct context_forest {
    const struct profile *profile;
    struct pool *pool;
    KEYED(struct call_node) nodes; // By inner node and place.
    struct index places;
    // Naming a place takes long, and every rank has the same ones.
    KEYED(struct numbered_place {
        struct source_location place;
        int32_t number;
    })
    calls;
};

static int32_t add_node(struct context_forest *forest, int32_t inner, struct numbered_place at)
{
    size_t known = forest->nodes.count;
    struct call_node *node = KEYED_AT(&forest->nodes, inner, at.number);
    if (forest->nodes.count > known) {
        *node = (struct call_node){.place = at.place, .inner = inner, .caller = NO_ID};
        if (inner != NO_ID)
            forest->nodes.items[inner].callers++;
    }
    return POSITION_IN(&forest->nodes, node);
}

// `level` is that of a region, or 0 for a call.
static struct numbered_place number_place(struct context_forest *forest,
                                          struct source_location place, int level)
{
    return (struct numbered_place){place,
                                   place_index_add(&forest->places, &place, level, "", NULL)};
}

static struct numbered_place place_of_call(struct context_forest *forest, row_id location,
                                           row_id frame)
{
    size_t known = forest->calls.count;
    struct numbered_place *call = KEYED_AT(&forest->calls, location, frame);
    if (forest->calls.count > known)
        *call = number_place(
            forest, source_location_of_frame(forest->profile, forest->pool, frame, location), 0);
    return *call;
}

static bool is_users(const struct profile *profile, row_id frame)
{
    const struct function_row *function =
        &profile->functions.items[profile->frames.items[frame].function];
    return origin_of(profile, function) == ORIGIN_USER;
}

static const struct module_row *module_of_call(const struct profile *profile, row_id stack)
{
    row_id module = profile->locations.items[profile->stacks.items[stack].location].module;
    return module == NO_ID ? NULL : &profile->modules.items[module];
}

static bool has_python_call(const struct profile *profile, row_id stack)
{
    for (; stack != NO_ID; stack = profile->stacks.items[stack].caller)
        if (module_of_call(profile, stack) && module_is_python(module_of_call(profile, stack)))
            return true;
    return false;
}

// Gives the node at which the context of a region's site ends.
static int32_t add_context(struct context_forest *forest, row_id id)
{
    const struct profile *profile = forest->profile;
    const struct site_row *site = &profile->sites.items[id];
    struct source_location region = source_location_of_site(profile, forest->pool, id);
    int32_t node = add_node(forest, NO_ID, number_place(forest, region, site->level));
    bool from_python = has_python_call(profile, site->context);
    for (row_id stack = site->context; stack != NO_ID;
         stack = profile->stacks.items[stack].caller) {
        // How a package gets from its Python interface to the region is its own affair.
        const struct module_row *module = module_of_call(profile, stack);
        if (from_python && (!module || path_is_installed(module->path)))
            continue;
        row_id location = profile->stacks.items[stack].location;
        for (row_id frame = profile->locations.items[location].frame; frame != NO_ID;
             frame = profile->frames.items[frame].inlined_into)
            if (is_users(profile, frame))
                node = add_node(forest, node, place_of_call(forest, location, frame));
        forest->nodes.items[node].is_python |= module && module_is_python(module);
    }
    forest->nodes.items[node].ends_context = true;
    return node;
}

static void add_call(struct caller *caller, struct pool *pool, struct source_location place)
{
    if (!caller->has_siblings)
        caller->place = place;
    caller->name = caller->has_siblings ? pool_format(pool, "%s from %s", place.name, caller->name)
                                        : place.name;
    caller->has_siblings = true;
}

// Its name is NULL if the context has no call and is its region's only one.
static struct caller name_context(const struct context_forest *forest, int32_t end)
{
    const struct call_node *nodes = forest->nodes.items, *nearest = NULL;
    struct caller caller = {0};
    // The agent cuts a context short when a region has too many.
    if (nodes[end].callers > 0)
        add_call(&caller, forest->pool, source_location_unknown("[other callers]"));
    for (const struct call_node *node = &nodes[end]; node->inner != NO_ID;
         node = &nodes[node->inner]) {
        if (nodes[node->inner].callers + nodes[node->inner].ends_context > 1)
            add_call(&caller, forest->pool, node->place);
        nearest = node->is_python || !nearest || !nearest->is_python ? node : nearest;
    }
    if (!caller.has_siblings && nearest)
        caller = (struct caller){.place = nearest->place, .name = nearest->place.name};
    return caller;
}

void callers_init(struct callers *callers, const struct profile *profile, struct pool *pool)
{
    *callers = (struct callers){0};
    size_t count = profile->sites.count;
    const struct site_row *sites = profile->sites.items;
    struct context_forest forest = {.profile = profile, .pool = pool};
    SCOPED(free_pointer) int32_t *ends = memory_zeroed(count, sizeof *ends);
    for (size_t id = 0; id < count; id++)
        ends[id] = sites[id].kind == SITE_REGION ? add_context(&forest, (row_id)id) : NO_ID;

    callers->of_site = pool_zeroed(pool, count, sizeof *callers->of_site);
    for (size_t id = 0; id < count; id++) {
        int32_t end = ends[sites[id].region];
        if (end != NO_ID && forest.nodes.items[end].caller == NO_ID) {
            struct caller caller = name_context(&forest, end);
            if (caller.name) {
                forest.nodes.items[end].caller = (int32_t)callers->rows.count;
                VECTOR_PUSH(&callers->rows, caller);
            }
        }
        callers->of_site[id] = end == NO_ID ? NO_ID : forest.nodes.items[end].caller;
    }
    KEYED_DEINIT(&forest.nodes);
    KEYED_DEINIT(&forest.calls);
    index_deinit(&forest.places);
}

void callers_deinit(struct callers *callers)
{
    vector_deinit(&callers->rows);
}
