// Defining hooks, and finding the function that each call would have reached without the agent.
//
// Every hooked function takes only integers and pointers, so a hook that does not look at its
// arguments passes them on as words. Passing more than the callee takes is harmless in both ABIs.
// But words past the registers may lie in the caller's own variables, and a tail call would write
// them back over what another thread has stored there since.
#pragma once

#include "agent/hooks/entries.h"
#include "agent/thread.h"
#include "base/arch.h"

typedef uintptr_t word;
typedef void any_function(void);

#define WORDS_2 word w0, word w1
#define WORDS_6 WORDS_2, word w2, word w3, word w4, word w5
#define WORDS_10 WORDS_6, word w6, word w7, word w8, word w9
#define WORDS_14 WORDS_10, word w10, word w11, word w12, word w13
#define PASS_2 w0, w1
#define PASS_6 PASS_2, w2, w3, w4, w5
#define PASS_10 PASS_6, w6, w7, w8, w9
#define PASS_14 PASS_10, w10, w11, w12, w13
#define CALL_WORDS(function, count) \
    result_of_words(((word(*)(WORDS_##count))(function))(PASS_##count), count)

static ALWAYS_INLINE word result_of_words(word result, int count)
{
    enum { WORDS_IN_REGISTERS = 6 };
    if (count > WORDS_IN_REGISTERS)
        PREVENT_TAIL_CALL();
    return result;
}

#define RETURN_ADDRESS __builtin_extract_return_addr(__builtin_return_address(0))

#ifdef AGENT_STATIC
#define HOOK_SYMBOL(name) "__wrap_" #name
#else
#define HOOK_SYMBOL(name) #name
#endif

// Starts the definition of the hook for `name`. The C name differs, so that no header's
// declaration of the real function conflicts with it.
#define HOOK(type, name, ...)                                            \
    EXPORTED type hooked_##name(__VA_ARGS__) __asm__(HOOK_SYMBOL(name)); \
    type hooked_##name(__VA_ARGS__)

// As HOOK, for a call that can be a function's last. It first notes which function made the call.
#define TAIL_HOOK(type, name, ...)                                                        \
    static type hooked_##name(__VA_ARGS__);                                               \
    __attribute__((used)) INTERNAL any_function *observe_##name(                          \
        word first, word second, word third, const void *from, const uint64_t *registers) \
    {                                                                                     \
        (void)first, (void)second, (void)third;                                           \
        if (LIKELY(agent_thread))                                                         \
            tail_calls_note(agent_thread, from, registers);                               \
        return (any_function *)hooked_##name;                                             \
    }                                                                                     \
    ARCH_OBSERVING_STUB(HOOK_SYMBOL(name), "observe_" #name);                             \
    static type hooked_##name(__VA_ARGS__)

// As HOOK, for the references that ask for one version of `name`: "@NAME", or "@@NAME" for the
// default. A static link has only the one tagged `current`.
#ifdef AGENT_STATIC
#define VERSIONED_HOOK(type, name, tag, version, ...) STATIC_HOOK_##tag(type, name, __VA_ARGS__)
#define STATIC_HOOK_current HOOK
#define STATIC_HOOK_old(type, name, ...) __attribute__((unused)) static type old_##name(__VA_ARGS__)
#define STATIC_HOOK_llvm(type, name, ...) \
    __attribute__((unused)) static type llvm_##name(__VA_ARGS__)
#else
#define VERSIONED_HOOK(type, name, tag, version, ...)          \
    __asm__(".symver hook_" #tag "_" #name "," #name version); \
    EXPORTED type hook_##tag##_##name(__VA_ARGS__);            \
    type hook_##tag##_##name(__VA_ARGS__)
#endif

struct target {
    any_function *_Atomic function;
    any_function *_Atomic interposed; // The same, or NULL if `by_ompt`.
    bool by_ompt; // Its runtime reports through OMPT, which is then the one source of truth.
};

static inline void target_set(struct target *target, any_function *function, bool by_ompt)
{
    target->by_ompt = by_ompt;
    target->interposed = by_ompt ? NULL : function;
    target->function = function;
}

// Targets that are the same for every caller.
extern INTERNAL struct target common_targets[ENTRY_COUNT];

struct real {
    any_function *function; // Never NULL: one that does nothing stands in for a missing runtime.
    bool by_ompt;
    const struct binding *binding; // NULL if every caller reaches the same function.
};

struct real real_for_caller(enum entry_point entry, const void *caller);
// For a further call on behalf of the same caller.
any_function *real_in_binding(enum entry_point entry, const struct binding *binding);
bool real_is_missing(any_function *function);

// The real function if it is known and the same for every caller; otherwise NULL.
static ALWAYS_INLINE any_function *common_function(enum entry_point entry)
{
    return atomic_load_explicit(&common_targets[entry].function, memory_order_relaxed);
}

// `caller` is any address in the calling module.
static ALWAYS_INLINE struct real real_of(enum entry_point entry, const void *caller)
{
    struct target *target = &common_targets[entry];
    any_function *function = atomic_load_explicit(&target->function, memory_order_acquire);
    if (LIKELY(function))
        return (struct real){function, target->by_ompt, NULL};
    return real_for_caller(entry, caller);
}
