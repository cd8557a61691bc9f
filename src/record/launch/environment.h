// The environment that the program gets: the recorder's own, with as few changes as will do.
#pragma once

#include "base/pool.h"
#include "base/vector.h"

struct environment {
    VECTOR(char *) entries; // Ends in NULL, as `environ` does.
    struct pool pool;
};

// `changes` ends in NULL, or is NULL. "NAME=VALUE" sets a variable and "NAME" removes it.
void environment_init(struct environment *environment, const char *const *changes);
void environment_deinit(struct environment *environment);
const char *environment_get(const struct environment *environment, const char *name);
void environment_set(struct environment *environment, const char *name, const char *value);
