// How long the calling thread has waited for a CPU, by the kernel's own account.
#pragma once

#include <stdio.h>
#include <stdlib.h>

static inline double queued_s(void)
{
    char text[128] = "", *rest = text;
    FILE *file = fopen("/proc/thread-self/schedstat", "r");
    if (!file || !fgets(text, sizeof text, file))
        abort();
    fclose(file);
    strtod(rest, &rest);
    return strtod(rest, NULL) / 1e9;
}
