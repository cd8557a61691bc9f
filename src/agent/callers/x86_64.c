#include "agent/callers/decoder.h"

#if defined(__x86_64__)

#include "unwind/cursor.h"

enum { RBX = 3, RSP = 4, RBP = 5, R12 = 12, R15 = 15 };
enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };

bool decoder_is_preserved(unsigned number)
{
    return (number >= RBX && number <= RBP) || (number >= R12 && number <= R15);
}

bool decoder_may_follow_pointer_call(const uint8_t *return_address)
{
    enum { CALL_DIRECT = 0xe8, CALL_DIRECT_BYTES = 5 };
    return return_address[-CALL_DIRECT_BYTES] != CALL_DIRECT;
}

// The two operands that a ModRM byte describes.
struct operands {
    uint8_t reg;            // A register, or for some opcodes a part of the opcode.
    struct operation other; // Reads the other operand, from a register or from memory.
};

static int64_t read_signed(struct cursor *code, unsigned bytes)
{
    uint64_t value = 0;
    for (unsigned at = 0; at < bytes; at++)
        value |= (uint64_t)cursor_byte(code) << 8 * at;
    unsigned spare_bits = 64 - 8 * bytes;
    return bytes ? (int64_t)(value << spare_bits) >> spare_bits : 0;
}

static uint8_t register_number(unsigned low_bits, bool extended)
{
    return (uint8_t)((low_bits & 7) | extended << 3);
}

// An address that is relative to the instruction's end is right only if no immediate follows.
static struct operands read_operands(struct cursor *code, unsigned rex)
{
    enum { NO_OFFSET, BYTE_OFFSET, LONG_OFFSET, IN_REGISTER };
    unsigned modrm = cursor_byte(code), mode = modrm >> 6, base = modrm & 7;
    struct operation other = {.kind = mode == IN_REGISTER ? OPERATION_SUM : OPERATION_LOAD,
                              .index = NO_REGISTER};
    bool has_index_byte = mode != IN_REGISTER && base == RSP;
    if (has_index_byte) {
        unsigned sib = cursor_byte(code);
        uint8_t index = register_number(sib >> 3, rex & REX_X);
        other.index = index == RSP ? NO_REGISTER : index;
        other.shift = sib >> 6;
        base = sib & 7;
    }
    bool has_base = mode != NO_OFFSET || base != RBP;
    other.base = has_base ? register_number(base, rex & REX_B) : NO_REGISTER;
    other.offset = read_signed(code, mode == LONG_OFFSET || !has_base ? 4 : mode == BYTE_OFFSET);
    if (!has_base && !has_index_byte)
        other.offset += (int64_t)cursor_address(code);
    return (struct operands){register_number(modrm >> 3, rex & REX_R), other};
}

static struct operation overwrite(uint8_t number)
{
    return (struct operation){.kind = OPERATION_OTHER, .result = number};
}

static uint8_t other_register(struct operands operands)
{
    return operands.other.kind == OPERATION_SUM ? operands.other.base : NO_REGISTER;
}

static struct operation add_constant(uint8_t number, int64_t constant)
{
    return (struct operation){OPERATION_SUM, number, number, NO_REGISTER, 0, constant};
}

static struct operation read_arithmetic(struct cursor *code, unsigned rex, unsigned constant_bytes)
{
    enum { ADD = 0, SUBTRACT = 5, COMPARE = 7 };
    struct operands operands = read_operands(code, rex);
    int64_t constant = read_signed(code, constant_bytes);
    unsigned what = operands.reg & 7;
    if (what == ADD || what == SUBTRACT)
        return add_constant(other_register(operands), what == ADD ? constant : -constant);
    return overwrite(what == COMPARE ? NO_REGISTER : other_register(operands));
}

// Clang counts with inc and dec, which share the opcode of the call.
static struct operation read_call_or_count(struct cursor *code, unsigned rex)
{
    enum { INCREMENT, DECREMENT, CALL };
    struct operands operands = read_operands(code, rex);
    unsigned what = operands.reg & 7;
    if (what > CALL)
        cursor_fail(code);
    operands.other.result = CALL_TARGET;
    return what == CALL ? operands.other
                        : add_constant(other_register(operands), what == INCREMENT ? 1 : -1);
}

static struct operation read_move(struct cursor *code, unsigned rex, unsigned opcode)
{
    enum { MOVE_FROM_REG = 0x89, MOVE_TO_REG = 0x8b, LOAD_ADDRESS = 0x8d };
    struct operands operands = read_operands(code, rex);
    struct operation move = operands.other;
    move.result = operands.reg;
    if (opcode == MOVE_FROM_REG)
        move = (struct operation){
            OPERATION_SUM, other_register(operands), operands.reg, NO_REGISTER, 0, 0};
    else if (opcode == LOAD_ADDRESS)
        move.kind = OPERATION_SUM;
    else if (move.kind == OPERATION_LOAD && !(opcode == MOVE_TO_REG && rex & REX_W))
        move.kind = OPERATION_OTHER;
    return move;
}

// A 32-bit result is taken for a 64-bit one, which is right for the small numbers that index a
// table.
static struct operation read_instruction(struct cursor *code)
{
    unsigned opcode = cursor_byte(code), rex = 0;
    if (opcode >> 4 == 4) {
        rex = opcode;
        opcode = cursor_byte(code);
    }
    switch (opcode) {
    case 0x63: // movsxd
    case 0x89: // mov
    case 0x8b:
    case 0x8d: // lea
        return read_move(code, rex, opcode);
    case 0x01: // add
    case 0x29: // sub
    case 0x31: // xor
        return overwrite(other_register(read_operands(code, rex)));
    case 0x81:
        return read_arithmetic(code, rex, 4);
    case 0x83:
        return read_arithmetic(code, rex, 1);
    case 0x39: // cmp
    case 0x3b:
    case 0x85: // test
        read_operands(code, rex);
        return overwrite(NO_REGISTER);
    case 0x70 ... 0x7f: // A conditional jump, which was not taken.
        read_signed(code, 1);
        return overwrite(NO_REGISTER);
    case 0xb8 ... 0xbf: // mov of a constant
        read_signed(code, rex & REX_W ? 8 : 4);
        return overwrite(register_number(opcode, rex & REX_B));
    case 0xff:
        return read_call_or_count(code, rex);
    default:
        cursor_fail(code);
        return overwrite(NO_REGISTER);
    }
}

unsigned decoder_read_call(const uint8_t *from, const uint8_t *to,
                           struct operation operations[MOST_OPERATIONS])
{
    struct unwind_bytes bytes = {from, (uintptr_t)from, (size_t)(to - from)};
    struct cursor code = cursor_at(&bytes, bytes.address);
    for (unsigned count = 0; count < MOST_OPERATIONS && !code.failed; count++) {
        operations[count] = read_instruction(&code);
        if (operations[count].result == CALL_TARGET)
            return !code.failed && cursor_address(&code) == (uintptr_t)to ? count + 1 : 0;
    }
    return 0;
}

#endif
