// Works out where an outlined function came from, where its own entry or symbol does not say.
#pragma once

#include "symbols/frames.h"

// The readable name of the source function around the directive, for the caller to free; or NULL.
char *outlined_parent(struct binary *binary, const struct source_function *function);
// ORIGIN_REGION or ORIGIN_TASK, by the entry point that the function is handed to.
enum function_origin outlined_origin(struct binary *binary, const struct source_function *function);

// With -g, Clang puts a region's body in a function of its own behind a wrapper.
bool outlined_is_wrapped_body(const char *symbol);
// The wrapper of such a body; NULL for any other function.
struct source_function *outlined_wrapper(struct binary *binary, const struct source_function *body);
