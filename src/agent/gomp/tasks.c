// Creating tasks and waiting for them.
#include "agent/ledger/tasks.h"
#include "agent/gomp/call.h"
#include "agent/gomp/task_call.h"

static ALWAYS_INLINE int kind_of_creation(const struct task_call *call, bool is_loop)
{
    if (is_loop)
        return call->rest[0] & GOMP_TASK_NO_GROUP ? CREATION_PLAIN : CREATION_WAITS_LAST;
    return call->rest[1] & (GOMP_TASK_DEPENDS | GOMP_TASK_DETACHED) ? CREATION_MAY_WAIT_FIRST
                                                                    : CREATION_PLAIN;
}

__attribute__((noinline)) static void create(enum entry_point entry, const void *from,
                                             struct task_call *call)
{
    bool is_loop = entry != ENTRY_GOMP_task;
    struct real real = real_of(entry, call->body);
    struct agent_thread *self = thread_self();
    const struct task_construct *construct =
        self ? construct_of((struct site){.address = call->body, .caller = from, .outlined = true})
             : NULL;
    if (!construct) {
        task_call_make(real.function, call);
        return;
    }
    struct site_counters *cell = cell_of_construct(self, construct);
    // OMPT announces the waits inside the call.
    struct task_creation creation = task_creation_begin(
        self, cell, real.by_ompt ? CREATION_PLAIN : kind_of_creation(call, is_loop));
    if (UNLIKELY(real.by_ompt)) {
        const struct task_construct *outer = ompt_note_creating(self, construct, from);
        task_call_make(real.function, call);
        ompt_note_creating(self, outer, from);
    } else {
        gomp_note_method();
        call->body = task_trampoline(construct);
        if (UNLIKELY(self->ledger.member.span_task)) {
            struct task_call copy = *call; // Keeps the other case's arguments in registers.
            task_call_following_span(self, real.function, &copy, construct, cell->shared.code,
                                     is_loop);
        } else {
            task_call_make(real.function, call);
        }
    }
    task_creation_end(self, creation);
}

#define CREATION_HOOK(name)                                                             \
    HOOK(void, name, task_function *body, void *data, copy_function *copy, size_t size, \
         size_t alignment, WORDS_6)                                                     \
    {                                                                                   \
        create(ENTRY_##name, RETURN_ADDRESS,                                            \
               &(struct task_call){body, data, copy, size, alignment, {PASS_6}});       \
    }

CREATION_HOOK(GOMP_taskloop)
CREATION_HOOK(GOMP_taskloop_ull)

// A task that runs at once takes 20 ns, so the untimed case stands apart and saves few registers.
HOOK(void, GOMP_task, task_function *body, void *data, copy_function *copy, size_t size,
     size_t alignment, word condition, word flags, word depend, word priority, word detach)
{
    typedef void creator(task_function *, void *, copy_function *, size_t, size_t, word, word, word,
                         word, word);
    struct agent_thread *self = agent_thread;
    creator *real = (creator *)gomp_common_function(ENTRY_GOMP_task);
    bool is_plain = self && real && !(flags & (GOMP_TASK_DEPENDS | GOMP_TASK_DETACHED));
    struct site_counters *cell = is_plain ? task_creation_repeat(self, body) : NULL;
    if (UNLIKELY(!cell)) {
        create(
            ENTRY_GOMP_task, RETURN_ADDRESS,
            &(struct task_call){
                body, data, copy, size, alignment, {condition, flags, depend, priority, detach}});
        return;
    }
    // The runtime ignores the dependences and the event unless the flags announce them.
    real(task_trampoline(cell->construct), data, copy, size, alignment, condition, flags, 0,
         priority, 0);
    task_creation_end_repeat(self, cell);
}

// Returns the thread if it is following the span.
static ALWAYS_INLINE struct agent_thread *
wait_for_tasks(enum entry_point entry, enum site_kind kind, const void *from, void **depend)
{
    struct gomp_call call = gomp_call(entry, from);
    struct agent_thread *self = call.self;
    if (!self) {
        ((void (*)(void **))call.real)(depend);
        return NULL;
    }
    struct site_counters *cell = cell_of_call(self, kind, from);
    cell->shared.count++;
    self->shared.position.untimed_state = 0;
    struct charge_target before = ledger_enter(self, cell, STATE_TASK_WAIT);
    ((void (*)(void **))call.real)(depend);
    ledger_move(self, before);
    return self->ledger.member.span_task ? self : NULL;
}

TAIL_HOOK(void, GOMP_taskwait, void)
{
    struct agent_thread *self =
        wait_for_tasks(ENTRY_GOMP_taskwait, SITE_TASKWAIT, RETURN_ADDRESS, NULL);
    if (self)
        span_taskwait_end(self);
}

HOOK(void, GOMP_taskwait_depend, void **depend)
{
    struct agent_thread *self =
        wait_for_tasks(ENTRY_GOMP_taskwait_depend, SITE_TASKWAIT, RETURN_ADDRESS, depend);
    if (self)
        task_dependences_awaited(self, depend);
}

HOOK(void, GOMP_taskgroup_start, void)
{
    struct gomp_call call = gomp_call(ENTRY_GOMP_taskgroup_start, RETURN_ADDRESS);
    call.real();
    if (call.self && call.self->ledger.member.span_task)
        span_group_begin(call.self);
}

TAIL_HOOK(void, GOMP_taskgroup_end, void)
{
    struct agent_thread *self =
        wait_for_tasks(ENTRY_GOMP_taskgroup_end, SITE_TASKGROUP, RETURN_ADDRESS, NULL);
    if (self)
        span_group_end(self);
}
