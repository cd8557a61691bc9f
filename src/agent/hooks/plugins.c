#include "agent/hooks/plugins.h"

#include "agent/hooks/providers.h"
#include "agent/modules/copies.h"
#include "agent/process/lifetime.h"
#include "base/arch.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

struct rebinding {
    struct loaded_file agent, module;
    unsigned first, end; // The modules to bind, in load order.
};

struct definers {
    const struct loaded_file *agent;
    const char *name;
    unsigned count;
    struct loaded_file last;
};

static bool count_definer(const struct loaded_file *module, void *context)
{
    struct definers *definers = context;
    if (module->start != definers->agent->start && loaded_function(module, definers->name, NULL)) {
        definers->count++;
        definers->last = *module;
    }
    return false;
}

// A hook passes its calls on to the first definition in the process. A plug-in is bound deeply so
// that it may have a different one, and so it gets the hook only where there is no choice.
static bool rebind_reference(const struct import *import, void *context)
{
    const struct rebinding *rebinding = context;
    const struct loaded_file *module = &rebinding->module;
    // LLVM's runtime has a default for this function, and means a tool's to replace it.
    if (import->is_own && strcmp(import->name, "ompt_start_tool") != 0)
        return false;
    if (!loaded_function(&rebinding->agent, import->name, NULL))
        return false;
    struct definers definers = {.agent = &rebinding->agent, .name = import->name};
    loaded_each(count_definer, &definers);
    if (definers.count > 1 && provider_has_name_like(import->name))
        agent_count_trouble(TROUBLE_DEEP_BINDING);
    if (definers.count != 1)
        return false;
    const char *version = loaded_version_needed(module, import);
    const void *real = loaded_function(&definers.last, import->name, version);
    bool is_current = real == loaded_function(&definers.last, import->name, NULL);
    if (is_current && (import->is_lazy || import->bound == real))
        loaded_rebind(module, import, loaded_function(&rebinding->agent, import->name, version));
    return false;
}

static bool rebind_module(const struct loaded_file *module, void *context)
{
    struct rebinding *rebinding = context;
    rebinding->module = *module;
    if (module->order >= rebinding->first && module->order < rebinding->end)
        loaded_each_reference(module, rebind_reference, rebinding);
    return false;
}

void plugins_bind_to_hooks(void)
{
    struct agent_thread *self = agent_thread;
    if (LIKELY(!self || !self->first_deep_module))
        return;
    int saved_errno = errno;
    struct rebinding rebinding = {.first = self->first_deep_module, .end = loaded_count()};
    self->first_deep_module = 0;
    // Some of these modules may be another thread's, and not yet relocated. This call waits for the
    // loader's lock, as the program's own is about to.
    (void)!dlvsym(RTLD_NEXT, "dlsym", ARCH_FIRST_GLIBC_VERSION);
    if (loaded_around(&agent, &rebinding.agent))
        loaded_each(rebind_module, &rebinding);
    errno = saved_errno;
}

void plugins_note_dlopen(const char *path, int flags)
{
    int saved_errno = errno;
    plugins_bind_to_hooks();
    if (path && !(flags & RTLD_NOLOAD) && agent_runs_here()) {
        copies_keep_if_new(path);
        // The modules that this call loads will follow those that are there now.
        if (flags & RTLD_DEEPBIND && thread_self())
            agent_thread->first_deep_module = loaded_count();
    }
    errno = saved_errno;
}
