// The environment that the program gets: a copy of the recorder's own, with the user's changes and
// with the agent in LD_PRELOAD. An environment owns all of its strings.
#pragma once

#include "base/error.h"
#include "base/pool.h"
#include "base/vector.h"
#include "symbols/program.h"

struct environment {
    VECTOR(char *) entries; // Ends in NULL, as `environ` does.
    struct pool pool;
};

// `changes` ends in NULL, or is NULL. "NAME=VALUE" sets a variable and "NAME" removes it.
void environment_init(struct environment *environment, const char *const *changes);
void environment_deinit(struct environment *environment);
const char *environment_get(const struct environment *environment, const char *name);
void environment_set(struct environment *environment, const char *name, const char *value);

#define AGENT_FILE_NAME "libompscope-agent.so"

// The caller frees the path, even after an error.
struct error *preload_find_agent(char **ret);
// Why the loader will not put the agent into this program, as the end of a sentence; else NULL.
const char *preload_obstacle(const struct program_facts *facts);
// `ret_descriptor` must stay open during the run; it is -1 if the agent's own path will do.
struct error *preload_agent(struct environment *environment, const struct program_facts *facts,
                            int *ret_descriptor);
