#include "symbols/dwarf/walk.h"

#include <stddef.h>

struct entry_walk {
    entry_visitor *visit;
    void *context;
};

// Gives the address after the children, or NULL if that is unknown. Clang writes no DW_AT_sibling,
// so asking libdw for an entry's sibling would read all that is in it again, at every level.
static char *walk_children(const struct entry_walk *walk, Dwarf_Die *parent, int32_t outer,
                           int depth)
{
    Dwarf_Die child, next;
    if (depth > DEEPEST_NESTING || dwarf_child(parent, &child) != 0)
        return NULL;
    for (;; child = next) {
        int32_t inner = walk->visit(walk->context, &child, outer);
        char *end = inner == SKIP_CHILDREN ? NULL : walk_children(walk, &child, inner, depth + 1);
        next = (Dwarf_Die){.addr = end, .cu = child.cu};
        // After the last child, both ways arrive at the null entry that ends the list.
        int result = end ? dwarf_tag(&next) == 0 : dwarf_siblingof(&child, &next);
        if (result != 0)
            return result > 0 && next.addr ? (char *)next.addr + 1 : NULL;
    }
}

void walk_entries(Dwarf_Die *top, entry_visitor *visit, void *context)
{
    walk_children(&(struct entry_walk){visit, context}, top, NO_OUTER, 0);
}
