// Prices a book of options over random market scenarios, day after day. The pricing is parallel,
// but one thread draws all the scenarios.
#include "size.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>

enum { SCENARIOS = 10000, PATH_STEPS = 96, STRIKES = 96 };

static double prices[SCENARIOS];

static double uniform(uint64_t *state)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (double)((*state >> 11) + 1) * 0x1p-53;
}

static double walk(uint64_t seed)
{
    double logarithm = 0;
    for (int step = 0; step < PATH_STEPS; step++)
        logarithm += 0.02 * sqrt(-2 * log(uniform(&seed))) * cos(2 * M_PI * uniform(&seed));
    return 100 * exp(logarithm);
}

static void draw_scenarios(int day)
{
#ifdef FIXED
#pragma omp parallel for schedule(dynamic, 64)
#endif
    for (int scenario = 0; scenario < SCENARIOS; scenario++) // FLAW
        prices[scenario] = walk((uint64_t)day * SCENARIOS + scenario);
}

static double value_book(void)
{
    double value = 0;
#pragma omp parallel for schedule(dynamic, 64) reduction(+ : value)
    for (int scenario = 0; scenario < SCENARIOS; scenario++) {
        for (int strike = 60; strike < 60 + STRIKES; strike++) {
            double moneyness = log(prices[scenario] / strike) / 0.2;
            value += prices[scenario] * erfc(-moneyness - 0.1) - strike * erfc(-moneyness + 0.1);
        }
    }
    return value / (2 * SCENARIOS);
}

int main(int argc, char **argv)
{
    int days = scaled(16, argc, argv);
    double sum = 0;
    for (int day = 0; day < days; day++) {
        draw_scenarios(day);
        sum += value_book();
    }
    printf("mean value of the book: %.2f\n", sum / days);
    return 0;
}
