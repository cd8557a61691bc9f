// Remembers each calling module's real functions, where several runtimes may be loaded.
//
// A binding is one module's table of real functions, filled in at each entry point's first call.
// Bindings are never freed, so any thread may read them without a lock; after a dlclose each is
// checked and emptied before its next use.
#include "agent/hooks/providers.h"
#include "agent/modules/modules.h"

#include <errno.h>
#include <sys/mman.h>

struct binding {
    struct binding *next;
    uintptr_t start, end;
    _Atomic uint32_t generation; // Of the modules, when this one was last known to be there.
    _Atomic bool imports_entry_points;
    struct target targets[ENTRY_COUNT];
};

struct target common_targets[ENTRY_COUNT];
static struct binding *_Atomic bindings;
static __thread struct binding *latest_binding __attribute__((tls_model("initial-exec")));

// A program may test a weak reference that only the agent's hook satisfies.
static word do_nothing(void)
{
    return 0;
}

bool real_is_missing(any_function *function)
{
    return function == (any_function *)do_nothing;
}

static struct binding *add_binding(const struct loaded_file *module)
{
    struct binding *binding =
        mmap(NULL, sizeof *binding, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (binding == MAP_FAILED)
        return NULL;
    binding->start = module->start;
    binding->end = module->end;
    binding->generation = UINT32_MAX;
    binding->next = bindings;
    while (!atomic_compare_exchange_weak(&bindings, &binding->next, binding)) {
    }
    return binding;
}

static struct binding *refresh_binding(const void *caller, uint32_t generation)
{
    struct loaded_file module;
    if (!loaded_around(caller, &module))
        return NULL;
    struct binding *binding = bindings;
    while (binding && (binding->start != module.start || binding->end != module.end))
        binding = binding->next;
    if (!binding && !(binding = add_binding(&module)))
        return NULL;
    for (int entry = 0; entry < ENTRY_COUNT; entry++)
        atomic_store_explicit(&binding->targets[entry].function, NULL, memory_order_relaxed);
    binding->imports_entry_points = provider_is_used_by(&module);
    binding->generation = generation;
    return binding;
}

static struct binding *binding_around(const void *caller)
{
    uint32_t generation = modules_generation;
    for (struct binding *binding = bindings; binding; binding = binding->next)
        if ((uintptr_t)caller >= binding->start && (uintptr_t)caller < binding->end &&
            binding->generation == generation)
            return binding;
    int saved_errno = errno;
    struct binding *binding = refresh_binding(caller, generation);
    errno = saved_errno;
    return binding;
}

// After a tail call the return address lies in the caller's caller. A region's body returns to
// the agent; any other function has most likely made an earlier call of its own.
static struct binding *true_caller(struct binding *apparent, const void *caller)
{
    if (apparent && apparent->imports_entry_points)
        return apparent;
    const struct binding *guess = latest_binding;
    const struct agent_thread *self = agent_thread;
    bool from_body = apparent && apparent == binding_around(&bindings);
    if (self && self->ledger.member.binding && (from_body || !guess))
        guess = self->ledger.member.binding;
    struct binding *current = guess ? binding_around((const void *)guess->start) : NULL;
    return current ? current : binding_around(caller);
}

static struct real resolve(enum entry_point entry, struct binding *binding)
{
    int saved_errno = errno;
    struct loaded_file caller;
    bool has_caller = binding && loaded_around((const void *)binding->start, &caller);
    struct provision found = provider_find(entry, has_caller ? &caller : NULL);
    errno = saved_errno;
    if (!found.function)
        return (struct real){(any_function *)do_nothing, false, binding};
    struct target *target = found.for_every_caller ? &common_targets[entry]
                            : binding              ? &binding->targets[entry]
                                                   : NULL;
    if (target)
        target_set(target, found.function, found.by_ompt);
    return (struct real){found.function, found.by_ompt, found.for_every_caller ? NULL : binding};
}

static struct real look_up(enum entry_point entry, struct binding *binding)
{
    any_function *function = binding ? binding->targets[entry].function : NULL;
    if (function)
        return (struct real){function, binding->targets[entry].by_ompt, binding};
    return resolve(entry, binding);
}

struct real real_for_caller(enum entry_point entry, const void *caller)
{
    if (!caller)
        return resolve(entry, NULL);
    latest_binding = true_caller(binding_around(caller), caller);
    return look_up(entry, latest_binding);
}

any_function *real_in_binding(enum entry_point entry, const struct binding *binding)
{
    any_function *function = common_targets[entry].function;
    return function ? function : look_up(entry, (struct binding *)binding).function;
}
