// Decodes x86-64 instructions with Zydis.
#include "base/memory.h"
#include "symbols/isa/assignment.h"
#include "symbols/isa/machine.h"
#include "symbols/isa/x86_64_mnemonics.h"
#include "symbols/isa/x86_64_syntax.h"

enum { RAX = 0, RSP = 4, WORD_BYTES = 8 };
// rax, rcx, rdx, rsi, rdi and r8 to r11, and the flags.
static const uint64_t CALLER_SAVED = 0xfc7 | 1ULL << FLAGS_REGISTER;

struct zydis {
    ZydisDecoder decoder;
    ZydisFormatter formatter;
};

struct zydis_instruction {
    ZydisDecodedInstruction head;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static int general_number(ZydisRegister name)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    bool is_general = whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15;
    return is_general ? (int)(whole - ZYDIS_REGISTER_RAX) : NO_REGISTER;
}

static uint32_t vector_bit(ZydisRegister name)
{
    ZydisRegisterClass kind = ZydisRegisterGetClass(name);
    bool is_vector =
        kind == ZYDIS_REGCLASS_XMM || kind == ZYDIS_REGCLASS_YMM || kind == ZYDIS_REGCLASS_ZMM;
    return is_vector ? 1U << ZydisRegisterGetId(name) : 0;
}

static bool is_register(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER;
}

static uint32_t vector_bit_of(const ZydisDecodedOperand *operand)
{
    return is_register(operand) ? vector_bit(operand->reg.value) : 0;
}

static struct memory_operand address_of(const ZydisDecodedOperand *operand,
                                        const struct instruction *instruction)
{
    const ZydisDecodedOperandMem *form = &operand->mem;
    bool is_relative = form->base == ZYDIS_REGISTER_RIP;
    uint64_t next = instruction->address + instruction->size;
    return (struct memory_operand){
        .base = (int8_t)general_number(form->base),
        .index = (int8_t)general_number(form->index),
        .scale = form->scale,
        .displacement = (int64_t)((uint64_t)form->disp.value + (is_relative ? next : 0)),
        .size = operand->size / 8,
        .reads = operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ,
        .writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE,
        .is_in_file = is_relative,
        .is_thread_local = form->segment == ZYDIS_REGISTER_FS,
        .is_scattered = form->type == ZYDIS_MEMOP_TYPE_VSIB,
        .indices = vector_bit(form->index),
        .is_opaque = form->segment == ZYDIS_REGISTER_GS,
    };
}

static void describe_control(const struct zydis_instruction *decoded, struct instruction *ret)
{
    const ZydisDecodedInstruction *head = &decoded->head;
    ZydisInstructionCategory category = head->meta.category;
    struct instruction_effects *effects = &ret->effects;
    effects->calls = category == ZYDIS_CATEGORY_CALL;
    effects->conditional = category == ZYDIS_CATEGORY_COND_BR;
    effects->jumps = effects->conditional || category == ZYDIS_CATEGORY_UNCOND_BR;
    effects->returns = category == ZYDIS_CATEGORY_RET;
    effects->pads = category == ZYDIS_CATEGORY_NOP || category == ZYDIS_CATEGORY_WIDENOP;
    effects->pauses = head->mnemonic == ZYDIS_MNEMONIC_PAUSE;
    effects->traps = head->mnemonic == ZYDIS_MNEMONIC_UD2 || head->mnemonic == ZYDIS_MNEMONIC_HLT;
    ret->condition = x86_64_condition(head->mnemonic);
    if (!effects->calls && !effects->jumps)
        return;
    const ZydisDecodedOperand *operand = &decoded->operands[0];
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        ret->target = ret->address + ret->size + operand->imm.value.u;
    else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.base == ZYDIS_REGISTER_RIP)
        ret->slot = address_of(operand, ret).displacement;
}

static void describe_register(const ZydisDecodedOperand *operand, struct instruction *ret)
{
    int number = ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_FLAGS
                     ? FLAGS_REGISTER
                     : general_number(operand->reg.value);
    uint64_t general = number == NO_REGISTER ? 0 : 1ULL << number;
    uint32_t vector = vector_bit(operand->reg.value);
    if (operand->actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE)) {
        // Instructions that may leave the flags alone, such as shifts, do not use them.
        if (number != FLAGS_REGISTER || operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
            ret->reads.general |= general;
        ret->reads.vector |= vector;
    }
    if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) {
        ret->writes.general |= general;
        ret->writes.vector |= vector;
    }
}

static void describe_operands(const struct zydis_instruction *decoded, struct instruction *ret)
{
    const ZydisDecodedInstruction *head = &decoded->head;
    if (ret->effects.pads || head->meta.category == ZYDIS_CATEGORY_PREFETCH)
        return;
    // The hidden operands of calls and returns are the stack, which ends up as it was.
    bool uses_stack = ret->effects.calls || ret->effects.returns;
    for (int at = 0; at < (uses_stack ? head->operand_count_visible : head->operand_count); at++) {
        const ZydisDecodedOperand *operand = &decoded->operands[at];
        if (is_register(operand))
            describe_register(operand, ret);
        if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY)
            continue;
        struct memory_operand memory = address_of(operand, ret);
        if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN) {
            ret->reads.general |= memory.base == NO_REGISTER ? 0 : 1ULL << memory.base;
            ret->reads.general |= memory.index == NO_REGISTER ? 0 : 1ULL << memory.index;
        } else if (ret->memory_count < MOST_MEMORY_OPERANDS) {
            if (head->mnemonic == ZYDIS_MNEMONIC_PUSH && memory.writes)
                memory.displacement = -WORD_BYTES;
            ret->memory[ret->memory_count++] = memory;
        }
    }
    ret->effects.atomic = head->attributes & ZYDIS_ATTRIB_HAS_LOCK ||
                          (head->mnemonic == ZYDIS_MNEMONIC_XCHG && ret->memory_count);
    if (ret->effects.calls)
        ret->writes = (struct register_set){CALLER_SAVED, UINT32_MAX};
}

// The operands that hold data: neither masks nor constants.
struct data_operands {
    const ZydisDecodedOperand *items[ZYDIS_MAX_OPERAND_COUNT_VISIBLE];
    int count;
};

static struct data_operands data_operands_of(const struct zydis_instruction *decoded)
{
    struct data_operands data = {0};
    for (int at = 0; at < decoded->head.operand_count_visible; at++) {
        const ZydisDecodedOperand *operand = &decoded->operands[at];
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY ||
            (is_register(operand) &&
             ZydisRegisterGetClass(operand->reg.value) != ZYDIS_REGCLASS_MASK))
            data.items[data.count++] = operand;
    }
    return data;
}

static bool is_floating(const ZydisDecodedOperand *operand)
{
    return operand->element_type >= ZYDIS_ELEMENT_TYPE_FLOAT16 &&
           operand->element_type <= ZYDIS_ELEMENT_TYPE_FLOAT80;
}

// Zydis gives the size of one element, and either register may be the one that limits their count.
static void describe_gather(const struct zydis_instruction *decoded,
                            const struct data_operands *data, struct instruction *ret)
{
    bool scatters = ret->memory[0].writes;
    const ZydisDecodedOperand *memory = data->items[!scatters], *values = data->items[scatters];
    ret->element_bytes = memory->size / 8;
    ret->memory[0].size = values->size / 8;
    ret->vector_bits = values->size;
    ret->is_floating = is_floating(memory);
    ret->memory[0].index_bytes = decoded->head.opcode & 1 ? sizeof(int64_t) : sizeof(int32_t);
    ret->reads.vector = ret->memory[0].indices | (scatters ? vector_bit_of(values) : 0);
}

// An instruction is scalar if any operand is, except for a broadcast's source.
static void describe_elements(const struct zydis_instruction *decoded,
                              const struct data_operands *data, struct instruction *ret)
{
    bool broadcasts = decoded->head.avx.broadcast.mode != ZYDIS_BROADCAST_MODE_INVALID;
    bool is_scalar = !(ret->reads.vector | ret->writes.vector);
    unsigned bits = 0, element_bits = 0;
    for (int at = 0; at < data->count; at++) {
        const ZydisDecodedOperand *operand = data->items[at];
        is_scalar |= !broadcasts && operand->size <= 64 && operand->element_count <= 1;
        ret->is_floating |= is_floating(operand);
        if (operand->size > bits) {
            bits = operand->size;
            element_bits = operand->element_size;
        }
    }
    ret->vector_bits = is_scalar ? 0 : bits;
    // Compilers move and mask whole vectors with whichever type has the shortest encoding.
    bool keeps_type = ret->operation == OPERATION_SHUFFLE || ret->operation == OPERATION_BITWISE ||
                      (ret->operation == OPERATION_MOVE && data->count >= 2 &&
                       data->items[0]->size == data->items[1]->size);
    if (element_bits <= 64 && (is_scalar || !keeps_type))
        ret->element_bytes = element_bits / 8;
    if (ret->operation == OPERATION_CONVERT && data->count >= 2) {
        ret->from_bytes = data->items[data->count - 1]->element_size / 8;
        ret->to_bytes = data->items[0]->element_size / 8;
    } else if (!keeps_type && ret->writes.vector) {
        x86_64_describe_integer_elements(decoded->head.mnemonic, ret);
    }
}

// Drops the registers that the encoding names as sources, but whose value does not matter.
static void refine_reads(const struct zydis_instruction *decoded, const struct data_operands *data,
                         struct instruction *ret)
{
    if (data->count < 2)
        return;
    const ZydisDecodedOperand *last = data->items[data->count - 1];
    const ZydisDecodedOperand *other = data->items[data->count - 2];
    if (x86_64_cancels_out(decoded->head.mnemonic) && is_register(last) && is_register(other) &&
        last->reg.value == other->reg.value) {
        ret->reads = (struct register_set){.general = ret->reads.general & 1ULL << FLAGS_REGISTER};
        ret->operation = OPERATION_MOVE;
        ret->element_bytes = 0;
    }
    // These take only their unused upper elements from another register.
    if (!ret->vector_bits &&
        (ret->operation == OPERATION_CONVERT || ret->operation == OPERATION_SQUARE_ROOT))
        ret->reads.vector = vector_bit_of(last);
    if (ret->operation == OPERATION_MULTIPLY_ADD && data->count >= 3) {
        // The opcodes 9x, Ax and Bx are the forms 132, 213 and 231. FMA4 adds its last operand.
        int form = decoded->head.opcode >> 4;
        int addend = data->count > 3 ? 3 : form == 0x9 ? 1 : form == 0xa ? 2 : 0;
        for (int at = data->count - 3; at < data->count; at++)
            ret->factors |= at == addend ? 0 : vector_bit_of(data->items[at]);
    }
}

// False for an operand that is no whole integer, such as a vector or a register's low byte.
static bool read_term(const ZydisDecodedOperand *operand, struct integer_term *ret)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
        *ret = term_of_constant(operand->imm.value.s);
        return true;
    }
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
        *ret = (struct integer_term){.source = TERM_MEMORY, .scale = 1};
        return operand->size <= 64;
    }
    *ret = term_of_register(is_register(operand) ? general_number(operand->reg.value) : NO_REGISTER,
                            1);
    return ret->source == TERM_REGISTER && operand->size >= 32;
}

static struct assignment assignment_of_address(struct memory_operand address)
{
    struct integer_term base = term_of_register(address.base, 1);
    if (address.is_in_file)
        base = (struct integer_term){.source = TERM_BIAS, .scale = 1};
    base.constant = address.displacement;
    return assignment_of_sum(base, term_of_register(address.index, address.scale));
}

// What the instruction computes from its operands' terms, where an assignment can say so.
static bool find_result(const struct zydis_instruction *decoded, const struct integer_term *terms,
                        const struct instruction *instruction, struct assignment *ret)
{
    int count = decoded->head.operand_count_visible;
    bool has_constant = count == 2 && terms[1].source == TERM_NOTHING;
    bool is_same = count == 2 && terms[0].source == TERM_REGISTER &&
                   terms[1].source == TERM_REGISTER && terms[0].number == terms[1].number;
    unsigned shift = terms[1].constant & 63;
    *ret = (struct assignment){0};
    // clang-format off
    switch (decoded->head.mnemonic) {
    IS(MOV): IS(MOVSXD): IS(MOVSX): IS(MOVZX):
        ret->addend = terms[1];
        return true;
    IS(LEA):
        *ret = assignment_of_address(address_of(&decoded->operands[1], instruction));
        return true;
    IS(ADD):
        *ret = assignment_of_sum(terms[0], terms[1]);
        return true;
    IS(SUB): IS(CMP):
        *ret = assignment_of_sum(terms[0], term_scaled(terms[1], -1));
        return true;
    IS(INC): IS(DEC):
        *ret = assignment_of_sum(
            terms[0], term_of_constant(decoded->head.mnemonic == ZYDIS_MNEMONIC_INC ? 1 : -1));
        return true;
    IS(NEG): IS(NOT):
        *ret = assignment_of_sum(term_scaled(terms[0], -1),
                                 term_of_constant(-(decoded->head.mnemonic == ZYDIS_MNEMONIC_NOT)));
        return true;
    IS(IMUL):
        if (count >= 2)
            *ret = (struct assignment){.left = terms[count - 2], .right = terms[count - 1]};
        return count >= 2;
    IS(SHL):
        ret->addend = term_scaled(terms[0], (int64_t)(1ULL << shift));
        return has_constant;
    IS(SHR): IS(SAR):
        *ret = (struct assignment){.addend = terms[0], .rounding = ROUNDING_QUOTIENT, .bits = shift};
        return has_constant && shift <= 32 && shift + 1 < decoded->operands[0].size;
    IS(AND):
        return has_constant && assignment_of_mask(terms[0], terms[1].constant, ret);
    IS(OR):
        *ret = (struct assignment){.addend = terms[0], .rounding = ROUNDING_SET_BITS,
                                   .bits = terms[1].constant};
        return has_constant && terms[1].constant > 0 && terms[1].constant <= UINT16_MAX;
    IS(TEST):
        ret->addend = terms[0];
        return is_same;
    IS(XOR):
        return is_same;
    default:
        return false;
    }
    // clang-format on
}

static void describe_stack_change(const struct zydis_instruction *decoded, struct instruction *ret)
{
    bool pushes = decoded->head.mnemonic == ZYDIS_MNEMONIC_PUSH;
    struct integer_term stack = term_of_register(RSP, 1), operand;
    struct integer_term top = {.source = TERM_MEMORY, .scale = 1};
    instruction_assign(
        ret, stack, WORD_BYTES,
        assignment_of_sum(stack, term_of_constant(pushes ? -WORD_BYTES : WORD_BYTES)));
    ret->reads.general &= ~(1ULL << RSP);
    if (read_term(&decoded->operands[0], &operand) && operand.source != TERM_MEMORY)
        instruction_assign(ret, pushes ? top : operand, WORD_BYTES,
                           (struct assignment){.addend = pushes ? operand : top});
}

static struct integer_term low_lane_of(const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
        return (struct integer_term){.source = TERM_MEMORY, .scale = 1};
    if (!vector_bit_of(operand))
        return term_of_register(general_number(operand->reg.value), 1);
    return (struct integer_term){
        .source = TERM_VECTOR, .number = ZydisRegisterGetId(operand->reg.value), .scale = 1};
}

static void describe_move_with_vector(const struct zydis_instruction *decoded,
                                      struct instruction *ret)
{
    const ZydisDecodedOperand *operands = decoded->operands;
    bool is_to_vector = vector_bit_of(&operands[0]);
    const ZydisDecodedOperand *vector = &operands[!is_to_vector], *other = &operands[is_to_vector];
    struct integer_term terms[2];
    if (!vector_bit_of(vector) || !read_term(other, &terms[is_to_vector]))
        return;
    terms[!is_to_vector] = low_lane_of(vector);
    instruction_assign(ret, terms[0], other->size / 8, (struct assignment){.addend = terms[1]});
}

static void describe_low_lane(const struct zydis_instruction *decoded,
                              const struct data_operands *data, struct instruction *ret)
{
    const ZydisDecodedInstruction *head = &decoded->head;
    if (data->count < 2 || !vector_bit_of(data->items[0]) ||
        head->avx.mask.mode > ZYDIS_MASK_MODE_DISABLED)
        return;
    struct integer_term first = low_lane_of(data->items[1]);
    struct integer_term last = low_lane_of(data->items[data->count - 1]);
    const ZydisDecodedOperand *shift = &decoded->operands[head->operand_count_visible - 1];
    struct assignment result;
    // clang-format off
    switch (head->mnemonic) {
    IS(VMOVDQA): IS(VMOVDQA32): IS(VMOVDQA64): IS(VMOVAPS): IS(VMOVAPD):
    IS(VPBROADCASTD): IS(VPBROADCASTQ): IS(VBROADCASTSS): IS(VBROADCASTSD):
    IS(VPMOVSXDQ): IS(VPMOVZXDQ): IS(VPMOVQD):
        result = (struct assignment){.addend = first};
        break;
    IS(VPADDD): IS(VPADDQ):
        result = assignment_of_sum(first, last);
        break;
    IS(VPSUBD): IS(VPSUBQ):
        result = assignment_of_sum(first, term_scaled(last, -1));
        break;
    IS(VPMULLD): IS(VPMULLQ): IS(VPMULDQ): IS(VPMULUDQ):
        result = (struct assignment){.left = first, .right = last};
        break;
    IS(VPSLLD): IS(VPSLLQ):
        if (shift->type != ZYDIS_OPERAND_TYPE_IMMEDIATE || shift->imm.value.u > 32)
            return;
        result = (struct assignment){.addend = term_scaled(first, 1LL << shift->imm.value.u)};
        break;
    default:
        return;
    }
    // clang-format on
    result.target = low_lane_of(data->items[0]);
    result.size = WORD_BYTES;
    ret->low_lane = result;
}

static void describe_integers(const struct zydis_instruction *decoded, struct instruction *ret)
{
    const ZydisDecodedInstruction *head = &decoded->head;
    if (head->mnemonic == ZYDIS_MNEMONIC_PUSH || head->mnemonic == ZYDIS_MNEMONIC_POP) {
        describe_stack_change(decoded, ret);
        return;
    }
    if (head->mnemonic == ZYDIS_MNEMONIC_MOVD || head->mnemonic == ZYDIS_MNEMONIC_VMOVD ||
        head->mnemonic == ZYDIS_MNEMONIC_MOVQ || head->mnemonic == ZYDIS_MNEMONIC_VMOVQ) {
        describe_move_with_vector(decoded, ret);
        return;
    }
    if (head->mnemonic == ZYDIS_MNEMONIC_CDQE) {
        struct integer_term rax = term_of_register(RAX, 1);
        instruction_assign(ret, rax, WORD_BYTES, (struct assignment){.addend = rax});
        return;
    }
    struct integer_term terms[ZYDIS_MAX_OPERAND_COUNT_VISIBLE] = {0};
    for (int at = 0; at < head->operand_count_visible; at++)
        if (!read_term(&decoded->operands[at], &terms[at]))
            return;
    struct assignment result;
    if (!find_result(decoded, terms, ret, &result))
        return;
    unsigned size = decoded->operands[0].size / 8;
    if (decoded->operands[0].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE)
        instruction_assign(ret, terms[0], size, result);
    if (ret->writes.general >> FLAGS_REGISTER & 1)
        instruction_assign(ret, term_of_register(FLAGS_REGISTER, 1), size, result);
}

static bool decode(const struct zydis *zydis, struct byte_span code, struct zydis_instruction *ret)
{
    return ZYAN_SUCCESS(
        ZydisDecoderDecodeFull(&zydis->decoder, code.bytes, code.size, &ret->head, ret->operands));
}

static bool read_instruction(void *library, struct byte_span code, struct instruction *ret)
{
    struct zydis_instruction decoded = {0};
    if (!decode(library, code, &decoded))
        return false;
    ret->size = decoded.head.length;
    ret->operation = x86_64_operation(&decoded.head);
    describe_control(&decoded, ret);
    describe_operands(&decoded, ret);
    struct data_operands data = data_operands_of(&decoded);
    if (ret->memory[0].is_scattered && data.count >= 2)
        describe_gather(&decoded, &data, ret);
    else if (!ret->effects.calls)
        describe_elements(&decoded, &data, ret);
    if (!ret->effects.calls && ret->reads.vector | ret->writes.vector)
        ret->widest_bits = decoded.head.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX  ? 512
                           : decoded.head.encoding == ZYDIS_INSTRUCTION_ENCODING_VEX ? 256
                                                                                     : 128;
    refine_reads(&decoded, &data, ret);
    describe_integers(&decoded, ret);
    describe_low_lane(&decoded, &data, ret);
    return true;
}

static bool spell(void *library, struct byte_span code, uint64_t address,
                  struct instruction_text *ret)
{
    const struct zydis *zydis = library;
    struct zydis_instruction decoded;
    return decode(zydis, code, &decoded) &&
           x86_64_spell(&zydis->formatter, &decoded.head, decoded.operands, address, ret);
}

static void *create(void)
{
    struct zydis *zydis = memory_zeroed(1, sizeof *zydis);
    ZydisDecoderInit(&zydis->decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    x86_64_formatter_init(&zydis->formatter);
    return zydis;
}

const struct machine_decoder decoder_x86_64 = {create, free, read_instruction, spell};
