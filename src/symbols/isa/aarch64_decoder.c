// Decodes aarch64 instructions with Capstone. It gives the operands, but is unreliable about which
// of them are written, and lacks the atomics of Armv8.1, so those facts come from the encoding.
// Scalable vectors (SVE) are unknown instructions.
#include "base/memory.h"
#include "symbols/isa/assignment.h"
#include "symbols/isa/machine.h"

#include <capstone.h>
#include <string.h>

enum { WIDTH = 4, FP = 29, LR = 30, SP = 31, ZERO_REGISTER = 31 };
// x0 to x18, the link register and the flags; and all vectors but v8 to v15.
static const struct register_set CALLER_SAVED = {0x7ffff | 1ULL << LR | 1ULL << FLAGS_REGISTER,
                                                 0xffff00ff};

struct capstone {
    csh handle;
    cs_insn *decoded;
};

// A register operand. The zero register has a size, but neither number.
struct named_register {
    int general, vector;
    unsigned bytes;
};

static struct named_register register_named(unsigned name)
{
    static const struct {
        unsigned first, count, number, bytes;
        bool is_vector;
    } banks[] = {
        {ARM64_REG_X0, 29, 0, 8, false},  {ARM64_REG_X29, 2, FP, 8, false},
        {ARM64_REG_W0, 31, 0, 4, false},  {ARM64_REG_SP, 1, SP, 8, false},
        {ARM64_REG_WSP, 1, SP, 4, false}, {ARM64_REG_B0, 32, 0, 1, true},
        {ARM64_REG_H0, 32, 0, 2, true},   {ARM64_REG_S0, 32, 0, 4, true},
        {ARM64_REG_D0, 32, 0, 8, true},   {ARM64_REG_Q0, 32, 0, 16, true},
        {ARM64_REG_V0, 32, 0, 16, true},
    };
    for (size_t at = 0; at < COUNT_OF(banks); at++) {
        int number = (int)(name - banks[at].first + banks[at].number);
        if (name - banks[at].first < banks[at].count)
            return (struct named_register){banks[at].is_vector ? NO_REGISTER : number,
                                           banks[at].is_vector ? number : NO_REGISTER,
                                           banks[at].bytes};
    }
    return (struct named_register){NO_REGISTER, NO_REGISTER, name == ARM64_REG_WZR ? 4 : 8};
}

static void add_register(struct register_set *set, const cs_arm64_op *operand)
{
    if (operand->type != ARM64_OP_REG)
        return;
    struct named_register named = register_named(operand->reg);
    set->general |= named.general == NO_REGISTER ? 0 : 1ULL << named.general;
    set->vector |= named.vector == NO_REGISTER ? 0 : 1U << named.vector;
}

struct vector_shape {
    unsigned element_bytes, bytes;
};

// Of an operand that is one lane of a vector, such as v0.s[1]; else 0.
static unsigned lane_bytes(const cs_arm64_op *operand)
{
#if CS_API_MAJOR >= 5
    static const uint8_t sizes[] = {
        [ARM64_VAS_1B] = 1, [ARM64_VAS_1H] = 2, [ARM64_VAS_1S] = 4, [ARM64_VAS_1D] = 8};
    return operand->vas < COUNT_OF(sizes) ? sizes[operand->vas] : 0;
#else
    return operand->vess ? 1U << (operand->vess - 1) : 0;
#endif
}

static struct vector_shape shape_of(const cs_arm64_op *operand)
{
    static const struct vector_shape arrangements[] = {
        [ARM64_VAS_8B] = {1, 8},  [ARM64_VAS_16B] = {1, 16}, [ARM64_VAS_4H] = {2, 8},
        [ARM64_VAS_8H] = {2, 16}, [ARM64_VAS_2S] = {4, 8},   [ARM64_VAS_4S] = {4, 16},
        [ARM64_VAS_1D] = {8, 8},  [ARM64_VAS_2D] = {8, 16},  [ARM64_VAS_1Q] = {16, 16},
    };
    unsigned bytes = lane_bytes(operand);
    if (!bytes && operand->vas < COUNT_OF(arrangements) && arrangements[operand->vas].bytes)
        return arrangements[operand->vas];
    bytes = bytes ? bytes : register_named(operand->reg).bytes;
    return (struct vector_shape){bytes, bytes};
}

// clang-format off
#define IS(name) case ARM64_INS_##name

static enum operation_kind operation_of(unsigned id)
{
    switch (id) {
    IS(ADD): IS(SUB): IS(FADD): IS(FSUB): IS(FADDP): IS(FABD): IS(SADDW): IS(SADDW2): IS(UADDW):
    IS(UADDW2):
        return OPERATION_ADD;
    IS(MUL): IS(FMUL): IS(FNMUL): IS(SMULL): IS(UMULL):
        return OPERATION_MULTIPLY;
    IS(FMADD): IS(FMSUB): IS(FNMADD): IS(FNMSUB): IS(FMLA): IS(FMLS): IS(MLA): IS(MLS):
        return OPERATION_MULTIPLY_ADD;
    IS(FDIV): IS(SDIV): IS(UDIV):
        return OPERATION_DIVIDE;
    IS(FSQRT):
        return OPERATION_SQUARE_ROOT;
    IS(FMIN): IS(FMAX): IS(FMINNM): IS(FMAXNM): IS(SMIN): IS(SMAX): IS(UMIN): IS(UMAX):
        return OPERATION_EXTREME;
    IS(AND): IS(ORR): IS(EOR):
        return OPERATION_BITWISE;
    IS(CMP): IS(CMN): IS(TST): IS(CCMP): IS(CCMN): IS(FCMP): IS(FCMPE): IS(FCCMP): IS(FCCMPE):
        return OPERATION_COMPARE;
    IS(SCVTF): IS(UCVTF): IS(FCVT): IS(FCVTZS): IS(FCVTZU): IS(FCVTL): IS(FCVTN): IS(SXTW):
        return OPERATION_CONVERT;
    IS(MOV): IS(MOVZ): IS(MOVI): IS(FMOV):
        return OPERATION_MOVE;
    IS(DUP): IS(INS): IS(EXT): IS(ZIP1): IS(ZIP2): IS(UZP1): IS(UZP2): IS(TBL): IS(CSEL): IS(FCSEL):
    IS(BSL): IS(BIT): IS(BIF): IS(FABS): IS(FNEG):
        return OPERATION_SHUFFLE;
    default:
        return OPERATION_OTHER;
    }
}

static bool reads_its_target(unsigned id)
{
    switch (id) {
    IS(FMLA): IS(FMLS): IS(MLA): IS(MLS): IS(MOVK): IS(INS): IS(BSL): IS(BIT): IS(BIF): IS(BFI):
    IS(BFXIL):
        return true;
    default:
        return false;
    }
}

static enum jump_condition condition_of(const cs_insn *decoded)
{
    if (decoded->id == ARM64_INS_CBZ || decoded->id == ARM64_INS_CBNZ)
        return decoded->id == ARM64_INS_CBZ ? JUMP_IF_ZERO : JUMP_IF_NOT_ZERO;
    switch (decoded->detail->arm64.cc) {
    case ARM64_CC_EQ: return JUMP_IF_ZERO;
    case ARM64_CC_NE: return JUMP_IF_NOT_ZERO;
    case ARM64_CC_LT: case ARM64_CC_LO: case ARM64_CC_MI: return JUMP_IF_NEGATIVE;
    case ARM64_CC_GE: case ARM64_CC_HS: case ARM64_CC_PL: return JUMP_IF_NOT_NEGATIVE;
    case ARM64_CC_GT: case ARM64_CC_HI: return JUMP_IF_POSITIVE;
    case ARM64_CC_LE: case ARM64_CC_LS: return JUMP_IF_NOT_POSITIVE;
    default: return JUMP_IF_OTHER;
    }
}
// clang-format on

// False for an operand that is no whole integer, or is shifted to the right.
static bool read_term(const cs_arm64_op *operand, struct integer_term *ret)
{
    int64_t scale = (int64_t)(1ULL << (operand->shift.value & 63));
    bool is_plain =
        operand->shift.type == ARM64_SFT_INVALID || operand->shift.type == ARM64_SFT_LSL;
    if (operand->type == ARM64_OP_IMM) {
        *ret = term_scaled(term_of_constant(operand->imm), scale);
        return is_plain;
    }
    struct named_register named = register_named(operand->reg);
    *ret = term_of_register(named.general, scale);
    bool is_narrowed = operand->ext == ARM64_EXT_UXTB || operand->ext == ARM64_EXT_UXTH ||
                       operand->ext == ARM64_EXT_SXTB || operand->ext == ARM64_EXT_SXTH;
    return operand->type == ARM64_OP_REG && named.vector == NO_REGISTER && is_plain && !is_narrowed;
}

static bool describe_control(const cs_insn *decoded, struct instruction *ret)
{
    const cs_arm64 *detail = &decoded->detail->arm64;
    unsigned id = decoded->id;
    struct instruction_effects *effects = &ret->effects;
    bool tests =
        id == ARM64_INS_CBZ || id == ARM64_INS_CBNZ || id == ARM64_INS_TBZ || id == ARM64_INS_TBNZ;
    effects->calls = id == ARM64_INS_BL || id == ARM64_INS_BLR;
    effects->jumps = tests || id == ARM64_INS_B || id == ARM64_INS_BR;
    effects->conditional = tests || (id == ARM64_INS_B && detail->cc != ARM64_CC_INVALID);
    effects->returns = id == ARM64_INS_RET;
    effects->pads = id == ARM64_INS_NOP;
    effects->pauses = id == ARM64_INS_YIELD || id == ARM64_INS_ISB || id == ARM64_INS_WFE;
    effects->traps = id == ARM64_INS_BRK;
    if (!effects->calls && !effects->jumps)
        return effects->returns;
    const cs_arm64_op *last = &detail->operands[detail->op_count - 1];
    ret->target = last->type == ARM64_OP_IMM ? last->imm : 0;
    ret->condition = condition_of(decoded);
    add_register(&ret->reads, &detail->operands[0]);
    ret->reads.general |= (uint64_t)(effects->conditional && !tests) << FLAGS_REGISTER;
    if (effects->calls)
        ret->writes = CALLER_SAVED;
    return true;
}

static unsigned transfer_bytes(const cs_insn *decoded, const cs_arm64_op *operand)
{
    const char *mnemonic = decoded->mnemonic;
    char suffix = mnemonic[strlen(mnemonic) - 1];
    if (suffix == 'b' || suffix == 'h' || suffix == 'w')
        return suffix == 'b' ? 1 : suffix == 'h' ? 2 : 4;
    return decoded->id == ARM64_INS_LD1R ? shape_of(operand).element_bytes
                                         : shape_of(operand).bytes;
}

// The operands are the registers to transfer, the address, and perhaps an increment that follows.
static void describe_transfer(const cs_insn *decoded, uint32_t word, struct instruction *ret)
{
    const cs_arm64 *detail = &decoded->detail->arm64;
    const cs_arm64_op *operands = detail->operands;
    bool loads = decoded->mnemonic[0] == 'l';
    ret->effects.atomic = (word & 0x3f800000) == 0x08000000; // The exclusive ones.
    ret->operation = OPERATION_MOVE;
    struct memory_operand *memory = &ret->memory[ret->memory_count++];
    *memory = (struct memory_operand){NO_REGISTER, NO_REGISTER, .reads = loads, .writes = !loads};
    int at = 0;
    if (ret->effects.atomic && !loads)
        add_register(&ret->writes, &operands[at++]); // Whether it succeeded.
    for (; at < detail->op_count - 1 && operands[at].type == ARM64_OP_REG; at++) {
        unsigned bytes = transfer_bytes(decoded, &operands[at]);
        struct integer_term place = {.source = TERM_MEMORY, .offset = memory->size, .scale = 1};
        struct integer_term value;
        if (read_term(&operands[at], &value))
            instruction_assign(ret, loads ? value : place, loads ? GREATER(bytes, 4) : bytes,
                               (struct assignment){.addend = loads ? place : value});
        add_register(loads ? &ret->writes : &ret->reads, &operands[at]);
        memory->size += bytes;
        unsigned element_bytes = LESSER(bytes, shape_of(&operands[at]).element_bytes);
        ret->element_bytes = element_bytes <= 8 ? element_bytes : 0;
        ret->vector_bits = bytes > element_bytes || bytes > 8 ? bytes * 8 : 0;
    }
    const cs_arm64_op *address = &operands[at];
    if (address->type != ARM64_OP_MEM) {
        memory->displacement = address->imm;
        memory->is_in_file = true;
        return;
    }
    memory->base = (int8_t)register_named(address->mem.base).general;
    memory->index = (int8_t)register_named(address->mem.index).general;
    memory->scale = 1U << (address->shift.value & 7);
    memory->displacement = address->mem.disp;
    struct integer_term base = term_of_register(memory->base, 1);
    struct integer_term increment = term_of_constant(address->mem.disp);
    bool is_after = at + 1 < detail->op_count && read_term(&operands[at + 1], &increment);
    if ((is_after || detail->writeback) && memory->base != NO_REGISTER) {
        ret->writes.general |= 1ULL << memory->base;
        instruction_assign(ret, base, 8, assignment_of_sum(base, increment));
    }
}

// `terms` begins with the first source.
static bool find_result(const cs_insn *decoded, const struct integer_term *terms,
                        struct assignment *ret)
{
    bool has_constant = terms[1].source == TERM_NOTHING;
    unsigned shift = terms[1].constant & 63;
    *ret = (struct assignment){.addend = terms[0]};
    // clang-format off
    switch (decoded->id) {
    IS(MOV): IS(MOVZ): IS(SXTW):
        return true;
    IS(MOVN):
        ret->addend.constant = ~terms[0].constant;
        return true;
    IS(ADR): IS(ADRP):
        ret->addend = (struct integer_term){TERM_BIAS, .scale = 1, .constant = terms[0].constant};
        return true;
    IS(ADD): IS(CMN):
        *ret = assignment_of_sum(terms[0], terms[1]);
        return true;
    IS(SUB): IS(CMP):
        *ret = assignment_of_sum(terms[0], term_scaled(terms[1], -1));
        return true;
    IS(NEG):
        ret->addend = term_scaled(terms[0], -1);
        return true;
    IS(MUL): IS(SMULL): IS(UMULL): IS(MADD): IS(SMADDL): IS(UMADDL):
        *ret = (struct assignment){.left = terms[0], .right = terms[1], .addend = terms[2]};
        return true;
    IS(MSUB): IS(SMSUBL): IS(UMSUBL):
        *ret = (struct assignment){.left = term_scaled(terms[0], -1), .right = terms[1],
                                   .addend = terms[2]};
        return true;
    IS(LSL): IS(SBFIZ): IS(UBFIZ):
        ret->addend = term_scaled(terms[0], (int64_t)(1ULL << shift));
        return has_constant && (decoded->id == ARM64_INS_LSL || terms[2].constant >= 28);
    IS(LSR): IS(ASR):
        ret->rounding = ROUNDING_QUOTIENT;
        ret->bits = shift;
        return has_constant && shift < 31;
    IS(AND):
        return has_constant && assignment_of_mask(terms[0], terms[1].constant, ret);
    IS(ORR): // With the zero register, this is how a constant is loaded.
        *ret = assignment_of_sum(terms[0], terms[1]);
        return terms[0].source == TERM_NOTHING;
    default:
        return false;
    }
    // clang-format on
}

static void describe_computation(const cs_insn *decoded, struct instruction *ret)
{
    const cs_arm64 *detail = &decoded->detail->arm64;
    const cs_arm64_op *operands = detail->operands;
    ret->operation = operation_of(decoded->id);
    ret->is_floating = decoded->mnemonic[0] == 'f';
    int first_source = ret->operation != OPERATION_COMPARE;
    bool sets_flags = !first_source || detail->update_flags;
    if (first_source)
        add_register(&ret->writes, &operands[0]);
    ret->writes.general |= (uint64_t)sets_flags << FLAGS_REGISTER;
    ret->reads.general |= (uint64_t)(detail->cc != ARM64_CC_INVALID) << FLAGS_REGISTER;
    for (int at = reads_its_target(decoded->id) ? 0 : first_source; at < detail->op_count; at++)
        add_register(&ret->reads, &operands[at]);
    if (ret->operation == OPERATION_MULTIPLY_ADD) {
        struct register_set factors = {0};
        add_register(&factors, &operands[1]);
        add_register(&factors, &operands[2]);
        ret->factors = factors.vector;
    }

    struct vector_shape shape = shape_of(&operands[0]);
    ret->vector_bits = shape.bytes > shape.element_bytes ? shape.bytes * 8 : 0;
    bool keeps_type = ret->operation == OPERATION_MOVE || ret->operation == OPERATION_SHUFFLE ||
                      ret->operation == OPERATION_BITWISE;
    if (shape.element_bytes <= 8 && !(ret->vector_bits && keeps_type))
        ret->element_bytes = shape.element_bytes;
    const cs_arm64_op *source = &operands[detail->op_count - 1];
    if (ret->element_bytes && source->vas &&
        shape_of(source).element_bytes != shape.element_bytes) {
        ret->from_bytes = shape_of(source).element_bytes;
        ret->to_bytes = shape.element_bytes;
    }

    struct integer_term terms[COUNT_OF(detail->operands)] = {0};
    for (int at = 0; at < detail->op_count; at++)
        if (!read_term(&operands[at], &terms[at]))
            return;
    struct assignment result;
    if (!find_result(decoded, terms + first_source, &result))
        return;
    if (first_source)
        instruction_assign(ret, terms[0], shape.bytes, result);
    if (sets_flags)
        instruction_assign(ret, term_of_register(FLAGS_REGISTER, 1), shape.bytes, result);
}

// The instructions that compare and swap, swap, or load and update.
static bool describe_atomic(uint32_t word, struct instruction *ret)
{
    bool compares = (word & 0x3fa07c00) == 0x08a07c00;
    if (!compares && (word & 0x3f200c00) != 0x38200000)
        return false;
    unsigned source = word >> 16 & 31, other = word & 31, target = compares ? source : other;
    uint64_t all_but_zero = ~(1ULL << ZERO_REGISTER);
    ret->effects.atomic = true;
    ret->element_bytes = 1U << (word >> 30);
    ret->reads.general = (1ULL << source | (uint64_t)compares << other) & all_but_zero;
    ret->writes.general = 1ULL << target & all_but_zero;
    ret->memory[ret->memory_count++] =
        (struct memory_operand){(int8_t)(word >> 5 & 31), NO_REGISTER, .size = ret->element_bytes,
                                .reads = true, .writes = true};
    return true;
}

// Capstone 5 gives some variants and aliases a number of their own. This is Capstone 4's.
static unsigned plain_id(const cs_insn *decoded)
{
#if CS_API_MAJOR >= 5
    // clang-format off
    switch (decoded->id) {
    IS(ADDS): return ARM64_INS_ADD;
    IS(SUBS): return ARM64_INS_SUB;
    IS(ANDS): return ARM64_INS_AND;
    IS(NEGS): return ARM64_INS_NEG;
    IS(RETAA): IS(RETAB): return ARM64_INS_RET;
    IS(MOV): return decoded->detail->arm64.operands[0].vector_index < 0 ? decoded->id : ARM64_INS_INS;
    }
    // clang-format on
#endif
    return decoded->id;
}

static const cs_insn *decode(struct capstone *capstone, struct byte_span code, uint64_t address)
{
    if (!cs_disasm_iter(capstone->handle, &code.bytes, &code.size, &address, capstone->decoded))
        return NULL;
    capstone->decoded->id = plain_id(capstone->decoded);
    return capstone->decoded;
}

static bool read_instruction(void *library, struct byte_span code, struct instruction *ret)
{
    uint32_t word;
    if (code.size < WIDTH)
        return false;
    memcpy(&word, code.bytes, WIDTH);
    ret->size = WIDTH;
    if (describe_atomic(word, ret))
        return true;
    // Capstone 5 knows SVE and SME, but what follows would misread their operands.
    bool is_scalable = (word & 0x1a000000) == 0;
    const cs_insn *decoded = is_scalable ? NULL : decode(library, code, ret->address);
    if (!decoded)
        return false;
    const cs_arm64 *detail = &decoded->detail->arm64;
    if (describe_control(decoded, ret) || detail->op_count == 0 ||
        detail->operands[0].type != ARM64_OP_REG)
        return true;
    if ((word & 0x0a000000) == 0x08000000)
        describe_transfer(decoded, word, ret);
    else
        describe_computation(decoded, ret);
    ret->widest_bits = ret->reads.vector | ret->writes.vector ? 128 : 0;
    return true;
}

static bool spell(void *library, struct byte_span code, uint64_t address,
                  struct instruction_text *ret)
{
    const cs_insn *decoded = decode(library, code, address);
    if (decoded)
        snprintf(ret->text, sizeof ret->text, "%s%s%s", decoded->mnemonic,
                 *decoded->op_str ? " " : "", decoded->op_str);
    return decoded != NULL;
}

static void *create(void)
{
    csh handle;
    if (cs_open(CS_ARCH_ARM64, CS_MODE_ARM, &handle) != CS_ERR_OK)
        return NULL;
    cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
    struct capstone *capstone = memory_zeroed(1, sizeof *capstone);
    *capstone = (struct capstone){handle, cs_malloc(handle)};
    return capstone;
}

static void destroy(void *library)
{
    struct capstone *capstone = library;
    cs_free(capstone->decoded, 1);
    cs_close(&capstone->handle);
    free(capstone);
}

const struct machine_decoder decoder_aarch64 = {create, destroy, read_instruction, spell};
