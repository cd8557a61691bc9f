#include "analysis/code/lookup.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { MOST_LISTED = 8, LONGEST_COMPARED = 64 };

// From best to worst. Up to FIT_LOOSE a single match is taken; the rest are only offered.
enum fit { FIT_EXACT, FIT_UNQUALIFIED, FIT_LOOSE, FIT_PART, FIT_MISSPELT, FIT_NONE };

struct candidate {
    int32_t function;
    enum fit fit;
    double weight;
};

struct function_search {
    const struct weights *weights;
    const struct call_tree *tree;
    const char *name, *place; // `place` is NULL unless the name had an @.
    VECTOR(struct candidate) candidates;
    struct pool pool;
};

static void search_deinit(struct function_search *search)
{
    vector_deinit(&search->candidates);
    pool_deinit(&search->pool);
}

// "solve" for "puzzle::Board<int>::solve<3>".
static const char *last_component(struct pool *pool, const char *name)
{
    const char *start = name, *end = NULL;
    int depth = 0;
    for (const char *at = name; *at; at++) {
        if (depth == 0 && at[0] == ':' && at[1] == ':') {
            start = at + 2;
            end = NULL;
        } else if (*at == '<' && depth++ == 0) {
            end = at;
        } else if (*at == '>' && depth > 0) {
            depth--;
        }
    }
    return end ? pool_copy(pool, start, end - start) : start;
}

static size_t edit_distance(const char *a, const char *b)
{
    size_t length = strlen(b), row[LONGEST_COMPARED + 1];
    if (length > LONGEST_COMPARED)
        return SIZE_MAX;
    for (size_t at = 0; at <= length; at++)
        row[at] = at;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t at = 1; at <= length; at++) {
            size_t changed =
                diagonal + (tolower((unsigned char)*a) != tolower((unsigned char)b[at - 1]));
            diagonal = row[at];
            row[at] = LESSER(changed, LESSER(row[at], row[at - 1]) + 1);
        }
    }
    return row[length];
}

static const char *symbol_of(const struct call_tree *tree, int32_t id)
{
    const struct profile *profile = tree->profile;
    return (size_t)id < profile->functions.count ? profile->functions.items[id].symbol : "";
}

static enum fit fit_of(struct function_search *search, int32_t id)
{
    const struct code_function *function = &search->tree->functions.items[id];
    const char *name = function->name, *wanted = search->name;
    if (strcmp(name, wanted) == 0 || strcmp(symbol_of(search->tree, id), wanted) == 0)
        return FIT_EXACT;
    if (code_is_body(function))
        return FIT_NONE;
    const char *last = last_component(&search->pool, name);
    const char *tail = name + strlen(name) - LESSER(strlen(name), strlen(wanted));
    if (strcmp(last, wanted) == 0 || (tail > name && tail[-1] == ':' && strcmp(tail, wanted) == 0))
        return FIT_UNQUALIFIED;
    if (strcasecmp(name, wanted) == 0 || strcasecmp(last, wanted) == 0)
        return FIT_LOOSE;
    if (strcasestr(name, wanted) || (strlen(last) > 3 && strcasestr(wanted, last)))
        return FIT_PART;
    return edit_distance(last, wanted) <= 1 + strlen(wanted) / 4 ? FIT_MISSPELT : FIT_NONE;
}

static const char *place_of(struct function_search *search, int32_t id)
{
    const struct code_function *function = &search->tree->functions.items[id];
    if (function->file == NO_ID)
        return call_tree_module_name(search->tree, function->module);
    return pool_format(&search->pool, "%s:%d",
                       path_file_name(call_tree_path(search->tree, function->file)),
                       function->line);
}

static bool is_in_place(struct function_search *search, int32_t id)
{
    const struct call_tree *tree = search->tree;
    const struct code_function *function = &tree->functions.items[id];
    return !search->place || strcmp(search->place, place_of(search, id)) == 0 ||
           strcmp(search->place, path_file_name(call_tree_path(tree, function->file))) == 0 ||
           strcmp(search->place, call_tree_module_name(tree, function->module)) == 0;
}

static int by_fit(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->fit != b->fit)
        return ORDER(a->fit, b->fit);
    return a->weight != b->weight ? ORDER(b->weight, a->weight) : ORDER(a->function, b->function);
}

static void rate_functions(struct function_search *search)
{
    const struct call_tree *tree = search->tree;
    bool *in_stack = pool_zeroed(&search->pool, tree->functions.count, sizeof *in_stack);
    double *weights = pool_zeroed(&search->pool, tree->functions.count, sizeof *weights);
    VECTOR_EACH (node, &tree->nodes)
        in_stack[node->function] = in_stack[tree->functions.items[node->function].owner] = true;
    VECTOR_EACH (weight, &search->weights->rows)
        weights[call_tree_function_at(tree, weight->code_node)->owner] += weight->amount.value;
    for (int32_t id = 0; (size_t)id < tree->functions.count; id++) {
        if (!in_stack[id])
            continue;
        enum fit fit = fit_of(search, id);
        if (fit < FIT_PART && !is_in_place(search, id))
            fit = FIT_PART;
        if (fit != FIT_NONE || tree->functions.items[id].kind == CODE_FUNCTION)
            VECTOR_PUSH(&search->candidates, (struct candidate){id, fit, weights[id]});
    }
    VECTOR_SORT(&search->candidates, by_fit);
}

static const char *spelling_of(struct function_search *search, int32_t id, bool with_place)
{
    const char *name = search->tree->functions.items[id].name, *place = place_of(search, id);
    return with_place && *place ? pool_format(&search->pool, "%s@%s", name, place) : name;
}

// The spellings of the best candidates, and how many distinct ones there are.
static size_t list_candidates(struct function_search *search, enum fit worst, bool with_place,
                              const char **ret)
{
    SCOPED(index_deinit) struct index seen = {0};
    *ret = "";
    VECTOR_EACH (candidate, &search->candidates) {
        if (candidate->fit > worst || seen.keys.count > MOST_LISTED)
            break;
        const char *spelling = spelling_of(search, candidate->function, with_place);
        bool added;
        if (index_add_string(&seen, spelling, &added) == MOST_LISTED)
            spelling = "...";
        if (added)
            *ret = pool_format(&search->pool, "%s%s%s", *ret, **ret ? ", " : "", spelling);
    }
    return seen.keys.count;
}

struct error *function_choice_init(struct function_choice *choice, const struct weights *weights,
                                   const char *name)
{
    *choice = (struct function_choice){0};
    SCOPED(search_deinit)
    struct function_search search = {.weights = weights, .tree = weights->tree, .name = name};
    const char *at = strrchr(name, '@');
    if (at && at > name && strcmp(at, "@plt") != 0) {
        search.name = pool_copy(&search.pool, name, at - name);
        search.place = at + 1;
    }
    if (!*name)
        return error_format("the function's name is empty; `ompscope top` lists the names");
    rate_functions(&search);
    if (search.candidates.count == 0)
        return error_format("no sample has '%s' or any other function in its stack", name);

    enum fit best = search.candidates.items[0].fit;
    const char *list;
    if (best > FIT_LOOSE) {
        choice->match = best == FIT_NONE ? NAME_UNKNOWN : NAME_NEAR;
        list_candidates(&search, GREATER(best, FIT_MISSPELT), search.place != NULL, &list);
        return error_format("no sample has a function '%s' in its stack; %s: %s", name,
                            best == FIT_NONE ? "the most sampled are" : "near matches", list);
    }
    choice->match = list_candidates(&search, best, true, &list) > 1 ? NAME_AMBIGUOUS : NAME_FOUND;
    if (choice->match == NAME_AMBIGUOUS)
        return error_format("'%s' is ambiguous; give one of: %s", name, list);
    VECTOR_EACH (candidate, &search.candidates)
        if (candidate->fit == best)
            VECTOR_PUSH(&choice->functions, candidate->function);
    return NULL;
}

void function_choice_deinit(struct function_choice *choice)
{
    vector_deinit(&choice->functions);
}

bool function_choice_has(const struct function_choice *choice, const struct call_tree *tree,
                         int32_t function)
{
    VECTOR_EACH (chosen, &choice->functions)
        if (*chosen == function || *chosen == tree->functions.items[function].owner)
            return true;
    return false;
}
