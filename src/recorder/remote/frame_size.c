#include "recorder/remote/frame_size.h"

#if defined(__x86_64__)

#include "base/memory.h"
#include "base/vector.h"
#include "recorder/remote/peek.h"
#include "unwind/entry.h"
#include "unwind/rule.h"

#include <capstone.h>

// A depth is the CFA less the stack pointer.
enum { UNREACHED = 0, VARIABLE = -1, ENTRY_DEPTH = 8, WORD = 8, MOST_FUNCTION_BYTES = 1 << 18 };

// Follows every path through one function.
struct flow {
    csh decoder;
    cs_insn *instruction;
    uint8_t *code;
    size_t size;
    int64_t *depths; // Before the instruction at each offset.
    VECTOR(size_t) pending;
};

static void flow_deinit(struct flow *flow)
{
    if (flow->instruction)
        cs_free(flow->instruction, 1);
    cs_close(&flow->decoder);
    free(flow->code);
    free(flow->depths);
    vector_deinit(&flow->pending);
}

static void reach(struct flow *flow, uint64_t offset, int64_t depth)
{
    if (offset >= flow->size || flow->depths[offset] == depth || flow->depths[offset] == VARIABLE)
        return;
    flow->depths[offset] = flow->depths[offset] == UNREACHED && depth > 0 ? depth : VARIABLE;
    VECTOR_PUSH(&flow->pending, offset);
}

static int64_t depth_after(const cs_insn *instruction, int64_t depth)
{
    const cs_x86 *detail = &instruction->detail->x86;
    const cs_x86_op *first = &detail->operands[0], *second = &detail->operands[1];
    if (depth == VARIABLE || instruction->id == X86_INS_LEAVE || instruction->id == X86_INS_ENTER)
        return VARIABLE;
    if (instruction->id == X86_INS_PUSH || instruction->id == X86_INS_PUSHFQ)
        return depth + WORD;
    if (instruction->id == X86_INS_POP || instruction->id == X86_INS_POPFQ)
        return depth - WORD;
    if (detail->op_count == 0 || first->type != X86_OP_REG || first->reg != X86_REG_RSP ||
        instruction->id == X86_INS_CMP)
        return depth;
    if (instruction->id == X86_INS_SUB && second->type == X86_OP_IMM)
        return depth + second->imm;
    if (instruction->id == X86_INS_ADD && second->type == X86_OP_IMM)
        return depth - second->imm;
    return VARIABLE;
}

static bool decode(struct flow *flow, uint64_t offset)
{
    const uint8_t *code = flow->code + offset;
    size_t size = flow->size - offset;
    return cs_disasm_iter(flow->decoder, &code, &size, &offset, flow->instruction);
}

static void follow(struct flow *flow, size_t offset)
{
    if (!decode(flow, offset))
        return;
    const cs_insn *instruction = flow->instruction;
    const cs_x86_op *target = &instruction->detail->x86.operands[0];
    int64_t depth = depth_after(instruction, flow->depths[offset]);
    if (cs_insn_group(flow->decoder, instruction, CS_GRP_JUMP) && target->type == X86_OP_IMM)
        reach(flow, target->imm, depth);
    if (instruction->id != X86_INS_JMP && instruction->id != X86_INS_RET &&
        instruction->id != X86_INS_UD2)
        reach(flow, offset + instruction->size, depth);
}

static int64_t depth_around(struct flow *flow, size_t wanted)
{
    reach(flow, 0, ENTRY_DEPTH);
    while (flow->pending.count > 0)
        follow(flow, flow->pending.items[--flow->pending.count]);
    size_t offset = wanted;
    while (flow->depths[offset] == UNREACHED)
        offset--;
    bool covers = decode(flow, offset) && wanted - offset < flow->instruction->size;
    return covers ? flow->depths[offset] : VARIABLE;
}

static bool cfa_offset_from(const struct remote_module *module, uint64_t address, unsigned base,
                            int64_t *offset)
{
    struct rule rule;
    rule_decode(&module->tables, address, &rule);
    struct place cfa = rule.places[COLUMN_CFA];
    *offset = cfa.offset;
    return rule_kind(&rule) == RULE_CALLED && cfa.kind == PLACE_REGISTER && cfa.number == base;
}

bool frame_pointer_distance(const struct remote_module *module, pid_t tid, uint64_t address,
                            int64_t *distance)
{
    struct unwind_entry entry;
    int64_t entry_depth, cfa_above_fp;
    if (!unwind_entry_find(&module->tables, address, &entry) || entry.size > MOST_FUNCTION_BYTES ||
        !cfa_offset_from(module, address, UNWIND_FP, &cfa_above_fp) ||
        !cfa_offset_from(module, entry.start, UNWIND_SP, &entry_depth) ||
        entry_depth != ENTRY_DEPTH)
        return false;
    SCOPED(flow_deinit)
    struct flow flow = {.code = memory_resize(NULL, entry.size, 1),
                        .size = entry.size,
                        .depths = memory_zeroed(entry.size, sizeof(int64_t))};
    if (!peek_all(tid, module->load.bias + entry.start, flow.code, flow.size) ||
        cs_open(CS_ARCH_X86, CS_MODE_64, &flow.decoder) != CS_ERR_OK)
        return false;
    cs_option(flow.decoder, CS_OPT_DETAIL, CS_OPT_ON);
    flow.instruction = cs_malloc(flow.decoder);
    int64_t depth = depth_around(&flow, address - entry.start);
    *distance = depth - cfa_above_fp;
    return depth != VARIABLE;
}

#else

// GCC describes aarch64 frames of constant size by the stack pointer.
bool frame_pointer_distance(const struct remote_module *module, pid_t tid, uint64_t address,
                            int64_t *distance)
{
    (void)module, (void)tid, (void)address, (void)distance;
    return false;
}

#endif
