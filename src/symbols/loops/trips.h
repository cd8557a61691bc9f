// Counts a loop's passes from sampled registers.
#pragma once

#include "symbols/loops/body.h"
#include "symbols/loops/solver.h"

// What the code tells of one loop, for all of its samples.
struct loop_course {
    struct machine_code *code;
    int32_t loop, unroll;
    loop_counters counters;
    bool has_bound;
    struct loop_bound bound;
    struct formula first_tested;  // What the bound's test sees in the first pass.
    struct formula peeled_tested; // What it would see before the iterations that are peeled off.
};

void loop_course_init(struct loop_course *course, struct machine_code *code, int32_t loop,
                      int32_t unroll);
void loop_course_deinit(struct loop_course *course); // Suits SCOPED.

// What a formula was when the loop was entered, before any iterations that are peeled off.
struct formula course_start(const struct loop_course *course, struct formula formula);

// These give NAN where the sample does not tell.
// From entry to exit. The iterations that a vector loop leaves to its remainder are a fraction.
double course_passes(const struct loop_course *course, struct solver *sample);
// Those from the current one to the exit.
double course_passes_left(const struct loop_course *course, struct solver *sample);
// Those or, failing that, from the entry to the current one.
double course_passes_to_an_end(const struct loop_course *course, struct solver *sample);
// From one sample to a later one. It is NAN too if the loop has visibly been entered anew, and may
// be negative if it has been invisibly.
double course_advance(const struct loop_course *course, struct solver *first,
                      struct solver *second);

// Where a stream was at one sample, in bytes. What the sample does not tell is NAN.
struct stream_place {
    double address, step;
    double lead; // The distance to the nearest stream above this one that has the same step.
};

// Gives a place for each of the body's streams.
void streams_locate(const struct loop_body *body, struct solver *sample, struct stream_place *ret);

// Whether each pass of the loop around this one, or else each call of the function, runs this loop
// or one of `copies` unless it has no iterations. `copies` has a flag for each of the code's loops.
bool course_is_always_entered(const struct loop_course *course, const bool *copies);
