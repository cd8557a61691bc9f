#include "agent/hooks/code_owner.h"

#include "agent/modules/finder.h"
#include "protocol/runtime_symbols.h"

#include <stddef.h>

enum code_owner code_owner_of(uintptr_t address)
{
    const void *own = (const void *)code_owner_of;
    if (loaded_holds(finder_program(), own))
        return CODE_UNKNOWN;
    struct loaded_file file;
    if (loaded_holds(finder_program(), (const void *)address) || !finder_find(address, &file))
        return CODE_PROGRAM;
    if (loaded_holds(&file, own))
        return CODE_AGENT;
    return loaded_function(&file, SYMBOL_OF_OMP_API, NULL) ? CODE_RUNTIME : CODE_PROGRAM;
}
