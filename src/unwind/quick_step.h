// Steps from a call to its caller's call in a few nanoseconds, for code that walks its own stack
// through the same return addresses again and again.
//
// A step is prepared once for a return address. Nearly every frame lies at a fixed distance from
// the stack pointer or the frame pointer, and then a step is two loads. Other frames take the
// general way. Like the rest of the unwinder, it reads nothing outside the stack.
#pragma once

#include "unwind/frame.h"
#include "unwind/rule.h"

// A function that is in the middle of a call.
struct call_frame {
    uint64_t return_address; // Where that call comes back to.
    uint64_t sp, fp;         // As they will be then.
};

// The function that called the one in which this is expanded.
#define CALLING_FRAME                                                                  \
    ((struct call_frame){arch_strip_signature((uintptr_t)__builtin_return_address(0)), \
                         (uintptr_t)__builtin_dwarf_cfa(),                             \
                         *(const uint64_t *)__builtin_frame_address(0)})

struct quick_step {
    enum { QUICK_STEP_BY_RULE, QUICK_STEP_FROM_SP, QUICK_STEP_FROM_FP } kind;
    int32_t cfa_offset;
    int32_t return_offset, fp_offset; // From the CFA. The second is 0 if fp is left as it was.
    const struct unwind_module *module;
    struct rule rule;
};

// `module` holds the return address and outlives the step, or is NULL for code of no module.
void quick_step_init(struct quick_step *step, const struct unwind_module *module,
                     uint64_t return_address);
bool quick_step_by_rule(const struct quick_step *step, struct unwind_range stack,
                        struct call_frame *frame);

// Moves a frame that is on `stack` to its caller. False if there is none, or it cannot be found.
static ALWAYS_INLINE bool quick_step_take(const struct quick_step *step, struct unwind_range stack,
                                          struct call_frame *frame)
{
    if (UNLIKELY(step->kind == QUICK_STEP_BY_RULE)) {
        // The copy lets the caller's frame stay in registers.
        struct call_frame caller = *frame;
        bool found = quick_step_by_rule(step, stack, &caller);
        *frame = caller;
        return found;
    }
    uint64_t cfa = (step->kind == QUICK_STEP_FROM_SP ? frame->sp : frame->fp) + step->cfa_offset;
    uint64_t lowest_slot = cfa + LESSER(step->return_offset, step->fp_offset);
    if (UNLIKELY(cfa > stack.high || lowest_slot > cfa || lowest_slot < frame->sp))
        return false;
    frame->return_address = arch_strip_signature(own_stack_word(cfa + step->return_offset));
    if (step->fp_offset)
        frame->fp = own_stack_word(cfa + step->fp_offset);
    frame->sp = cfa;
    return true;
}
