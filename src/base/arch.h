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

// Defines `name`, which calls `observer(first, second, third argument, return address)` and jumps
// to the function that it returns, with all integer arguments and the stack as they came.
#define ARCH_OBSERVING_STUB(name, observer)                                              \
    __asm__(".pushsection .text\n.globl " name "\n.type " name ",@function\n" name ":\n" \
            ".cfi_startproc\nendbr64\nsub $56,%rsp\n.cfi_adjust_cfa_offset 56\n"         \
            "mov %rdi,(%rsp)\nmov %rsi,8(%rsp)\nmov %rdx,16(%rsp)\nmov %rcx,24(%rsp)\n"  \
            "mov %r8,32(%rsp)\nmov %r9,40(%rsp)\nmov %rax,48(%rsp)\n"                    \
            "mov 56(%rsp),%rcx\ncall " observer "\nmov %rax,%r11\n"                      \
            "mov (%rsp),%rdi\nmov 8(%rsp),%rsi\nmov 16(%rsp),%rdx\nmov 24(%rsp),%rcx\n"  \
            "mov 32(%rsp),%r8\nmov 40(%rsp),%r9\nmov 48(%rsp),%rax\n"                    \
            "add $56,%rsp\n.cfi_adjust_cfa_offset -56\njmp *%r11\n"                      \
            ".cfi_endproc\n.size " name ",.-" name "\n.popsection")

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

#define ARCH_OBSERVING_STUB(name, observer)                                                  \
    __asm__(".pushsection .text\n.globl " name "\n.type " name ",%function\n" name ":\n"     \
            ".cfi_startproc\nhint 34\nstp x29,x30,[sp,-80]!\n.cfi_def_cfa_offset 80\n"       \
            ".cfi_offset 29,-80\n.cfi_offset 30,-72\n"                                       \
            "stp x0,x1,[sp,16]\nstp x2,x3,[sp,32]\nstp x4,x5,[sp,48]\nstp x6,x7,[sp,64]\n"   \
            "mov x3,x30\nbl " observer "\nmov x16,x0\n"                                      \
            "ldp x0,x1,[sp,16]\nldp x2,x3,[sp,32]\nldp x4,x5,[sp,48]\nldp x6,x7,[sp,64]\n"   \
            "ldp x29,x30,[sp],80\n.cfi_def_cfa_offset 0\n.cfi_restore 29\n.cfi_restore 30\n" \
            "br x16\n.cfi_endproc\n.size " name ",.-" name "\n.popsection")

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
