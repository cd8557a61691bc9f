// Runs ten instances of a region, and ends in the way that its last argument names: inside an
// eleventh, unless there is another argument before it.
#include "truth.h"

#include <omp.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static void end(const char *way)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    fflush(stdout);
    if (strcmp(way, "exit") == 0)
        exit(3);
    if (strcmp(way, "_exit") == 0)
        _exit(3);
    if (strcmp(way, "_Exit") == 0)
        _Exit(3);
    if (strcmp(way, "quick_exit") == 0)
        quick_exit(3);
    raise(strcmp(way, "kill") == 0 ? SIGKILL : SIGSEGV);
}

NOINLINE static void work(const char *way)
{
    static double inside_s;
#pragma omp parallel num_threads(2)
    {
        double spent = BURN_WALL(way ? 0.1 : 0.01);
        if (omp_get_thread_num() == 0)
            inside_s += spent;
        if (way && omp_get_thread_num() == 0) {
            truth("inside_s", inside_s);
            end(way);
        }
        if (way)
            pause();
    }
}

int main(int count, char **arguments)
{
    omp_get_max_threads();
    truth("began_s", wall_s());
    for (int instance = 0; instance < 10; instance++)
        work(NULL);
    (count > 2 ? end : work)(arguments[count - 1]);
}
