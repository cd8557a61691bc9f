#include "model/offload/names.h"

#include "model/naming/rows.h"
#include "model/variables.h"
#include "symbols/dwarf/variables.h"
#include "symbols/map_clauses.h"

#include <string.h>
#include <strings.h>

struct name_search {
    struct build *build;
    struct mapped_name *names;
    struct pool pool;
    KEYED(const char *) by_address; // By process and address: a name that it had somewhere.
};

// The variables of one cell, which are neighbours in the model.
struct mapped_construct {
    row_id first, end, process;
    bool is_fortran;
    const struct directive *directive; // NULL without the source.
    clause_items listed;
};

static struct mapped_name name_of_section(struct pool *pool, const char *section)
{
    return (struct mapped_name){section_variable(section, pool), pool_string(pool, section)};
}

// Clang's text is ";item;file;line;column;;", with "unknown" for what has no name.
static struct mapped_name name_from_clang(struct pool *pool, const char *text)
{
    const char *section = *text == ';' ? pool_copy(pool, text + 1, strcspn(text + 1, ";")) : "";
    return name_of_section(pool, strcmp(section, "unknown") == 0 ? "" : section);
}

static const struct model_variable_clue *clue_of(const struct name_search *search, row_id variable)
{
    const struct offload_store *store = &search->build->model->offload;
    int32_t at = KEYED_FIND(&store->clues, variable);
    return at == INDEX_ABSENT ? NULL : &store->clues.items[at];
}

static bool is_same_name(const struct mapped_construct *construct, const char *a, const char *b)
{
    return (construct->is_fortran ? strcasecmp : strcmp)(a, b) == 0;
}

// A clause may leave out what comes before a name: its module, or the object whose member it is.
static const struct clause_item *find_listed(const struct mapped_construct *construct,
                                             const char *name)
{
    for (; *name; name += strcspn(name, ":.>"), name += *name != 0)
        VECTOR_EACH (item, &construct->listed)
            if (is_same_name(construct, item->variable, name))
                return item;
    return NULL;
}

typedef VECTOR(const char *) name_list;

static void add_names_at(struct name_search *search, row_id process,
                         const struct model_variable_clue *found, uint64_t address, name_list *ret)
{
    struct build *build = search->build;
    struct naming_address call = build_address(build, process, found->clue.call);
    if (!address || call.module == NO_ID)
        return;
    const char *global = variable_global_at(build, process, address, call.address, &search->pool);
    if (global)
        VECTOR_PUSH(ret, global);
    SCOPED(vector_deinit) local_data_list locals = {0};
    binary_locals_at(binary_of(build->naming, call.module), call.address, &found->caller, address,
                     &search->pool, &locals);
    VECTOR_EACH (local, &locals) {
        if (local->path)
            VECTOR_PUSH(ret, local->path);
        if (local->path || local->start == address)
            VECTOR_PUSH(ret, local->name);
    }
}

// What is mapped implicitly is a whole variable, though its address is also its first member's. A
// name that the directive does not have is only another way to the same data.
static const char *unlisted_section(struct name_search *search,
                                    const struct mapped_construct *construct, bool is_explicit,
                                    const char *name)
{
    if (!is_explicit)
        return pool_copy(&search->pool, name, strcspn(name, ".-%[("));
    if (construct->directive)
        return code_has_word(construct->directive->words, name) ? name : NULL;
    return construct->is_fortran ? name : pool_format(&search->pool, "%s[…]", name);
}

// To map what a member points to, GCC also maps the object that has the member.
static bool is_holder(const struct name_search *search, const struct mapped_construct *construct,
                      uint64_t address)
{
    for (row_id id = construct->first; id < construct->end; id++)
        if (clue_of(search, id) && clue_of(search, id)->clue.holder == address)
            return true;
    return false;
}

// Several variables may lead to one address. The one that the directive lists is meant.
static void name_by_address(struct name_search *search, const struct mapped_construct *construct,
                            row_id variable)
{
    const struct model_variable_clue *found = clue_of(search, variable);
    if (!found)
        return;
    SCOPED(vector_deinit) name_list candidates = {0};
    add_names_at(search, construct->process, found, found->clue.address, &candidates);
    add_names_at(search, construct->process, found, found->clue.holder, &candidates);
    bool is_explicit =
        search->build->model->offload.variables.items[variable].account.is_explicit &&
        !is_holder(search, construct, found->clue.address);
    const char *section = NULL;
    for (size_t at = 0; at < candidates.count && !section && is_explicit; at++) {
        const struct clause_item *listed = find_listed(construct, candidates.items[at]);
        section = listed ? listed->section : NULL;
    }
    if (!section && candidates.count)
        section = unlisted_section(search, construct, is_explicit, candidates.items[0]);
    if (!section)
        return;
    search->names[variable] = name_of_section(&search->build->profile->pool, section);
    *KEYED_AT(&search->by_address, construct->process, found->clue.address) =
        search->names[variable].variable;
}

static bool is_taken(const struct name_search *search, const struct mapped_construct *construct,
                     const struct clause_item *item)
{
    for (row_id id = construct->first; id < construct->end; id++)
        if (is_same_name(construct, search->names[id].variable, item->variable))
            return true;
    return false;
}

static void name_as_elsewhere(struct name_search *search, const struct mapped_construct *construct,
                              row_id variable)
{
    const struct model_variable_clue *found = clue_of(search, variable);
    int32_t known = found && !*search->names[variable].variable
                        ? KEYED_FIND(&search->by_address, construct->process, found->clue.address)
                        : INDEX_ABSENT;
    const struct clause_item *listed =
        known == INDEX_ABSENT ? NULL : find_listed(construct, search->by_address.items[known]);
    if (listed && !is_taken(search, construct, listed))
        search->names[variable] = name_of_section(&search->build->profile->pool, listed->section);
}

static void name_by_elimination(struct name_search *search,
                                const struct mapped_construct *construct, enum map_type type)
{
    const struct model_mapped_variable *variables = search->build->model->offload.variables.items;
    const struct clause_item *listed = NULL;
    row_id unnamed = NO_ID;
    int listed_count = 0, unnamed_count = 0;
    VECTOR_EACH (item, &construct->listed)
        if (item->type == type && !is_taken(search, construct, item)) {
            listed = item;
            listed_count++;
        }
    for (row_id id = construct->first; id < construct->end; id++)
        if (variables[id].account.is_explicit && variables[id].account.map_type == type &&
            !*search->names[id].variable) {
            unnamed = id;
            unnamed_count++;
        }
    if (listed_count == 1 && unnamed_count == 1)
        search->names[unnamed] = name_of_section(&search->build->profile->pool, listed->section);
}

// Clang's text has its macros expanded, so the directive's own is better for a remedy.
static void name_from_compiler(struct name_search *search, const struct mapped_construct *construct,
                               row_id variable)
{
    struct pool *pool = &search->build->profile->pool;
    struct mapped_name *name = &search->names[variable];
    *name = name_from_clang(pool, search->build->model->offload.variables.items[variable].name);
    const struct clause_item *listed = find_listed(construct, name->variable);
    if (listed)
        *name = name_of_section(pool, listed->section);
}

static struct mapped_construct construct_at(struct name_search *search, row_id first)
{
    struct build *build = search->build;
    const struct offload_store *store = &build->model->offload;
    row_id cell = store->variables.items[first].cell;
    const struct site_row *site = &build->profile->sites.items[build->cell_sites[cell]];
    struct mapped_construct construct = {first, first, .process = site->process};
    while ((size_t)construct.end < store->variables.count &&
           store->variables.items[construct.end].cell == cell)
        construct.end++;
    const struct outline *outline = naming_outline(build->naming, site->file);
    construct.is_fortran = outline->form != FORM_C;
    // A profile without source must not have the text of its clauses either.
    if (build->model->run.keep_source)
        construct.directive = outline_directive_at(outline, site->line);
    directive_list_mapped(construct.directive, &search->pool, &construct.listed);
    return construct;
}

struct mapped_name *mapped_names_of(struct build *build)
{
    size_t count = build->model->offload.variables.count;
    struct name_search search = {build, .names = memory_zeroed(count, sizeof *search.names)};
    SCOPED(vector_deinit) VECTOR(struct mapped_construct) constructs = {0};
    for (row_id id = 0; (size_t)id < count; id = constructs.items[constructs.count - 1].end)
        VECTOR_PUSH(&constructs, construct_at(&search, id));
    VECTOR_EACH (construct, &constructs)
        for (row_id id = construct->first; id < construct->end; id++) {
            name_from_compiler(&search, construct, id);
            name_by_address(&search, construct, id);
        }
    VECTOR_EACH (construct, &constructs) {
        for (row_id id = construct->first; id < construct->end; id++)
            name_as_elsewhere(&search, construct, id);
        for (enum map_type type = MAP_TYPE_ALLOC; type <= MAP_TYPE_TOFROM; type++)
            name_by_elimination(&search, construct, type);
        vector_deinit(&construct->listed);
    }
    KEYED_DEINIT(&search.by_address);
    pool_deinit(&search.pool);
    return search.names;
}
