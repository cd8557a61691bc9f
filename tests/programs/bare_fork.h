// Forks with the processor's own instruction, which no wrapper can see.
#pragma once

#include <signal.h>
#include <sys/syscall.h>
#include <sys/types.h>

static inline pid_t fork_by_instruction(void)
{
#if defined(__x86_64__)
    long result = SYS_fork;
    __asm__ volatile("syscall" : "+a"(result) : : "rcx", "r11", "memory");
#else
    register long result __asm__("x0") = SIGCHLD, stack __asm__("x1") = 0;
    register long number __asm__("x8") = SYS_clone;
    __asm__ volatile("svc 0" : "+r"(result) : "r"(stack), "r"(number) : "memory");
#endif
    return (pid_t)result;
}
