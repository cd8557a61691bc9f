// Locks inside libraries, found from samples and placed at the program's own calling lines.
//
// There are two kinds. Most are the library's own affair, and their time is the part of work
// `library_lock`. Some are pthread mutexes, which the ledger follows at an address in the library.
#pragma once

#include "query/places.h"
#include "query/query.h"

// The innermost frame of a weight that is in the program's own source, outside any library call
// that its sample is labelled with. If there is none, it is the innermost frame outside such a
// call.
int32_t weight_calling_node(const struct call_tree *tree, const struct weight *weight);
struct source_location source_location_of_node(struct query *query, int32_t node);

// Whether it is a mutex that a library takes, whose source the user does not have.
bool site_is_library_mutex(const struct profile *profile, row_id site);
// Whether it is a sample at a lock of either kind.
bool weight_is_at_library_lock(const struct profile *profile, const struct weight *weight);
// Whether the site's call of libc was made by a library's code.
bool site_is_in_library(const struct profile *profile, row_id site);

// The C++ function that the program's line called, without the arguments of templates; else "".
const char *weight_called_name(struct query *query, const struct weight *weight);
// Whether it is a sample of a spin loop. `ret` gets the line that reads what the loop waits for.
bool weight_is_spinning(struct query *query, const struct weight *weight,
                        struct source_location *ret);
