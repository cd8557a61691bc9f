// LLVM's calls that create tasks: OMPT gives creation no duration and a task no function.
#include "agent/ledger/tasks.h"
#include "agent/ompt/kmpc.h"

// The head of the record that the compiler and the runtime share.
struct kmp_task {
    void *shareds;
    const void *routine;
    int32_t part; // Which piece of an untied task runs next.
};

static ALWAYS_INLINE const struct task_construct *
construct_at(struct kmpc_call call, const void *routine, const void *from)
{
    return call.self
               ? construct_of((struct site){
                     .address = routine, .caller = from, .label = call.label, .outlined = true})
               : NULL;
}

__attribute__((noinline)) static word allocate(enum entry_point entry, const void *from, WORDS_10)
{
    struct kmpc_call call = kmpc_call(entry, w0, from);
    const struct task_construct *construct = construct_at(call, (const void *)w5, from);
    if (!construct)
        return CALL_WORDS(call.real, 10);
    struct task_creation creation =
        task_creation_begin(call.self, cell_of_construct(call.self, construct), CREATION_PLAIN);
    word task = CALL_WORDS(call.real, 10);
    task_creation_end(call.self, creation);
    return task;
}

HOOK(word, __kmpc_omp_target_task_alloc, WORDS_10)
{
    return allocate(ENTRY___kmpc_omp_target_task_alloc, RETURN_ADDRESS, PASS_10);
}

// Here and in __kmpc_omp_task, the untimed case stands apart so that it saves few registers.
HOOK(word, __kmpc_omp_task_alloc, WORDS_6)
{
    struct agent_thread *self = agent_thread;
    any_function *real = common_function(ENTRY___kmpc_omp_task_alloc);
    struct site_counters *cell = self && real ? task_creation_repeat(self, (const void *)w5) : NULL;
    if (UNLIKELY(!cell))
        return allocate(ENTRY___kmpc_omp_task_alloc, RETURN_ADDRESS, PASS_6, 0, 0, 0, 0);
    word task = CALL_WORDS(real, 6);
    task_creation_end_repeat(self, cell);
    return task;
}

__attribute__((noinline)) static word create(enum entry_point entry, const void *from, WORDS_14)
{
    struct kmpc_call call = kmpc_call(entry, w0, from);
    const struct kmp_task *task = (const struct kmp_task *)w2;
    // An untied task queues its own next piece this way, and the runtime then ends its run.
    bool continues = entry == ENTRY___kmpc_omp_task && task->part != 0;
    const struct task_construct *construct =
        continues ? NULL : construct_at(call, task->routine, from);
    if (!construct)
        return CALL_WORDS(call.real, 14);
    struct agent_thread *self = call.self;
    struct task_creation creation =
        task_creation_begin(self, cell_of_construct(self, construct), CREATION_PLAIN);
    const struct task_construct *outer = ompt_note_creating(self, construct, from);
    word result = CALL_WORDS(call.real, 14);
    ompt_note_creating(self, outer, from);
    task_creation_end(self, creation);
    return result;
}

#define CREATE_HOOK(name)                                     \
    HOOK(word, name, WORDS_14)                                \
    {                                                         \
        return create(ENTRY_##name, RETURN_ADDRESS, PASS_14); \
    }

KMPC_CREATE_ENTRIES(CREATE_HOOK)

HOOK(word, __kmpc_omp_task, WORDS_6)
{
    const struct kmp_task *task = (const struct kmp_task *)w2;
    struct agent_thread *self = agent_thread;
    any_function *real = common_function(ENTRY___kmpc_omp_task);
    struct site_counters *cell =
        self && real && task->part == 0 ? task_creation_repeat(self, task->routine) : NULL;
    if (UNLIKELY(!cell))
        return create(ENTRY___kmpc_omp_task, RETURN_ADDRESS, w0, w1, w2, 0, 0, 0, 0, 0, 0, 0, 0, 0,
                      0, 0);
    const struct task_construct *outer = ompt_note_creating(self, cell->construct, RETURN_ADDRESS);
    word result = CALL_WORDS(real, 6);
    self->ledger.ompt.creating = outer;
    task_creation_end_repeat(self, cell);
    return result;
}

// The task's run begins inside this call and goes on after it, so there is nothing to bracket.
HOOK(word, __kmpc_omp_task_begin_if0, WORDS_6)
{
    struct kmpc_call call = kmpc_call(ENTRY___kmpc_omp_task_begin_if0, w0, RETURN_ADDRESS);
    if (call.self)
        call.self->ledger.ompt.undeferred =
            construct_at(call, ((const struct kmp_task *)w2)->routine, RETURN_ADDRESS);
    return CALL_WORDS(call.real, 6);
}
