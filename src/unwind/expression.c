#include "unwind/expression.h"

#include "unwind/cursor.h"

enum dwarf_operation {
    OP_DEREF = 0x06,
    OP_CONST1U = 0x08, // Then each size unsigned and signed, up to
    OP_CONST8S = 0x0f,
    OP_CONSTU = 0x10,
    OP_CONSTS = 0x11,
    OP_DUP = 0x12,
    OP_DROP = 0x13,
    OP_OVER = 0x14,
    OP_PICK = 0x15,
    OP_SWAP = 0x16,
    OP_AND = 0x1a,
    OP_MINUS = 0x1c,
    OP_MUL = 0x1e,
    OP_NEG = 0x1f,
    OP_NOT = 0x20,
    OP_OR = 0x21,
    OP_PLUS = 0x22,
    OP_PLUS_UCONST = 0x23,
    OP_SHL = 0x24,
    OP_SHR = 0x25,
    OP_SHRA = 0x26,
    OP_XOR = 0x27,
    OP_BRA = 0x28,
    OP_EQ = 0x29,
    OP_GE = 0x2a,
    OP_GT = 0x2b,
    OP_LE = 0x2c,
    OP_LT = 0x2d,
    OP_NE = 0x2e,
    OP_SKIP = 0x2f,
    OP_LIT0 = 0x30,
    OP_LIT31 = 0x4f,
    OP_BREG0 = 0x70,
    OP_BREG31 = 0x8f,
    OP_BREGX = 0x92,
    OP_NOP = 0x96,
};

enum { MOST_OPERATIONS = 64, MOST_VALUES = 16 };

// Any fault fails `code`, which ends the evaluation.
struct expression_state {
    struct frame *frame;
    struct cursor code;
    size_t start;
    unsigned depth;
    uint64_t values[MOST_VALUES];
};

static void push(struct expression_state *evaluation, uint64_t value)
{
    if (evaluation->depth == MOST_VALUES)
        cursor_fail(&evaluation->code);
    else
        evaluation->values[evaluation->depth++] = value;
}

static uint64_t peek(struct expression_state *evaluation, unsigned below_top)
{
    if (below_top < evaluation->depth)
        return evaluation->values[evaluation->depth - 1 - below_top];
    cursor_fail(&evaluation->code);
    return 0;
}

static uint64_t pop(struct expression_state *evaluation)
{
    uint64_t value = peek(evaluation, 0);
    evaluation->depth -= evaluation->depth > 0;
    return value;
}

static void push_register(struct expression_state *evaluation, uint64_t number)
{
    // Without a link register, the return column names the pc; the PLT's rule uses that.
    bool is_pc = !ARCH_HAS_LINK_REGISTER && number == ARCH_RETURN_COLUMN;
    uint64_t value = evaluation->frame->registers->pc;
    if (!is_pc && !frame_register(evaluation->frame, number, &value))
        cursor_fail(&evaluation->code);
    push(evaluation, value + cursor_sleb(&evaluation->code));
}

static void dereference(struct expression_state *evaluation)
{
    uint64_t word = 0;
    if (!frame_read(evaluation->frame, pop(evaluation), &word))
        cursor_fail(&evaluation->code);
    push(evaluation, word);
}

static void branch(struct expression_state *evaluation, bool taken)
{
    struct cursor *code = &evaluation->code;
    uint64_t destination = cursor_signed(code, 2);
    destination += code->at;
    if (!taken || code->failed)
        return;
    code->at = evaluation->start;
    cursor_skip(code, destination - evaluation->start);
}

static uint64_t combine(struct expression_state *evaluation, enum dwarf_operation operation)
{
    uint64_t right = pop(evaluation);
    uint64_t left = pop(evaluation);
    switch (operation) {
    case OP_AND:
        return left & right;
    case OP_OR:
        return left | right;
    case OP_XOR:
        return left ^ right;
    case OP_PLUS:
        return left + right;
    case OP_MINUS:
        return left - right;
    case OP_MUL:
        return left * right;
    case OP_SHL:
        return right < 64 ? left << right : 0;
    case OP_SHR:
        return right < 64 ? left >> right : 0;
    case OP_SHRA:
        return (int64_t)left >> LESSER(right, 63);
    case OP_EQ:
        return left == right;
    case OP_NE:
        return left != right;
    case OP_GE:
        return (int64_t)left >= (int64_t)right;
    case OP_GT:
        return (int64_t)left > (int64_t)right;
    case OP_LE:
        return (int64_t)left <= (int64_t)right;
    case OP_LT:
        return (int64_t)left < (int64_t)right;
    case OP_SWAP:
        push(evaluation, right);
        return left;
    default:
        cursor_fail(&evaluation->code);
        return 0;
    }
}

static uint64_t read_constant(struct cursor *code, enum dwarf_operation operation)
{
    unsigned variant = operation - OP_CONST1U;
    size_t size = 1U << variant / 2;
    return variant % 2 ? cursor_signed(code, size) : cursor_unsigned(code, size);
}

static void operate(struct expression_state *evaluation, uint8_t operation)
{
    struct cursor *code = &evaluation->code;
    switch (operation) {
    case OP_NOP:
        break;
    case OP_LIT0 ... OP_LIT31:
        push(evaluation, operation - OP_LIT0);
        break;
    case OP_CONST1U ... OP_CONST8S:
        push(evaluation, read_constant(code, operation));
        break;
    case OP_CONSTU:
        push(evaluation, cursor_uleb(code));
        break;
    case OP_CONSTS:
        push(evaluation, cursor_sleb(code));
        break;
    case OP_BREG0 ... OP_BREG31:
        push_register(evaluation, operation - OP_BREG0);
        break;
    case OP_BREGX:
        push_register(evaluation, cursor_uleb(code));
        break;
    case OP_DEREF:
        dereference(evaluation);
        break;
    case OP_DUP:
        push(evaluation, peek(evaluation, 0));
        break;
    case OP_OVER:
        push(evaluation, peek(evaluation, 1));
        break;
    case OP_PICK:
        push(evaluation, peek(evaluation, cursor_byte(code)));
        break;
    case OP_DROP:
        pop(evaluation);
        break;
    case OP_NEG:
        push(evaluation, -pop(evaluation));
        break;
    case OP_NOT:
        push(evaluation, ~pop(evaluation));
        break;
    case OP_PLUS_UCONST:
        push(evaluation, pop(evaluation) + cursor_uleb(code));
        break;
    case OP_SKIP:
        branch(evaluation, true);
        break;
    case OP_BRA:
        branch(evaluation, pop(evaluation) != 0);
        break;
    default:
        push(evaluation, combine(evaluation, operation));
    }
}

bool expression_evaluate(struct frame *frame, uint64_t offset, const uint64_t *cfa,
                         uint64_t *result)
{
    const struct unwind_bytes *frames = &frame->module.tables.frames;
    struct cursor block = cursor_at(frames, frames->address + offset);
    struct expression_state evaluation = {.frame = frame,
                                          .code = cursor_take(&block, cursor_uleb(&block))};
    evaluation.start = evaluation.code.at;
    if (cfa)
        push(&evaluation, *cfa);
    for (unsigned count = 0; cursor_has_more(&evaluation.code); count++) {
        if (count == MOST_OPERATIONS)
            return false;
        operate(&evaluation, cursor_byte(&evaluation.code));
    }
    *result = pop(&evaluation);
    return !evaluation.code.failed;
}
