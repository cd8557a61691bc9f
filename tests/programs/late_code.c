// Loads an OpenMP plug-in in ways that hide it, and runs it.
//
// Usage: late_code MODE PLUGIN..., where MODE is a list of the words tested for below.
#define _GNU_SOURCE
#include "truth.h"

#ifdef PLUGIN
#include <omp.h>
#include <pthread.h>

NOINLINE static double PLUGIN(double seconds)
{
    return BURN_CPU(seconds); // the work
}

// Gives the CPU time that the work took.
double run(void)
{
    double work_s = 0;
    omp_lock_t lock;
    omp_init_lock(&lock);
    for (int step = 0; step < 5; step++) {
#pragma omp parallel num_threads(2) // the region
        {
            double own_s = PLUGIN(0.02);
#pragma omp barrier
            omp_set_lock(&lock);
            work_s += own_s;
            omp_unset_lock(&lock);
        }
    }
    return work_s;
}

#ifdef EARLY_THREAD
static void *work_early(void *unused)
{
    PLUGIN(0.4);
    return unused;
}

__attribute__((constructor)) static void start_early(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, work_early, NULL);
    pthread_join(thread, NULL);
}
#endif

#else
#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

// By the time that this returns, nothing but the mappings is left of a copy.
static void *load(const char *mode, const char *original)
{
    int flags =
        (strstr(mode, "lazy") ? RTLD_LAZY : RTLD_NOW) | (strstr(mode, "deep") ? RTLD_DEEPBIND : 0);
    if (!strstr(mode, "unlink") && !strstr(mode, "memfd"))
        return dlopen(original, flags);
    char path[64] = "./copyXXXXXX";
    int copy = strstr(mode, "unlink") ? mkstemp(path) : memfd_create("plugin", 0);
    sendfile(copy, open(original, O_RDONLY), NULL, 1 << 24);
    if (strstr(mode, "memfd"))
        snprintf(path, sizeof path, "/proc/self/fd/%d", copy);
    void *plugin = dlopen(path, flags);
    if (strstr(mode, "unlink"))
        unlink(path);
    dup2(STDIN_FILENO, copy);
    return plugin;
}

int main(int count, char **arguments)
{
    double work_s[2] = {0};
    for (int at = 0; at < 2 && at + 2 < count; at++) {
        void *plugin = load(arguments[1], arguments[at + 2]);
        if (!plugin)
            return fputs(dlerror(), stderr), 1;
        if (strstr(arguments[1], "fork") && fork() != 0)
            return wait(NULL) < 0;
        work_s[at] = ((double (*)(void))dlsym(plugin, "run"))();
    }
    truth_list("work_s", work_s, 2);
    return 0;
}
#endif
