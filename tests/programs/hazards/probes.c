// Asks whether it has OpenMP or MPI, as a program does that can work without them.
#define _GNU_SOURCE
#include "scenarios.h"

#include <dlfcn.h>

typedef void function(void);
__attribute__((weak)) extern function MPI_Init, mpi_finalize_, GOMP_parallel, __kmpc_fork_call;

static function *volatile in_data = MPI_Init;

static void by_weak_reference(void)
{
    SHOW(MPI_Init != NULL);
    SHOW(mpi_finalize_ != NULL);
    SHOW(GOMP_parallel != NULL);
    SHOW(__kmpc_fork_call != NULL);
    SHOW(in_data != NULL);
    // The table that holds those addresses stays read-only.
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[512]; fgets(line, sizeof line, maps);)
        if (strstr(line, strrchr(program_path, '/')))
            printf("%.4s\n", strchr(line, ' ') + 1);
    busy();
}

static void look_up(const char *name)
{
    void *const handles[] = {RTLD_DEFAULT, RTLD_NEXT, dlopen(NULL, RTLD_LAZY)};
    for (int at = 0; at < 3; at++) {
        void *found = dlsym(handles[at], name);
        const char *message = dlerror();
        printf("%s: %s\n", name, found ? "found" : "absent");
        CHECK(found ? !message : message && strstr(message, name));
    }
}

static void by_dlsym(void)
{
    look_up("MPI_Init");
    look_up("omp_set_lock");
    look_up("GOMP_parallel");
    CHECK(dlopen("libgomp.so.1", RTLD_NOW | RTLD_GLOBAL));
    look_up("MPI_Init");
    look_up("GOMP_parallel");
    void (*parallel)(void *(*)(void *), void *, unsigned, unsigned) =
        dlsym(RTLD_DEFAULT, "GOMP_parallel");
    parallel(busy_thread, NULL, 2, 0);
}

SCENARIOS(SCENARIO(by_weak_reference), SCENARIO(by_dlsym))
