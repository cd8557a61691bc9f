// Programs that start other processes, or rearrange their descriptors. Each prints what it sees.
#define _GNU_SOURCE
#include "bare_fork.h"
#include "scenarios.h"

#include <fcntl.h>
#include <omp.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static int status_of(pid_t child)
{
    int status;
    CHECK(waitpid(child, &status, 0) == child);
    return status;
}

NOINLINE static void in_child(void)
{
    BURN_FOR_SAMPLES();
}

static void forks_with(pid_t (*make_child)(void))
{
    pthread_t other = start_thread(busy_thread, NULL);
    busy();
    pid_t child = make_child();
    if (child == 0) {
        in_child();
        exit(3);
    }
    SHOW(status_of(child));
    join_thread(other);
}

static void forks(void)
{
    forks_with(fork);
}

static void forks_without_handlers(void)
{
#if __GLIBC_PREREQ(2, 34)
    forks_with(_Fork);
#else
    forks_with(fork);
#endif
}

// With libgomp and a team of one, the child can leave the region and open others.
static void forks_in_region(void)
{
    pid_t child = -1;
    int sum = 0;
#pragma omp parallel num_threads(1)
#pragma omp for schedule(dynamic)
    for (int at = 0; at < 4; at++) {
#pragma omp critical
        if (at == 1)
            child = fork();
#pragma omp task shared(sum)
        sum += at;
    }
#pragma omp parallel num_threads(2)
    busy();
    if (child != 0)
        SHOW(status_of(child));
    SHOW(sum);
}

// Of the two runtimes, only LLVM's can make a team in a fork child.
static void forks_between_regions(void)
{
#pragma omp parallel num_threads(2)
    busy();
    pid_t child = fork();
    if (child == 0) {
#pragma omp parallel num_threads(2)
        in_child();
        exit(0);
    }
    SHOW(status_of(child));
}

// The runtime ends its workers each time, and starts again at the next region.
static void restarts_runtime(void)
{
    for (int round = 0; round < 3; round++) {
#pragma omp parallel num_threads(2)
        BURN_CPU(0.002);
        SHOW(omp_pause_resource_all(omp_pause_soft));
    }
}

// Copying so many page tables takes many sampling periods, and a signal makes it start over.
static void forks_slowly(void)
{
    enum { MAPPINGS = 8000, PAGE = 4096 };
    for (int at = 0; at < MAPPINGS; at++) {
        int protection = PROT_READ | (at % 2 ? PROT_WRITE : 0);
        CHECK(mmap(NULL, PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) !=
              MAP_FAILED);
    }
    pid_t (*const ways[])(void) = {fork, fork_by_instruction};
    for (int way = 0; way < 2; way++) {
        pid_t child = ways[way]();
        if (child == 0)
            _exit(way);
        SHOW(status_of(child));
    }
    SHOW(system("exit 2"));
    busy();
}

static void forks_as_another_user(void)
{
    CHECK(setuid(65534) == 0);
    forks();
}

static void vforks(void)
{
    sigset_t all, mask;
    sigfillset(&all);
    pid_t child = vfork();
    if (child == 0) {
        signal(SIGURG, SIG_IGN);
        sigprocmask(SIG_SETMASK, &all, NULL);
        execl("/no/such/program", "program", NULL);
        execl(program_path, program_path, "shows_mask", NULL);
        _exit(1);
    }
    SHOW(status_of(child));
    sigprocmask(SIG_BLOCK, NULL, &mask);
    SHOW(sigismember(&mask, SIGURG));
    SHOW(signal(SIGURG, SIG_DFL));
    busy();
}

static void shows_mask(void)
{
    sigset_t mask, pending;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    sigemptyset(&pending);
    sigpending(&pending);
    SHOW(sigismember(&mask, SIGURG));
    SHOW(sigisemptyset(&pending));
    SHOW(signal(SIGURG, SIG_DFL));
}

static void spawn_each_way(void)
{
    char *arguments[] = {program_path, "shows_mask", NULL}, *bare[] = {NULL}, line[100];
    pid_t child;
    CHECK(posix_spawn(&child, program_path, NULL, NULL, arguments, environ) == 0);
    SHOW(status_of(child));
    CHECK(posix_spawnp(&child, program_path, NULL, NULL, arguments, bare) == 0);
    SHOW(status_of(child));
    SHOW(system("exec env -i grep SigBlk /proc/self/status"));
    FILE *output = popen("exec env -i grep SigBlk /proc/self/status", "r");
    fputs(fgets(line, sizeof line, output), stdout);
    SHOW(pclose(output));
}

static void block_all(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
}

static void spawns(void)
{
    spawn_each_way();
    block_all();
    spawn_each_way();
    busy();
}

// The new program has no agent, so it would die of any signal that it had not expected.
static void execs(void)
{
    block_all();
    signal(SIGURG, SIG_IGN);
    SHOW(execlp("no-such-program", "program", "argument", NULL));
    SHOW(errno);
    busy();
    execle(program_path, program_path, "shows_mask", NULL, (char *[]){"ONLY=this", NULL});
}

static void execs_recorded(void)
{
    in_child();
    execv(program_path, (char *[]){program_path, "closes_all", NULL});
}

static void closes_all(void)
{
    SHOW(open("/dev/null", O_RDONLY));
    for (int file = 3; file < 1024; file++)
        close(file);
    busy();
    SHOW(open("/dev/null", O_RDONLY));
}

static void *returns(void *unused)
{
    return unused;
}

static void *churns_threads(void *done)
{
    while (!*(atomic_bool *)done)
        join_thread(start_thread(returns, NULL));
    return NULL;
}

// Each starting or ending thread has the agent use the lowest free descriptor for a moment.
static void replaces_descriptors(void)
{
    atomic_bool done = false;
    int original = open("/dev/null", O_RDONLY), lost = 0;
    pthread_t churner = start_thread(churns_threads, &done);
    for (double began = wall_s(); wall_s() - began < 0.1;) {
        lost += dup2(original, original + 1) < 0;
        BURN_STEPS(5000);
        lost += fcntl(original + 1, F_GETFL) != fcntl(original, F_GETFL);
        close(original + 1);
        BURN_STEPS(5000);
    }
    done = true;
    join_thread(churner);
    SHOW(lost);
    busy();
}

static void takes_every_descriptor(void)
{
    int ends[2];
    CHECK(pipe2(ends, O_NONBLOCK) == 0 && write(ends[1], "the program's own", 17) == 17);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){4200, 4200});
    for (int file = ends[1] + 1; dup2(ends[0], file) >= 0;)
        file++;
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1)
        busy();
    SHOW(read(ends[0], (char[32]){0}, 32));
}

SCENARIOS(SCENARIO(forks), SCENARIO(forks_without_handlers), SCENARIO(forks_in_region),
          SCENARIO(forks_between_regions), SCENARIO(restarts_runtime), SCENARIO(forks_slowly),
          SCENARIO(forks_as_another_user), SCENARIO(vforks), SCENARIO(shows_mask), SCENARIO(spawns),
          SCENARIO(execs), SCENARIO(execs_recorded), SCENARIO(closes_all),
          SCENARIO(replaces_descriptors), SCENARIO(takes_every_descriptor))
