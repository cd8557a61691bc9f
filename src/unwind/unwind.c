#include "unwind/unwind.h"

#include "unwind/step.h"

#include <string.h>

_Static_assert(sizeof(struct rule) == sizeof((struct unwind_cache_slot){0}.rule),
               "a cache slot holds one rule");

// Once the buffer is full, its outer half is a ring that keeps the outermost frames so far.
struct frame_buffer {
    code_ref *frames;
    uint32_t capacity, next, seen;
};

static void buffer_add(struct frame_buffer *buffer, code_ref code)
{
    if (UNLIKELY(buffer->next == buffer->capacity))
        buffer->next = buffer->capacity / 2;
    buffer->frames[buffer->next++] = code;
    buffer->seen++;
}

static void reverse(code_ref *from, code_ref *to)
{
    while (to - from > 1) {
        code_ref first = *from;
        *from++ = *--to;
        *to = first;
    }
}

static uint32_t buffer_finish(struct frame_buffer *buffer)
{
    if (buffer->seen <= buffer->capacity)
        return buffer->seen;
    code_ref *ring = buffer->frames + buffer->capacity / 2;
    code_ref *oldest = buffer->frames + buffer->next, *end = buffer->frames + buffer->capacity;
    reverse(ring, oldest);
    reverse(oldest, end);
    reverse(ring, end);
    *ring = CODE_REF_GAP;
    return buffer->capacity;
}

// Each address has two slots, since two frames of one stack would often want the same single one.
static void find_rule(struct unwind_cache *cache, const struct unwind_module *module, code_ref code,
                      struct rule *rule)
{
    struct unwind_cache_slot *pair =
        &cache->slots[(code * 0x9e3779b97f4a7c15 >> 40) % (UNWIND_CACHE_SLOTS / 2) * 2];
    const struct unwind_cache_slot *slot = pair[0].code == code ? &pair[0] : &pair[1];
    bool cacheable = module->number != CODE_NO_MODULE;
    if (LIKELY(slot->code == code && cacheable)) {
        cache->hits++;
        memcpy(rule, slot->rule, sizeof *rule);
        return;
    }
    cache->misses++;
    rule_decode(&module->tables, code_ref_address(code), rule);
    if (cacheable) {
        pair[1] = pair[0];
        pair[0].code = code;
        memcpy(pair[0].rule, rule, sizeof *rule);
    }
}

static bool enter_module(struct frame *frame, uint64_t address)
{
    if (LIKELY(address >= frame->module.start && address < frame->module.end))
        return true;
    return frame->target->find_module(frame->target->context, address, &frame->module);
}

static struct interpreted_stack *interpreted_of(const struct unwind_target *target)
{
    struct interpreted_stack *stack = target->interpreted;
    if (!stack->is_read) {
        stack->count = stack->placed = 0;
        stack->read(target->context, stack);
        stack->is_read = true;
    }
    return stack;
}

// The walk has just stepped from the code at `address` to its caller.
static void add_interpreted(const struct frame *frame, uint64_t address,
                            struct frame_buffer *buffer)
{
    struct unwind_range interpreter = frame->target->interpreted->interpreter;
    if (address < interpreter.low || address >= interpreter.high)
        return;
    struct interpreted_stack *stack = interpreted_of(frame->target);
    while (stack->placed < stack->count && stack->frames[stack->placed].anchor < frame->sp)
        buffer_add(buffer, stack->frames[stack->placed++].code);
}

enum guessing { GUESS_NEVER, GUESS_IF_NEEDED, GUESSED };

static bool guess_caller(struct frame *frame, enum guessing *guessing)
{
    if (*guessing == GUESS_NEVER || !step_by_frame_pointer(frame))
        return false;
    *guessing = GUESSED;
    frame->module = (struct unwind_module){0};
    uint64_t pc = frame->registers->pc;
    return !enter_module(frame, pc - 1) ||
           arch_follows_call(&frame->module.tables.code, pc - frame->module.bias);
}

static enum unwind_end walk(struct frame *frame, struct unwind_cache *cache,
                            struct frame_buffer *buffer, enum guessing *guessing)
{
    const struct unwind_module *module = &frame->module;
    bool on_stack = step_onto_stack(frame);
    while (buffer->seen < UNWIND_MOST_STEPS) {
        // A call can be its function's last instruction.
        uint64_t address = frame->registers->pc - !frame->interrupted;
        if (!enter_module(frame, address)) {
            buffer_add(buffer, code_ref_make(CODE_NO_MODULE, address));
            if (on_stack && guess_caller(frame, guessing))
                continue;
            return on_stack ? UNWIND_NO_MODULE : UNWIND_FOREIGN_STACK;
        }
        code_ref code = code_ref_make(module->number, address - module->bias);
        buffer_add(buffer, module->number == CODE_NO_MODULE ? code_ref_make(CODE_NO_MODULE, address)
                                                            : code);
        if (!on_stack)
            return UNWIND_FOREIGN_STACK;
        struct rule rule;
        find_rule(cache, module, code, &rule);
        enum unwind_end end;
        if (UNLIKELY(!step_to_caller(frame, &rule, &end))) {
            uint64_t first_sp = frame->target->first_sp;
            if (end == UNWIND_NO_RULE && first_sp && frame->sp >= first_sp)
                return UNWIND_COMPLETE;
            if (end != UNWIND_NO_RULE || !guess_caller(frame, guessing))
                return end;
        }
        if (frame->target->interpreted)
            add_interpreted(frame, address, buffer);
    }
    return UNWIND_TOO_DEEP;
}

struct unwind_result unwind_stack(const struct unwind_target *target,
                                  struct unwind_registers *registers, struct unwind_cache *cache,
                                  code_ref *frames, uint32_t capacity)
{
    const struct unwind_registers first = *registers;
    struct interpreted_stack *interpreted = target->interpreted;
    uint32_t placed = interpreted && interpreted->is_read ? interpreted->placed : 0;
    for (enum guessing guessing = GUESS_IF_NEEDED;; guessing = GUESS_NEVER) {
        struct frame frame = {.target = target, .registers = registers};
        struct frame_buffer buffer = {.frames = frames, .capacity = capacity};
        enum unwind_end end = walk(&frame, cache, &buffer, &guessing);
        if (guessing != GUESSED || end == UNWIND_COMPLETE)
            return (struct unwind_result){buffer_finish(&buffer), end};
        *registers = first;
        if (interpreted)
            interpreted->placed = placed;
    }
}

uint32_t unwind_add_interpreted(const struct unwind_target *target, code_ref *frames,
                                uint32_t count, uint32_t capacity)
{
    struct interpreted_stack *stack = target->interpreted ? interpreted_of(target) : NULL;
    while (stack && stack->placed < stack->count && count < capacity)
        frames[count++] = stack->frames[stack->placed++].code;
    return count;
}
