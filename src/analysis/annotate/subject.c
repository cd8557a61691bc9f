#include "analysis/annotate/subject.h"

#include "base/text.h"

static struct error *find_file(const struct profile *profile, const char *name, row_id *ret)
{
    *ret = NO_ID;
    while (text_starts_with(name, "./"))
        name += 2;
    for (row_id file = 0; (size_t)file < profile->files.count; file++) {
        const char *path = profile->files.items[file].path;
        if (!path_ends_with(path, name))
            continue;
        if (*ret != NO_ID)
            return error_format("'%s' is ambiguous; give more of the path, such as %s or %s", name,
                                profile->files.items[*ret].path, path);
        *ret = file;
    }
    return NULL;
}

static void choose(struct subject *subject, const struct call_tree *tree, int32_t function)
{
    if (!function_choice_has(&subject->functions, tree, function))
        VECTOR_PUSH(&subject->functions.functions, function);
}

static void choose_by_line(struct subject *subject, const struct call_tree *tree, row_id file,
                           long line)
{
    for (int32_t id = 0; (size_t)id < tree->functions.count; id++) {
        const struct code_function *function = &tree->functions.items[id];
        if (function->file == file && function->line == line)
            choose(subject, tree, id);
    }
    if (subject->functions.functions.count)
        return;
    VECTOR_EACH (node, &tree->nodes)
        if (node->file == file && node->line == line)
            choose(subject, tree, tree->functions.items[node->function].owner);
}

struct error *subject_find_location(struct subject *subject, const struct call_tree *tree,
                                    const char *name, bool *is_location)
{
    SCOPED(free_pointer) char *path = string_copy(name);
    char *colon = strrchr(path, ':');
    bool has_line = colon && colon[1] && colon[1 + strspn(colon + 1, "0123456789")] == '\0';
    if (has_line)
        *colon = '\0';
    row_id file;
    TRY(find_file(tree->profile, path, &file));
    *is_location = file != NO_ID;
    if (file == NO_ID)
        return NULL;
    if (!has_line) {
        *subject = (struct subject){.title = call_tree_path(tree, file), .file = file};
        return NULL;
    }
    choose_by_line(subject, tree, file, strtol(colon + 1, NULL, 10));
    if (subject->functions.functions.count == 0)
        return error_format("%s is no directive and has no samples; `ompscope annotate %s` shows "
                            "the whole file",
                            name, path);
    subject_of_functions(subject, tree);
    return NULL;
}

void subject_of_functions(struct subject *subject, const struct call_tree *tree)
{
    subject->title = tree->functions.items[subject->functions.functions.items[0]].name;
    subject->file = NO_ID;
}

void subject_deinit(struct subject *subject)
{
    function_choice_deinit(&subject->functions);
}

bool subject_has(const struct subject *subject, const struct call_tree *tree, int32_t function,
                 row_id file)
{
    if (subject->file == NO_ID)
        return function_choice_has(&subject->functions, tree, function);
    return (file == NO_ID ? tree->functions.items[function].file : file) == subject->file;
}
