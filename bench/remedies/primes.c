// Counts primes by trial division, which takes longer for larger numbers.
#include <stdbool.h>
#include <stdio.h>

static bool is_prime(unsigned number)
{
    for (unsigned divisor = 2; divisor < number; divisor++)
        if (number % divisor == 0)
            return false;
    return true;
}

int main(void)
{
    int count = 0, limit = 60000;
#pragma omp parallel for reduction(+ : count)
    for (int number = 2; number < limit; number++)
        count += is_prime((unsigned)number);
    printf("%d\n", count);
    return 0;
}
