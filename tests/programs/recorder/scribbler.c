// Overwrites the memory that it shares with the recorder, as a wild pointer might.
// The argument seeds the damage. Run it with OMP_WAIT_POLICY=passive.
#include "truth.h"

#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_RANGES = 16 };

struct range {
    uint32_t *start, *end;
};

static int find_shared_memory(struct range *ranges)
{
    char line[512];
    int count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (maps && count < MOST_RANGES && fgets(line, sizeof line, maps)) {
        char *rest = line;
        uintptr_t start = strtoul(rest, &rest, 16), end = strtoul(rest + 1, &rest, 16);
        if (strstr(line, "memfd:ompscope") && strncmp(rest, " rw", 3) == 0)
            ranges[count++] = (struct range){(uint32_t *)start, (uint32_t *)end};
    }
    if (maps)
        fclose(maps);
    return count;
}

int main(int count, char **arguments)
{
    for (int instance = 0; instance < 20; instance++) {
#pragma omp parallel num_threads(2)
#pragma omp critical
        BURN_CPU(0.0005);
    }
    struct range ranges[MOST_RANGES];
    int found = find_shared_memory(ranges);
    truth("ranges", found);
    fflush(stdout);
    // From here on the agent must not run: it may trust its own memory, but the recorder may not.
    uint64_t all = ~0ULL;
#pragma omp parallel num_threads(2)
    syscall(SYS_rt_sigprocmask, 0, &all, NULL, sizeof all);
    srandom((unsigned)atoi(arguments[count - 1]));
    for (int at = 0; at < found; at++)
        for (uint32_t *word = ranges[at].start; word < ranges[at].end; word++)
            if (*word != 0 && random() % 16 == 0)
                *word = random() % 2 ? (uint32_t)random() * 2 : (uint32_t)random() % 8192 * 64;
    syscall(SYS_nanosleep, &(struct timespec){0, 60000000}, NULL);
    syscall(SYS_exit_group, 7);
}
