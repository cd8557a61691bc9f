#include "symbols/dwarf/unit.h"

#include "base/text.h"

#include <dwarf.h>

void add_entry_ranges(struct ranges *ranges, Dwarf_Die *entry, size_t value)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;)
        ranges_add(ranges, start, end, value);
}

struct compile_unit *unit_of(struct debug_info *debug, Dwarf_CU *handle)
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

struct compile_unit *unit_at(struct debug_info *debug, uint64_t address)
{
    const struct address_range *range = ranges_find(&debug->unit_ranges, address);
    return range ? debug->units.items[range->value] : NULL;
}

struct debug_info *debug_info_create(const struct elf_file *file)
{
    Dwarf_Addr bias;
    Dwarf *dwarf = dwfl_module_getdwarf(file->module, &bias);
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

void unit_read_outline(struct compile_unit *unit)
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

bool unit_find_outer(struct debug_info *debug, Dwarf_Die *entry, Dwarf_Die *ret)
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
