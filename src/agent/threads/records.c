#include "agent/threads/records.h"

#include "agent/ledger/lifecycle.h"
#include "agent/modules/modules.h"
#include "agent/process/kernel.h"
#include "agent/process/list.h"
#include "agent/process/startup.h"
#include "agent/sampling/sampler.h"
#include "agent/signals/actions.h"
#include "agent/signals/masks.h"
#include "agent/signals/signal_stack.h"
#include "agent/threads/stack_bounds.h"
#include "agent/threads/usage.h"

#include <limits.h>
#include <pthread.h>
#include <string.h>

enum { SAMPLE_RING_BYTES = 256 << 10, INTERVAL_RING_BYTES = 128 << 10 };

__thread struct agent_thread *agent_thread;

// Set once the thread needs no adopting: it has a record, is getting one, or has had its chance.
static __thread bool settled;
static pthread_key_t ending_key;

static struct thread_slot *reuse_slot(void)
{
    struct arena_thread *thread = agent_record(agent.process->threads);
    for (; thread; thread = agent_record(thread->next)) {
        uint32_t expected = THREAD_FREE;
        if (thread->use == THREAD_FREE &&
            atomic_compare_exchange_strong(&thread->use, &expected, THREAD_STARTING))
            return (struct thread_slot *)thread;
    }
    return NULL;
}

static struct thread_slot *add_slot(void)
{
    struct thread_slot *slot =
        agent_allocate(sizeof *slot + SAMPLE_RING_BYTES + INTERVAL_RING_BYTES);
    if (!slot)
        return NULL;
    struct arena_thread *thread = &slot->thread.shared;
    thread->use = THREAD_STARTING;
    thread->samples.buffer = agent_ref(slot + 1);
    thread->samples.bytes = SAMPLE_RING_BYTES;
    thread->intervals.buffer = thread->samples.buffer + SAMPLE_RING_BYTES;
    thread->intervals.bytes = INTERVAL_RING_BYTES;
    list_push(&agent.process->threads, thread, &thread->next);
    return slot;
}

// Others may be following `next` and reading `use`, so both keep their values throughout.
static void clear(struct arena_thread *thread)
{
    struct arena_thread fresh = {
        .use = THREAD_STARTING,
        .next = thread->next,
        .samples = {.buffer = thread->samples.buffer, .bytes = SAMPLE_RING_BYTES},
        .intervals = {.buffer = thread->intervals.buffer, .bytes = INTERVAL_RING_BYTES},
    };
    memcpy(thread, &fresh, sizeof fresh);
}

struct thread_slot *thread_reserve(const struct thread_origin *origin)
{
    struct thread_slot *slot = reuse_slot();
    if (slot)
        clear(&slot->thread.shared);
    else if (!(slot = add_slot()))
        return NULL;
    slot->origin = *origin;
    slot->thread.shared.serial = ++agent.process->thread_serials;
    slot->thread.shared.start_routine = origin->routine ? modules_code_ref(origin->routine) : 0;
    return slot;
}

void thread_release(struct thread_slot *slot)
{
    slot->thread.shared.use = THREAD_FREE;
}

// The agent's own set-up comes before `began`, so that it is in no state of the ledger.
static void begin(struct thread_slot *slot, struct unwind_range stack)
{
    struct agent_thread *self = &slot->thread;
    struct arena_thread *shared = &self->shared;
    shared->tid = (int32_t)KERNEL(gettid);
    shared->stack_low = stack.low;
    shared->stack_high = stack.high;
    pthread_setspecific(ending_key, (void *)1);
    if (signal_stack_begin())
        sampler_begin(self);
    else
        agent_count_trouble(TROUBLE_NO_TRIGGER);
    usage_read(shared, &shared->first_usage);
    shared->began = agent_now();
    if (!ledger_thread_begin(self, slot->origin.pool_thread)) {
        sampler_end(self);
        thread_release(slot);
        return;
    }
    shared->use = THREAD_LIVE;
    agent_thread = self;
}

void thread_begin(struct thread_slot *slot)
{
    // One of the program's signal handlers can get to a hook first.
    if (settled) {
        thread_release(slot);
        return;
    }
    settled = true;
    int saved_errno = errno;
    bool blocked = slot->origin.blocks_sample_signal;
    begin(slot, stack_bounds(slot->origin.stack_bytes));
    masks_begin(blocked);
    errno = saved_errno;
}

struct agent_thread *thread_adopt(void)
{
    if (settled || !agent_start() || !agent_runs_here())
        return NULL;
    struct thread_slot *slot = thread_reserve(&(struct thread_origin){0});
    if (slot)
        thread_begin(slot);
    settled = true;
    return agent_thread;
}

struct agent_thread *thread_set_aside(void)
{
    struct agent_thread *record = agent_thread;
    settled = true;
    agent_thread = NULL;
    return record;
}

void thread_take_back(struct agent_thread *record)
{
    agent_thread = record;
}

void thread_begin_after_fork(struct agent_thread *inherited, bool agent_runs)
{
    struct unwind_range stack = {0};
    if (inherited) {
        stack = (struct unwind_range){inherited->shared.stack_low, inherited->shared.stack_high};
        // A child that goes unrecorded may share its parent's descriptors.
        sampler_drop_inherited(inherited, agent_runs);
        // Its references would now lead into the child's arena.
        inherited->shared.intervals.bytes = 0;
    }
    struct thread_slot *slot = agent_runs ? thread_reserve(&(struct thread_origin){0}) : NULL;
    if (slot)
        begin(slot, stack);
    masks_after_fork();
}

static void end(struct agent_thread *self)
{
    actions_check_handler();
    usage_read(&self->shared, &self->shared.last_usage);
    self->shared.ended = agent_now();
    thread_set_aside();
    ledger_thread_end(self);
    sampler_end(self);
    self->shared.use = THREAD_ENDED;
}

// Other keys' destructors are still the program's work, so this one waits for the last round.
static void on_thread_exit(void *round)
{
    if ((uintptr_t)round < PTHREAD_DESTRUCTOR_ITERATIONS) {
        pthread_setspecific(ending_key, (char *)round + 1);
        return;
    }
    if (agent_thread && agent_runs_here())
        end(agent_thread);
    signal_stack_end();
}

bool threads_prepare(void)
{
    return pthread_key_create(&ending_key, on_thread_exit) == 0;
}

void threads_note_last_usage(void)
{
    actions_check_handler();
    if (agent_thread && agent.session->event_count > 0)
        sampler_book_events(agent_thread, &agent_thread->ledger.member.region->shared);
    struct arena_thread *thread = agent_record(agent.process->threads);
    for (; thread; thread = agent_record(thread->next))
        if (thread->use == THREAD_LIVE)
            usage_read(thread, &thread->last_usage);
}
