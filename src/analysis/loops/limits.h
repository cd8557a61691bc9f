// One hot loop, and the verdict on what limits it.
//
// The verdict is that of the first test that fits, from those on certain facts of the code to those
// on rates. A figure that is NAN fails every test, so a loop whose speed is unknown is judged by
// where its samples fall.
#pragma once

#include "profile/work_parts.h"
#include "query/places.h"

// The second word is the limit's name in every output. docs/loops.md says when each is given.
#define LOOP_LIMITS(X)                  \
    X(UNKNOWN, unknown)                 \
    X(INNER_LOOPS, inner_loops)         \
    X(CALLS, calls)                     \
    X(WAITING, waiting)                 \
    X(CONTENDED, contended)             \
    X(ATOMIC, atomic)                   \
    X(UNOPTIMISED, unoptimised)         \
    X(SUBNORMAL, subnormal)             \
    X(LIBRARY_MATH, library_math)       \
    X(STRIDED, strided)                 \
    X(BANDWIDTH, bandwidth)             \
    X(IRREGULAR, irregular)             \
    X(DIVISION, division)               \
    X(SHORT_TRIPS, short_trips)         \
    X(DEPENDENCE, dependence)           \
    X(CACHE_BANDWIDTH, cache_bandwidth) \
    X(SCALAR, scalar)                   \
    X(COMPUTE, compute)                 \
    X(MEMORY, memory)                   \
    X(LATENCY, latency)

enum { LINE_BYTES = 64 };

#define AS_ENUM(id, name) LIMIT_##id,
enum loop_limit { LOOP_LIMITS(AS_ENUM) LIMIT_COUNT };
#undef AS_ENUM

extern const char *const loop_limit_names[LIMIT_COUNT];

// What the machine offers to the loop's team. Figures that were not measured are NAN.
struct loop_roofs {
    int vector_bits; // 0 if unknown.
    // Where the loop's data fit, by its footprint; ROOF_KIND_COUNT if that is unknown.
    enum roof_kind level;
    double bytes_per_s[ROOF_MEMORY + 1];
    double nearer_bytes; // The room in the last cache that is too small for them; 0 if none is.
    double flops_per_s;  // On elements of the loop's size.
};

struct hot_loop {
    const struct loop_row *row;
    const struct loop_access_row *accesses; // Those of `row`, the heaviest first.
    size_t access_count;
    struct source_location place;

    // Thread-seconds.
    double self_s, total_s;
    double own_s; // Self, and the mathematical functions that it calls.
    double share; // That, as a share of all CPU time.
    double samples;
    double wall_s; // The part of a mean rank's elapsed time that `own_s` takes.

    int threads;                                      // How many run it at once.
    double bytes_per_s, flops_per_s, footprint_bytes; // Of all of them.
    // What moves between the core and `roofs.level`: whole lines, which are read before they are
    // written.
    double traffic_per_s;
    struct loop_roofs roofs;

    double part_shares[WORK_PART_COUNT]; // Of the samples in its own lines.
    double instructions_per_cycle;       // By hardware counters; NAN without them.

    enum loop_limit limit;
    const char *verdict;                  // Whole sentences.
    const struct loop_access_row *access; // The one that the limit is about; else NULL.
};

// Sets the last three members from the others. Texts go into the pool.
void loop_find_limit(struct hot_loop *loop, const struct profile *profile, struct pool *pool);

// These give NAN if the profile does not tell.

// The share of the loop's time in which the core has nothing that it can issue.
double loop_stall_share(const struct hot_loop *loop);
// The same without the least wait for a result of the iteration before.
double loop_excess_share(const struct hot_loop *loop);
// Its traffic as a share of the roof of the level that holds its data.
double loop_roof_share(const struct hot_loop *loop);
// Its floating-point operations for each byte of that traffic.
double loop_intensity(const struct hot_loop *loop);

// Whether data that are slow to come set its pace.
static inline bool loop_waits_for_data(const struct hot_loop *loop)
{
    return loop->limit == LIMIT_BANDWIDTH || loop->limit == LIMIT_CACHE_BANDWIDTH ||
           loop->limit == LIMIT_STRIDED || loop->limit == LIMIT_IRREGULAR ||
           loop->limit == LIMIT_MEMORY;
}

// The part of its time that divisions and square roots take.
double loop_division_share(const struct hot_loop *loop);
// Such as "`a`", or else "the access at line 12".
const char *loop_access_name(const struct loop_access_row *access, const struct profile *profile,
                             struct pool *pool);
// Whether the loop around this one moves the access by less than a cache line.
bool access_suits_interchange(const struct loop_access_row *access);

static inline const struct frame_row *frame_at(const struct profile *profile, row_id location)
{
    return &profile->frames.items[profile->locations.items[location].frame];
}
