#include "symbols/calls.h"

#include "protocol/runtime_symbols.h"
#include "symbols/spelling.h"

#include <string.h>

enum { MOST_FOLLOWED = 64, MOST_TRACED = 256, LONGEST_TAIL_CHAIN = 3 };

bool calls_instruction_at(struct binary *binary, uint64_t address, struct instruction *ret)
{
    for (uint64_t at = binary_extent(binary, address).start; binary_decode(binary, at, ret);
         at += ret->size)
        if (at + ret->size > address)
            return true;
    return false;
}

uint64_t calls_function_called(struct binary *binary, uint64_t address)
{
    struct instruction call;
    if (!calls_instruction_at(binary, address, &call) || !call.target)
        return 0;
    struct extent callee = binary_extent(binary, call.target);
    // A library calls its own exports through stubs.
    return callee.is_stub ? extents_address_of(binary_extents(binary), callee.symbol)
                          : callee.start;
}

uint64_t calls_find_jump_to(struct binary *binary, uint64_t function, const char *symbol)
{
    struct extent extent = binary_extent(binary, function);
    if (extent.symbol && strcmp(extent.symbol, symbol) == 0)
        return 0;
    uint64_t found = 0;
    struct instruction jump;
    for (uint64_t at = extent.start; at < extent.end && binary_decode(binary, at, &jump);
         at += jump.size) {
        const char *callee = jump.effects.jumps ? binary_callee(binary, &jump) : NULL;
        if (!callee || strcmp(callee, symbol) != 0)
            continue;
        if (found)
            return 0;
        found = at;
    }
    return found;
}

static bool makes_site(const char *callee, enum site_kind kind)
{
    // The table has MPI's names for C alone, since Fortran's look like a program's own.
    return kind == ANY_SITE || runtime_symbol_of(callee).site == kind ||
           (kind == SITE_MPI && runtime_family_of(callee) == FAMILY_MPI);
}

static void find_tail_calls(struct binary *binary, uint64_t function, enum site_kind kind,
                            int depth, addresses *found)
{
    struct extent extent = binary_extent(binary, function);
    struct instruction jump;
    for (uint64_t at = extent.start; at < extent.end && binary_decode(binary, at, &jump);
         at += jump.size) {
        if (!jump.effects.jumps || (jump.target >= extent.start && jump.target < extent.end))
            continue;
        const char *callee = binary_callee(binary, &jump);
        bool is_own = jump.target && !binary_extent(binary, jump.target).is_stub &&
                      !binary_has_agent_at(binary, jump.target) &&
                      !(callee && symbol_is_of_runtime(callee));
        if (is_own && depth < LONGEST_TAIL_CHAIN)
            find_tail_calls(binary, jump.target, kind, depth + 1, found);
        else if (!is_own && callee && makes_site(callee, kind))
            VECTOR_PUSH(found, at);
    }
}

void calls_find_tail_calls(struct binary *binary, uint64_t function, enum site_kind kind,
                           addresses *ret)
{
    find_tail_calls(binary, function, kind, 0, ret);
}

// NULL unless the instruction calls the runtime to begin or end a construct.
static const char *runtime_callee(struct binary *binary, const struct instruction *instruction)
{
    const char *callee = binary_callee(binary, instruction);
    enum runtime_family family = runtime_family_of(callee);
    bool is_runtimes = family == FAMILY_GOMP || family == FAMILY_KMPC;
    return is_runtimes && !runtime_symbol_has(callee, TRAIT_TELLS_NUMBER) ? callee : NULL;
}

const char *calls_previous(struct binary *binary, uint64_t address, struct instruction *ret)
{
    const char *last = NULL;
    struct instruction next;
    for (uint64_t at = binary_extent(binary, address).start;
         at < address && binary_decode(binary, at, &next); at += next.size) {
        const char *callee = runtime_callee(binary, &next);
        if (callee) {
            last = callee;
            *ret = next;
        }
    }
    return last;
}

static void add_once(addresses *list, uint64_t address, struct extent within)
{
    VECTOR_EACH (known, list)
        if (*known == address)
            return;
    if (address >= within.start && address < within.end)
        VECTOR_PUSH(list, address);
}

void calls_follow(struct binary *binary, const struct instruction *call, addresses *ret)
{
    struct extent extent = binary_extent(binary, call->address);
    add_once(ret, call->address + call->size, extent);
    for (size_t done = 0; done < ret->count && ret->count < MOST_FOLLOWED; done++) {
        struct instruction next;
        if (!binary_decode(binary, ret->items[done], &next))
            continue;
        const char *callee = runtime_callee(binary, &next);
        if (callee && !runtime_symbol_has(callee, TRAIT_TASKS))
            continue;
        if (!next.effects.returns && (!next.effects.jumps || next.effects.conditional))
            add_once(ret, next.address + next.size, extent);
        if (next.effects.jumps)
            add_once(ret, next.target, extent);
    }
}

// An instruction, as far as it tells where control goes next.
struct control_step {
    uint64_t address;
    uint64_t jump_target, next; // Each is 0 if control cannot go that way.
    bool is_closed;             // It has been visited, or must not be.
};

void calls_trace_back(struct binary *binary, const struct instruction *call,
                      bool (*visit)(uint64_t address, void *context), void *context)
{
    struct extent extent = binary_extent(binary, call->address);
    SCOPED(vector_deinit) VECTOR(struct control_step) steps = {0};
    struct instruction next;
    for (uint64_t at = extent.start; at < extent.end && binary_decode(binary, at, &next);
         at += next.size) {
        bool goes_on = !next.effects.returns && (!next.effects.jumps || next.effects.conditional);
        VECTOR_PUSH(&steps,
                    (struct control_step){.address = at,
                                          .jump_target = next.effects.jumps ? next.target : 0,
                                          .next = goes_on ? at + next.size : 0,
                                          .is_closed = runtime_callee(binary, &next) != NULL});
    }
    SCOPED(vector_deinit) addresses reached = {0};
    VECTOR_PUSH(&reached, call->address);
    for (size_t done = 0; done < reached.count && done < MOST_TRACED; done++) {
        uint64_t address = reached.items[done];
        VECTOR_EACH (step, &steps) {
            if (step->is_closed || (step->jump_target != address && step->next != address))
                continue;
            step->is_closed = true;
            if (visit(step->address, context))
                VECTOR_PUSH(&reached, step->address);
        }
    }
}

static bool may_share_work(const char *callee)
{
    // Unoptimised, Clang's outlined function only calls another that has the body.
    enum runtime_family family = runtime_family_of(callee);
    return family == FAMILY_OMP_API ||
           (family == FAMILY_GOMP && runtime_symbol_has(callee, TRAIT_TELLS_NUMBER)) ||
           runtime_symbol_of(callee).site == SITE_LOOP || symbol_origin(callee) != ORIGIN_SOURCE;
}

bool calls_may_share_work(struct binary *binary, uint64_t address)
{
    struct extent extent = binary_extent(binary, address);
    struct instruction next;
    for (uint64_t at = extent.start; at < extent.end; at += next.size) {
        if (!binary_decode(binary, at, &next))
            return true;
        const char *callee = binary_callee(binary, &next);
        if (callee && may_share_work(callee))
            return true;
    }
    return extent.end - extent.start <= 1;
}
