// Follows the integers of one function: what each register and stack slot holds at each
// instruction, as a formula.
//
// This is static single assignment form, with sums folded. An atom stands for what its instruction
// gave when it last ran. Integers are taken not to overflow, so widening one changes nothing.
// Equal formulas are stored once, and a value is the number of one.
#pragma once

#include "base/keyed.h"
#include "symbols/isa/machine.h"
#include "symbols/loops/flow_graph.h"
#include "symbols/loops/formula.h"

typedef int32_t value_id;

enum { NO_VALUE = -1, MOST_ATOM_INPUTS = 4 };

// A holder is a register or a stack slot. One more changes whenever integers in other memory may
// have, so that two loads are known to be equal if it has not.
enum {
    MEMORY_HOLDER = FLAGS_REGISTER + 1,
    FIRST_VECTOR_HOLDER,
    FIRST_SLOT_HOLDER = FIRST_VECTOR_HOLDER + MOST_VECTOR_REGISTERS,
};

enum atom_kind {
    ATOM_BIAS,
    ATOM_THREAD_POINTER,
    ATOM_MERGED,   // What a holder has where the function begins, or paths join. Inputs: theirs.
    ATOM_CARRIED,  // The same at a loop's header. Inputs: on entry, and from the iteration before.
    ATOM_LOADED,   // Inputs: the address, and the value of MEMORY_HOLDER.
    ATOM_PRODUCT,  // Inputs: two atoms.
    ATOM_QUOTIENT, // Its input, shifted right by `bits`.
    ATOM_COMPUTED, // Any other result of the instruction's inputs.
    ATOM_DATA,     // A result of a call, or of floating-point or vector data.
};

struct atom {
    enum atom_kind kind;
    int32_t block; // Where it gets its value; FLOW_NONE if that follows from its inputs alone.
    int32_t holder;
    int32_t bits;                      // Of a quotient, or of what is loaded.
    value_id inputs[MOST_ATOM_INPUTS]; // Those that are missing or unknown are NO_VALUE.
};

struct stack_slot {
    value_id address, base; // `base` is the address without its constant.
    int64_t offset;
    int32_t size;
};

struct instruction_values {
    value_id addresses[MOST_MEMORY_OPERANDS]; // Of a gather, without the index.
    value_id first_index;                     // The low element of a gather's indices.
    value_id tested;                          // What a conditional jump compares with zero.
    bool is_in_frame[MOST_MEMORY_OPERANDS];
};

struct values {
    const struct machine *machine;
    const struct instruction *instructions;
    const struct flow_graph *graph;
    KEYED(struct atom) atoms;
    struct index formulas;
    struct index frame_bases; // The values of the stack pointer, without their constants.
    KEYED(struct stack_slot) slots;
    uint32_t followed_vectors; // Those from which an integer is taken somewhere.
    bool follows_lanes;        // The function gathers or scatters, so any vector may hold indices.
    size_t holder_count;
    value_id *at_entries; // For each block, what each holder has when it begins.
    struct instruction_values *of_instruction;
};

// Borrows all three.
struct values *values_create(const struct machine *machine, const struct instruction *instructions,
                             size_t count, const struct flow_graph *graph);
void values_destroy(struct values *values); // Accepts NULL.

struct formula values_formula(const struct values *values, value_id value); // Accepts NO_VALUE.
value_id values_store(struct values *values, struct formula formula);
// Fills `holders`, which has `holder_count` items, with what they have before an instruction.
void values_before(struct values *values, int32_t instruction, value_id *holders);

static inline const value_id *values_at_entry(const struct values *values, int32_t block)
{
    return values->at_entries + (size_t)block * values->holder_count;
}

static inline struct atom blank_atom(enum atom_kind kind, int32_t block)
{
    return (struct atom){
        .kind = kind, .block = block, .inputs = {NO_VALUE, NO_VALUE, NO_VALUE, NO_VALUE}};
}

// These add the atoms that they need, which moves the others. An atom that is defined again with
// the same `first` and `second` keeps its number.
struct formula values_define(struct values *values, struct atom atom, int32_t first,
                             int32_t second);
struct formula values_bias(struct values *values);
struct formula values_thread_pointer(struct values *values);
struct formula values_product(struct values *values, struct formula a, struct formula b);
struct formula values_quotient(struct values *values, struct formula dividend, int bits);
struct formula values_loaded(struct values *values, value_id address, value_id memory, int bits);
