// Runs code that has no file and no unwind tables, and names it in perf's map file.
//
// Usage: jit MODE, where MODE is "named", "stale" for a map that an earlier process left, or
// "frameless" for code that keeps no frame pointer.
#include "truth.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COUNT_DOWN = 0, CALL = 32, FRAMELESS = 64 };

typedef void counter(long count);
typedef void caller(long count, counter *callee);

static unsigned char *generate(void)
{
    // push %rbp; mov %rsp,%rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret
    static const char count_down[] = "\x55\x48\x89\xe5\x48\xff\xcf\x75\xfb\x5d\xc3";
    // push %rbp; mov %rsp,%rbp; call *%rsi; pop %rbp; ret
    static const char call[] = "\x55\x48\x89\xe5\xff\xd6\x5d\xc3";
    // 1: dec %rdi; jnz 1b; ret
    static const char frameless[] = "\x48\xff\xcf\x75\xfb\xc3";
    unsigned char *page =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page + COUNT_DOWN, count_down, sizeof count_down);
    memcpy(page + CALL, call, sizeof call);
    memcpy(page + FRAMELESS, frameless, sizeof frameless);
    mprotect(page, 4096, PROT_READ | PROT_EXEC);
    return page;
}

static void write_map(const unsigned char *page, int is_stale)
{
    char path[64];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "%lx 1000 replaced_code\nno address\n%lx\n", (unsigned long)page,
            (unsigned long)page);
    fprintf(map, "%lx b count_down\n", (unsigned long)page + COUNT_DOWN);
    fprintf(map, "0x%lx 0x8 Outer::call (tier 2)\r\n", (unsigned long)page + CALL);
    fprintf(map, "%lx 6 frameless", (unsigned long)page + FRAMELESS);
    fclose(map);
    if (is_stale)
        utimensat(AT_FDCWD, path, (struct timespec[]){{1000, 0}, {1000, 0}}, 0);
}

NOINLINE static double run_generated(unsigned char *page, int is_frameless)
{
    double began = cpu_s();
    while (cpu_s() < began + 0.1) {
        if (is_frameless)
            ((counter *)(page + FRAMELESS))(3000000);
        else
            ((caller *)(page + CALL))(3000000, (counter *)(page + COUNT_DOWN));
    }
    return cpu_s() - began;
}

int main(int count, char **arguments)
{
    const char *mode = arguments[count - 1];
    unsigned char *page = generate();
    write_map(page, strcmp(mode, "stale") == 0);
    double spent_s = 0;
#pragma omp parallel num_threads(2) reduction(+ : spent_s)
    spent_s += run_generated(page, strcmp(mode, "frameless") == 0);
    truth("spent_s", spent_s);
    truth("pid", getpid());
    return 0;
}
