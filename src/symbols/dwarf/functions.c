// What debug information says about one function: its names and where it is declared.
#include "symbols/dwarf/unit.h"

#include "base/text.h"
#include "symbols/spelling.h"

#include <dwarf.h>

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
    if (symbol && !is_outlined && (text_starts_with(symbol, "_Z") || symbol_is_helper(symbol)))
        return symbol_readable(symbol);

    Dwarf_Die outer;
    bool has_outer = depth < DEEPEST_NESTING && find_outer(debug, entry, &outer);
    SCOPED(free_pointer) char *prefix = has_outer ? qualified_name(debug, &outer, depth + 1) : NULL;
    // What is nested in a region belongs to the function around that region.
    if (prefix && is_outlined)
        return string_copy(prefix);
    const char *name = string_attribute(entry, DW_AT_name);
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
