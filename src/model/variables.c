#include "model/variables.h"

#include "base/source_file.h"
#include "base/text.h"
#include "model/naming/rows.h"
#include "model/rows/build.h"
#include "symbols/dwarf/variables.h"
#include "symbols/source_references.h"

#include <strings.h>

struct variable_search {
    struct pool pool;
    source_references candidates;
    local_data_list locals;
    int column; // Of the instruction in the candidates' line, from 1; 0 if unknown.
};

static void variable_search_deinit(struct variable_search *search)
{
    pool_deinit(&search->pool);
    vector_deinit(&search->candidates);
    vector_deinit(&search->locals);
}

const char *variable_global_at(struct build *build, row_id process, uint64_t address, uint64_t user,
                               struct pool *pool)
{
    // Only the module that was loaded last before the address can hold it.
    const struct model_load *holder = NULL;
    VECTOR_EACH (load, &build->model->loads)
        if (load->process == process && load->bias <= address &&
            (!holder || load->bias > holder->bias))
            holder = load;
    row_id module = holder ? build->file_modules.items[holder->file] : NO_ID;
    if (module == NO_ID)
        return NULL;
    return binary_global_at(binary_of(build->naming, module), address - holder->bias, user, pool);
}

// Keeps those that the instruction can stand for. Plain names are mostly in registers, so they
// count only if the line has nothing else. Nor do they count for code that was inlined from a
// library, if that may have been passing a call's arguments.
static void narrow_candidates(source_references *candidates, const struct sampled_access *access,
                              bool is_inlined)
{
    bool plain_will_do = !(access->has_step && access->step);
    size_t count = 0;
    VECTOR_EACH (reference, candidates) {
        bool fits =
            !reference->is_call && (access->writes ? reference->is_written : reference->is_read);
        if ((fits && reference->is_indirect) || (is_inlined && reference->is_call))
            plain_will_do = false;
        if (fits)
            candidates->items[count++] = *reference;
    }
    candidates->count = count;
    count = 0;
    VECTOR_EACH (reference, candidates)
        if (reference->is_indirect || plain_will_do)
            candidates->items[count++] = *reference;
    candidates->count = count;
}

// Whether its last subscript is only an element of another array, as in `x[index[i]]`.
static bool is_gathered(const struct source_reference *reference, const source_references *all)
{
    VECTOR_EACH (inner, all)
        if (inner->is_indirect && inner->end + 1 == reference->end &&
            inner->start == reference->start + (int)strlen(reference->path) + 1)
            return true;
    return false;
}

// An address that moves steadily is not a gathered one, and one that jumps about probably is.
static void narrow_by_motion(source_references *candidates, const struct sampled_access *access)
{
    if (access->is_invariant)
        return;
    source_references kept = {0};
    VECTOR_EACH (reference, candidates)
        if (is_gathered(reference, candidates) != access->has_step)
            VECTOR_PUSH(&kept, *reference);
    if (kept.count && (access->has_step || access->is_irregular)) {
        vector_deinit(candidates);
        *candidates = kept;
    } else {
        vector_deinit(&kept);
    }
}

// After `k = index[i]`, the compiler may give the load of `index` the place of `x[k]`. An address
// that moves steadily there is that of `index`.
static void look_through_index(struct variable_search *search, const struct outline *outline,
                               int32_t line)
{
    SCOPED(vector_deinit) source_references before = {0};
    outline_references(outline, line - 1, &search->pool, &before);
    for (size_t at = 0; at + 1 < before.count; at++) {
        const struct source_reference *index = &before.items[at], *array = index + 1;
        const char *rest = outline_code(outline, line - 1) + array->end;
        if (index->is_read || index->is_indirect || !array->is_indirect || rest[strspn(rest, " ;")])
            continue;
        VECTOR_EACH (reference, &search->candidates) {
            const char *use = pool_format(&search->pool, "%s[%s]", reference->path, index->root);
            if (text_starts_with(outline_code(outline, line) + reference->start, use)) {
                reference->root = array->root;
                reference->path = array->path;
            }
        }
    }
}

static void read_line(struct variable_search *search, struct naming *naming,
                      struct naming_address code, const struct sampled_access *access)
{
    row_id innermost = frame_row_at(naming, code);
    const struct profile *profile = naming->profile;
    for (row_id id = innermost; id != NO_ID; id = profile->frames.items[id].inlined_into) {
        struct frame_row frame = profile->frames.items[id];
        if (frame.file == NO_ID || source_file_is_system(profile->files.items[frame.file].path))
            continue;
        const struct outline *outline = naming_outline(naming, frame.file);
        const struct directive *directive = outline_directive_at(outline, frame.line);
        int32_t line = access->is_atomic || directive_has(directive, "atomic")
                           ? outline_atomic_statement(outline, frame.line)
                           : frame.line;
        outline_references(outline, line, &search->pool, &search->candidates);
        narrow_candidates(&search->candidates, access, id != innermost);
        narrow_by_motion(&search->candidates, access);
        if (access->has_step && access->step && !access->writes)
            look_through_index(search, outline, line);
        // gfortran gives all of a statement one column.
        struct debug_info *debug = binary_debug_info(binary_of(naming, code.module));
        if (debug && id == innermost && line == frame.line && outline->form == FORM_C)
            search->column = debug_info_line(debug, code.address, 0).column;
        return;
    }
}

// Their path if the candidates agree in it, else their root if they agree in that, else NULL.
static const char *agreed_name(const source_references *candidates, const char *only_root)
{
    const struct source_reference *first = NULL;
    bool same_path = true;
    VECTOR_EACH (reference, candidates) {
        if (only_root && strcasecmp(reference->root, only_root) != 0)
            continue;
        first = first ? first : reference;
        if (strcasecmp(reference->root, first->root) != 0)
            return NULL;
        same_path &= strcasecmp(reference->path, first->path) == 0;
    }
    return !first ? NULL : same_path ? first->path : first->root;
}

static const struct local_data *local_named(const struct variable_search *search, const char *name)
{
    const struct local_data *innermost = NULL;
    VECTOR_EACH (local, &search->locals)
        if (strcasecmp(local->name, name) == 0)
            innermost = local;
    return innermost;
}

// An array holds the address if it is the last to start before it. That can be told only if the
// starts of all candidates are known.
static const char *name_by_pointers(const struct variable_search *search, uint64_t address)
{
    const struct local_data *nearest = NULL;
    bool all_known = true;
    VECTOR_EACH (reference, &search->candidates) {
        const struct local_data *local = local_named(search, reference->root);
        if (local && local->path)
            return local->path;
        all_known &= local != NULL;
        if (local && local->start <= address && (!nearest || local->start > nearest->start))
            nearest = local;
    }
    return nearest && all_known ? agreed_name(&search->candidates, nearest->name) : NULL;
}

// GCC points at a subscript's bracket and Clang at the name. A load that is part of an arithmetic
// instruction has the operator's column, and so stays unknown.
static const char *name_by_column(const struct variable_search *search)
{
    const char *innermost = NULL;
    VECTOR_EACH (reference, &search->candidates)
        if (search->column > reference->start && search->column <= reference->end)
            innermost = reference->path;
    return innermost;
}

// Names such as "__x" belong to the standard library.
static const char *name_by_object(const struct variable_search *search)
{
    VECTOR_EACH (local, &search->locals)
        if (local->path && !text_starts_with(local->name, "__") && strcmp(local->path, "this") != 0)
            return local->path;
    return NULL;
}

static const char *find_name(struct variable_search *search, struct build *build,
                             const struct register_sample *sample,
                             const struct sampled_access *access)
{
    struct naming_address sampled = build_address(build, sample->process, sample->code);
    const char *name = access->has_address
                           ? variable_global_at(build, sample->process, access->address,
                                                code_ref_address(sample->code), &search->pool)
                           : NULL;
    if (name || sampled.module == NO_ID)
        return name;
    read_line(search, build->naming, (struct naming_address){sampled.module, access->instruction},
              access);
    if (access->has_address)
        binary_locals_at(binary_of(build->naming, sampled.module), sampled.address,
                         sample->registers, access->address, &search->pool, &search->locals);
    name = name_by_pointers(search, access->address);
    name = name ? name : name_by_column(search);
    name = name ? name : agreed_name(&search->candidates, NULL);
    return name ? name : name_by_object(search);
}

const char *variable_of_access(struct build *build, const struct register_sample *sample,
                               const struct sampled_access *access)
{
    SCOPED(variable_search_deinit) struct variable_search search = {0};
    const char *name = find_name(&search, build, sample, access);
    return name ? pool_string(&build->profile->pool, name) : "";
}
