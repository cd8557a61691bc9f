#include "analysis/statistics.h"

#include <math.h>

static double t_of_whole(double freedom)
{
    static const double few[] = {INFINITY, 12.706, 4.303, 3.182, 2.776, 2.571};
    return freedom <= 5 ? few[(int)freedom] : 1.96 + (2.372 + 3.2 / freedom) / freedom;
}

double t_quantile(double freedom)
{
    if (!(freedom >= 1))
        return INFINITY;
    // Between whole numbers, the logarithm of t is nearly linear in 1 ÷ freedom.
    double below = floor(freedom), part = (1 - below / freedom) * (below + 1);
    return t_of_whole(below) * pow(t_of_whole(below + 1) / t_of_whole(below), part);
}

static double variance_of_mean(struct moments moments, double count)
{
    return fmax(moments.squares - moments.sum * moments.sum / count, 0) / (count * (count - 1));
}

double welch_margin(struct moments a, size_t a_count, struct moments b, size_t b_count)
{
    if (a_count < 2 || b_count < 2 || isnan(a.sum) || isnan(b.sum))
        return NAN;
    double of_a = variance_of_mean(a, (double)a_count), of_b = variance_of_mean(b, (double)b_count);
    double variance = of_a + of_b;
    if (variance == 0)
        return 0;
    double freedom = 1 / (pow(of_a / variance, 2) / (double)(a_count - 1) +
                          pow(of_b / variance, 2) / (double)(b_count - 1));
    return t_quantile(fmax(freedom, 1)) * sqrt(variance);
}
