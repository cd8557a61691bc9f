// The stubs and references of aarch64 code.
#include "symbols/isa/machine.h"

#include <string.h>

enum { WIDTH = 4, REGISTER_COUNT = 32, STUB_WORDS = 4, FP = 29, SP = 31 };

static uint32_t word_at(const uint8_t *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static uint64_t field(uint32_t word, unsigned lowest, unsigned width)
{
    return word >> lowest & ((1U << width) - 1);
}

static uint64_t signed_field(uint32_t word, unsigned lowest, unsigned width)
{
    uint64_t sign = 1ULL << (width - 1);
    return (field(word, lowest, width) ^ sign) - sign;
}

static bool is_adr(uint32_t word)
{
    return (word & 0x9f000000) == 0x10000000;
}

static bool is_adrp(uint32_t word)
{
    return (word & 0x9f000000) == 0x90000000;
}

static bool is_b_or_bl(uint32_t word)
{
    return (word & 0x7c000000) == 0x14000000;
}

static uint64_t adr_value(uint32_t word, uint64_t address)
{
    uint64_t offset = signed_field(word, 5, 19) << 2 | field(word, 29, 2);
    return is_adrp(word) ? (address & ~0xfffULL) + (offset << 12) : address + offset;
}

static bool fills_slot(uint32_t type)
{
    return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT || type == R_AARCH64_IRELATIVE;
}

// A stub is `adrp x16; ldr x17, [x16, slot]; add; br x17`.
static bool find_stub(struct byte_span section, uint64_t base, uint64_t address, struct stub *ret)
{
    size_t word = (address - base) / WIDTH;
    for (size_t back = 0; back < STUB_WORDS && back <= word; back++) {
        size_t at = (word - back) * WIDTH;
        if (at + STUB_WORDS * WIDTH > section.size || !is_adrp(word_at(section.bytes + at)))
            continue;
        uint64_t page = adr_value(word_at(section.bytes + at), base + at);
        uint64_t slot = page + field(word_at(section.bytes + at + WIDTH), 10, 12) * 8;
        *ret = (struct stub){base + at, base + at + STUB_WORDS * WIDTH, slot};
        return true;
    }
    return false;
}

static void scan_references(struct byte_span code, uint64_t base, bool position_independent,
                            reference_visitor *visit, void *context)
{
    (void)position_independent;
    uint64_t pages[REGISTER_COUNT] = {0};
    for (size_t at = 0; at + WIDTH <= code.size; at += WIDTH) {
        uint32_t word = word_at(code.bytes + at);
        uint64_t here = base + at;
        bool is_add = (word & 0xffc00000) == 0x91000000;
        if (is_adrp(word))
            pages[field(word, 0, 5)] = adr_value(word, here);
        else if (is_add)
            visit(context, here, pages[field(word, 5, 5)] + field(word, 10, 12), false);
        else if (is_adr(word))
            visit(context, here, adr_value(word, here), false);
        else if (is_b_or_bl(word))
            visit(context, here, here + signed_field(word, 0, 26) * WIDTH, true);
    }
}

const struct machine machine_aarch64 = {
    .alignment = WIDTH,
    .direct_call_size = WIDTH,
    .stack_pointer = SP,
    .frame_pointer = FP,
    .decoder = &decoder_aarch64,
    .fills_slot = fills_slot,
    .find_stub = find_stub,
    .scan_references = scan_references,
};
