#include "agent/hooks/absence.h"

#include "agent/hooks/hook.h"
#include "agent/hooks/providers.h"
#include "base/arch.h"

#include <dlfcn.h>
#include <sys/auxv.h>

static symbol_finder *_Atomic next_dlsym;

struct definitions {
    const char *name;
    const void *hook;
};

static bool is_other_definition(const struct loaded_file *module, void *context)
{
    struct definitions *definitions = context;
    const void *function = loaded_function(module, definitions->name, NULL);
    if (!loaded_holds(module, &next_dlsym))
        return function;
    definitions->hook = function;
    return false;
}

// The agent's hook of that name if no loaded module has the real function, or else NULL.
static const void *lone_hook(const char *name)
{
    struct definitions definitions = {.name = name};
    if (!provider_has_name_like(name) || loaded_each(is_other_definition, &definitions))
        return NULL;
    return definitions.hook;
}

// Looking past the agent fails, and so leaves dlerror its message.
static void *find_past_hook(void *handle, const char *name)
{
    void *found = next_dlsym(handle, name);
    if (found && found == lone_hook(name))
        found = next_dlsym(RTLD_NEXT, name);
    // RTLD_NEXT starts from the return address, which a tail call would change.
    PREVENT_TAIL_CALL();
    return found;
}

static bool note_dlsym(const struct loaded_file *module, void *latest)
{
    void *function = loaded_function(module, "dlsym", NULL);
    if (function)
        *(void **)latest = function;
    return false;
}

static symbol_finder *find_next_dlsym(void)
{
    static __thread volatile bool asking;
    void *libcs = NULL;
    // Another library's wrapper of dlvsym may call dlsym. libc's comes after all that wrap it.
    if (asking) {
        loaded_each(note_dlsym, &libcs);
        return libcs;
    }
    asking = true;
    libcs = dlvsym(RTLD_NEXT, "dlsym", ARCH_FIRST_GLIBC_VERSION);
    asking = false;
    return ((symbol_finder *)libcs)(RTLD_NEXT, "dlsym");
}

// Some hooks have several versions, so the reference may be bound to any of them.
static bool clear_if_lone_hook(const struct import *import, void *module)
{
    struct loaded_file provider;
    if (import->weak && import->bound && lone_hook(import->name) &&
        loaded_around(import->bound, &provider) && loaded_holds(&provider, &next_dlsym))
        loaded_rebind(module, import, NULL);
    return false;
}

static void clear_weak_references(const void *address)
{
    struct loaded_file module;
    if (loaded_around(address, &module))
        loaded_each_import(&module, clear_if_lone_hook, &module);
}

// A library's references must be cleared after it is relocated and before its constructors can test
// them. At that moment its start-up code calls gprof's `__gmon_start__`, if any module defines it.
HOOK(void, __gmon_start__, void)
{
    clear_weak_references(RETURN_ADDRESS);
}

// The linker may have settled that call in the executable, whose constructors run after this one.
__attribute__((constructor)) static void clear_weak_references_of_executable(void)
{
    clear_weak_references((const void *)getauxval(AT_ENTRY));
}

symbol_finder *absence_choose_finder(const char *name)
{
    if (!next_dlsym)
        next_dlsym = find_next_dlsym();
    return lone_hook(name) ? find_past_hook : next_dlsym;
}
