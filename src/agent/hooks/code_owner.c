#include "agent/hooks/code_owner.h"

#include "agent/hooks/hook.h"
#include "agent/modules/finder.h"
#include "agent/ompt/callbacks.h"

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
    bool is_runtime = !ompt_is_program_code((const void *)address) ||
                      loaded_holds(&file, (const void *)common_function(ENTRY_omp_get_thread_num));
    return is_runtime ? CODE_RUNTIME : CODE_PROGRAM;
}
