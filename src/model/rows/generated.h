// Names code that is in no ELF file: Python's lines from their records, and a JIT's code from the
// map that its process wrote for perf. A map is read when its first address is asked for.
#pragma once

#include "model/naming/naming.h"
#include "model/state.h"

struct generated_names;

// Borrows both.
struct generated_names *generated_create(const struct model *model, struct naming *naming);
void generated_destroy(struct generated_names *names); // Accepts NULL.
// The module is NO_ID if nothing names the code.
struct naming_address generated_address(struct generated_names *names, row_id process,
                                        code_ref code);
