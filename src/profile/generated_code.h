// The two modules that stand for no file: one for all Python functions, and one for all code that
// perf's map files name. Their addresses only tell locations apart.
#pragma once

#include "base/text.h"
#include "profile/rows_code.h"

#define MODULE_OF_PYTHON "[python]"
#define MODULE_OF_JIT "[jit]"

static inline bool module_is_python(const struct module_row *module)
{
    return strcmp(module->path, MODULE_OF_PYTHON) == 0;
}

static inline bool module_is_generated(const struct module_row *module)
{
    return module_is_python(module) || strcmp(module->path, MODULE_OF_JIT) == 0;
}

// The ELF file that runs Python's functions.
static inline bool module_is_interpreter(const struct module_row *module)
{
    return text_starts_with(module->name, "python") || text_starts_with(module->name, "libpython");
}
