#include "agent/callers/tail_calls.h"

#include "agent/modules/modules.h"
#include "agent/modules/registry.h"
#include "agent/process/kernel.h"
#include "agent/thread.h"
#include "unwind/entry.h"

#include <string.h>

struct evaluation {
    const struct agent_thread *self;
    const struct pointer_call *call;
    const uint64_t *registers; // The preserved ones are as they were at the call.
};

// The called function may have freed the memory that its address was in.
static bool is_readable(const struct evaluation *evaluation, uint64_t address)
{
    if (address % sizeof(uint64_t) != 0 || address == 0)
        return false;
    const struct arena_thread *thread = &evaluation->self->shared;
    const struct loaded_file *file = &evaluation->call->file;
    uint64_t sp = (uintptr_t)evaluation->registers;
    if ((thread->stack_low <= sp && sp <= address && address < thread->stack_high) ||
        address - (uintptr_t)agent.arena.base < agent.arena.size ||
        unwind_segment_rest(file->headers, file->header_count, address - file->bias) > 0)
        return true;
    // The kernel reads the mask before it finds that the request is invalid.
    return KERNEL(rt_sigprocmask, -1L, address, 0L, sizeof(uint64_t)) == -EINVAL;
}

// Works a preserved register back from the call to just before operation `before`. That is possible
// as long as nothing but constants was added to it.
static bool undo_additions(const struct evaluation *evaluation, unsigned number, unsigned before,
                           uint64_t *ret)
{
    *ret = evaluation->registers[number];
    for (unsigned at = before; at < evaluation->call->count; at++) {
        const struct operation *later = &evaluation->call->operations[at];
        if (later->result != number)
            continue;
        if (later->kind != OPERATION_SUM || later->base != number || later->index != NO_REGISTER)
            return false;
        *ret -= (uint64_t)later->offset;
    }
    return true;
}

// The value that a register had just before operation `before`.
static bool evaluate(const struct evaluation *evaluation, unsigned number, unsigned before,
                     uint64_t *ret)
{
    *ret = 0;
    if (number == NO_REGISTER ||
        (decoder_is_preserved(number) && undo_additions(evaluation, number, before, ret)))
        return true;
    while (before > 0 && evaluation->call->operations[before - 1].result != number)
        before--;
    if (before == 0)
        return false;
    const struct operation *writer = &evaluation->call->operations[--before];
    uint64_t base, index;
    if (writer->kind == OPERATION_OTHER || !evaluate(evaluation, writer->base, before, &base) ||
        !evaluate(evaluation, writer->index, before, &index))
        return false;
    *ret = base + (index << writer->shift) + (uint64_t)writer->offset;
    if (writer->kind == OPERATION_SUM)
        return true;
    if (!is_readable(evaluation, *ret))
        return false;
    *ret = *(const volatile uint64_t *)*ret;
    return true;
}

static bool starts_function(struct tail_calls *calls, uint64_t address)
{
    uint64_t *known = &calls->functions[(address >> 4) % CALLED_FUNCTIONS_KEPT];
    if (*known == address)
        return true;
    const struct unwind_module *module = registry_find(address);
    struct unwind_entry entry;
    if (!module || !unwind_entry_find(&module->tables, address - module->bias, &entry) ||
        entry.start != address - module->bias)
        return false;
    *known = address;
    return true;
}

static const void *target_of(struct agent_thread *self, const struct pointer_call *call,
                             const uint64_t *registers)
{
    uint64_t target;
    bool known =
        evaluate(&(struct evaluation){self, call, registers}, CALL_TARGET, call->count, &target) &&
        starts_function(&self->ledger.tail_calls, target);
    return known ? (const void *)target : NULL;
}

// Where an instruction starts cannot be seen from its end, so this tries every start within the
// calling function, the nearest first, until the code from there on leads to a function.
static void decode(struct agent_thread *self, struct pointer_call *call, const uint64_t *registers)
{
    const uint8_t *end = call->return_address;
    const struct unwind_module *module = registry_find((uintptr_t)end - 1);
    struct unwind_entry caller;
    call->count = 0;
    if (!module || !finder_find((uintptr_t)end - 1, &call->file) ||
        !unwind_entry_find(&module->tables, (uintptr_t)end - 1 - module->bias, &caller))
        return;
    size_t most_bytes = LESSER((uintptr_t)end - module->bias - caller.start, MOST_DECODED_BYTES);
    for (size_t bytes = 1; bytes <= most_bytes; bytes++) {
        call->count = (uint8_t)decoder_read_call(end - bytes, end, call->operations);
        if (target_of(self, call, registers))
            return;
    }
    call->count = 0;
}

static const struct pointer_call *find_call(struct agent_thread *self, const void *return_address,
                                            const uint64_t *registers)
{
    struct tail_calls *calls = &self->ledger.tail_calls;
    uint32_t generation = modules_generation;
    if (UNLIKELY(calls->generation != generation)) {
        memset(calls, 0, sizeof *calls);
        calls->generation = generation;
    }
    for (size_t at = 0; at < POINTER_CALLS_KEPT; at++)
        if (calls->calls[at].return_address == return_address)
            return &calls->calls[at];
    struct pointer_call *call = &calls->calls[calls->calls_added++ % POINTER_CALLS_KEPT];
    call->return_address = return_address;
    decode(self, call, registers);
    return call;
}

void tail_calls_note(struct agent_thread *self, const void *return_address,
                     const uint64_t *registers)
{
    const void *function = NULL;
    if (UNLIKELY(decoder_may_follow_pointer_call(return_address)))
        function = target_of(self, find_call(self, return_address, registers), registers);
    self->ledger.tail_calls.return_address = return_address;
    self->ledger.tail_calls.function = function;
}
