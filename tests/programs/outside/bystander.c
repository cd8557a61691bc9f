// Does things that a tracer can disturb until its input ends, and fails if one was disturbed.
// Each "t" on its input starts a thread. With the argument "masked", all signals are blocked.
#include "truth.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

static volatile sig_atomic_t handled, finished;

static void require(int holds, const char *what)
{
    if (!holds) {
        puts(what);
        exit(1);
    }
}

static void count_signal(int number)
{
    (void)number;
    handled++;
}

// epoll_wait is never restarted by the kernel.
NOINLINE static void *wait_briefly(void *masked)
{
    int waiter = epoll_create1(0), raised = 0;
    struct epoll_event event;
    while (!finished) {
        BURN_WALL(0.0002);
        require(epoll_wait(waiter, &event, 1, 1) == 0, "epoll_wait was interrupted");
        sigset_t pending;
        sigpending(&pending);
        require(!sigismember(&pending, SIGWINCH), "a signal is pending");
        if (!masked)
            raised += raise(SIGURG) == 0;
        require(handled == raised, "a signal was lost or added");
    }
    return NULL;
}

NOINLINE static void *latecomer(void *unused)
{
    BURN_CPU(0.1);
    puts("done");
    fflush(stdout);
    return unused;
}

int main(int count, char **arguments)
{
    char *masked = count > 1 && strcmp(arguments[1], "masked") == 0 ? arguments[1] : NULL;
    sigset_t all;
    sigfillset(&all);
    if (masked)
        sigprocmask(SIG_BLOCK, &all, NULL);
    signal(SIGURG, count_signal);
    signal(SIGWINCH, count_signal);
    pthread_t thread, late;
    pthread_create(&thread, NULL, wait_briefly, masked);
    puts("running");
    fflush(stdout);

    int input = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    epoll_ctl(input, EPOLL_CTL_ADD, STDIN_FILENO, &event);
    for (char letter = 0;;) {
        require(epoll_wait(input, &event, 1, -1) == 1, "the long epoll_wait was interrupted");
        if (read(STDIN_FILENO, &letter, 1) != 1)
            break;
        if (letter == 't')
            pthread_create(&late, NULL, latecomer, NULL);
    }
    finished = 1;
    pthread_join(thread, NULL);
}
