#include "query/functions.h"

#include "base/text.h"
#include "protocol/sites.h"
#include "query/places.h"

#include <string.h>

// Chains the source functions that share a name, as overloads and static functions may.
struct namesakes {
    struct index names;
    VECTOR(int32_t) latest;   // By name.
    VECTOR(int32_t) previous; // By function.
};

static int32_t *latest_named(struct namesakes *namesakes, const char *name)
{
    bool added;
    int32_t number = index_add_string(&namesakes->names, name, &added);
    if (added)
        VECTOR_PUSH(&namesakes->latest, NO_ID);
    return &namesakes->latest.items[number];
}

static void add_function(struct call_tree *tree, struct namesakes *namesakes,
                         struct code_function function)
{
    function.owner = (int32_t)tree->functions.count;
    function.directive = "";
    VECTOR_PUSH(&tree->functions, function);
    VECTOR_PUSH(&namesakes->previous, NO_ID);
    if (function.kind != CODE_FUNCTION)
        return;
    int32_t *latest = latest_named(namesakes, function.name);
    namesakes->previous.items[function.owner] = *latest;
    *latest = function.owner;
}

// How well a namesake could contain the body: best is the nearest one above it in its file.
static int64_t fit(const struct code_function *namesake, const struct code_function *body)
{
    if (namesake->module != body->module)
        return -1;
    if (namesake->file != body->file)
        return namesake->file == NO_ID || body->file == NO_ID ? 0 : -1;
    return namesake->line <= body->line ? (int64_t)namesake->line + 1 : -1;
}

static int32_t owner_of(struct call_tree *tree, struct namesakes *namesakes,
                        struct code_function body)
{
    int32_t best = NO_ID, only = NO_ID, in_module = 0;
    int64_t best_fit = -1;
    for (int32_t id = *latest_named(namesakes, body.name); id != NO_ID;
         id = namesakes->previous.items[id]) {
        const struct code_function *namesake = &tree->functions.items[id];
        if (fit(namesake, &body) > best_fit) {
            best_fit = fit(namesake, &body);
            best = id;
        }
        if (namesake->module == body.module) {
            in_module++;
            only = id;
        }
    }
    // A directive may come from a macro or an included file.
    if (best != NO_ID || in_module == 1)
        return best != NO_ID ? best : only;
    // No stack has the function itself, as when it only creates tasks.
    body.kind = CODE_FUNCTION;
    add_function(tree, namesakes, body);
    return (int32_t)tree->functions.count - 1;
}

// Without debug information a body is known by its address, which its site in the ledger has.
static void find_addresses(struct call_tree *tree, const char **wheres)
{
    const struct profile *profile = tree->profile;
    VECTOR_EACH (site, &profile->sites) {
        if ((site->kind != SITE_REGION && site->kind != SITE_TASK) || site->location == NO_ID ||
            site->line > 0)
            continue;
        row_id frame = profile->locations.items[site->location].frame;
        wheres[profile->frames.items[frame].function] =
            source_location_of_site(profile, &tree->pool, site - profile->sites.items).where;
    }
}

static void name_body(struct call_tree *tree, struct code_function *body, const char *where)
{
    if (body->file != NO_ID && body->line > 0)
        where = pool_format(&tree->pool, "%s:%d", path_file_name(call_tree_path(tree, body->file)),
                            body->line);
    body->directive = body->kind == CODE_TASK ? "task" : "parallel";
    if (where && *where && strcmp(where, body->name) != 0)
        body->directive = pool_format(&tree->pool, "%s %s", body->directive, where);
    body->name = pool_format(&tree->pool, "%s [%s]", body->name, body->directive);
}

void call_tree_name_functions(struct call_tree *tree)
{
    static const enum code_kind kinds[FUNCTION_KIND_COUNT] = {[FUNCTION_REGION] = CODE_REGION,
                                                              [FUNCTION_TASK] = CODE_TASK,
                                                              [FUNCTION_MARKER] = CODE_LABEL};
    struct namesakes namesakes = {0};
    VECTOR_EACH (row, &tree->profile->functions)
        add_function(tree, &namesakes,
                     (struct code_function){.name = row->name,
                                            .kind = kinds[row->kind],
                                            .module = row->module,
                                            .file = row->file,
                                            .line = row->line});
    SCOPED(free_pointer) const char **wheres = memory_zeroed(tree->functions.count, sizeof *wheres);
    find_addresses(tree, wheres);
    for (size_t id = 0; id < tree->profile->functions.count; id++) {
        if (!code_is_body(&tree->functions.items[id]))
            continue;
        int32_t owner = owner_of(tree, &namesakes, tree->functions.items[id]);
        tree->functions.items[id].owner = owner;
        name_body(tree, &tree->functions.items[id], wheres[id]);
    }
    index_deinit(&namesakes.names);
    vector_deinit(&namesakes.latest);
    vector_deinit(&namesakes.previous);
}
