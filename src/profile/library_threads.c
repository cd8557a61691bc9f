#include "profile/library_threads.h"

#include <string.h>

bool thread_is_librarys(const struct profile *profile, row_id thread)
{
    const struct thread_row *row = &profile->threads.items[thread];
    if (row->in_team || row->start_function == NO_ID)
        return false;
    row_id id = profile->functions.items[row->start_function].module;
    const struct module_row *module = id == NO_ID ? NULL : &profile->modules.items[id];
    return module && (module->kind == MODULE_USER || module->kind == MODULE_MPI) &&
           strstr(module->name, ".so");
}
