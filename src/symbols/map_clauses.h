// Reads the variables that a target directive lists in its `map`, `to` and `from` clauses.
#pragma once

#include "protocol/devices.h"
#include "symbols/directives.h"

struct clause_item {
    const char *variable; // "grid.u"
    const char *section;  // "grid.u[0:n]"
    enum map_type type;
    bool is_always;
};

typedef VECTOR(struct clause_item) clause_items;

// Appends the items in the order of the text. `directive` may be NULL. Strings are in `pool`.
void directive_list_mapped(const struct directive *directive, struct pool *pool, clause_items *ret);
// The variable of an array section: its text without the subscripts at its end.
const char *section_variable(const char *section, struct pool *pool);
