#include "host/remote/frame_size.h"

#if defined(__x86_64__)

#include "base/memory.h"
#include "base/vector.h"
#include "host/remote/peek.h"
#include "unwind/entry.h"
#include "unwind/rule.h"

#include <capstone.h>

// A depth is the CFA less the stack pointer: a multiple of 8, plus AT_LEAST if that may be more.
enum { UNREACHED = 0, AT_LEAST = 1, ENTRY_DEPTH = 8, WORD = 8 };
enum { MOST_FUNCTION_BYTES = 1 << 18, MOST_GROWTH_WORDS = 64 };

// Follows every path through one function.
struct stack_depth_search {
    csh decoder;
    cs_insn *instruction;
    uint8_t *code;
    size_t size;
    int64_t *depths; // Before the instruction at each offset.
    VECTOR(size_t) pending;
};

static void flow_deinit(struct stack_depth_search *flow)
{
    if (flow->instruction)
        cs_free(flow->instruction, 1);
    cs_close(&flow->decoder);
    free(flow->code);
    free(flow->depths);
    vector_deinit(&flow->pending);
}

static void reach(struct stack_depth_search *flow, uint64_t offset, int64_t depth)
{
    if (offset >= flow->size)
        return;
    int64_t known = flow->depths[offset];
    if (known != UNREACHED && known != depth)
        depth = LESSER(known, depth) | AT_LEAST;
    if (depth < ENTRY_DEPTH)
        depth = ENTRY_DEPTH | AT_LEAST;
    if (depth == known)
        return;
    flow->depths[offset] = depth;
    VECTOR_PUSH(&flow->pending, offset);
}

static int64_t depth_after(const cs_insn *instruction, int64_t depth)
{
    const cs_x86 *detail = &instruction->detail->x86;
    const cs_x86_op *first = &detail->operands[0], *second = &detail->operands[1];
    unsigned id = instruction->id;
    if (id == X86_INS_PUSH || id == X86_INS_PUSHFQ)
        return depth + WORD;
    if (id == X86_INS_POP || id == X86_INS_POPFQ)
        return depth - WORD;
    if (id == X86_INS_LEAVE || id == X86_INS_ENTER)
        return ENTRY_DEPTH | AT_LEAST;
    if (detail->op_count == 0 || first->type != X86_OP_REG || first->reg != X86_REG_RSP ||
        id == X86_INS_CMP)
        return depth;
    if ((id == X86_INS_SUB || id == X86_INS_ADD) && second->type == X86_OP_IMM &&
        second->imm % WORD == 0)
        return id == X86_INS_SUB ? depth + second->imm : depth - second->imm;
    return depth | AT_LEAST;
}

static bool decode(struct stack_depth_search *flow, uint64_t offset)
{
    const uint8_t *code = flow->code + offset;
    size_t size = flow->size - offset;
    return cs_disasm_iter(flow->decoder, &code, &size, &offset, flow->instruction);
}

static void follow(struct stack_depth_search *flow, size_t offset)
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

static int64_t depth_around(struct stack_depth_search *flow, size_t wanted)
{
    reach(flow, 0, ENTRY_DEPTH);
    while (flow->pending.count > 0)
        follow(flow, flow->pending.items[--flow->pending.count]);
    size_t offset = wanted;
    while (flow->depths[offset] == UNREACHED)
        offset--;
    bool covers = decode(flow, offset) && wanted - offset < flow->instruction->size;
    return covers ? flow->depths[offset] : UNREACHED;
}

static bool cfa_offset_from(const struct remote_module *module, uint64_t address, unsigned base,
                            int64_t *offset)
{
    struct rule rule;
    rule_decode(&module->tables, address, &rule);
    struct register_rule cfa = rule.columns[COLUMN_CFA];
    *offset = cfa.offset;
    return rule_kind(&rule) == RULE_CALLED && cfa.kind == VALUE_IN_REGISTER && cfa.number == base;
}

struct frame_shape frame_shape_at(const struct remote_module *module, pid_t tid, uint64_t address)
{
    struct unwind_entry entry;
    int64_t entry_depth, cfa_above_fp;
    if (!unwind_entry_find(&module->tables, address, &entry) || entry.size > MOST_FUNCTION_BYTES ||
        !cfa_offset_from(module, address, UNWIND_FP, &cfa_above_fp) ||
        !cfa_offset_from(module, entry.start, UNWIND_SP, &entry_depth) ||
        entry_depth != ENTRY_DEPTH)
        return (struct frame_shape){0};
    SCOPED(flow_deinit)
    struct stack_depth_search flow = {.code = memory_resize(NULL, entry.size, 1),
                                      .size = entry.size,
                                      .depths = memory_zeroed(entry.size, sizeof(int64_t))};
    if (!peek_all(tid, module->load.bias + entry.start, flow.code, flow.size) ||
        cs_open(CS_ARCH_X86, CS_MODE_64, &flow.decoder) != CS_ERR_OK)
        return (struct frame_shape){0};
    cs_option(flow.decoder, CS_OPT_DETAIL, CS_OPT_ON);
    flow.instruction = cs_malloc(flow.decoder);
    int64_t depth = depth_around(&flow, address - entry.start);
    return (struct frame_shape){.known = depth >= cfa_above_fp,
                                .variable = depth & AT_LEAST,
                                .distance = (depth & ~AT_LEAST) - cfa_above_fp,
                                .function = module->load.bias + entry.start};
}

// Where an instruction that ends at `end` in a 32-bit displacement points.
static uint64_t relative_target(const uint8_t *bytes_end, uint64_t end)
{
    int32_t displacement;
    memcpy(&displacement, bytes_end - sizeof displacement, sizeof displacement);
    return end + (uint64_t)displacement;
}

static bool slot_holds(pid_t tid, uint64_t slot, uint64_t function)
{
    uint64_t value;
    return peek_all(tid, slot, &value, sizeof value) && value == function;
}

static bool stub_leads_to(pid_t tid, uint64_t stub, uint64_t function)
{
    enum { JUMP_BYTES = 6, LONGEST_PREFIX = 5 }; // An endbr64 and a bnd.
    uint8_t code[LONGEST_PREFIX + JUMP_BYTES];
    const uint8_t *jump = peek_all(tid, stub, code, sizeof code)
                              ? memmem(code, LONGEST_PREFIX + 2, "\xff\x25", 2)
                              : NULL;
    return jump &&
           slot_holds(tid, relative_target(jump + JUMP_BYTES, stub + (jump - code) + JUMP_BYTES),
                      function);
}

static bool returns_from(pid_t tid, uint64_t return_address, uint64_t function)
{
    uint8_t call[6];
    if (!peek_all(tid, return_address - sizeof call, call, sizeof call))
        return false;
    uint64_t target = relative_target(call + sizeof call, return_address);
    if (call[1] == 0xe8)
        return target == function || stub_leads_to(tid, target, function);
    return call[0] == 0xff && call[1] == 0x15 && slot_holds(tid, target, function);
}

bool frame_pointer_of(const struct frame_shape *shape, pid_t tid, uint64_t sp, uint64_t *ret)
{
    uint64_t lowest = *ret = sp + shape->distance;
    if (!shape->known || !shape->variable)
        return shape->known;
    // A frame pointer points just below the return address.
    uint64_t words[MOST_GROWTH_WORDS];
    size_t count = peek_some(tid, lowest + WORD, words, sizeof words) / WORD, found = 0;
    for (size_t at = 0; at < count; at++) {
        if (returns_from(tid, words[at], shape->function)) {
            *ret = lowest + at * WORD;
            found++;
        }
    }
    return found == 1;
}

#else

// GCC describes aarch64 frames of constant size by the stack pointer.

struct frame_shape frame_shape_at(const struct remote_module *module, pid_t tid, uint64_t address)
{
    (void)module, (void)tid, (void)address;
    return (struct frame_shape){0};
}

bool frame_pointer_of(const struct frame_shape *shape, pid_t tid, uint64_t sp, uint64_t *ret)
{
    (void)shape, (void)tid, (void)sp, (void)ret;
    return false;
}

#endif
