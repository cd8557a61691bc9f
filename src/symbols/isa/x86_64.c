// The stubs and references of x86-64 code.
#include "symbols/isa/machine.h"

#include <string.h>

enum { LEA = 0x8d, CALL = 0xe8, JUMP = 0xe9, MOVE_CONSTANT = 0xb8, WIDE_PREFIX = 0x48 };
enum { RSP = 4, RBP = 5 };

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

// Under -mcmodel=medium and large, even position-independent code moves 64-bit constants.
static bool is_wide(struct byte_span code, size_t at)
{
    return at > 0 && (code.bytes[at - 1] & ~1) == WIDE_PREFIX;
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
        else if ((*bytes & ~7) == MOVE_CONSTANT && is_wide(code, at))
            visit(context, here, (uint64_t)read_int32(bytes + 1), false);
        else if (!position_independent && (*bytes & ~7) == MOVE_CONSTANT)
            visit(context, here, (uint32_t)read_int32(bytes + 1), false);
    }
}

const struct machine machine_x86_64 = {
    .alignment = 1,
    .direct_call_size = 5,
    .dwarf_registers = (const int8_t[]){0, 2, 1, 3, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15},
    .stack_pointer = RSP,
    .frame_pointer = RBP,
    .decoder = &decoder_x86_64,
    .fills_slot = fills_slot,
    .find_stub = find_stub,
    .scan_references = scan_references,
};
