// Lets an example's first argument scale its work.
#pragma once

#include <stdlib.h>

static inline int scaled(int amount, int argc, char **argv)
{
    double factor = argc > 1 ? strtod(argv[1], NULL) : 1;
    return amount * factor < 1 ? 1 : (int)(amount * factor);
}
