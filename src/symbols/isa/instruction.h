// Decodes one instruction at a time, into facts that mean the same on every processor.
#pragma once

#include "symbols/elf/elf_file.h"

// General registers have the numbers of `struct arch_registers`. The condition flags and the vector
// registers follow, so that a set of registers is a few bits.
enum {
    NO_REGISTER = -1,
    MOST_GENERAL_REGISTERS = 32,
    FLAGS_REGISTER = MOST_GENERAL_REGISTERS,
    MOST_VECTOR_REGISTERS = 32,
};

struct instruction_effects {
    bool calls, jumps, conditional, returns;
    bool loads, stores, atomic;
    bool divides; // Or takes a square root.
    bool pauses;  // A hint that the thread spins: pause, yield, isb or wfe.
    bool traps;   // Control does not go on: it is undefined, or calls what never returns.
    bool pads;    // It does nothing.
};

// The address is base + index * scale + displacement, from the registers as they were before.
struct memory_operand {
    int8_t base, index; // May be NO_REGISTER.
    uint8_t scale;
    int64_t displacement;
    uint16_t size; // In bytes; of all elements together in a gather or scatter.
    bool reads, writes;
    bool is_in_file;      // Add the module's load bias: it was relative to the program counter.
    bool is_thread_local; // Add the thread pointer.
    bool is_scattered;    // A gather or scatter: each element has its own index, in a vector.
    uint32_t indices;     // That vector, as in a `struct register_set`.
    uint8_t index_bytes;  // Of its elements.
    bool is_opaque;       // The fields above do not give the address.
};

enum term_source {
    TERM_NOTHING,
    TERM_REGISTER,
    TERM_MEMORY, // The contents of the first memory operand, from `offset` bytes into it.
    TERM_VECTOR, // The low element of a vector register, where compilers keep spare integers.
    TERM_BIAS,   // The module's load bias.
};

// Stands for source * scale + constant. A zeroed term is 0.
struct integer_term {
    uint8_t source; // enum term_source
    int16_t number; // Of the register.
    uint8_t offset;
    int64_t scale, constant;
};

enum rounding {
    ROUNDING_NONE,
    ROUNDING_QUOTIENT,  // A shift to the right.
    ROUNDING_MULTIPLE,  // A mask that clears the low bits.
    ROUNDING_REMAINDER, // A mask that keeps them.
    // An `or` with `bits` itself. Compilers add in this way where they know those bits to be zero.
    ROUNDING_SET_BITS,
};

// target = left * right + addend. This covers moves, sums, products and shifts to the left, and
// comparisons, which assign a difference to FLAGS_REGISTER. Widening counts as a move.
struct assignment {
    struct integer_term target; // A register or memory.
    struct integer_term left, right, addend;
    uint8_t size;     // Of the result, in bytes.
    uint8_t rounding; // enum rounding: what is then done to its low bits.
    uint16_t bits;
};

// When a conditional jump is taken, by the difference that was assigned to the flags.
enum jump_condition {
    JUMP_IF_OTHER,
    JUMP_IF_ZERO,
    JUMP_IF_NOT_ZERO,
    JUMP_IF_NEGATIVE,
    JUMP_IF_NOT_NEGATIVE,
    JUMP_IF_POSITIVE,
    JUMP_IF_NOT_POSITIVE,
};

enum operation_kind {
    OPERATION_OTHER,
    OPERATION_MOVE,    // Copies a value without looking at it.
    OPERATION_SHUFFLE, // Rearranges or selects the elements of vectors, or masks their bits.
    OPERATION_CONVERT,
    OPERATION_COMPARE,
    OPERATION_ADD, // Or subtracts.
    OPERATION_MULTIPLY,
    OPERATION_MULTIPLY_ADD,
    OPERATION_EXTREME, // A minimum or maximum.
    OPERATION_BITWISE, // And, or, or exclusive or of integers.
    OPERATION_DIVIDE,
    OPERATION_SQUARE_ROOT,
};

struct register_set {
    uint64_t general; // With FLAGS_REGISTER.
    uint32_t vector;
};

enum { MOST_MEMORY_OPERANDS = 2, MOST_ASSIGNMENTS = 3 };

struct instruction {
    uint64_t address;
    uint32_t size;
    bool is_unknown; // Then it may do anything, and only `address` and `size` are set.
    struct instruction_effects effects;
    uint64_t target;   // Of a direct call or jump; else 0.
    uint64_t slot;     // Where an indirect one reads its target, if that is a fixed place; else 0.
    uint8_t condition; // enum jump_condition

    uint8_t operation;            // enum operation_kind
    bool is_floating;             // Its elements are floating-point numbers.
    uint8_t element_bytes;        // 0 if it does not tell, as a move of a whole vector does not.
    uint8_t from_bytes, to_bytes; // Of the elements of a conversion; 0 if unknown.
    uint16_t vector_bits;         // 0 if it works on one element.
    uint16_t widest_bits; // Of the vectors that its encoding allows; 0 without vector registers.
    uint8_t flops;        // Floating-point operations, over all elements; a multiply-add has two.

    // A call writes every register that the callee need not preserve. A register whose old value
    // does not matter, as in `xor eax, eax`, is not read. Those of addresses are not in `reads`.
    struct register_set reads, writes;
    uint32_t factors; // The vector registers that a multiply-add multiplies.
    uint8_t memory_count, assignment_count;
    struct memory_operand memory[MOST_MEMORY_OPERANDS]; // Without a call's or return's own.
    // They take place at once. What else is written gets a value that cannot be followed.
    struct assignment assignments[MOST_ASSIGNMENTS];
    // What it would do to the low element of a vector of indices. It may have no target.
    struct assignment low_lane;
};

// Not a move, shuffle, conversion or comparison.
static inline bool operation_is_arithmetic(enum operation_kind operation)
{
    return operation >= OPERATION_ADD;
}

// How many elements it works on; 1 if it does not tell.
static inline int instruction_lanes(const struct instruction *instruction)
{
    if (!instruction->vector_bits || !instruction->element_bytes)
        return 1;
    return instruction->vector_bits / 8 / instruction->element_bytes;
}

struct instruction_text {
    char text[200];
};

struct decoder;

// NULL if the processor is not supported.
struct decoder *decoder_create(unsigned elf_machine);
void decoder_destroy(struct decoder *decoder); // Accepts NULL.
// `code` is not empty.
void decoder_read(struct decoder *decoder, struct byte_span code, uint64_t address,
                  struct instruction *ret);
// For a listing. Bytes that are no known instruction read "(unknown)".
struct instruction_text decoder_spell(struct decoder *decoder, struct byte_span code,
                                      uint64_t address);
