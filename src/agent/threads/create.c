// Wraps the calls that create threads, so that each new one begins in the agent.
#include "agent/ledger/lifecycle.h"
#include "agent/modules/finder.h"
#include "agent/process/libc.h"
#include "agent/process/lifetime.h"
#include "agent/signals/masks.h"
#include "agent/threads/stack_bounds.h"

#include <threads.h>

static struct thread_slot *reserve(const pthread_attr_t *attributes, void *routine, void *argument)
{
    struct agent_thread *creator = thread_self();
    if (!creator || !agent_runs_here())
        return NULL;
    finder_refresh();
    return thread_reserve(&(struct thread_origin){
        .routine = routine,
        .argument = argument,
        .stack_bytes = stack_bytes_of(attributes),
        .pool_thread = ledger_is_forking(creator),
        .blocks_sample_signal = masks_pretend(kernel_mask(SIG_BLOCK, 0)),
    });
}

// Both end in a tail call, which leaves no frame of the agent in the thread's stacks.
static void *start_pthread(void *reserved)
{
    struct thread_origin origin = ((struct thread_slot *)reserved)->origin;
    thread_begin(reserved);
    return ((void *(*)(void *))origin.routine)(origin.argument);
}

static int start_c11_thread(void *reserved)
{
    struct thread_origin origin = ((struct thread_slot *)reserved)->origin;
    thread_begin(reserved);
    return ((thrd_start_t)origin.routine)(origin.argument);
}

EXPORTED int WRAPPER(pthread_create)(pthread_t *thread, const pthread_attr_t *attributes,
                                     void *(*routine)(void *), void *argument)
{
    struct thread_slot *slot = reserve(attributes, routine, argument);
    if (!slot)
        return REAL(pthread_create)(thread, attributes, routine, argument);
    int error = REAL(pthread_create)(thread, attributes, start_pthread, slot);
    if (error)
        thread_release(slot);
    return error;
}

EXPORTED int WRAPPER(thrd_create)(thrd_t *thread, thrd_start_t routine, void *argument)
{
    if (!REAL(thrd_create))
        return thrd_error;
    struct thread_slot *slot = reserve(NULL, routine, argument);
    if (!slot)
        return REAL(thrd_create)(thread, routine, argument);
    int result = REAL(thrd_create)(thread, start_c11_thread, slot);
    if (result != thrd_success)
        thread_release(slot);
    return result;
}
