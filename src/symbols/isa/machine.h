// The one interface to what differs between instruction sets. It is chosen by the ELF file's
// header, not by the host, so each build can read the code of both x86-64 and aarch64.
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/isa/instruction.h"

struct stub {
    uint64_t start, end;
    uint64_t slot; // Where it reads its target.
};

// `calls`: a direct call or jump; otherwise the code takes the address of `to`.
typedef void reference_visitor(void *context, uint64_t from, uint64_t to, bool calls);

// Wraps a disassembler library. `read` and `spell` fail where the bytes are no known instruction.
struct machine_decoder {
    void *(*create)(void); // May give NULL.
    void (*destroy)(void *library);
    // `ret` has its address, and is otherwise zeroed.
    bool (*read)(void *library, struct byte_span code, struct instruction *ret);
    bool (*spell)(void *library, struct byte_span code, uint64_t address,
                  struct instruction_text *ret);
};

extern const struct machine_decoder decoder_x86_64, decoder_aarch64;

struct machine {
    size_t alignment, direct_call_size; // Of instructions, in bytes.
    int8_t stack_pointer, frame_pointer;
    const int8_t *dwarf_registers; // The general register for each of DWARF's; NULL if the same.
    const struct machine_decoder *decoder;
    bool (*fills_slot)(uint32_t relocation_type);
    bool (*find_stub)(struct byte_span section, uint64_t base, uint64_t address, struct stub *ret);
    // Fast, for whole files: it matches bytes without decoding, so it also reports false ones.
    void (*scan_references)(struct byte_span code, uint64_t base, bool position_independent,
                            reference_visitor *visit, void *context);
};

extern const struct machine machine_x86_64, machine_aarch64;

// Takes an ELF header's e_machine. NULL for any other processor.
static inline const struct machine *machine_for(unsigned elf_machine)
{
    if (elf_machine == EM_X86_64)
        return &machine_x86_64;
    return elf_machine == EM_AARCH64 ? &machine_aarch64 : NULL;
}
