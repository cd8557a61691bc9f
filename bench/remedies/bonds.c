// Prices bonds, which a dynamic schedule hands out one by one.
#include <math.h>
#include <stdio.h>

enum { BONDS = 400000, SCENARIOS = 5 };
static double price[BONDS];

int main(void)
{
    for (int scenario = 1; scenario <= SCENARIOS; scenario++) {
#pragma omp parallel for schedule(dynamic)
        for (int bond = 0; bond < BONDS; bond++) {
            double discount = exp(-0.01 * scenario - 1e-8 * bond), value = 100;
            for (int year = 0; year < 5 + bond % 25; year++)
                value = (value + 3) * discount;
            price[bond] += value;
        }
    }
    printf("%.6f\n", price[BONDS / 3]);
    return 0;
}
