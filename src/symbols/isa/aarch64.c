// aarch64 instructions. Their fixed width makes the bits a surer guide than Capstone's details.
#include "base/text.h"
#include "symbols/isa/machine.h"

#include <string.h>

enum { WIDTH = 4, REGISTER_COUNT = 32, STUB_WORDS = 4 };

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

static uint64_t branch_target(uint32_t word, uint64_t address)
{
    if (is_b_or_bl(word))
        return address + signed_field(word, 0, 26) * WIDTH;
    bool is_b_cond = (word & 0xff000000) == 0x54000000, is_cbz = (word & 0x7e000000) == 0x34000000;
    if (is_b_cond || is_cbz)
        return address + signed_field(word, 5, 19) * WIDTH;
    bool is_tbz = (word & 0x7e000000) == 0x36000000;
    return is_tbz ? address + signed_field(word, 5, 14) * WIDTH : 0;
}

static void describe(const cs_insn *decoded, struct instruction *instruction)
{
    const char *mnemonic = decoded->mnemonic;
    uint32_t word = word_at(decoded->bytes);
    struct instruction_effects *effects = &instruction->effects;
    instruction->target = branch_target(word, decoded->address);
    effects->calls = text_starts_with(mnemonic, "bl");
    effects->jumps = !effects->calls && (instruction->target || decoded->id == ARM64_INS_BR);
    effects->conditional = instruction->target && !is_b_or_bl(word);
    effects->returns = text_starts_with(mnemonic, "ret");
    bool swaps = text_starts_with(mnemonic, "cas") || text_starts_with(mnemonic, "swp") ||
                 text_starts_with(mnemonic, "ldadd");
    effects->loads = swaps || text_starts_with(mnemonic, "ld");
    effects->stores = swaps || text_starts_with(mnemonic, "st");
    effects->atomic = swaps || ((effects->loads || effects->stores) && strchr(mnemonic, 'x'));
    effects->divides = strstr(mnemonic, "div") || strcmp(mnemonic, "fsqrt") == 0;
}

static size_t unknown_size(struct byte_span code)
{
    return LESSER(code.size, WIDTH);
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
            visit(context, here, branch_target(word, here), true);
    }
}

const struct machine machine_aarch64 = {
    CS_ARCH_ARM64, CS_MODE_ARM, WIDTH,     WIDTH,           describe,
    unknown_size,  fills_slot,  find_stub, scan_references,
};
