// The registers that a walk starts from, by DWARF number, and the ways to get them.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/user.h>

#if defined(__x86_64__)
enum { UNWIND_FP = 6, UNWIND_SP = 7, UNWIND_REGISTER_COUNT = 16 };
#elif defined(__aarch64__)
enum { UNWIND_FP = 29, UNWIND_SP = 31, UNWIND_REGISTER_COUNT = 32 };
#else
#error "ompscope supports x86-64 and aarch64"
#endif

struct unwind_registers {
    uint64_t pc;    // The next instruction to run.
    uint64_t known; // Bit N is set if value[N] is meaningful.
    uint64_t value[UNWIND_REGISTER_COUNT];
};

// `context` is the third argument of a signal handler.
void unwind_registers_from_context(struct unwind_registers *registers, const void *context);
void unwind_registers_from_ptrace(struct unwind_registers *registers,
                                  const struct user_regs_struct *traced);
// The caller's own frame, which must still be live during the walk.
void unwind_registers_here(struct unwind_registers *registers);

// The kernel reports only these two registers of a blocked thread. A walk from them ends at the
// first frame whose rule needs another.
static inline void unwind_registers_from_sp(struct unwind_registers *registers, uint64_t sp,
                                            uint64_t pc)
{
    registers->pc = pc;
    registers->known = 1ULL << UNWIND_SP;
    registers->value[UNWIND_SP] = sp;
}
