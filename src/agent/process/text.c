#include "agent/process/text.h"

#include <stddef.h>

char *text_put(char *at, const char *text)
{
    while ((*at = *text++))
        at++;
    return at;
}

char *text_put_number(char *at, uint64_t number, unsigned base)
{
    char digits[24];
    char *first = digits + sizeof digits - 1;
    *first = 0;
    do
        *--first = "0123456789abcdef"[number % base];
    while (number /= base);
    return text_put(at, first);
}

uint64_t text_take_number(const char **text)
{
    const char *at = *text;
    while (*at && (*at < '0' || *at > '9'))
        at++;
    uint64_t number = 0;
    for (; *at >= '0' && *at <= '9'; at++)
        number = number * 10 + (uint64_t)(*at - '0');
    *text = at;
    return number;
}

const char *text_after(const char *text, const char *prefix)
{
    for (; *prefix; prefix++, text++)
        if (*text != *prefix)
            return NULL;
    return text;
}
