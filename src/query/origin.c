#include "query/origin.h"

#include "base/installed.h"
#include "base/source_file.h"
#include "profile/generated_code.h"
#include "protocol/runtime_symbols.h"
#include "protocol/stack_roots.h"

#include <string.h>

// The standard libraries' templates, inline functions and intrinsics are compiled into the program.
static bool is_in_system_header(const struct profile *profile, const struct function_row *function)
{
    return function->file != NO_ID && function->kind == FUNCTION_NAMED &&
           source_file_is_system(profile->files.items[function->file].path);
}

enum origin origin_of(const struct profile *profile, const struct function_row *function)
{
    int kind =
        function->module == NO_ID ? MODULE_USER : profile->modules.items[function->module].kind;
    if (kind == MODULE_AGENT) {
        enum runtime_family family = runtime_family_of(function->name);
        if (family == FAMILY_MPI)
            return ORIGIN_MPI_HOOK;
        return family == FAMILY_NONE ? ORIGIN_AGENT : ORIGIN_OPENMP_HOOK;
    }
    if (kind == MODULE_RUNTIME || function->in_runtime)
        return ORIGIN_RUNTIME;
    if (kind == MODULE_MPI || (symbol_is_of_mpi(function->name) && !strchr(function->name, '@')))
        return ORIGIN_MPI;
    // The C library's start file and the linker's stubs are part of every program.
    bool is_system = kind == MODULE_SYSTEM || symbol_is_program_entry(function->name) ||
                     strstr(function->name, "@plt") || is_in_system_header(profile, function);
    return is_system ? ORIGIN_SYSTEM : ORIGIN_USER;
}

bool module_could_have_lines(const struct module_row *module)
{
    return module->kind == MODULE_USER && !module->has_lines && !module_is_generated(module) &&
           !path_is_installed(module->path);
}
