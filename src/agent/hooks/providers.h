// Works out which loaded module would have served a caller's reference to an entry point.
#pragma once

#include "agent/hooks/hook.h"
#include "agent/modules/loaded.h"

struct provision {
    any_function *function; // NULL if no module defines it.
    bool by_ompt;
    bool for_every_caller;
};

// `caller` may be NULL.
struct provision provider_find(enum entry_point entry, const struct loaded_file *caller);
// A module that imports no entry point can only have reached a hook through a tail call.
bool provider_is_used_by(const struct loaded_file *module);
// Whether the name begins as those of OpenMP and MPI do. It calls nothing outside the agent.
bool provider_has_name_like(const char *name);
