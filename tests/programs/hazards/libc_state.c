// Programs that depend on the state of libc, the loader or the CPU. Each prints what it sees.
#define _GNU_SOURCE
#include "scenarios.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fenv.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void keeps_errors(void)
{
    CHECK(!dlopen("/no/such/library.so", RTLD_NOW));
    errno = EDOM;
    busy();
    sigprocmask(SIG_BLOCK, NULL, &(sigset_t){0});
    signal(SIGURG, SIG_DFL);
    dup2(1, 1);
    SHOW(errno);
    join_thread(start_thread(busy_thread, NULL));
    puts(dlerror());
    SHOW(dlerror());
}

static void *allocates(void *unused)
{
    void *frames[16];
    for (double began = cpu_s(); cpu_s() - began < 0.08;) {
        for (size_t size = 16; size < 1 << 20; size *= 2)
            free(*(void *volatile *)&(void *){malloc(size)});
        backtrace(frames, 16);
    }
    return unused;
}

static void *loads(void *path)
{
    for (double began = cpu_s(); cpu_s() - began < 0.08;)
        CHECK(dlclose(dlopen(path, RTLD_NOW)) == 0);
    return NULL;
}

static void hammers_libc(void)
{
    pthread_t threads[] = {start_thread(allocates, NULL), start_thread(loads, operands[0]),
                           start_thread(loads, operands[1])};
    for (int round = 0; round < 20; round++) {
        pid_t child = fork();
        if (child == 0)
            _exit(0);
        int status;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    for (int at = 0; at < 3; at++)
        join_thread(threads[at]);
    busy();
}

// Each plug-in takes the addresses that the previous one left.
static void reloads(void)
{
    for (char **path = operands; *path; path++) {
        void *plugin = dlopen(*path, RTLD_NOW);
        CHECK(plugin && chdir("/") == 0);
        join_thread(start_thread(dlsym(plugin, "run"), NULL));
        dlclose(plugin);
    }
}

static void leaves_heap_alone(void)
{
    join_thread(start_thread(busy_thread, NULL));
    struct mallinfo heap = mallinfo();
    SHOW(heap.arena);
    // Each thread's table of TLS blocks has one more entry, for the agent.
    SHOW(heap.uordblks / 1024);
}

static void traps_floating_point(void)
{
    // busy() computes with doubles, but an integer loop raises nothing.
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_ALL_EXCEPT);
    for (clock_t began = clock(); clock() - began < CLOCKS_PER_SEC / 20;)
        BURN_STEPS(100000);
    int raised = fetestexcept(FE_ALL_EXCEPT);
    fedisableexcept(FE_ALL_EXCEPT);
    SHOW(raised);
    busy();
}

static void leaves_runtime_alone(void)
{
    cpu_set_t allowed;
    busy();
    sched_getaffinity(0, sizeof allowed, &allowed);
    SHOW(CPU_COUNT(&allowed));
    SHOW(dlopen("libgomp.so.1", RTLD_LAZY | RTLD_NOLOAD) ||
         dlopen("libomp.so.5", RTLD_LAZY | RTLD_NOLOAD));
}

static long resident_megabytes(void)
{
    long pages;
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(fscanf(file, "%*d %ld", &pages) == 1);
    fclose(file);
    return pages * sysconf(_SC_PAGESIZE) >> 20;
}

static void locks_memory(void)
{
    mlockall(MCL_CURRENT);
    SHOW(resident_megabytes() < 32);
    busy();
}

static void fills_address_space(void)
{
    SHOW(mmap(NULL, 400 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    busy();
}

// Generated code has no unwind data at all; this has some that points far outside the stack.
NOINLINE static void lies_about_frame(void)
{
    __asm__ volatile(".cfi_remember_state\n.cfi_def_cfa_offset 0x7ffffff0");
    BURN_CPU(0.05);
    __asm__ volatile(".cfi_restore_state");
}

static void wrong_unwind_data(void)
{
    lies_about_frame();
    busy();
}

SCENARIOS(SCENARIO(keeps_errors), SCENARIO(hammers_libc), SCENARIO(reloads),
          SCENARIO(leaves_heap_alone), SCENARIO(traps_floating_point),
          SCENARIO(leaves_runtime_alone), SCENARIO(locks_memory), SCENARIO(fills_address_space),
          SCENARIO(wrong_unwind_data))
