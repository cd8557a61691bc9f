// Makes a child in ways that run no fork handlers. The parent takes a mutex 7 times and the child
// 100 times, each in a region of its own.
#define _GNU_SOURCE
#include "bare_fork.h"
#include "scenarios.h"

#include <sched.h>
#include <stdint.h>
#include <sys/wait.h>
#include <unistd.h>

NOINLINE static int takes_mutex(void *times)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
#pragma omp parallel num_threads(1)
    for (long at = 0; at < (long)times; at++) {
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
    }
    return 0;
}

static void finish_parent(pid_t child)
{
    int status;
    takes_mutex((void *)7);
    CHECK(waitpid(child, &status, 0) == child);
    SHOW(status);
}

static void finish_child(void)
{
    // After a long stretch, a hook asks the kernel about the thread.
    sleep_s(0.002);
    takes_mutex((void *)100);
    join_thread(start_thread(busy_thread, NULL));
    exit(3);
}

// Both leave the region in which the child was made.
NOINLINE static void forks_with(pid_t (*make_child)(void))
{
    pid_t child = -1;
#pragma omp parallel num_threads(1)
    child = make_child();
    if (child == 0)
        finish_child();
    finish_parent(child);
}

static pid_t call_clone(void)
{
    return (pid_t)syscall(SYS_clone, SIGCHLD, 0L, 0L, 0L, 0L);
}

static pid_t call_fork(void)
{
#ifdef SYS_fork
    return (pid_t)syscall(SYS_fork);
#else
    return call_clone();
#endif
}

// Programs ask whether the kernel has this call by passing it nonsense. Containers often forbid it.
static pid_t call_clone3(void)
{
    enum { CLONE3 = 435 };
    uint64_t arguments[8] = {[4] = SIGCHLD};
    SHOW(syscall(CLONE3, NULL, 0L));
    SHOW(syscall(CLONE3, 8L, sizeof arguments));
    SHOW(errno);
    pid_t child = (pid_t)syscall(CLONE3, arguments, sizeof arguments);
    return child < 0 ? call_clone() : child;
}

static pid_t call_clone_sharing_files(void)
{
    return (pid_t)syscall(SYS_clone, CLONE_FILES | SIGCHLD, 0L, 0L, 0L, 0L);
}

static void by_fork_call(void)
{
    forks_with(call_fork);
}

static void by_clone_call(void)
{
    forks_with(call_clone);
}

static void by_clone3_call(void)
{
    forks_with(call_clone3);
}

static void sharing_files(void)
{
    forks_with(call_clone_sharing_files);
}

// This child does share its parent's records, so the two take turns.
static void by_instruction(void)
{
    pid_t child = fork_by_instruction();
    if (child == 0)
        finish_child();
    CHECK(waitid(P_PID, (id_t)child, &(siginfo_t){0}, WEXITED | WNOWAIT) == 0);
    finish_parent(child);
}

static void by_clone_function(void)
{
    static _Alignas(16) char stack[1 << 16];
    finish_parent(clone(takes_mutex, stack + sizeof stack, SIGCHLD, (void *)100));
}

SCENARIOS(SCENARIO(by_fork_call), SCENARIO(by_clone_call), SCENARIO(by_clone3_call),
          SCENARIO(sharing_files), SCENARIO(by_instruction), SCENARIO(by_clone_function))
