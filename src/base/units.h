// The units of figures, and figures as people read them. Never use from the agent.
#pragma once

#define UNITS(X)                                                         \
    X(TEXT, "text")                                                      \
    X(BOOLEAN, "boolean")                                                \
    X(ID, "id")                  /* A whole number that names: 12345 */  \
    X(COUNT, "count")            /* 12,345 */                            \
    X(NUMBER, "number")          /* 1.25 */                              \
    X(SECONDS, "seconds")        /* 1.25 s, 310 ms */                    \
    X(SECONDS_CHANGE, "seconds") /* +310 ms */                           \
    X(SECONDS_MARGIN, "seconds") /* ±310 ms */                          \
    X(NANOSECONDS, "seconds")    /* Seconds, down to 0.04 ns */          \
    X(BYTES, "bytes")            /* 256 MB */                            \
    X(BYTE_RATE, "bytes/s")      /* 12.5 GB/s */                         \
    X(FLOP_RATE, "flop/s")       /* 3.20 Gflop/s */                      \
    X(SHARE, "share")            /* From 0 to 1, shown as 61% or 2.5% */ \
    X(SHARE_CHANGE, "share")     /* +2.5% */                             \
    X(SHARE_MARGIN, "share")     /* In points: ±2.5 */

#define AS_ENUM(id, name) UNIT_##id,
enum unit { UNITS(AS_ENUM) };
#undef AS_ENUM

struct figure {
    char text[40];
};

const char *unit_name(enum unit unit);
// NAN reads "-".
struct figure figure_of(enum unit unit, double value);

// Reads a number of seconds, or one with a unit (ns, us, ms, s, min, h), from the start of `text`.
// Gives what follows it, or NULL if there is no such time.
const char *seconds_parse(const char *text, double *ret);

// These texts last until the end of the full expression, which suits a call's arguments.
#define SECONDS_TEXT(value) figure_of(UNIT_SECONDS, value).text
#define SHARE_TEXT(value) figure_of(UNIT_SHARE, value).text
#define COUNT_TEXT(value) figure_of(UNIT_COUNT, (double)(value)).text
#define NUMBER_TEXT(value) figure_of(UNIT_NUMBER, value).text
#define FIGURE_TEXT(unit, value) figure_of(UNIT_##unit, value).text
#define PLURAL(count) ((count) == 1 ? "" : "s")
