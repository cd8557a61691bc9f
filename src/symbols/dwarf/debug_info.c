#include "symbols/dwarf/debug_info.h"

#include "base/index.h"
#include "base/text.h"
#include "symbols/dwarf/walk.h"
#include "symbols/ranges.h"
#include "symbols/spelling.h"

#include <dwarf.h>
#include <limits.h>

struct inlined_call {
    Dwarf_Die entry;
    int32_t outer;
};

// All the calls that were inlined into one function. Inner calls come after outer ones.
struct inlined_tree {
    VECTOR(struct inlined_call) calls;
    struct ranges ranges; // Their values count down from SIZE_MAX, so that the innermost wins.
};

// A function, or something that can hold one, such as a namespace.
struct outline_entry {
    Dwarf_Die entry;
    int32_t outer;
    struct inlined_tree *inlined; // NULL until it is needed.
};

struct compile_unit {
    Dwarf_Die skeleton; // It has the ranges and the line table.
    bool outlined;
    VECTOR(struct outline_entry) outline; // In the order of the file.
    struct ranges functions;              // Their values are positions in `outline`.
};

struct debug_info {
    struct ranges unit_ranges; // Their values are positions in `units`.
    struct index unit_keys;    // Of Dwarf_CU pointers, beside `units`.
    VECTOR(struct compile_unit *) units;
    struct index path_keys; // Of paths as units spell them, beside `paths`.
    VECTOR(const char *) paths;
    struct pool pool;
};

static void add_entry_ranges(struct ranges *ranges, Dwarf_Die *entry, size_t value)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;)
        ranges_add(ranges, start, end, value);
}

static struct compile_unit *unit_of(struct debug_info *debug, Dwarf_CU *handle)
{
    uint8_t type = 0;
    Dwarf_Die top = {0};
    dwarf_cu_info(handle, NULL, &type, &top, NULL, NULL, NULL, NULL);
    if (type == DW_UT_split_compile)
        dwarf_cu_info(handle, NULL, NULL, NULL, &top, NULL, NULL, NULL);
    bool added;
    int32_t number = index_add(&debug->unit_keys, &top.cu, sizeof(Dwarf_CU *), &added);
    if (added) {
        struct compile_unit *unit = pool_zeroed(&debug->pool, 1, sizeof *unit);
        unit->skeleton = top;
        VECTOR_PUSH(&debug->units, unit);
    }
    return debug->units.items[number];
}

static struct compile_unit *unit_at(struct debug_info *debug, uint64_t address)
{
    const struct address_range *range = ranges_find(&debug->unit_ranges, address);
    return range ? debug->units.items[range->value] : NULL;
}

struct debug_info *debug_info_create(const struct elf_file *file)
{
    Dwarf_Addr bias;
    Dwarf *dwarf = elf_file_dwarf(file, &bias);
    if (!dwarf || bias != 0)
        return NULL;
    // libdw's own handler would exit with status 1, in place of the recorded program's.
    dwarf_new_oom_handler(dwarf, memory_exhausted);
    struct debug_info *debug = memory_zeroed(1, sizeof *debug);
    // Clang writes no .debug_aranges, so each unit is asked for its own ranges.
    Dwarf_Die top;
    uint8_t type;
    for (Dwarf_CU *at = NULL; dwarf_get_units(dwarf, at, &at, NULL, &type, &top, NULL) == 0;) {
        if (type != DW_UT_compile && type != DW_UT_skeleton)
            continue;
        unit_of(debug, at);
        add_entry_ranges(&debug->unit_ranges, &top, debug->units.count - 1);
    }
    ranges_sort(&debug->unit_ranges);
    return debug;
}

static void inlined_tree_destroy(struct inlined_tree *tree)
{
    if (!tree)
        return;
    vector_deinit(&tree->calls);
    ranges_deinit(&tree->ranges);
    free(tree);
}

void debug_info_destroy(struct debug_info *debug)
{
    if (!debug)
        return;
    VECTOR_EACH (unit, &debug->units) {
        VECTOR_EACH (entry, &(*unit)->outline)
            inlined_tree_destroy(entry->inlined);
        vector_deinit(&(*unit)->outline);
        ranges_deinit(&(*unit)->functions);
    }
    ranges_deinit(&debug->unit_ranges);
    index_deinit(&debug->unit_keys);
    vector_deinit(&debug->units);
    index_deinit(&debug->path_keys);
    vector_deinit(&debug->paths);
    pool_deinit(&debug->pool);
    free(debug);
}

// With split DWARF the entries are in a .dwo file, which this opens.
static Dwarf_Die top_entry(const struct compile_unit *unit)
{
    Dwarf_Die split = {0};
    uint8_t type = 0;
    dwarf_cu_info(unit->skeleton.cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
    return type == DW_UT_skeleton && split.addr ? split : unit->skeleton;
}

static int32_t add_to_outline(void *context, Dwarf_Die *entry, int32_t outer)
{
    struct compile_unit *unit = context;
    int32_t position = (int32_t)unit->outline.count;
    switch (dwarf_tag(entry)) {
    case DW_TAG_lexical_block:
        return outer;
    case DW_TAG_subprogram:
        if (dwarf_hasattr(entry, DW_AT_low_pc) || dwarf_hasattr(entry, DW_AT_ranges))
            add_entry_ranges(&unit->functions, entry, position);
        __attribute__((fallthrough));
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        VECTOR_PUSH(&unit->outline, (struct outline_entry){*entry, outer, NULL});
        return position;
    default:
        return SKIP_CHILDREN;
    }
}

static void unit_read_outline(struct compile_unit *unit)
{
    if (unit->outlined)
        return;
    unit->outlined = true;
    Dwarf_Die top = top_entry(unit);
    walk_entries(&top, add_to_outline, unit);
    ranges_sort(&unit->functions);
}

static int compare_with_entry(const void *key, const void *item)
{
    return ORDER((uintptr_t)key, (uintptr_t)((const struct outline_entry *)item)->entry.addr);
}

// The function, namespace, class or module directly around `entry`.
static bool unit_find_outer(struct debug_info *debug, Dwarf_Die *entry, Dwarf_Die *ret)
{
    struct compile_unit *unit = unit_of(debug, entry->cu);
    unit_read_outline(unit);
    if (unit->outline.count == 0)
        return false;
    const struct outline_entry *found = bsearch(
        entry->addr, unit->outline.items, unit->outline.count, sizeof *found, compare_with_entry);
    if (!found || found->outer == NO_OUTER)
        return false;
    *ret = unit->outline.items[found->outer].entry;
    return true;
}

const char *debug_info_producer(struct debug_info *debug, uint64_t address)
{
    const struct compile_unit *unit = unit_at(debug, address);
    if (!unit)
        return NULL;
    Dwarf_Die top = top_entry(unit);
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(&top, DW_AT_producer, &attribute));
}

static bool flags_optimise(const char *flags)
{
    const char *last = NULL;
    for (const char *at = flags; (at = strstr(at, " -O")); at++)
        last = at;
    return last && !text_starts_with(last, " -O0");
}

bool debug_info_is_unoptimised(struct debug_info *debug, uint64_t address)
{
    const char *producer = debug_info_producer(debug, address);
    if (!producer)
        return false;
    if (strstr(producer, " -"))
        return !flags_optimise(producer);
    if (!strstr(producer, "clang"))
        return false;
    // Clang records no flags, but describes calls only when it optimises, and only with full -g.
    struct compile_unit *unit = unit_at(debug, address);
    unit_read_outline(unit);
    bool is_full = false;
    VECTOR_EACH (function, &unit->outline) {
        if (dwarf_hasattr(&function->entry, DW_AT_call_all_calls) ||
            dwarf_hasattr(&function->entry, DW_AT_GNU_all_call_sites))
            return false;
        is_full |= dwarf_hasattr(&function->entry, DW_AT_frame_base);
    }
    return is_full;
}

// Line tables, and the paths in them.

// Drops "." and "..", so that one file has one path whichever unit names it.
static void tidy_path(char *path)
{
    char *root = path + (*path == '/'), *end = root;
    for (char *rest = root, *part; (part = strsep(&rest, "/"));) {
        if (!*part || strcmp(part, ".") == 0)
            continue;
        char *last = memrchr(root, '/', end - root);
        if (strcmp(part, "..") == 0 && end > root &&
            !text_starts_with(last ? last + 1 : root, "..")) {
            end = last ? last : root;
            continue;
        }
        if (end > root)
            *end++ = '/';
        size_t length = strlen(part);
        memmove(end, part, length);
        end += length;
    }
    *end = '\0';
}

static const char *canonical_path(struct pool *pool, const char *path)
{
    // After a symbolic link, only the file system knows where ".." leads.
    char resolved[PATH_MAX];
    if (*path == '/' && strstr(path, "/../") && realpath(path, resolved))
        return pool_string(pool, resolved);
    char *copy = pool_string(pool, path);
    tidy_path(copy);
    return copy;
}

static const char *known_path(struct debug_info *debug, struct compile_unit *unit, const char *path)
{
    if (!path || strcmp(path, "???") == 0)
        return NULL;
    const char *folder = NULL;
    Dwarf_Attribute attribute;
    if (*path != '/')
        folder = dwarf_formstring(dwarf_attr(&unit->skeleton, DW_AT_comp_dir, &attribute));
    SCOPED(free_pointer)
    char *joined =
        folder && !text_starts_with(path, folder) ? string_format("%s/%s", folder, path) : NULL;
    bool added;
    int32_t number = index_add_string(&debug->path_keys, joined ? joined : path, &added);
    if (added)
        VECTOR_PUSH(&debug->paths, canonical_path(&debug->pool, joined ? joined : path));
    return debug->paths.items[number];
}

// libdw's dwarf_decl_file takes file 0 for none, though in DWARF 5 it is the unit's own.
// Reads a pair of attributes such as DW_AT_call_file and DW_AT_call_line.
static struct source_line unit_read_line(struct debug_info *debug, Dwarf_Die *entry, unsigned file,
                                         unsigned line)
{
    struct source_line result = {0};
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    if (dwarf_formudata(dwarf_attr_integrate(entry, line, &attribute), &value) == 0)
        result.line = value <= INT_MAX ? (int)value : 0;
    if (dwarf_formudata(dwarf_attr_integrate(entry, file, &attribute), &value) != 0)
        return result;
    struct compile_unit *unit = unit_of(debug, attribute.cu);
    Dwarf_Files *files;
    if (dwarf_getsrcfiles(&unit->skeleton, &files, NULL) == 0)
        result.file = known_path(debug, unit, dwarf_filesrc(files, value, NULL, NULL));
    return result;
}

static struct source_line read_row(struct debug_info *debug, struct compile_unit *unit,
                                   Dwarf_Line *row)
{
    struct source_line result = {0};
    if (dwarf_lineno(row, &result.line) != 0 || result.line <= 0)
        return (struct source_line){0};
    result.file = known_path(debug, unit, dwarf_linesrc(row, NULL, NULL));
    dwarf_linecol(row, &result.column);
    return result;
}

// UINT64_MAX for no row.
static uint64_t row_address(Dwarf_Line *row)
{
    Dwarf_Addr address;
    return dwarf_lineaddr(row, &address) == 0 ? address : UINT64_MAX;
}

struct source_line debug_info_line(struct debug_info *debug, uint64_t address, uint64_t lowest)
{
    struct compile_unit *unit = unit_at(debug, address);
    Dwarf_Line *row = unit ? dwarf_getsrc_die(&unit->skeleton, address) : NULL;
    if (!row || row_address(row) < lowest)
        return (struct source_line){0};
    return read_row(debug, unit, row);
}

uint64_t debug_info_row_start(struct debug_info *debug, uint64_t address)
{
    struct compile_unit *unit = unit_at(debug, address);
    Dwarf_Line *row = unit ? dwarf_getsrc_die(&unit->skeleton, address) : NULL;
    return row ? row_address(row) : 0;
}

struct source_line debug_info_first_line(struct debug_info *debug, uint64_t address)
{
    struct compile_unit *unit = unit_at(debug, address);
    Dwarf_Lines *rows;
    size_t low = 0, high;
    if (!unit || dwarf_getsrclines(&unit->skeleton, &rows, &high) != 0)
        return (struct source_line){0};
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (row_address(dwarf_onesrcline(rows, middle)) < address)
            low = middle + 1;
        else
            high = middle;
    }
    for (Dwarf_Line *row; row_address(row = dwarf_onesrcline(rows, low)) == address; low++) {
        bool ends = true, is_statement = false;
        dwarf_lineendsequence(row, &ends);
        dwarf_linebeginstatement(row, &is_statement);
        if (is_statement && !ends)
            return read_row(debug, unit, row);
    }
    return (struct source_line){0};
}

// Finds the chain of inlined calls at an address.

static int32_t collect_call(void *context, Dwarf_Die *entry, int32_t outer)
{
    struct inlined_tree *tree = context;
    int tag = dwarf_tag(entry);
    if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block)
        return outer;
    if (tag != DW_TAG_inlined_subroutine)
        return SKIP_CHILDREN;
    int32_t position = (int32_t)tree->calls.count;
    VECTOR_PUSH(&tree->calls, (struct inlined_call){*entry, outer});
    add_entry_ranges(&tree->ranges, entry, SIZE_MAX - position);
    return position;
}

static struct inlined_tree *inlined_tree_create(Dwarf_Die *function)
{
    struct inlined_tree *tree = memory_zeroed(1, sizeof *tree);
    walk_entries(function, collect_call, tree);
    ranges_sort(&tree->ranges);
    return tree;
}

static void append_calls(struct debug_info *debug, struct inlined_tree *tree, int32_t innermost,
                         debug_scopes *scopes)
{
    if (innermost == NO_OUTER)
        return;
    struct inlined_call *call = &tree->calls.items[innermost];
    append_calls(debug, tree, call->outer, scopes);
    struct source_line line = unit_read_line(debug, &call->entry, DW_AT_call_file, DW_AT_call_line);
    VECTOR_PUSH(scopes, (struct debug_scope){call->entry, line});
}

void debug_info_scopes(struct debug_info *debug, uint64_t address, debug_scopes *ret)
{
    struct compile_unit *unit = unit_at(debug, address);
    if (!unit)
        return;
    unit_read_outline(unit);
    const struct address_range *range = ranges_find(&unit->functions, address);
    if (!range)
        return;
    struct outline_entry *function = &unit->outline.items[range->value];
    if (!function->inlined)
        function->inlined = inlined_tree_create(&function->entry);
    VECTOR_PUSH(ret, (struct debug_scope){.entry = function->entry});
    struct inlined_tree *tree = function->inlined;
    range = ranges_find(&tree->ranges, address);
    if (range)
        append_calls(debug, tree, (int32_t)(SIZE_MAX - range->value), ret);
}

// What debug information says about one function: its names and where it is declared.

static const char *string_attribute(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

const char *debug_function_symbol(Dwarf_Die *function)
{
    const char *symbol = string_attribute(function, DW_AT_linkage_name);
    if (!symbol)
        symbol = string_attribute(function, DW_AT_MIPS_linkage_name);
    return symbol ? symbol : string_attribute(function, DW_AT_name);
}

// The entry that stands where the source declares it. Copies and definitions only refer to that.
static Dwarf_Die original_of(const Dwarf_Die *entry)
{
    Dwarf_Die original = *entry, next;
    for (int step = 0; step < DEEPEST_NESTING; step++, original = next) {
        Dwarf_Attribute link;
        if (!dwarf_attr(&original, DW_AT_abstract_origin, &link) &&
            !dwarf_attr(&original, DW_AT_specification, &link))
            break;
        if (!dwarf_formref_die(&link, &next))
            break;
    }
    return original;
}

static bool find_outer(struct debug_info *debug, const Dwarf_Die *entry, Dwarf_Die *ret)
{
    Dwarf_Die original = original_of(entry);
    return unit_find_outer(debug, &original, ret);
}

bool debug_function_parent(struct debug_info *debug, Dwarf_Die *function, Dwarf_Die *ret)
{
    return find_outer(debug, function, ret) && dwarf_tag(ret) == DW_TAG_subprogram;
}

static char *qualified_name(struct debug_info *debug, Dwarf_Die *entry, int depth)
{
    int tag = dwarf_tag(entry);
    bool is_function = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine;
    const char *symbol = is_function ? debug_function_symbol(entry) : NULL;
    bool is_outlined = symbol && symbol_origin(symbol) != ORIGIN_SOURCE;
    if (symbol && !is_outlined && symbol_has_full_name(symbol))
        return symbol_readable(symbol);

    Dwarf_Die outer;
    bool has_outer = depth < DEEPEST_NESTING && find_outer(debug, entry, &outer);
    SCOPED(free_pointer) char *prefix = has_outer ? qualified_name(debug, &outer, depth + 1) : NULL;
    // What is nested in a region belongs to the function around that region.
    if (prefix && is_outlined)
        return string_copy(prefix);
    const char *name = string_attribute(entry, DW_AT_name);
    if (symbol && name && strcmp(symbol, FLANG_MAIN) == 0)
        return flang_program_name(name);
    if (!name)
        name = tag == DW_TAG_namespace ? "(anonymous namespace)" : symbol ? symbol : "{lambda}";
    return prefix ? string_format("%s::%s", prefix, name) : string_copy(name);
}

char *debug_function_name(struct debug_info *debug, Dwarf_Die *function)
{
    return qualified_name(debug, function, 0);
}

struct source_line debug_function_declaration(struct debug_info *debug, Dwarf_Die *function)
{
    struct source_line place = unit_read_line(debug, function, DW_AT_decl_file, DW_AT_decl_line);
    Dwarf_Die outer;
    // GCC gives a lambda's line only to its class.
    if (place.line == 0 && find_outer(debug, function, &outer) &&
        dwarf_tag(&outer) != DW_TAG_subprogram && dwarf_tag(&outer) != DW_TAG_namespace)
        return unit_read_line(debug, &outer, DW_AT_decl_file, DW_AT_decl_line);
    return place;
}

// Compilers list a function's main part before its cold one.
uint64_t debug_function_start(Dwarf_Die *function)
{
    Dwarf_Addr base, start, end;
    return dwarf_ranges(function, 0, &base, &start, &end) > 0 ? start : 0;
}
