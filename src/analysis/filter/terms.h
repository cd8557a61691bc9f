// What the filter's options share in reading their terms. Private to the filter.
#pragma once

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>

// A message names so many of the values that a term could have had.
enum { MOST_LISTED = 8 };

struct range {
    long low, high;
};

// Takes "3" or "2-5".
static inline bool parse_range(const char *text, struct range *ret)
{
    char *end = NULL;
    if (!isdigit((unsigned char)*text))
        return false;
    ret->low = ret->high = strtol(text, &end, 10);
    if (end[0] == '-' && isdigit((unsigned char)end[1]))
        ret->high = strtol(end + 1, &end, 10);
    return *end == '\0';
}

static inline bool in_range(struct range range, long value)
{
    return value >= range.low && value <= range.high;
}
