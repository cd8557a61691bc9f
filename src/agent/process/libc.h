// The libc functions that the agent wraps to keep out of the program's way, and the real ones
// behind them.
#pragma once

#include "agent/agent.h"

#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <unistd.h>

#define LIBC_FUNCTIONS(X) \
    X(pthread_create)     \
    X(thrd_create)        \
    X(dlclose)            \
    X(confstr)            \
    X(_Fork)              \
    X(clone)              \
    X(syscall)            \
    X(_exit)              \
    X(execve)             \
    X(execvpe)            \
    X(fexecve)            \
    X(posix_spawn)        \
    X(posix_spawnp)       \
    X(system)             \
    X(popen)              \
    X(close)              \
    X(close_range)        \
    X(closefrom)          \
    X(dup2)               \
    X(dup3)               \
    X(sigaction)          \
    X(signal)             \
    X(__sysv_signal)      \
    X(sigaltstack)        \
    X(sigprocmask)        \
    X(pthread_sigmask)    \
    X(sigtimedwait)       \
    X(sigsuspend)         \
    X(ppoll)              \
    X(pselect)            \
    X(epoll_pwait)

// Older headers lack these three, and older libraries too: check REAL() before calling it.
#if !__GLIBC_PREREQ(2, 34)
pid_t _Fork(void);
int close_range(unsigned first, unsigned last, int flags);
void closefrom(int first);
#endif

#define AS_ENUM(name) LIBC_##name,
enum libc_function { LIBC_FUNCTIONS(AS_ENUM) LIBC_FUNCTION_COUNT };
#undef AS_ENUM

// Works before the agent has started, and is safe in a signal handler after libc_find_all.
void *libc_function(enum libc_function function);
// NULL rather than looking it up.
void *libc_function_if_found(enum libc_function function);
// A later look-up could clear the message that dlerror holds for the program.
void libc_find_all(void);
// _dl_find_object, or NULL before glibc 2.35.
void *libc_object_finder(void);

#define REAL(name) ((__typeof__(&(name)))libc_function(LIBC_##name))
#ifdef AGENT_STATIC
#define WRAPPER(name) __wrap_##name
#define WRAPPER_SYMBOL(name) "__wrap_" #name
#else
#define WRAPPER(name) name
#define WRAPPER_SYMBOL(name) #name
#endif
