// Programs that look at their own state after OpenMP calls. Each prints what it sees.
#define _GNU_SOURCE
#include "scenarios.h"

#include <dlfcn.h>
#include <fenv.h>
#include <omp.h>
#include <sched.h>

// Calls no libc and computes with integers alone.
static void use_constructs(void)
{
    int sum = 0;
#pragma omp for schedule(dynamic)
    for (int at = 0; at < 2000; at++) {
#pragma omp critical
        BURN_STEPS(1000);
#pragma omp task shared(sum) if (0)
        sum += at;
    }
#pragma omp taskwait
}

// With one thread the runtime never sleeps, which could change errno by itself.
static void hooks_keep_errors(void)
{
    omp_get_max_threads();
    CHECK(!dlopen("/no/such/library.so", RTLD_NOW));
    errno = EDOM;
#pragma omp parallel num_threads(1)
    use_constructs();
    SHOW(errno);
    SHOW(dlerror() != NULL);
    busy();
}

static void hooks_raise_no_exception(void)
{
    int raised = 0;
#pragma omp parallel num_threads(2)
    feclearexcept(FE_ALL_EXCEPT);
    for (int instance = 0; instance < 20; instance++) {
#pragma omp parallel num_threads(2)
        use_constructs();
    }
#pragma omp parallel num_threads(2) reduction(| : raised)
    raised |= fetestexcept(FE_ALL_EXCEPT);
    SHOW(raised);
    busy();
}

static void binds_threads(void)
{
    SHOW(omp_get_num_procs());
    SHOW(omp_get_max_threads());
#pragma omp parallel for ordered num_threads(2) schedule(static, 1)
    for (int thread = 0; thread < 2; thread++) {
        cpu_set_t allowed;
        sched_getaffinity(0, sizeof allowed, &allowed);
#pragma omp ordered
        printf("place %d, %d CPUs\n", omp_get_place_num(), CPU_COUNT(&allowed));
    }
    busy();
}

SCENARIOS(SCENARIO(hooks_keep_errors), SCENARIO(hooks_raise_no_exception), SCENARIO(binds_threads))
