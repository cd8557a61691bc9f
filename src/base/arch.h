// What differs between x86-64 and aarch64, outside the unwinder's registers.
#pragma once

#include <stdint.h>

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
};
