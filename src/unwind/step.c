#include "unwind/step.h"

#include "unwind/expression.h"

enum { WORD = sizeof(uint64_t) };

static bool holds(const struct unwind_range *stack, uint64_t sp)
{
    return sp >= stack->low && sp <= stack->high && stack->low < stack->high;
}

bool step_onto_stack(struct frame *frame)
{
    const struct unwind_target *target = frame->target;
    frame->interrupted = true;
    frame->sp = frame->registers->value[UNWIND_SP];
    // The signal stack is tested first, because it may be an array on the thread's own stack.
    frame->stack = holds(&target->signal_stack, frame->sp) ? &target->signal_stack : &target->stack;
    if (!holds(frame->stack, frame->sp))
        return false;
    uint64_t room = frame->sp - frame->stack->low;
    frame->lowest = room > ARCH_RED_ZONE ? frame->sp - ARCH_RED_ZONE : frame->stack->low;
    return true;
}

static bool stop(enum unwind_end *end, enum unwind_end reason)
{
    *end = reason;
    return false;
}

static bool return_from_signal(struct frame *frame, enum unwind_end *end)
{
    struct unwind_registers *registers = frame->registers;
    for (unsigned number = 0; number <= UNWIND_REGISTER_COUNT; number++) {
        uint64_t *into =
            number < UNWIND_REGISTER_COUNT ? &registers->value[number] : &registers->pc;
        if (!frame_read(frame, frame->sp + arch_signal_frame_offset(number), into))
            return stop(end, UNWIND_BAD_FRAME);
    }
    registers->known = (1ULL << UNWIND_REGISTER_COUNT) - 1;

    const struct unwind_range *handler_stack = frame->stack;
    uint64_t handler_sp = frame->sp;
    if (!step_onto_stack(frame))
        return stop(end, UNWIND_FOREIGN_STACK);
    bool outward = frame->stack == handler_stack ? frame->sp > handler_sp
                                                 : frame->stack == &frame->target->stack;
    return outward || stop(end, UNWIND_BAD_FRAME);
}

static bool read_frame_record(const struct frame *frame, uint64_t record, uint64_t *caller_fp,
                              uint64_t *return_address)
{
    if (record < frame->sp || !frame_read(frame, record, caller_fp) ||
        !frame_read(frame, record + WORD, return_address))
        return false;
    *return_address = arch_strip_signature(*return_address);
    return true;
}

// On aarch64, code without tables keeps the ABI's frame records. They do not tell how large
// a frame is, so the stack pointer stays unknown until `find_cfa` has the caller's own record.
static bool follow_frame_record(struct frame *frame, enum unwind_end *end)
{
    struct unwind_registers *registers = frame->registers;
    uint64_t record, link = 0, caller_fp = 0, saved_return = 0;
    if (!frame_register(frame, UNWIND_FP, &record))
        return stop(end, UNWIND_NO_REGISTER);
    bool readable = read_frame_record(frame, record, &caller_fp, &saved_return);
    bool has_link = frame_register(frame, ARCH_RETURN_COLUMN, &link);
    link = arch_strip_signature(link);
    bool link_is_stale = link >= frame->module.start && link < frame->module.end;

    if (has_link && !link_is_stale && link != saved_return) {
        registers->pc = link; // It has made no record of its own.
    } else if (readable) {
        registers->pc = saved_return;
        registers->value[UNWIND_FP] = caller_fp;
        frame->sp = record + 2 * WORD;
    } else {
        return stop(end, UNWIND_BAD_FRAME);
    }
    registers->known = 1ULL << UNWIND_FP;
    frame->interrupted = false;
    return true;
}

static bool find_cfa(struct frame *frame, const struct rule *rule, uint64_t *cfa)
{
    struct register_rule column_rule = rule->columns[COLUMN_CFA];
    if (column_rule.kind == VALUE_IS_EXPRESSION)
        return expression_evaluate(frame, column_rule.offset, NULL, cfa);
    if (column_rule.kind != VALUE_IN_REGISTER)
        return false;
    if (ARCH_HAS_LINK_REGISTER && column_rule.number == UNWIND_SP &&
        !frame_has_register(frame, UNWIND_SP)) {
        struct register_rule fp = rule->columns[COLUMN_FP], link = rule->columns[COLUMN_RETURN];
        if (fp.kind == VALUE_AT_CFA_OFFSET && link.kind == VALUE_AT_CFA_OFFSET &&
            link.offset == fp.offset + WORD)
            column_rule =
                (struct register_rule){.number = UNWIND_FP, .offset = -(int64_t)fp.offset};
    }
    if (!frame_register(frame, column_rule.number, cfa))
        return false;
    *cfa += (int64_t)column_rule.offset;
    return true;
}

// The value that register `number` has in the caller.
// Epilogues leave rules stale: a register that was popped is still described as saved, in a slot
// below sp, or in GCC's realigned frames through a frame pointer that is already the caller's.
__attribute__((always_inline)) static inline bool recover(struct frame *frame,
                                                          struct register_rule column_rule,
                                                          unsigned number, uint64_t cfa,
                                                          uint64_t *value)
{
    uint64_t offset = (int64_t)column_rule.offset;
    uint64_t slot = cfa + offset;
    switch (column_rule.kind) {
    case VALUE_AT_CFA_OFFSET:
        if (UNLIKELY(frame->interrupted && slot < frame->lowest))
            return frame_register(frame, number, value);
        return frame_read(frame, slot, value);
    case VALUE_IN_REGISTER:
        return frame_register(frame, column_rule.number, value);
    case VALUE_IS_CFA_OFFSET:
        *value = slot;
        return true;
    case VALUE_IS_EXPRESSION:
        return expression_evaluate(frame, offset, &cfa, value);
    case VALUE_AT_EXPRESSION:
        if (!expression_evaluate(frame, offset, &cfa, &slot))
            return false;
        if (frame->interrupted && (slot < frame->sp || slot >= cfa))
            return frame_register(frame, number, value);
        return frame_read(frame, slot, value);
    default:
        return false;
    }
}

static bool apply(struct frame *frame, const struct rule *rule, enum unwind_end *end)
{
    const struct register_rule *columns = rule->columns;
    if (columns[COLUMN_RETURN].kind == VALUE_UNDEFINED)
        return stop(end, UNWIND_COMPLETE);
    uint64_t cfa, pc, sp, fp = 0, base = 0;
    frame->lacks_register = false;
    if (!find_cfa(frame, rule, &cfa) ||
        !recover(frame, columns[COLUMN_RETURN], ARCH_RETURN_COLUMN, cfa, &pc) ||
        !recover(frame, columns[COLUMN_SP], UNWIND_SP, cfa, &sp))
        return stop(end, frame->lacks_register ? UNWIND_NO_REGISTER : UNWIND_BAD_FRAME);
    if (pc == 0 || sp > frame->stack->high || sp < frame->sp ||
        (sp == frame->sp && !frame->interrupted))
        return stop(end, UNWIND_BAD_FRAME);
    bool has_fp = recover(frame, columns[COLUMN_FP], UNWIND_FP, cfa, &fp);
    bool has_base = recover(frame, columns[COLUMN_BASE], ARCH_BASE, cfa, &base);

    struct unwind_registers *registers = frame->registers;
    registers->pc = arch_strip_signature(pc);
    registers->value[UNWIND_SP] = frame->sp = sp;
    registers->value[UNWIND_FP] = fp;
    registers->value[ARCH_BASE] = base;
    registers->known =
        1ULL << UNWIND_SP | (uint64_t)has_fp << UNWIND_FP | (uint64_t)has_base << ARCH_BASE;
    frame->interrupted = rule_kind(rule) == RULE_INTERRUPTING;
    return true;
}

bool step_to_caller(struct frame *frame, const struct rule *rule, enum unwind_end *end)
{
    enum rule_kind kind = rule_kind(rule);
    if (UNLIKELY(kind == RULE_SIGNAL_RETURN))
        return return_from_signal(frame, end);
    if (LIKELY(kind != RULE_NONE && (kind != RULE_STUB || frame->interrupted)))
        return apply(frame, rule, end);
    if (ARCH_HAS_LINK_REGISTER && frame->module.tables.index.size == 0)
        return follow_frame_record(frame, end);
    return stop(end, UNWIND_NO_RULE);
}

static bool is_call_from_frame_pointer(const struct unwind_target *target, uint64_t return_address)
{
    struct unwind_module module;
    unwind_module_finder *find = target->find_known ? target->find_known : target->find_module;
    if (!find(target->context, return_address - 1, &module) ||
        !arch_follows_call(&module.tables.code, return_address - module.bias))
        return false;
    struct rule rule;
    rule_decode(&module.tables, return_address - 1 - module.bias, &rule);
    return rule_kind(&rule) == RULE_CALLED && rule.columns[COLUMN_CFA].kind == VALUE_IN_REGISTER &&
           rule.columns[COLUMN_CFA].number == UNWIND_FP;
}

// Code that keeps no frame pointer may leave that of a function further out in the register, and
// following it would skip frames in silence. That function's pending call then lies in between.
static bool record_is_of_outer_function(const struct frame *frame, uint64_t record)
{
    enum { MOST_WORDS = 512, LOWEST_CODE = 1 << 16 };
    uint64_t lowest = record - LESSER(record - frame->sp, (uint64_t)MOST_WORDS * WORD), word;
    for (uint64_t at = record - WORD; at >= lowest && frame_read(frame, at, &word); at -= WORD)
        if (word >= LOWEST_CODE && is_call_from_frame_pointer(frame->target, word))
            return true;
    return false;
}

bool step_by_frame_pointer(struct frame *frame)
{
    enum unwind_end end;
    if (ARCH_HAS_LINK_REGISTER)
        return follow_frame_record(frame, &end);
    struct unwind_registers *registers = frame->registers;
    uint64_t record, caller_fp, return_address;
    if (!frame_register(frame, UNWIND_FP, &record) ||
        !read_frame_record(frame, record, &caller_fp, &return_address) || return_address == 0 ||
        record_is_of_outer_function(frame, record))
        return false;
    registers->pc = return_address;
    registers->value[UNWIND_SP] = frame->sp = record + 2 * WORD;
    registers->value[UNWIND_FP] = caller_fp;
    registers->known = 1ULL << UNWIND_SP | 1ULL << UNWIND_FP;
    frame->interrupted = false;
    return true;
}
