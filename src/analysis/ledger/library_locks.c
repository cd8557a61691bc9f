#include "analysis/ledger/library_locks.h"

#include "analysis/advice/source.h"
#include "base/installed.h"
#include "profile/sample_causes.h"
#include "profile/spin_loops.h"
#include "protocol/sites.h"
#include "query/origin.h"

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

// The module of a node's code if that is part of a Python package; else NULL.
static const struct module_row *package_of(const struct call_tree *tree, int32_t node)
{
    row_id id = call_tree_function_at(tree, node)->module;
    const struct module_row *module = id == NO_ID ? NULL : &tree->profile->modules.items[id];
    return module && path_is_installed(module->path) ? module : NULL;
}

int32_t weight_calling_node(const struct call_tree *tree, const struct weight *weight)
{
    int32_t innermost = outside_library_call(tree, weight), without_line = NO_ID;
    for (int32_t node = innermost; node != NO_ID; node = tree->nodes.items[node].caller) {
        const struct code_node *row = &tree->nodes.items[node];
        if (call_tree_function_at(tree, node)->kind == CODE_LABEL ||
            path_is_system(call_tree_path(tree, row->file)) || package_of(tree, node))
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
    struct source_location place =
        source_location_at(query->profile, &query->pool, function, row->file, row->line);
    place.library = package_of(tree, node);
    return place;
}

// The call tree will not do for this, since a view may have folded the system's frames away.
static const char *function_called_by_program(const struct profile *profile, row_id stack)
{
    const char *called = "";
    for (; stack != NO_ID; stack = profile->stacks.items[stack].caller) {
        row_id id = profile->locations.items[profile->stacks.items[stack].location].frame;
        for (; id != NO_ID; id = profile->frames.items[id].inlined_into) {
            const struct frame_row *frame = &profile->frames.items[id];
            const struct function_row *function = &profile->functions.items[frame->function];
            if (origin_of(profile, function) == ORIGIN_USER)
                return called;
            called = function->name;
        }
    }
    return "";
}

const char *weight_called_name(struct query *query, const struct weight *weight)
{
    const char *called = function_called_by_program(query->profile, weight->sample->stack);
    if (!strstr(called, "::"))
        return "";
    char *name = pool_string(&query->pool, called), *end = name;
    int depth = 0;
    for (const char *at = name; *at; at++) {
        char letter = *at;
        depth += letter == '<';
        if (depth == 0)
            *end++ = letter;
        depth -= letter == '>' && depth > 0;
    }
    *end = '\0';
    return name;
}

bool weight_is_spinning(struct query *query, const struct weight *weight,
                        struct source_location *ret)
{
    struct spin_loop loop;
    if (!weight->sample || weight->state != STATE_WORK ||
        !sample_spin_loop(query->profile, weight->sample, &loop))
        return false;
    const struct call_tree *tree = query_tree(query);
    for (int32_t node = weight->code_node; node != NO_ID; node = tree->nodes.items[node].caller) {
        const struct code_node *row = &tree->nodes.items[node];
        if (loop.line > 0 && row->file != NO_ID &&
            strcmp(call_tree_path(tree, row->file), loop.file) == 0) {
            *ret = source_location_at(query->profile, &query->pool,
                                      source_location_of_node(query, node).function, row->file,
                                      loop.line);
            return true;
        }
    }
    *ret = source_location_of_node(query, weight_calling_node(tree, weight));
    return true;
}

static const struct module_row *module_of_site(const struct profile *profile, row_id site)
{
    row_id location = profile->sites.items[site].location;
    row_id id = location == NO_ID ? NO_ID : profile->locations.items[location].module;
    return id == NO_ID ? NULL : &profile->modules.items[id];
}

bool site_is_in_library(const struct profile *profile, row_id site)
{
    const struct module_row *module = module_of_site(profile, site);
    return module && (module->kind == MODULE_SYSTEM || module->kind == MODULE_MPI ||
                      (!module->has_lines &&
                       (strstr(module->name, ".so") || strstr(module->name, "python"))));
}

bool site_is_library_mutex(const struct profile *profile, row_id site)
{
    enum site_kind kind = profile->sites.items[site].kind;
    return site_is_in_libc(kind) && !site_awaits_thread(kind) && site_is_in_library(profile, site);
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
