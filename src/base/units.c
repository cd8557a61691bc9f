#include "base/units.h"

#include "base/macros.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *unit_name(enum unit unit)
{
#define AS_NAME(id, name) name,
    static const char *const names[] = {UNITS(AS_NAME)};
    return names[unit];
}

static PRINTF_LIKE(1) struct figure figure_format(const char *format, ...)
{
    struct figure figure;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(figure.text, sizeof figure.text, format, arguments);
    va_end(arguments);
    return figure;
}

static struct figure grouped(double value)
{
    if (value >= 1e18)
        return figure_format("%.3g", value);
    struct figure digits = figure_format("%.0f", value), figure = {{0}};
    char *next = figure.text;
    for (size_t i = 0, length = strlen(digits.text); i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *next++ = ',';
        *next++ = digits.text[i];
    }
    return figure;
}

static struct figure three_digits(double value)
{
    return value < 99.95 ? figure_format("%.*f", value < 9.995 ? 2 : 1, value) : grouped(value);
}

static struct figure seconds(double value)
{
    static const char *const units[] = {"s", "ms", "µs", "ns"};
    if (value < 0.5e-9)
        return figure_format("0");
    size_t unit = 0;
    for (; value < 0.9995 && unit + 1 < COUNT_OF(units); unit++)
        value *= 1000;
    return figure_format("%s %s", three_digits(value).text, units[unit]);
}

static struct figure with_prefix(double value, const char *unit)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T"};
    size_t prefix = 0;
    for (; value >= 999.5 && prefix + 1 < COUNT_OF(prefixes); prefix++)
        value /= 1000;
    return figure_format("%s %s%s", (prefix ? three_digits : grouped)(value).text, prefixes[prefix],
                         unit);
}

// A tenth of a point matters only near the ends of the scale.
static struct figure points(double share)
{
    double value = share * 100;
    int decimals = (value >= 0.05 && value < 9.95) || (value >= 99.5 && value < 99.95);
    return figure_format("%.*f", decimals, value);
}

static struct figure magnitude(enum unit unit, double value)
{
    switch (unit) {
    case UNIT_BOOLEAN:
        return figure_format("%s", value ? "yes" : "no");
    case UNIT_COUNT:
        return grouped(value);
    case UNIT_NUMBER:
        return value == floor(value) ? grouped(value) : three_digits(value);
    case UNIT_SECONDS:
    case UNIT_SECONDS_CHANGE:
    case UNIT_SECONDS_MARGIN:
        return seconds(value);
    case UNIT_NANOSECONDS:
        return value < 1e-9 ? figure_format("%.2f ns", value * 1e9) : seconds(value);
    case UNIT_BYTES:
        return with_prefix(value, "B");
    case UNIT_BYTE_RATE:
        return with_prefix(value, "B/s");
    case UNIT_FLOP_RATE:
        return with_prefix(value, "flop/s");
    case UNIT_SHARE:
    case UNIT_SHARE_CHANGE:
        return figure_format("%s%%", points(value).text);
    case UNIT_SHARE_MARGIN:
        return points(value);
    default:
        return figure_format("%.0f", value);
    }
}

struct figure figure_of(enum unit unit, double value)
{
    if (!isfinite(value))
        return figure_format("-");
    struct figure figure = magnitude(unit, fabs(value));
    if (unit == UNIT_SECONDS_MARGIN || unit == UNIT_SHARE_MARGIN)
        return figure_format("±%s", figure.text);
    if (!strpbrk(figure.text, "123456789"))
        return figure;
    if (value < 0)
        return figure_format("-%s", figure.text);
    if (unit == UNIT_SECONDS_CHANGE || unit == UNIT_SHARE_CHANGE)
        return figure_format("+%s", figure.text);
    return figure;
}

const char *seconds_parse(const char *text, double *ret)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"ns", 1e-9}, {"us", 1e-6}, {"µs", 1e-6}, {"ms", 1e-3},
                 {"s", 1},     {"min", 60},  {"h", 3600},  {"", 1}};
    char *end;
    double number = strtod(text, &end);
    if (end == text || !isfinite(number) || number < 0)
        return NULL;
    size_t unit = 0;
    while (strncmp(end, units[unit].name, strlen(units[unit].name)) != 0)
        unit++;
    *ret = number * units[unit].seconds;
    return end + strlen(units[unit].name);
}
