// The routines by which a program manages a device's memory itself, on any runtime.
#include "agent/hooks/hook.h"
#include "agent/offload/calls.h"

static word call_routine(enum entry_point entry, struct target_construct construct, WORDS_14)
{
    any_function *real = real_of(entry, construct.site.address).function;
    struct agent_thread *self = thread_self();
    struct device_call call;
    // A runtime may make one routine of another, such as a rectangle of many plain copies.
    const struct device_call *outer = device_call_current(self);
    if ((outer && outer->cell->shared.kind == SITE_DEVICE_MEMORY) ||
        !device_call_begin(&call, self, &construct))
        return CALL_WORDS(real, 14);
    word result = CALL_WORDS(real, 14);
    if (construct.is_nowait && !call.has_operations)
        device_call_defer(&call, NULL);
    device_call_end(&call);
    return result;
}

#define ROUTINE_HOOK(name, nowait)                                                                 \
    HOOK(word, name, WORDS_14)                                                                     \
    {                                                                                              \
        struct target_construct construct = {                                                      \
            SITE_DEVICE_MEMORY, {.address = RETURN_ADDRESS, .label = #name}, .is_nowait = nowait}; \
        return call_routine(ENTRY_##name, construct, PASS_14);                                     \
    }

DEVICE_MEMORY_ENTRIES(ROUTINE_HOOK)
