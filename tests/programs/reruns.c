// A program for `scale` and `tune`. Its work is sleep, so that its times hold on a busy machine.
//
//     reruns LOG [THREADS]
//
// Each run adds its settings to LOG. FAIL_ON and INTERRUPT_ON name a thread count at which it
// fails, or interrupts its process group as Ctrl-C does.
#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { PIECES = 12, PIECE_US = 10000 };

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "-";
}

static void load(void)
{
    usleep(4 * PIECE_US);
}

int main(int argc, char **argv)
{
    if (argc > 2)
        omp_set_num_threads((int)strtol(argv[2], NULL, 10));
    int threads = omp_get_max_threads();
    FILE *log = argc > 1 ? fopen(argv[1], "a") : NULL;
    if (!log)
        return 1;
    fprintf(log, "%d %s %s %s %c\n", threads, setting("OMP_PLACES"), setting("OMP_SCHEDULE"),
            getenv("LD_PRELOAD") ? "recorded" : "plain", getchar() == EOF ? '-' : '+');
    fclose(log);
    printf("loading the mesh\n");
    if (threads == strtol(setting("FAIL_ON"), NULL, 10)) {
        fprintf(stderr, "the mesh does not divide \033[2J by %d\n", threads);
        return 7;
    }
    if (threads == strtol(setting("INTERRUPT_ON"), NULL, 10))
        kill(0, SIGINT);
    load();
#pragma omp parallel for schedule(runtime)
    for (int piece = 0; piece < PIECES; piece++)
        usleep(piece < PIECES / 2 ? 3 * PIECE_US : 100);
    return 0;
}
