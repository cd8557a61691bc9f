// Prints one figure about the agent's own cost, chosen by the first argument.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

// The share of a second that passes in brief interruptions. Longer ones are other processes'.
__attribute__((noinline)) static double interrupted_share(int depth)
{
    if (depth > 0) {
        volatile double share = interrupted_share(depth - 1);
        return share;
    }
    double running = 0, interrupted = 0;
    for (double last = now_s(); running + interrupted < 0.5;) {
        double now = now_s();
        if (now - last < 1e-6)
            running += now - last;
        else if (now - last < 200e-6)
            interrupted += now - last;
        last = now;
    }
    return interrupted / (running + interrupted);
}

static void *returns(void *unused)
{
    return unused;
}

static void start_thread(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, returns, NULL);
    pthread_join(thread, NULL);
}

static void start_process(void)
{
    if (fork() == 0)
        _exit(0);
    wait(NULL);
}

static double seconds_each(void (*action)(void), int count)
{
    double began = now_s();
    for (int done = 0; done < count; done++)
        action();
    return (now_s() - began) / count;
}

static volatile int sink;

#define TEN(text) text text text text text text text text text text
#define REGION _Pragma("omp parallel") for (int step = 0; step < 20000; step++)(void) sink;

// Resident bytes after a thousand distinct regions have run for a while.
static double resident_bytes(void)
{
    for (double began = now_s(); now_s() - began < 3;) {
        TEN(TEN(TEN(REGION)))
    }
    double pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || fscanf(file, "%*f %lf", &pages) != 1)
        abort();
    fclose(file);
    return pages * (double)sysconf(_SC_PAGESIZE);
}

int main(int count, char **arguments)
{
    const char *figure = count > 1 ? arguments[1] : "";
    printf("%g\n", strcmp(figure, "interrupted") == 0 ? interrupted_share(20)
                   : strcmp(figure, "thread") == 0    ? seconds_each(start_thread, 1000)
                   : strcmp(figure, "fork") == 0      ? seconds_each(start_process, 200)
                                                      : resident_bytes());
}
