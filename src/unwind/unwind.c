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

static enum unwind_end walk(struct frame *frame, struct unwind_cache *cache,
                            struct frame_buffer *buffer)
{
    const struct unwind_module *module = &frame->module;
    bool on_stack = step_onto_stack(frame);
    while (buffer->seen < UNWIND_MOST_STEPS) {
        // A call can be its function's last instruction.
        uint64_t address = frame->registers->pc - !frame->interrupted;
        if (!enter_module(frame, address)) {
            buffer_add(buffer, code_ref_make(CODE_NO_MODULE, address));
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
        if (!step_to_caller(frame, &rule, &end))
            return end;
    }
    return UNWIND_TOO_DEEP;
}

struct unwind_result unwind_stack(const struct unwind_target *target,
                                  struct unwind_registers *registers, struct unwind_cache *cache,
                                  code_ref *frames, uint32_t capacity)
{
    struct frame frame = {.target = target, .registers = registers};
    struct frame_buffer buffer = {.frames = frames, .capacity = capacity};
    enum unwind_end end = walk(&frame, cache, &buffer);
    if (end == UNWIND_NO_RULE && target->first_sp && frame.sp >= target->first_sp)
        end = UNWIND_COMPLETE;
    return (struct unwind_result){buffer_finish(&buffer), end};
}
