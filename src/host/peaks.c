#include "host/peaks.h"

#include "base/index.h"
#include "base/monotonic.h"
#include "host/peak_kernels.h"
#include "host/system_file.h"

#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

enum { ROUNDS = 4, STACK_BYTES = 1 << 18 };

// Each makes a round last from 0.1 to 1 ms.
enum { LEAST_ROUND_BYTES = 16 << 20, ARITHMETIC_PASSES = 100000 };

static bool read_cache_file(char text[static 32], int cpu, int cache, const char *name)
{
    return system_file_read(text, 32, "/sys/devices/system/cpu/cpu%d/cache/index%d/%s", cpu, cache,
                            name) > 0;
}

double peaks_cache_bytes(struct cpu_list cpus, int level)
{
    SCOPED(index_deinit) struct index counted = {0};
    double bytes = 0;
    char text[32];
    for (const int *cpu = cpus.numbers; cpu < cpus.numbers + cpus.count; cpu++)
        for (int cache = 0; read_cache_file(text, *cpu, cache, "level"); cache++) {
            if (strtol(text, NULL, 10) != level || !read_cache_file(text, *cpu, cache, "type") ||
                strncmp(text, "Instruction", strlen("Instruction")) == 0 ||
                !read_cache_file(text, *cpu, cache, "shared_cpu_list"))
                continue;
            bool is_new;
            index_add_string(&counted, text, &is_new);
            if (is_new && read_cache_file(text, *cpu, cache, "size"))
                bytes += 1024 * strtod(text, NULL);
        }
    return bytes;
}

struct peak_team {
    size_t size;
    size_t bytes_each; // 0 for arithmetic.
    atomic_size_t arrivals;
    atomic_bool failed;
};

struct member {
    struct peak_team *team;
    pthread_t thread;
    double began_s[ROUNDS], ended_s[ROUNDS];
    double amount; // In each round.
};

// Waking a thread takes as long as a round, so they spin. Gives false if a member has failed.
static bool meet(struct peak_team *team, size_t meeting)
{
    team->arrivals++;
    while (team->arrivals < team->size * (meeting + 1) && !team->failed)
        sched_yield();
    return !team->failed;
}

static void run_rounds(struct member *member, void *data)
{
    struct peak_kernels kernels = peak_kernels_choose();
    size_t bytes = member->team->bytes_each;
    for (size_t round = 0; round < ROUNDS && meet(member->team, round); round++) {
        member->began_s[round] = monotonic_seconds();
        member->amount = data ? kernels.update(data, bytes, 1 + LEAST_ROUND_BYTES / (bytes + 1))
                              : kernels.arithmetic(ARITHMETIC_PASSES);
        member->ended_s[round] = monotonic_seconds();
    }
}

// Each thread touches its own data first, which puts them on its own NUMA node.
static void *run_member(void *argument)
{
    struct member *member = argument;
    size_t bytes = member->team->bytes_each;
    if (!bytes) {
        run_rounds(member, NULL);
        return NULL;
    }
    void *data = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED) {
        member->team->failed = true;
        return NULL;
    }
    madvise(data, bytes, MADV_HUGEPAGE);
    memset(data, 0, bytes);
    run_rounds(member, data);
    munmap(data, bytes);
    return NULL;
}

static bool start_member(struct member *member, int cpu)
{
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setaffinity_np(&attributes, sizeof only, &only);
    bool started = pthread_create(&member->thread, &attributes, run_member, member) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

static double best_rate(const struct member *members, size_t count)
{
    double best = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double began_s = INFINITY, ended_s = 0;
        for (const struct member *member = members; member < members + count; member++) {
            began_s = fmin(began_s, member->began_s[round]);
            ended_s = fmax(ended_s, member->ended_s[round]);
        }
        if (ended_s > began_s)
            best = fmax(best, members->amount * (double)count / (ended_s - began_s));
    }
    return best > 0 ? best : NAN;
}

static double measure(struct cpu_list cpus, size_t bytes_each)
{
    struct peak_team team = {.size = cpus.count, .bytes_each = bytes_each};
    SCOPED(free_pointer) struct member *members = memory_zeroed(cpus.count, sizeof *members);
    size_t started = 0;
    for (; started < cpus.count; started++) {
        members[started].team = &team;
        if (!start_member(&members[started], cpus.numbers[started])) {
            team.failed = true;
            break;
        }
    }
    for (size_t at = 0; at < started; at++)
        pthread_join(members[at].thread, NULL);
    return team.failed ? NAN : best_rate(members, cpus.count);
}

double peaks_bandwidth(struct cpu_list cpus, double bytes)
{
    size_t blocks = (size_t)(bytes / (double)cpus.count) / PEAK_BLOCK_BYTES;
    // An odd number keeps the two halves out of the same sets of a cache.
    return measure(cpus, (blocks | 1) * PEAK_BLOCK_BYTES);
}

double peaks_arithmetic(struct cpu_list cpus)
{
    return measure(cpus, 0);
}
