// Programs that use signals, or would notice one. Each prints what it sees.
#define _GNU_SOURCE
#include "scenarios.h"

#include <poll.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

static volatile sig_atomic_t caught[NSIG], last_code;

static void count_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    caught[number]++;
    last_code = info->si_code;
}

static void handle(int number, int flags)
{
    sigaction(number,
              &(struct sigaction){.sa_sigaction = count_signal, .sa_flags = SA_SIGINFO | flags},
              NULL);
}

static sigset_t block_all(void)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    return all;
}

static int is_blocked(int number)
{
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    return sigismember(&mask, number);
}

// Most of this thread's CPU time passes in the kernel, on its way into and out of a sleep.
static void sleeps(void)
{
    struct timespec brief = {0, 1000};
    sigset_t none;
    sigemptyset(&none);
    sem_t never;
    sem_init(&never, 0, 0);
    int poller = epoll_create1(0), interrupted = 0;
    for (double began = cpu_s(); cpu_s() - began < 0.06;) {
        interrupted += nanosleep(&brief, NULL) != 0;
        interrupted += ppoll(NULL, 0, &brief, &none) != 0;
        interrupted += poll(NULL, 0, 0) != 0;
        interrupted += select(0, NULL, NULL, NULL, &(struct timeval){0, 1}) != 0;
        interrupted += epoll_pwait(poller, &(struct epoll_event){0}, 1, 0, &none) != 0;
        interrupted += sem_timedwait(&never, &brief) != 0 && errno == EINTR;
    }
    SHOW(interrupted);
    busy();
}

static void own_profiling_timer(void)
{
    handle(SIGPROF, SA_RESTART);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 5000}, {0, 5000}}, NULL);
    while (caught[SIGPROF] < 5)
        busy();
    SHOW(last_code);
}

static void resets_all(void)
{
    for (int number = 1; number < SIGRTMIN - 2; number++)
        SHOW(signal(number, SIG_DFL));
    busy();
    SHOW(signal(SIGURG, SIG_IGN));
    SHOW(__sysv_signal(SIGURG, SIG_DFL));
}

static void catches_all(void)
{
    for (int number = 1; number < NSIG; number++)
        handle(number, 0);
    busy();
    for (int number = 1; number < NSIG; number++)
        CHECK(caught[number] == 0);
}

static void own_handler(void)
{
    struct sigaction seen;
    raise(SIGURG);
    handle(SIGURG, SA_RESETHAND);
    sigaction(SIGURG, NULL, &seen);
    SHOW(seen.sa_sigaction == count_signal);
    busy();
    kill(getpid(), SIGURG);
    raise(SIGURG);
    SHOW(caught[SIGURG]);
    SHOW(last_code);
    sigaction(SIGURG, NULL, &seen);
    SHOW(seen.sa_handler);
}

static void own_signal_waits(void)
{
    sigset_t pending, none;
    sigemptyset(&none);
    handle(SIGURG, 0);
    sigset_t all = block_all();
    sigqueue(getpid(), SIGURG, (union sigval){0});
    sigemptyset(&pending);
    sigpending(&pending);
    SHOW(sigismember(&pending, SIGURG));
    SHOW(caught[SIGURG]);
    SHOW(sigsuspend(&none));
    SHOW(caught[SIGURG]);
    SHOW(last_code);
    raise(SIGURG);
    SHOW(sigwaitinfo(&all, NULL));
    raise(SIGURG);
    struct signalfd_siginfo taken = {0};
    SHOW(read(signalfd(-1, &all, SFD_NONBLOCK), &taken, sizeof taken));
    SHOW(taken.ssi_code);
    raise(SIGURG);
    SHOW(is_blocked(SIGURG));
    sigprocmask(SIG_SETMASK, &none, NULL);
    SHOW(caught[SIGURG]);
    busy();
}

static void *inherits_mask(void *all)
{
    SHOW(is_blocked(SIGURG));
    busy();
    SHOW(sigtimedwait(all, NULL, &(struct timespec){0}));
    return NULL;
}

static void blocks_all(void)
{
    sigset_t all = block_all(), pending;
    int file = signalfd(-1, &all, SFD_NONBLOCK), number;
    join_thread(start_thread(inherits_mask, &all));
    busy();
    sigemptyset(&pending);
    sigpending(&pending);
    SHOW(sigisemptyset(&pending));
    SHOW(read(file, &(struct signalfd_siginfo){0}, sizeof(struct signalfd_siginfo)));
    kill(getpid(), SIGTERM);
    sigwait(&all, &number);
    SHOW(number);
}

static void blocks_unseen(void)
{
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    busy();
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, 8);
    BURN_CPU(0.01);
    SHOW(ppoll(NULL, 0, &(struct timespec){0, 1000}, &none));
    SHOW(sigtimedwait(&all, NULL, &(struct timespec){0}));
}

static sigjmp_buf recovery;

static void *unblocks_unseen(void *unused)
{
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &(long){0}, NULL, 8);
    raise(SIGURG);
    SHOW(caught[SIGURG]);
    busy();
    return unused;
}

// Go's runtime starts its threads in the first of these ways, and hangs without its SIGURG.
static void opens_unseen(void)
{
    handle(SIGURG, 0);
    if (!sigsetjmp(recovery, 1)) {
        block_all();
        join_thread(start_thread(unblocks_unseen, NULL));
        siglongjmp(recovery, 1);
    }
    SHOW(is_blocked(SIGURG));
    raise(SIGURG);
    SHOW(caught[SIGURG]);
    if (!sigsetjmp(recovery, 1)) {
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, SIGURG);
        sigprocmask(SIG_BLOCK, &only, NULL);
        SHOW(is_blocked(SIGURG));
        siglongjmp(recovery, 1);
    }
    raise(SIGURG);
    SHOW(caught[SIGURG]);
}

static void saves_mask(int number)
{
    (void)number;
    sigset_t all, saved;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &saved);
    sigprocmask(SIG_SETMASK, &saved, NULL);
}

static void masks_in_handler(void)
{
    struct sigaction action = {.sa_handler = saves_mask};
    sigfillset(&action.sa_mask);
    sigaction(SIGUSR1, &action, NULL);
    raise(SIGUSR1);
    SHOW(is_blocked(SIGURG));
    busy();
}

static void replaces_unseen(void)
{
    busy();
    long default_action[4] = {0};
    syscall(SYS_rt_sigaction, SIGURG, default_action, NULL, 8);
    BURN_CPU(0.02);
}

static void recover(int number)
{
    siglongjmp(recovery, number);
}

static void handles_faults(void)
{
    static char stack[1 << 16];
    volatile char *forbidden = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_handler = recover, .sa_flags = SA_ONSTACK};
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGSEGV, NULL, &action);
    SHOW(sigismember(&action.sa_mask, SIGURG));
    for (double began = cpu_s(); cpu_s() - began < 0.02;)
        if (!sigsetjmp(recovery, 1))
            *forbidden = 0;
    busy();
}

SCENARIOS(SCENARIO(sleeps), SCENARIO(own_profiling_timer), SCENARIO(resets_all),
          SCENARIO(catches_all), SCENARIO(own_handler), SCENARIO(own_signal_waits),
          SCENARIO(blocks_all), SCENARIO(blocks_unseen), SCENARIO(opens_unseen),
          SCENARIO(masks_in_handler), SCENARIO(replaces_unseen), SCENARIO(handles_faults))
