#include "agent/callers/decoder.h"

#if defined(__aarch64__)

enum { FIRST_PRESERVED = 19, FRAME_POINTER = 29, SP_OR_ZERO = 31 };

bool decoder_is_preserved(unsigned number)
{
    return (number >= FIRST_PRESERVED && number <= FRAME_POINTER) || number == SP_OR_ZERO;
}

static bool is_pointer_call(uint32_t word)
{
    return (word & 0xfffffc1f) == 0xd63f0000; // blr
}

bool decoder_may_follow_pointer_call(const uint8_t *return_address)
{
    return is_pointer_call(((const uint32_t *)return_address)[-1]);
}

static uint32_t field(uint32_t word, unsigned lowest, unsigned bits)
{
    return word >> lowest & ((1U << bits) - 1);
}

static int64_t signed_field(uint32_t word, unsigned lowest, unsigned bits)
{
    return (int64_t)((uint64_t)field(word, lowest, bits) << (64 - bits)) >> (64 - bits);
}

// Gives the number of operations, which is 0 for an unknown instruction. A 32-bit result is taken
// for a 64-bit one, which is right for the small numbers that index a table.
static unsigned read_instruction(const uint32_t *code, struct operation ret[static 2])
{
    uint32_t word = *code;
    uint8_t result = field(word, 0, 5), base = field(word, 5, 5), second = field(word, 16, 5);
    ret[0] = (struct operation){OPERATION_SUM, result, base, NO_REGISTER, 0, 0};
    if (is_pointer_call(word)) {
        ret[0].result = CALL_TARGET;
    } else if ((word & 0xffc00000) == 0xf9400000) { // ldr with an offset
        ret[0].kind = OPERATION_LOAD;
        ret[0].offset = field(word, 10, 12) * 8;
    } else if ((word & 0xffe00c00) == 0xf8600800) { // ldr with an index
        ret[0] =
            (struct operation){OPERATION_LOAD, result, base, second, field(word, 12, 1) * 3, 0};
    } else if ((word & 0xffe00400) == 0xf8400400) { // ldr that advances its base, before or after
        ret[1] = (struct operation){OPERATION_SUM, base, base,
                                    NO_REGISTER,   0,    signed_field(word, 12, 9)};
        ret[0].kind = OPERATION_LOAD;
        ret[0].offset = field(word, 11, 1) ? ret[1].offset : 0;
        return 2;
    } else if ((word & 0x3fc00000) == 0x11000000) { // add or sub of a constant
        ret[0].offset = (field(word, 30, 1) ? -1 : 1) * (int64_t)field(word, 10, 12);
    } else if ((word & 0x7fe0ffe0) == 0x2a0003e0 && second != SP_OR_ZERO) { // mov
        ret[0].base = second;
    } else if ((word & 0x9f000000) == 0x90000000) { // adrp
        int64_t pages = signed_field(word, 5, 19) * 4 + field(word, 29, 2);
        ret[0].base = NO_REGISTER;
        ret[0].offset = ((int64_t)((uintptr_t)code >> 12) + pages) * 4096;
    } else if ((word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000) {
        // Other arithmetic, with a constant or on registers.
        ret[0].kind = OPERATION_OTHER;
        ret[0].result = result == SP_OR_ZERO ? NO_REGISTER : result;
    } else {
        return 0;
    }
    return 1;
}

unsigned decoder_read_call(const uint8_t *from, const uint8_t *to,
                           struct operation operations[MOST_OPERATIONS])
{
    if ((uintptr_t)from % sizeof(uint32_t) != 0)
        return 0;
    unsigned count = 0;
    for (; from < to && count + 2 <= MOST_OPERATIONS; from += sizeof(uint32_t)) {
        unsigned added = read_instruction((const uint32_t *)from, &operations[count]);
        if (added == 0)
            return 0;
        count += added;
        if (operations[count - 1].result == CALL_TARGET)
            return from + sizeof(uint32_t) == to ? count : 0;
    }
    return 0;
}

#endif
