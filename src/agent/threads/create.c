// Wraps the calls that create threads, so that each new one begins in the agent.
#include "agent/ledger/lifecycle.h"
#include "agent/modules/finder.h"
#include "agent/process/libc.h"
#include "agent/process/lifetime.h"
#include "agent/sampling/sampler.h"
#include "agent/signals/masks.h"
#include "agent/threads/stack_bounds.h"

#include <threads.h>

// A runtime starts a team's threads in the order of their positions.
static struct thread_role role_of_next(struct agent_thread *creator, void *routine)
{
    if (!ledger_is_forking(creator))
        return (struct thread_role){.routine = routine};
    uint64_t instance_begin = creator->shared.position.instance.begin;
    struct started_threads *started = &((struct thread_slot *)creator)->started;
    if (started->instance_begin != instance_begin)
        *started = (struct started_threads){.instance_begin = instance_begin};
    return (struct thread_role){.routine = routine,
                                .level = creator->ledger.cell->shared.level,
                                .opener_position = creator->ledger.member.region->shared.position,
                                .ordinal = ++started->count};
}

static struct thread_slot *reserve(const pthread_attr_t *attributes, void *routine, void *argument)
{
    struct agent_thread *creator = thread_self();
    if (!creator || !agent_runs_here())
        return NULL;
    finder_refresh();
    struct thread_slot *slot = thread_reserve(&(struct thread_origin){
        .role = role_of_next(creator, routine),
        .argument = argument,
        .stack_bytes = stack_bytes_of(attributes),
        .created_ns = clock_nanoseconds(CLOCK_MONOTONIC),
        .blocks_sample_signal = masks_is_pretending(),
    });
    if (slot && slot->is_brief)
        sampler_note_brief_thread(creator);
    return slot;
}

// Both end in a tail call, which leaves no frame of the agent in the thread's stacks.
static void *start_pthread(void *reserved)
{
    struct thread_origin origin = ((struct thread_slot *)reserved)->origin;
    thread_begin(reserved);
    return ((void *(*)(void *))origin.role.routine)(origin.argument);
}

static int start_c11_thread(void *reserved)
{
    struct thread_origin origin = ((struct thread_slot *)reserved)->origin;
    thread_begin(reserved);
    return ((thrd_start_t)origin.role.routine)(origin.argument);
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
