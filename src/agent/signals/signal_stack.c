#include "agent/signals/signal_stack.h"

#include "agent/process/libc.h"
#include "agent/process/session.h"
#include "agent/signals/masks.h"
#include "protocol/thread_limit.h"

#include <sys/auxv.h>

#ifndef AT_MINSIGSTKSZ
#define AT_MINSIGSTKSZ 51
#endif

enum {
    // Handlers of the program that ask for a signal stack run here too. Unused pages cost nothing.
    STACK_BYTES = 256 << 10,
    GUARD_BYTES = 64 << 10,
    MOST_SPARES = 256,
    HANDLER_MOST_BYTES = 4096,
    USUAL_KERNEL_FRAME_BYTES = 5120, // For kernels that do not say.
};

static __thread struct {
    char *mapping;
    bool in_use;
    stack_t programs; // What the program has set, while the agent's is in use.
} thread;

static _Atomic uint32_t stack_count; // With the spares.
// Those of ended threads. Mapping and unmapping one takes a third as long as making a thread does.
static char *_Atomic spares[MOST_SPARES];

static bool has_room(const stack_t *stack)
{
    int saved_errno = errno;
    size_t frame = getauxval(AT_MINSIGSTKSZ);
    errno = saved_errno;
    return !(stack->ss_flags & SS_DISABLE) &&
           stack->ss_size >= (frame ? frame : USUAL_KERNEL_FRAME_BYTES) + HANDLER_MOST_BYTES;
}

static stack_t own_stack(void)
{
    return (stack_t){.ss_sp = thread.mapping + GUARD_BYTES, .ss_size = STACK_BYTES};
}

// The kernel holds the program's setting when this is called.
static void choose_stack(void)
{
    KERNEL(sigaltstack, NULL, &thread.programs);
    stack_t own = own_stack();
    thread.in_use = !has_room(&thread.programs) && KERNEL(sigaltstack, &own, NULL) == 0;
}

static char *take_mapping(void)
{
    char *mapping = NULL;
    for (size_t at = 0; at < MOST_SPARES; at++)
        if (spares[at] && (mapping = atomic_exchange(&spares[at], NULL)))
            return mapping;
    if (++stack_count > MOST_SAMPLED_THREADS ||
        !(mapping = kernel_map_private(NULL, GUARD_BYTES + STACK_BYTES))) {
        stack_count--;
        return NULL;
    }
    KERNEL(mprotect, mapping, (size_t)GUARD_BYTES, PROT_NONE);
    return mapping;
}

static void give_up_mapping(char *mapping)
{
    for (size_t at = 0; at < MOST_SPARES; at++)
        if (!spares[at] && atomic_compare_exchange_strong(&spares[at], &(char *){NULL}, mapping))
            return;
    KERNEL(munmap, mapping, (size_t)GUARD_BYTES + STACK_BYTES);
    stack_count--;
}

// Hardly any thread has a signal stack yet, so one call usually does.
bool signal_stack_begin(void)
{
    if (thread.mapping)
        return true;
    if (!(thread.mapping = take_mapping()))
        return false;
    stack_t own = own_stack();
    thread.in_use = KERNEL(sigaltstack, &own, &thread.programs) == 0;
    if (thread.in_use && has_room(&thread.programs))
        thread.in_use = KERNEL(sigaltstack, &thread.programs, NULL) < 0;
    return true;
}

void signal_stack_end(void)
{
    if (!thread.mapping || (thread.in_use && KERNEL(sigaltstack, &thread.programs, NULL) < 0))
        return;
    give_up_mapping(thread.mapping);
    thread.mapping = NULL;
    thread.in_use = false;
}

EXPORTED int WRAPPER(sigaltstack)(const stack_t *wanted, stack_t *previous)
{
    if (!thread.mapping)
        return REAL(sigaltstack)(wanted, previous);
    uint64_t mask = kernel_mask(SIG_BLOCK, SAMPLE_SIGNAL_BIT);
    int result = REAL(sigaltstack)(wanted, previous);
    if (result == 0 && previous && previous->ss_sp == thread.mapping + GUARD_BYTES) {
        int on_stack = thread.programs.ss_size ? previous->ss_flags & SS_ONSTACK : 0;
        *previous = thread.programs;
        previous->ss_flags |= on_stack;
    }
    if (result == 0 && wanted && session_has_this_process())
        choose_stack();
    kernel_mask(SIG_SETMASK, mask);
    return result;
}
