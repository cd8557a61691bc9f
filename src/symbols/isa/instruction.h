// Decodes one instruction at a time.
#pragma once

#include "symbols/elf/elf_file.h"

struct instruction_effects {
    bool calls, jumps, conditional, returns;
    bool loads, stores, atomic;
    bool divides; // Or takes a square root.
};

struct instruction {
    uint64_t address;
    uint32_t size;
    struct instruction_effects effects;
    uint64_t target; // Of a direct call or jump; else 0.
    uint64_t slot;   // Where an indirect one reads its target, if that is a fixed place; else 0.
    char text[200];
};

struct decoder;

// NULL if the processor is not supported.
struct decoder *decoder_create(unsigned elf_machine);
void decoder_destroy(struct decoder *decoder); // Accepts NULL.
// `code` is not empty. Bytes that are no known instruction read "(unknown)".
void decoder_read(struct decoder *decoder, struct byte_span code, uint64_t address,
                  struct instruction *ret);
