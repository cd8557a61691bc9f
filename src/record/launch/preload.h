// Finds the agent and gets it into the program through the loader.
#pragma once

#include "base/error.h"
#include "record/launch/environment.h"
#include "symbols/program.h"

#define AGENT_FILE_NAME "libompscope-agent.so"

// The caller frees the path, even after an error.
struct error *preload_find_agent(char **ret);
// Why the loader will not put the agent into this program, as the end of a sentence; else NULL.
const char *preload_obstacle(const struct program_facts *facts);
// `ret_descriptor` must stay open during the run; it is -1 if the agent's own path will do.
struct error *preload_agent(struct environment *environment, const struct program_facts *facts,
                            int *ret_descriptor);
