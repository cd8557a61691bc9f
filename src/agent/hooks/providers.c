#include "agent/hooks/providers.h"

#include "agent/process/text.h"
#include "protocol/runtime_symbols.h"

#include <dlfcn.h>
#include <string.h>

#define AS_NAME(name, ...) [ENTRY_##name] = {#name, NULL},
#define AS_OLD_NAME(name, ...) [ENTRY_old_##name] = {#name, "OMP_1.0"},
static const struct versioned_symbol {
    const char *name, *version;
} symbols[ENTRY_COUNT] = {OPENMP_ENTRIES(AS_NAME) OMP_LOCK_ENTRIES(AS_NAME) OMP_LOCK_ENTRIES(
    AS_OLD_NAME) PTHREAD_ENTRIES(AS_NAME) MPI_ENTRIES(AS_NAME)};

// A function that every runtime has, that its callers import, and that the agent leaves alone.
static const char telltale[] = SYMBOL_OF_OMP_API;

// Modules up to this one in load order came with the program, so every caller sees them.
static _Atomic unsigned last_global_module;

struct candidates {
    struct versioned_symbol symbol;
    bool past_agent;
    unsigned count;
    struct loaded_file first;
};

static bool count_candidate(const struct loaded_file *module, void *context)
{
    struct candidates *candidates = context;
    if (!candidates->past_agent) {
        candidates->past_agent = loaded_holds(module, symbols);
    } else if (loaded_function(module, candidates->symbol.name, NULL)) {
        if (candidates->count++ == 0)
            candidates->first = *module;
    }
    return false;
}

static struct candidates find_candidates(struct versioned_symbol symbol)
{
    struct candidates candidates = {.symbol = symbol};
    loaded_each(count_candidate, &candidates);
    return candidates;
}

static void note_if_global(const char *name)
{
    struct loaded_file module;
    if (find_candidates((struct versioned_symbol){name, NULL}).count == 0)
        return;
    if (loaded_around(dlsym(RTLD_NEXT, name), &module))
        last_global_module = GREATER(last_global_module, module.order);
    else
        dlerror();
}

__attribute__((constructor)) static void note_global_modules(void)
{
    note_if_global("pthread_mutex_lock");
    note_if_global(SYMBOL_OF_GOMP_INTERFACE);
    note_if_global(SYMBOL_OF_KMPC_INTERFACE);
    note_if_global(SYMBOL_OF_MPI);
}

// Not with strncmp, which a sanitizer that is still starting cannot serve.
bool provider_has_name_like(const char *name)
{
#define AS_PREFIX(prefix, family) prefix,
    static const char *const prefixes[] = {RUNTIME_FAMILY_PREFIXES(AS_PREFIX)};
    for (size_t at = 0; at < COUNT_OF(prefixes); at++)
        if (text_after(name, prefixes[at]))
            return true;
    return false;
}

static bool is_entry_point(const struct import *import, void *context)
{
    (void)context;
    return provider_has_name_like(import->name);
}

bool provider_is_used_by(const struct loaded_file *module)
{
    return loaded_each_import(module, is_entry_point, NULL);
}

static bool keep_if_telltale(const struct import *import, void *context)
{
    *(const void **)context = import->bound;
    return strcmp(import->name, telltale) == 0;
}

static bool serves(const void *address, struct versioned_symbol symbol, struct loaded_file *ret)
{
    return address && loaded_around(address, ret) && !loaded_holds(ret, symbols) &&
           loaded_function(ret, symbol.name, NULL);
}

// The runtime that the caller's unhooked calls already go to.
static bool find_bound_runtime(const struct loaded_file *caller, struct versioned_symbol symbol,
                               struct loaded_file *ret)
{
    const void *bound;
    return caller && loaded_each_import(caller, keep_if_telltale, &bound) &&
           !loaded_holds(caller, bound) && serves(bound, symbol, ret);
}

static bool find_among_dependencies(const struct loaded_file *caller,
                                    struct versioned_symbol symbol, struct loaded_file *ret)
{
    void *handle = caller ? dlopen(caller->name, RTLD_NOLOAD | RTLD_LAZY) : NULL;
    if (!handle)
        return false;
    // The handle stays open only as long as the program's own does.
    bool found = serves(dlsym(handle, symbol.name), symbol, ret);
    dlclose(handle);
    return found;
}

// The loader's order: the global scope, then the caller's dependencies. But a runtime that became
// global after the caller was bound to its own copy does not take that caller over.
static struct loaded_file choose(const struct candidates *candidates,
                                 const struct loaded_file *caller)
{
    struct versioned_symbol symbol = candidates->symbol;
    struct loaded_file bound, chosen;
    if (find_bound_runtime(caller, symbol, &bound) &&
        loaded_function(&candidates->first, telltale, NULL))
        return bound;
    if (serves(dlsym(RTLD_NEXT, symbol.name), symbol, &chosen))
        return chosen;
    dlerror();
    if (find_among_dependencies(caller, symbol, &chosen))
        return chosen;
    dlerror();
    return candidates->first;
}

struct provision provider_find(enum entry_point entry, const struct loaded_file *caller)
{
    struct versioned_symbol symbol = symbols[entry];
    struct candidates candidates = find_candidates(symbol);
    if (candidates.count == 0)
        return (struct provision){0};
    bool global = entry_is_in_libc(entry) || candidates.first.order <= last_global_module;
    struct loaded_file module =
        global || candidates.count == 1 ? candidates.first : choose(&candidates, caller);
    return (struct provision){
        .function = (any_function *)loaded_function(&module, symbol.name, symbol.version),
        .by_ompt =
            entry < ENTRY_OPENMP_COUNT && loaded_function(&module, SYMBOL_OF_KMPC_INTERFACE, NULL),
        .for_every_caller = global,
    };
}
