// A team whose threads all sleep. Arguments: for how many seconds, and how long each nap is.
#include <omp.h>
#include <stdlib.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    if (count != 3)
        return 2;
    double end = omp_get_wtime() + atof(arguments[1]);
#pragma omp parallel
    while (omp_get_wtime() < end)
        usleep((useconds_t)(atof(arguments[2]) * 1e6));
}
