// Picks a number out of the text of /proc/PID/stat.
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// As proc(5) numbers them.
enum stat_field { STAT_FIRST_SP = 28, STAT_CPU = 39 };

// 0 if the text has no such field.
static inline uint64_t stat_field(const char *text, enum stat_field wanted)
{
    const char *before = strrchr(text, ')'); // The name, field 2, may hold any character.
    for (unsigned number = 2; before && number < wanted; number++)
        before = strchr(before + 1, ' ');
    return before ? strtoull(before, NULL, 10) : 0;
}
