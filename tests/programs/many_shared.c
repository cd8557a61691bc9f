// Opens an almost empty region very often. It shares so many variables that libomp spends much of
// the time in __kmp_invoke_microtask, passing them to the body.
#include <stdio.h>

#define FIVE(F, name) F(name##0) F(name##1) F(name##2) F(name##3) F(name##4)
#define TWENTY(F, name) FIVE(F, name##0) FIVE(F, name##1) FIVE(F, name##2) FIVE(F, name##3)
#define VARIABLES(F) TWENTY(F, a) TWENTY(F, b) TWENTY(F, c) TWENTY(F, d) TWENTY(F, e)
#define DECLARE(name) double name = count;
#define ADD(name) sum += name;

int main(int count, char **arguments)
{
    VARIABLES(DECLARE)
    double sum = 0;
    for (int step = 0; step < 500000; step++) {
#pragma omp parallel num_threads(1)
        if (count > 1) {
            VARIABLES(ADD)
        }
    }
    printf("%g\n", sum);
}
