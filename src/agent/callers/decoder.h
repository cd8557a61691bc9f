// Reads the few kinds of instruction with which compilers load a function pointer and call it.
// x86_64.c and aarch64.c implement it. Registers go by their numbers in the instruction set.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { MOST_OPERATIONS = 10, MOST_DECODED_BYTES = 32 };
// The second is a register of no processor: a call is an operation that writes its target there.
enum { NO_REGISTER = 64, CALL_TARGET };

// What an instruction does to one register, in terms of base + (index << shift) + offset.
struct operation {
    enum __attribute__((packed)) {
        OPERATION_SUM,   // The result is that sum.
        OPERATION_LOAD,  // It is the word at that address.
        OPERATION_OTHER, // It is something else.
    } kind;
    uint8_t result, base, index, shift;
    int64_t offset;
};

// A quick test that spares nearly all calls the decoding.
bool decoder_may_follow_pointer_call(const uint8_t *return_address);
// Decodes the code from `from` up to `to`, and gives the number of operations. That is 0 unless
// the code is made of known instructions, of which the last and no other calls through a pointer.
unsigned decoder_read_call(const uint8_t *from, const uint8_t *to,
                           struct operation operations[MOST_OPERATIONS]);
// Whether a called function must leave the register as it found it.
bool decoder_is_preserved(unsigned number);
