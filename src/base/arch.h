// What differs between x86-64 and aarch64, outside the unwinder's registers.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/ucontext.h>

#if defined(__x86_64__)

#define ARCH_NAME "x86_64"
// The kernel's clock source of this name proves that the counter is steady and equal on all CPUs.
#define ARCH_COUNTER_CLOCKSOURCE "tsc"
// The symbol version of today's pthread condition variables.
#define ARCH_CONDITION_VERSION "@GLIBC_2.3.2"
#define ARCH_FIRST_GLIBC_VERSION "GLIBC_2.2.5"

// In the order of their encoding: rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8 to r15.
#define ARCH_GENERAL_REGISTERS 16
// The bits of MXCSR that say that an operand was subnormal, or that a result underflowed.
#define ARCH_SUBNORMAL_FLAGS 0x12
// The bit that has subnormal operands read as zero, which costs no time.
#define ARCH_FLUSH_FLAGS 0x40

static inline uint64_t arch_counter(void)
{
    return __builtin_ia32_rdtsc();
}

// Lets the instructions before it finish before any after it starts.
static inline void arch_drain_pipeline(void)
{
    __builtin_ia32_lfence();
}

// The call's result, or its negated error number.
static inline long arch_system_call(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

// Defines `name`, which calls `observer(first, second, third argument, return address, registers)`
// and jumps to the function that it returns, with all integer arguments and the stack as they came.
// `registers` is an array by register number. It holds the caller's stack pointer, and the
// registers that a call preserves.
#define ARCH_OBSERVING_STUB(name, observer)                                              \
    __asm__(".pushsection .text\n.globl " name "\n.type " name ",@function\n" name ":\n" \
            ".cfi_startproc\nendbr64\nsub $136,%rsp\n.cfi_adjust_cfa_offset 136\n"       \
            "mov %rax,(%rsp)\nmov %rcx,8(%rsp)\nmov %rdx,16(%rsp)\nmov %rbx,24(%rsp)\n"  \
            "lea 144(%rsp),%rax\nmov %rax,32(%rsp)\nmov %rbp,40(%rsp)\n"                 \
            "mov %rsi,48(%rsp)\nmov %rdi,56(%rsp)\nmov %r8,64(%rsp)\nmov %r9,72(%rsp)\n" \
            "mov %r12,96(%rsp)\nmov %r13,104(%rsp)\nmov %r14,112(%rsp)\n"                \
            "mov %r15,120(%rsp)\nmov 136(%rsp),%rcx\nmov %rsp,%r8\n"                     \
            "call " observer "\nmov %rax,%r11\n"                                         \
            "mov (%rsp),%rax\nmov 8(%rsp),%rcx\nmov 16(%rsp),%rdx\nmov 48(%rsp),%rsi\n"  \
            "mov 56(%rsp),%rdi\nmov 64(%rsp),%r8\nmov 72(%rsp),%r9\n"                    \
            "add $136,%rsp\n.cfi_adjust_cfa_offset -136\njmp *%r11\n"                    \
            ".cfi_endproc\n.size " name ",.-" name "\n.popsection")
enum { ARCH_SP = 4, ARCH_FP = 5 };

// Defines `count` functions from `name` on, ARCH_STUB_BYTES apart. Each jumps to `target` with its
// own number as the second argument.
#define ARCH_STUB_BYTES 16
#define ARCH_NUMBERED_STUBS(name, count, target)                                             \
    __asm__(".pushsection .text\n.balign 16\n.globl " name "\n.hidden " name "\n.type " name \
            ",@function\n" name ":\n"                                                        \
            ".cfi_startproc\n.set .Lnumber,0\n.rept " count "\n"                             \
            "endbr64\nmov $.Lnumber,%esi\njmp " target "\n.balign 16\n"                      \
            ".set .Lnumber,.Lnumber+1\n.endr\n.cfi_endproc\n.size " name ",.-" name          \
            "\n.popsection")

#elif defined(__aarch64__)

#define ARCH_NAME "aarch64"
#define ARCH_COUNTER_CLOCKSOURCE "arch_sys_counter"
#define ARCH_CONDITION_VERSION "@GLIBC_2.17"
#define ARCH_FIRST_GLIBC_VERSION "GLIBC_2.17"

// x0 to x30, then sp.
#define ARCH_GENERAL_REGISTERS 32
// The bits of FPSR that say that an operand was flushed to zero, or that a result underflowed.
#define ARCH_SUBNORMAL_FLAGS 0x88
#define ARCH_FLUSH_FLAGS 0x80

static inline uint64_t arch_counter(void)
{
    uint64_t count;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
}

static inline void arch_drain_pipeline(void)
{
    __asm__ volatile("isb" ::: "memory");
}

static inline long arch_system_call(long number, long a, long b, long c, long d, long e, long f)
{
    register long x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = f;
    register long x8 __asm__("x8") = number;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x8)
                     : "memory");
    return x0;
}

#define ARCH_OBSERVING_STUB(name, observer)                                                   \
    __asm__(".pushsection .text\n.globl " name "\n.type " name ",%function\n" name ":\n"      \
            ".cfi_startproc\nhint 34\nstp x29,x30,[sp,-272]!\n.cfi_def_cfa_offset 272\n"      \
            ".cfi_offset 29,-272\n.cfi_offset 30,-264\n"                                      \
            "stp x0,x1,[sp,16]\nstp x2,x3,[sp,32]\nstp x4,x5,[sp,48]\nstp x6,x7,[sp,64]\n"    \
            "stp x19,x20,[sp,168]\nstp x21,x22,[sp,184]\nstp x23,x24,[sp,200]\n"              \
            "stp x25,x26,[sp,216]\nstp x27,x28,[sp,232]\nstr x29,[sp,248]\n"                  \
            "add x4,sp,272\nstr x4,[sp,264]\nadd x4,sp,16\n"                                  \
            "mov x3,x30\nbl " observer "\nmov x16,x0\n"                                       \
            "ldp x0,x1,[sp,16]\nldp x2,x3,[sp,32]\nldp x4,x5,[sp,48]\nldp x6,x7,[sp,64]\n"    \
            "ldp x29,x30,[sp],272\n.cfi_def_cfa_offset 0\n.cfi_restore 29\n.cfi_restore 30\n" \
            "br x16\n.cfi_endproc\n.size " name ",.-" name "\n.popsection")
enum { ARCH_SP = 31, ARCH_FP = 29 };

#define ARCH_STUB_BYTES 12
#define ARCH_NUMBERED_STUBS(name, count, target)                                            \
    __asm__(".pushsection .text\n.balign 4\n.globl " name "\n.hidden " name "\n.type " name \
            ",%function\n" name ":\n"                                                       \
            ".cfi_startproc\n.set .Lnumber,0\n.rept " count "\n"                            \
            "hint 34\nmov w1,.Lnumber\nb " target "\n"                                      \
            ".set .Lnumber,.Lnumber+1\n.endr\n.cfi_endproc\n.size " name ",.-" name         \
            "\n.popsection")

#else
#error "ompscope supports x86-64 and aarch64"
#endif

// Code that calls nothing may keep its variables this far below the stack pointer.
enum { ARCH_FRAME_BELOW_BYTES = 128, ARCH_FRAME_BYTES = 1024 };

// What a sample keeps of an interrupted thread's registers.
struct arch_registers {
    uint64_t general[ARCH_GENERAL_REGISTERS];
    uint64_t thread_pointer; // The base of thread-local storage: fs, or tpidr_el0.
    uint32_t flags;          // rflags, or pstate.
    // MXCSR, or FPSR. Its flags stay set until the program clears them, so they tell that something
    // has happened on the thread, and not where.
    uint32_t float_status;
    // Bit N: the low 128 bits of vector register N hold a subnormal, if read as doubles or as
    // floats. Small integers look the same. On x86-64 this covers the first 16 registers.
    uint32_t subnormal_doubles, subnormal_floats;
    // The stack from ARCH_FRAME_BELOW_BYTES below its pointer. It holds what did not fit in the
    // registers, and all variables of code that was not optimised.
    uint32_t frame_first, frame_end; // The part of it that could be read.
    uint8_t frame[ARCH_FRAME_BYTES];
};

// Notes the subnormals in one half of a vector register. It uses no floating-point instruction.
static inline void arch_note_subnormals(struct arch_registers *registers, int vector, uint64_t bits)
{
    uint32_t low = (uint32_t)bits << 1, high = (uint32_t)(bits >> 32) << 1;
    if (bits << 1 && bits << 1 < 1ULL << 53)
        registers->subnormal_doubles |= 1U << vector;
    if ((low && low < 1U << 24) || (high && high < 1U << 24))
        registers->subnormal_floats |= 1U << vector;
}

// These read the context that a signal has interrupted, on the thread itself.
#if defined(__x86_64__)

static inline void *arch_context_pc(const ucontext_t *context)
{
    return (void *)context->uc_mcontext.gregs[REG_RIP];
}

// Whether a system call has just returned. The instruction leaves its return address in rcx.
static inline bool arch_context_follows_system_call(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_RCX] == context->uc_mcontext.gregs[REG_RIP];
}

static inline void arch_context_registers(const ucontext_t *context, struct arch_registers *ret)
{
    static const uint8_t places[ARCH_GENERAL_REGISTERS] = {
        REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
        REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    const mcontext_t *machine = &context->uc_mcontext;
    *ret = (struct arch_registers){.flags = (uint32_t)machine->gregs[REG_EFL]};
    __asm__("mov %%fs:0,%0" : "=r"(ret->thread_pointer));
    for (int at = 0; at < ARCH_GENERAL_REGISTERS; at++)
        ret->general[at] = (uint64_t)machine->gregs[places[at]];
    if (!machine->fpregs)
        return;
    ret->float_status = machine->fpregs->mxcsr;
    for (int vector = 0; vector < 16; vector++) {
        const uint32_t *words = machine->fpregs->_xmm[vector].element;
        arch_note_subnormals(ret, vector, (uint64_t)words[1] << 32 | words[0]);
        arch_note_subnormals(ret, vector, (uint64_t)words[3] << 32 | words[2]);
    }
}

#else

static inline void *arch_context_pc(const ucontext_t *context)
{
    return (void *)context->uc_mcontext.pc;
}

// The instruction before the first of a page may not be mapped.
static inline bool arch_context_follows_system_call(const ucontext_t *context)
{
    const uint32_t svc = 0xd4000001, *pc = arch_context_pc(context);
    return (uintptr_t)pc % 4096 != 0 && pc[-1] == svc;
}

static inline void arch_context_registers(const ucontext_t *context, struct arch_registers *ret)
{
    const mcontext_t *machine = &context->uc_mcontext;
    *ret = (struct arch_registers){.flags = (uint32_t)machine->pstate};
    __asm__("mrs %0, tpidr_el0" : "=r"(ret->thread_pointer));
    for (int at = 0; at < 31; at++)
        ret->general[at] = machine->regs[at];
    ret->general[31] = machine->sp;
    // The kernel's fpsimd_context, which is the first of the records here.
    const struct __attribute__((may_alias)) {
        uint32_t magic, size, fpsr, fpcr;
        uint64_t halves[64];
    } *vectors = (const void *)machine->__reserved;
    if (vectors->magic != 0x46508001)
        return;
    ret->float_status = vectors->fpsr;
    for (int half = 0; half < 64; half++)
        arch_note_subnormals(ret, half / 2, vectors->halves[half]);
}

#endif
