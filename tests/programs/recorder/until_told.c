// Opens regions until its input ends, and answers each line with its pid, how many instances have
// ended, and how many of each signal have come.
#include "truth.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

static volatile sig_atomic_t received[NSIG];

static void count_signal(int number)
{
    received[number]++;
}

NOINLINE static void step(void)
{
#pragma omp parallel num_threads(2)
    BURN_CPU(0.0005);
}

int main(void)
{
    static const int counted[] = {SIGINT, SIGTERM, SIGUSR1, SIGHUP};
    for (int at = 0; at < 4; at++)
        sigaction(counted[at], &(struct sigaction){.sa_handler = count_signal}, NULL);
    for (int instances = 1;; instances++) {
        step();
        if (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 4) <= 0)
            continue;
        char request;
        if (read(STDIN_FILENO, &request, 1) != 1)
            return 0;
        printf("{\"pid\": %d, \"instances\": %d, \"SIGINT\": %d, \"SIGTERM\": %d, \"SIGUSR1\": %d, "
               "\"SIGHUP\": %d}\n",
               getpid(), instances, received[SIGINT], received[SIGTERM], received[SIGUSR1],
               received[SIGHUP]);
        fflush(stdout);
    }
}
