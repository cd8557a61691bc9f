// Splits its time in known ways between lines, an inlined function, a callee and nested loops.
#include "truth.h"

static inline __attribute__((always_inline)) double polish(double seconds)
{
    return BURN_CPU(seconds); // inlined work
}

NOINLINE static double helper(void)
{
    return BURN_CPU(0.1);
}

NOINLINE static void kernel(void)
{
    truth("own", BURN_CPU(0.15)); // own work
    truth("callee", helper());    // the call
    truth("first", polish(0.05)); // first inlined call
    truth("second", polish(0.1)); // second inlined call
#pragma omp parallel              // the region
    truth("body", BURN_CPU(0.1)); // the body
}

// Everything that it does is in its prologue and epilogue.
NOINLINE static void brief(void)
{ // opening brace
    volatile char room[1];
#if defined(__x86_64__)
    __asm__ volatile("" ::"m"(room) : "rbx", "rbp", "r12", "r13", "r14", "r15");
#else
    __asm__ volatile("" ::"m"(room) : "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26");
#endif
} // closing brace

NOINLINE static void nest(long rows, long columns)
{
#pragma GCC unroll 1
    for (long row = 0; row < rows; row++) { // outer loop
#pragma GCC unroll 1
        for (long column = 0; column < columns; column++) { // inner loop
            brief();
        }
        // Compilers move this behind the function's end, from where it jumps back.
        if (__builtin_expect(row == 3, 0))
            puts("rare");
    }
    if (__builtin_expect(rows == 5, 0))
        puts("rarer");
    brief();
}

int main(void)
{
    volatile long rows = 8000;
    kernel();
    nest(rows, 4 * rows);
    return 0;
}
