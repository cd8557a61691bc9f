// Unbalanced loops in many forms. Each prints a checksum, which a remedy must leave as it is.
// The work is sleep, so the imbalance does not depend on free CPUs.
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// A careless chunk expression would bind to the wrong part of this.
#define COUNT 1 << 6 // NOLINT(bugprone-macro-parentheses)
enum { SIZE = COUNT };

static long first[SIZE], second[SIZE];

static long work(int index)
{
    usleep(index < SIZE / 2 ? 4000 : 300);
    return (long)index * index + 1;
}

static void plain(void)
{
#pragma omp parallel for
    for (int at = 0; at < COUNT; at++)
        first[at] = work(at);
}

static void with_clauses(void)
{
    int low = 2, high = SIZE - 1;
    long sum = 0;
#pragma omp parallel for default(none) schedule(static) shared(low, high) reduction(+ : sum) // all
    for (int at = low; at <= high; ++at)
        sum += work(at);
    first[0] = sum;
}

static void inside_region(void)
{
#pragma omp parallel
    {
#pragma omp for
        for (int at = 0; at < 64; at++)
            first[at] = work(at);
#pragma omp for
        for (int at = 0; at < SIZE; at++)
            second[at] = first[SIZE - 1 - at];
    }
}

static void copied_bound(void)
{
    int count = SIZE;
    long offset = 3;
#pragma omp parallel for firstprivate(count, offset)
    for (int at = 0; at < count; at++)
        first[at] = work(at) + offset;
}

static void continued(void)
{
    // clang-format off
#pragma omp parallel for \
    schedule(static)
    // clang-format on
    for (int at = 0; at < SIZE; at++)
        first[at] = work(at);
}

static void nowait_pair(void)
{
#pragma omp parallel
    {
#pragma omp for schedule(static) nowait
        for (int at = 0; at < SIZE; at++)
            first[at] = at;
#pragma omp for schedule(static)
        for (int at = 0; at < SIZE; at++)
            second[at] = first[at] + work(at);
    }
}

static void by_thread(void)
{
#pragma omp parallel for
    for (int at = 0; at < SIZE; at++)
        first[at] = work(at) + omp_get_thread_num();
}

static void private_seed(void)
{
#pragma omp parallel
    {
        long seed = 1;
#pragma omp for
        for (int at = 0; at < SIZE; at++)
            first[at] = seed = (seed * 31 + work(at)) % 1009;
    }
}

static void copied_seed(void)
{
    long seed = 1;
#pragma omp parallel for firstprivate(seed)
    for (int at = 0; at < SIZE; at++)
        first[at] = seed = (seed * 31 + work(at)) % 1009;
}

static void generic_loop(void)
{
#pragma omp parallel loop
    for (int at = 0; at < SIZE; at++)
        first[at] = work(at);
}

static void scan(void)
{
    long sum = 0;
#pragma omp parallel for reduction(inscan, + : sum)
    for (int at = 0; at < SIZE; at++) {
        sum += work(at);
#pragma omp scan inclusive(sum)
        first[at] = sum;
    }
}

static void triangle(void)
{
#pragma omp parallel for collapse(2)
    for (int row = 0; row < 11; row++)
        for (int column = 0; column < row; column++)
            first[row * (row - 1) / 2 + column] = work(row * (row - 1) / 2 + column);
}

static void recurrence(void)
{
    for (int at = 1; at < SIZE; at++)
        first[at] = first[at - 1] + work(at);
#pragma omp parallel for
    for (int at = 0; at < SIZE; at++)
        second[at] = at;
}

int main(int argc, char **argv)
{
#define FORM(name)  \
    {               \
#name, name \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } forms[] = {FORM(plain),        FORM(with_clauses), FORM(inside_region), FORM(continued),
                 FORM(nowait_pair),  FORM(by_thread),    FORM(private_seed),  FORM(copied_seed),
                 FORM(generic_loop), FORM(scan),         FORM(triangle),      FORM(recurrence),
                 FORM(copied_bound)};
    for (size_t at = 0; argc > 1 && at < sizeof forms / sizeof *forms; at++)
        if (strcmp(forms[at].name, argv[1]) == 0)
            forms[at].run();
    long checksum = 0;
    for (int at = 0; at < SIZE; at++)
        checksum = (checksum * 7 + first[at] + 3 * second[at]) % 1000003;
    printf("%ld\n", checksum);
    return 0;
}
