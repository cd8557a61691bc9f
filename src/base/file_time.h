// Compares the times that files carry.
#pragma once

#include <stdbool.h>
#include <time.h>

static inline bool file_time_is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}
