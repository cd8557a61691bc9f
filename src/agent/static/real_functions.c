// The real functions, as the linker gives them under --wrap, in place of any search at run time.
#include "agent/hooks/hook.h"
#include "agent/process/libc.h"
#include "protocol/agent_note.h"

#include <elf.h>

__attribute__((used, section(".note.ompscope"), aligned(4))) static const struct {
    Elf64_Nhdr header;
    char owner[(sizeof AGENT_NOTE_OWNER + 3) / 4 * 4];
} note = {{sizeof AGENT_NOTE_OWNER, 0, AGENT_NOTE_TYPE}, AGENT_NOTE_OWNER};

// A weak reference tolerates a function that no library has, but takes nothing from an archive.
// The link flags ask for those that the archives must supply.
#define DECLARE(name, symbol) extern any_function real_##name __asm__(symbol) __attribute__((weak));
#define DECLARE_WRAPPED(name, ...) DECLARE(name, "__real_" #name)
#define DECLARE_UNWRAPPED(name) DECLARE(name, #name)
#define WRAPPED_ENTRIES(X) \
    GOMP_ENTRIES(X)        \
    KMPC_ENTRIES(X) OFFLOAD_ENTRIES(X) OMP_LOCK_ENTRIES(X) PTHREAD_ENTRIES(X) MPI_ENTRIES(X)

WRAPPED_ENTRIES(DECLARE_WRAPPED)
LIBC_FUNCTIONS(DECLARE_WRAPPED)
OMP_QUERY_ENTRIES(DECLARE_UNWRAPPED)
DECLARE_UNWRAPPED(_dl_find_object)
// Only LLVM's runtime has this. A hooked function would be found in a preloaded agent too.
DECLARE_UNWRAPPED(__kmpc_global_thread_num)

#define AS_ENTRY(name, ...) [ENTRY_##name] = real_##name,
static any_function *const entries[ENTRY_COUNT] = {WRAPPED_ENTRIES(AS_ENTRY)
                                                       OMP_QUERY_ENTRIES(AS_ENTRY)};

#define AS_LIBC(name) real_##name,
static any_function *const libc_functions[] = {LIBC_FUNCTIONS(AS_LIBC)};

struct target common_targets[ENTRY_COUNT];

// Without the agent the program would not have linked, or would have called address zero.
static void missing(void)
{
    __builtin_trap();
}

bool real_is_missing(any_function *function)
{
    return function == missing;
}

struct real real_for_caller(enum entry_point entry, const void *caller)
{
    (void)caller;
    struct target *target = &common_targets[entry];
    target_set(target, entries[entry] ? entries[entry] : missing,
               entry < ENTRY_OPENMP_COUNT && real___kmpc_global_thread_num);
    return (struct real){target->function, target->by_ompt, NULL};
}

any_function *real_in_binding(enum entry_point entry, const struct binding *binding)
{
    (void)binding;
    return real_of(entry, NULL).function;
}

void *libc_function(enum libc_function function)
{
    return libc_functions[function];
}

void *libc_function_if_found(enum libc_function function)
{
    return libc_functions[function];
}

void libc_find_all(void)
{
}

void *libc_object_finder(void)
{
    return real__dl_find_object;
}
