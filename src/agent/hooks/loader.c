// The program's calls of dlsym and dlopen. What they find depends on who calls them, so each has a
// stub that jumps to the function that is chosen here.
#include "agent/gomp/device_plugins.h"
#include "agent/hooks/absence.h"
#include "agent/hooks/hook.h"
#include "agent/hooks/plugins.h"
#include "agent/modules/loaded.h"
#include "agent/process/text.h"
#include "base/arch.h"
#include "protocol/runtime_symbols.h"

#include <dlfcn.h>
#include <string.h>

static void *find_in_plugin(void *handle, const char *name)
{
    return device_plugins_wrap(handle, name, absence_choose_finder(name)(handle, name));
}

__attribute__((used)) static symbol_finder *choose_dlsym(void *handle, const char *name)
{
    plugins_bind_to_hooks();
    bool asks_plugin =
        handle != RTLD_NEXT && handle != RTLD_DEFAULT && text_after(name, PREFIX_OF_GOMP_PLUGIN);
    return asks_plugin ? find_in_plugin : absence_choose_finder(name);
}

ARCH_OBSERVING_STUB("dlsym", "choose_dlsym");

typedef void *library_opener(const char *name, int flags);

static library_opener *_Atomic next_dlopen;

struct offloading_runtime {
    const char *path; // Of libomp.
    bool offloads;
};

static bool note_runtime(const struct loaded_file *module, void *context)
{
    struct offloading_runtime *runtime = context;
    if (!runtime->path && *module->name && loaded_function(module, SYMBOL_OF_TOOL_CONNECTION, NULL))
        runtime->path = module->name;
    runtime->offloads |= loaded_function(module, SYMBOL_OF_TGT_INTERFACE, NULL) != NULL;
    return false;
}

// NULL unless libomptarget is loaded too.
static const char *path_of_runtime(void)
{
    struct offloading_runtime runtime = {0};
    loaded_each(note_runtime, &runtime);
    return runtime.offloads ? runtime.path : NULL;
}

// libomptarget reaches the OMPT tool by opening "libomp.so". Distributions keep that name off the
// loader's path, or give it to another version, and the tool then silently hears nothing of
// devices.
static void *open_runtime(const char *name, int flags)
{
    const char *path = path_of_runtime();
    return next_dlopen(path ? path : name, flags);
}

__attribute__((used)) static library_opener *choose_dlopen(const char *name, int flags)
{
    if (!next_dlopen)
        next_dlopen = (library_opener *)dlsym(RTLD_NEXT, "dlopen");
    plugins_note_dlopen(name, flags);
    bool means_runtime = name && strcmp(name, RUNTIME_LLVM ".so") == 0 && path_of_runtime();
    return means_runtime ? open_runtime : next_dlopen;
}

ARCH_OBSERVING_STUB("dlopen", "choose_dlopen");
