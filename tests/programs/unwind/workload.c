// Frames of every shape that C compilers make. Short enough to be single-stepped.
#include <alloca.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define NOINLINE __attribute__((noinline))
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static volatile long sink;
static volatile int three = 3;

static NOINLINE long leaf(long value)
{
    KEEP(value);
    return value * 3 + 1;
}

static NOINLINE long saves_registers(long a, long b, long c)
{
    if (a == 0) // An early return brings shrink-wrapping and remembered states.
        return b;
    long d = leaf(a), e = leaf(b), f = leaf(c);
    if (d & 1)
        return leaf(d + e) + a + f;
    return a * leaf(d) + b * leaf(e) + c * leaf(f) + d + e + f;
}

static NOINLINE long recurse(int depth)
{
    long result = depth ? recurse(depth - 1) : saves_registers(three, 4, 5);
    KEEP(result);
    return result + saves_registers(depth, 1, 2);
}

static NOINLINE long sized_at_run_time(int size)
{
    long array[size];
    KEEP(array);
    return recurse(2) + size;
}

// With a size known only at run time too, GCC keeps the CFA in a scratch register.
static NOINLINE long realigned(int size)
{
    _Alignas(64) char aligned[128];
    KEEP(aligned);
#ifndef WITHOUT_DYNAMIC_REALIGNMENT
    KEEP(alloca(size));
#endif
    return sized_at_run_time(size) + leaf(size);
}

static NOINLINE long huge_frame(void)
{
    char array[1 << 20];
    KEEP(array);
    return realigned(three) + 1;
}

static NOINLINE long add_all(int count, ...)
{
    va_list arguments;
    va_start(arguments, count);
    long sum = 0;
    while (count-- > 0)
        sum += leaf(va_arg(arguments, int));
    va_end(arguments);
    return sum;
}

static NOINLINE long tail_call(long value)
{
    return saves_registers(value, value + 1, value + 2);
}

static int compare(const void *left, const void *right)
{
    return (int)(leaf(*(const int *)left) - leaf(*(const int *)right));
}

void workload(void)
{
    int numbers[] = {5, 3, 4, 1, 2};
    qsort(numbers, 5, sizeof *numbers, compare);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    void *block = malloc(40 + three);
    KEEP(memset(block, 0, 40 + three));
    free(block);
    // Called from a frame with a frame pointer, the realigned function's stale rule is misleading.
    KEEP(alloca(three));
    sink = realigned(three) + huge_frame() + tail_call(three) + (long)cos(three) +
           add_all(9, 1, 2, 3, 4, 5, 6, 7, 8, 9);
}
