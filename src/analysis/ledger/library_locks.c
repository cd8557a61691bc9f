#include "analysis/ledger/library_locks.h"

#include "analysis/advice/source.h"
#include "profile/sample_causes.h"
#include "protocol/sites.h"

#include <string.h>

// A library with debug information, such as a Python that was built from source, has lines too.
static int32_t outside_library_call(const struct call_tree *tree, const struct weight *weight)
{
    const char *call = sample_library_call(tree->profile, weight->sample);
    int32_t outside = weight->code_node;
    for (int32_t node = outside; call && node != NO_ID; node = tree->nodes.items[node].caller)
        if (strcmp(call_tree_function_at(tree, node)->name, call) == 0 &&
            tree->nodes.items[node].caller != NO_ID)
            outside = tree->nodes.items[node].caller;
    return outside;
}

int32_t weight_calling_node(const struct call_tree *tree, const struct weight *weight)
{
    int32_t innermost = outside_library_call(tree, weight), without_line = NO_ID;
    for (int32_t node = innermost; node != NO_ID; node = tree->nodes.items[node].caller) {
        const struct code_node *row = &tree->nodes.items[node];
        if (call_tree_function_at(tree, node)->kind == CODE_LABEL ||
            path_is_system(call_tree_path(tree, row->file)))
            continue;
        if (row->file != NO_ID)
            return node;
        without_line = without_line == NO_ID ? node : without_line;
    }
    return without_line == NO_ID ? innermost : without_line;
}

struct source_location source_location_of_node(struct query *query, int32_t node)
{
    const struct call_tree *tree = query_tree(query);
    const struct code_node *row = &tree->nodes.items[node];
    const char *function = tree->functions.items[call_tree_function_at(tree, node)->owner].name;
    return source_location_at(query->profile, &query->pool, function, row->file, row->line);
}

bool site_is_library_mutex(const struct profile *profile, row_id site)
{
    row_id location = profile->sites.items[site].location;
    row_id id = location == NO_ID ? NO_ID : profile->locations.items[location].module;
    if (profile->sites.items[site].kind != SITE_MUTEX || id == NO_ID)
        return false;
    const struct module_row *module = &profile->modules.items[id];
    return module->kind == MODULE_SYSTEM ||
           (!module->has_lines && (strstr(module->name, ".so") || strstr(module->name, "python")));
}

bool weight_is_at_library_lock(const struct profile *profile, const struct weight *weight)
{
    if (!weight->sample)
        return false;
    if (weight->state == STATE_WORK)
        return sample_work_part(profile, weight->sample) == PART_LIBRARY_LOCK;
    return weight->state == STATE_LOCK &&
           (site_is_library_mutex(profile, weight->site) ||
            sample_service(profile, weight->sample) == SERVICE_PYTHON_LOCK);
}
