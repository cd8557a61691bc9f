// Finds the chain of inlined calls at an address.
#include "symbols/dwarf/unit.h"

#include <dwarf.h>

struct inlined_call {
    Dwarf_Die entry;
    int32_t outer;
};

// All the calls that were inlined into one function. Inner calls come after outer ones.
struct inlined_tree {
    VECTOR(struct inlined_call) calls;
    struct ranges ranges; // Their values count down from SIZE_MAX, so that the innermost wins.
};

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

void inlined_tree_destroy(struct inlined_tree *tree)
{
    if (!tree)
        return;
    vector_deinit(&tree->calls);
    ranges_deinit(&tree->ranges);
    free(tree);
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
