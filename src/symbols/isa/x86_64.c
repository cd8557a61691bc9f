// x86-64 instructions, in Intel's syntax.
#include "base/text.h"
#include "symbols/isa/machine.h"

#include <string.h>

enum { LEA = 0x8d, CALL = 0xe8, JUMP = 0xe9, MOVE_CONSTANT = 0xb8 };
enum { VEX_SHORT = 0xc5, VEX_LONG = 0xc4, EVEX = 0x62 };

static bool mentions_any(const char *mnemonic, const char *const *parts)
{
    for (; *parts; parts++)
        if (strstr(mnemonic, *parts))
            return true;
    return false;
}

// Capstone's own flags have many vector stores as loads.
static void describe_memory_operand(const char *mnemonic, const cs_x86_op *operand, bool is_first,
                                    struct instruction_effects *effects)
{
    static const char *const untouched[] = {"lea", "nop", "prefetch", NULL};
    static const char *const only_written[] = {"mov",  "extr", "scatter", "compress", "set",
                                               "stos", "fst",  "fist",    NULL};
    if (mentions_any(mnemonic, untouched))
        return;
    if (is_first && mentions_any(mnemonic, only_written)) {
        effects->stores = true;
        return;
    }
    effects->loads = true;
    effects->atomic |= strcmp(mnemonic, "xchg") == 0;
    effects->stores |= effects->atomic ||
                       (is_first && operand->access & CS_AC_WRITE && strcmp(mnemonic, "test") != 0);
}

static void describe(const cs_insn *decoded, struct instruction *instruction)
{
    const cs_x86 *detail = &decoded->detail->x86;
    const char *space = strrchr(decoded->mnemonic, ' ');
    const char *mnemonic = space ? space + 1 : decoded->mnemonic;
    struct instruction_effects *effects = &instruction->effects;
    effects->calls = decoded->id == X86_INS_CALL;
    effects->jumps = mnemonic[0] == 'j' || text_starts_with(mnemonic, "loop");
    effects->conditional = effects->jumps && decoded->id != X86_INS_JMP;
    effects->returns = decoded->id == X86_INS_RET;
    effects->divides =
        strstr(mnemonic, "div") || (strstr(mnemonic, "sqrt") && !strstr(mnemonic, "rsqrt"));
    effects->atomic = strstr(decoded->mnemonic, "lock ") != NULL;
    for (int at = 0; at < detail->op_count; at++)
        if (detail->operands[at].type == X86_OP_MEM)
            describe_memory_operand(mnemonic, &detail->operands[at], at == 0, effects);

    if (!(effects->calls || effects->jumps) || detail->op_count != 1)
        return;
    const cs_x86_op *operand = &detail->operands[0];
    if (operand->type == X86_OP_IMM)
        instruction->target = operand->imm;
    else if (operand->type == X86_OP_MEM && operand->mem.base == X86_REG_RIP)
        instruction->slot = decoded->address + decoded->size + operand->mem.disp;
}

// The operand byte and what it calls for.
static size_t addressing_size(const uint8_t *bytes)
{
    unsigned mode = bytes[0] >> 6, base = bytes[0] & 7;
    if (mode == 3)
        return 1;
    size_t size = base == 4 ? 2 : 1;
    if (base == 4)
        base = bytes[1] & 7;
    if (mode == 1)
        return size + 1;
    return mode == 2 || base == 5 ? size + 4 : size;
}

// What Capstone lacks is mostly AVX-512, whose length follows from a few fields. Skipping one byte
// instead would turn the code after it into nonsense.
static size_t unknown_size(struct byte_span code)
{
    uint8_t bytes[8] = {0};
    memcpy(bytes, code.bytes, LESSER(sizeof bytes, code.size));
    if (bytes[0] != VEX_SHORT && bytes[0] != VEX_LONG && bytes[0] != EVEX)
        return 1;
    size_t prefix = bytes[0] == VEX_SHORT ? 2 : bytes[0] == VEX_LONG ? 3 : 4;
    unsigned map = bytes[0] == VEX_SHORT ? 1 : bytes[1] & 7, opcode = bytes[prefix];
    bool has_constant = map == 3 || (map == 1 && ((opcode & ~3U) == 0x70 || opcode == 0xc2 ||
                                                  (opcode >= 0xc4 && opcode <= 0xc6)));
    return prefix + 1 + addressing_size(bytes + prefix + 1) + has_constant;
}

static bool fills_slot(uint32_t type)
{
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_IRELATIVE;
}

static int32_t read_int32(const uint8_t *bytes)
{
    int32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

// A stub takes 16 bytes, or 8 where it is bound at load time, and begins with `jmp [rip + slot]`
// after an optional `endbr64` and `bnd`.
static bool find_stub(struct byte_span section, uint64_t base, uint64_t address, struct stub *ret)
{
    static const uint8_t landing_pad[] = {0xf3, 0x0f, 0x1e, 0xfa}, filler[] = {0x66, 0x90};
    bool are_short = section.size >= 8 && memcmp(section.bytes + 6, filler, sizeof filler) == 0;
    size_t size = are_short ? 8 : 16, start = (address - base) / size * size, at = start;
    if (start + size > section.size)
        return false;
    if (!are_short && memcmp(section.bytes + at, landing_pad, sizeof landing_pad) == 0)
        at += sizeof landing_pad;
    at += section.bytes[at] == 0xf2;
    if (section.bytes[at] != 0xff || section.bytes[at + 1] != 0x25)
        return false;
    uint64_t slot = base + at + 6 + read_int32(section.bytes + at + 2);
    *ret = (struct stub){base + start, base + start + size, slot};
    return true;
}

static void scan_references(struct byte_span code, uint64_t base, bool position_independent,
                            reference_visitor *visit, void *context)
{
    for (size_t at = 0; at + 5 <= code.size; at++) {
        const uint8_t *bytes = code.bytes + at;
        uint64_t here = base + at;
        if (*bytes == LEA && at + 6 <= code.size && (bytes[1] & 0xc7) == 5)
            visit(context, here, here + 6 + read_int32(bytes + 2), false);
        else if (*bytes == CALL || *bytes == JUMP)
            visit(context, here, here + 5 + read_int32(bytes + 1), true);
        else if (!position_independent && (*bytes & ~7) == MOVE_CONSTANT)
            visit(context, here, (uint32_t)read_int32(bytes + 1), false);
    }
}

const struct machine machine_x86_64 = {
    CS_ARCH_X86, CS_MODE_64, 1, 5, describe, unknown_size, fills_slot, find_stub, scan_references,
};
