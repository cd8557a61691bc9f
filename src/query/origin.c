#include "query/origin.h"

#include "base/source_file.h"

#include <string.h>
#include <strings.h>

static bool starts_with(const char *name, const char *prefix)
{
    return strncasecmp(name, prefix, strlen(prefix)) == 0;
}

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
        if (starts_with(function->name, "mpi_"))
            return ORIGIN_MPI_HOOK;
        bool is_hook = starts_with(function->name, "GOMP_") ||
                       starts_with(function->name, "omp_") ||
                       starts_with(function->name, "__kmpc_");
        return is_hook ? ORIGIN_OPENMP_HOOK : ORIGIN_AGENT;
    }
    if (kind == MODULE_RUNTIME || function->in_runtime)
        return ORIGIN_RUNTIME;
    // The C library's start file and the linker's stubs are part of every program.
    bool is_system = kind == MODULE_SYSTEM || strcmp(function->name, "_start") == 0 ||
                     strstr(function->name, "@plt") || is_in_system_header(profile, function);
    return is_system ? ORIGIN_SYSTEM : ORIGIN_USER;
}
