// Reads a source file whose path came from debug information, and so may name anything.
#pragma once

#include "base/pool.h"

#include <stdbool.h>
#include <time.h>

// NULL unless it is a regular file of text, and not huge. `modified` may be NULL.
const char *source_file_read(struct pool *pool, const char *path, struct timespec *modified);
// Whether it is a header of the C or C++ library, or of the compiler.
bool source_file_is_system(const char *path);
