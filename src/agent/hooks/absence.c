#include "agent/hooks/absence.h"

#include "agent/hooks/providers.h"
#include "agent/modules/modules.h"
#include "agent/process/text.h"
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

static bool clear_if_lone_hook(const struct import *import, void *program)
{
    if (import->weak && import->bound && import->bound == lone_hook(import->name))
        loaded_rebind(program, import, NULL);
    return false;
}

// The executable's code has yet to run. A library's constructor has, and may have noted the hook's
// presence, so its references must stay callable.
__attribute__((constructor)) static void clear_weak_references(void)
{
    struct loaded_file program;
    if (loaded_around((const void *)getauxval(AT_ENTRY), &program))
        loaded_each_import(&program, clear_if_lone_hook, &program);
}

// A library may be built for a newer MPI than it runs with, and test a weak reference before it
// uses a call such as MPI_Bcast_c. The hook cannot stand in for that call, so the reference has to
// go, also from a library that is loaded later.
static _Atomic bool mpi_is_called;

static bool clear_if_mpi_lacks(const struct import *import, void *module)
{
    bool is_mpis =
        import->weak && (text_after(import->name, "MPI_") || text_after(import->name, "mpi_"));
    return is_mpis && clear_if_lone_hook(import, module);
}

struct review {
    unsigned first, end; // The modules to review, in load order.
};

static bool review_module(const struct loaded_file *module, void *context)
{
    const struct review *review = context;
    if (module->order >= review->first && module->order < review->end)
        loaded_each_import(module, clear_if_mpi_lacks, (void *)module);
    return false;
}

// MPI's own plug-ins, of which it opens a hundred as it starts, can wait.
static void review_new_modules(bool in_dlsym)
{
    // The modules' generation, and how many of them have been reviewed in it.
    static _Atomic uint64_t progress;
    if (!mpi_is_called || (agent_thread && agent_thread->shared.position.state == STATE_MPI))
        return;
    uint64_t generation = modules_generation, known = progress;
    struct review review = {known >> 32 == generation ? (uint32_t)known : 0, loaded_count()};
    if (review.first >= review.end)
        return;
    // Some of these modules may be another thread's, and not yet relocated. This call waits for the
    // loader's lock, as the program's own is about to.
    if (in_dlsym)
        next_dlsym(RTLD_DEFAULT, "dlsym");
    loaded_each(review_module, &review);
    progress = generation << 32 | review.end;
}

void absence_note_mpi_call(void)
{
    mpi_is_called = true;
    review_new_modules(false);
}

symbol_finder *absence_choose_finder(const char *name)
{
    if (!next_dlsym)
        next_dlsym = find_next_dlsym();
    // A program reaches the code that it has just loaded through dlsym.
    review_new_modules(true);
    return lone_hook(name) ? find_past_hook : next_dlsym;
}
