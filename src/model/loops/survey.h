// The hot loops of a run, on their way to the profile's rows. docs/internals/loops.md has the
// method.
//
// times.c lays the profile's samples on the loops of the machine code, which it calls copies, and
// joins the copies of one loop of the source. registers.c does the same with the samples of
// registers, and rates.c adds what those tell of a copy. rows.c writes the rows of the heaviest.
#pragma once

#include "model/register_samples.h"
#include "model/rows/build.h"
#include "symbols/loops/body.h"
#include "symbols/loops/places.h"

// A function that has enough of the time to be decoded.
struct surveyed_function {
    row_id module;
    struct machine_code *code;
    struct loop_place *places; // Of its loops; NULL until one has a sample.
};

// Of one stream, in bytes for a pass of its loop and of the loop around that. NAN if unknown.
struct stream_steps {
    double own, outer;
    double lead;  // In bytes, to the nearest stream above it that has the same step.
    double span;  // In bytes, of the addresses that it was sampled at, in all threads.
    double range; // A rougher figure, for one thread.
};

// Filled by `survey_measure`. NAN is unknown.
struct copy_rates {
    bool is_measured;
    struct loop_body body;
    struct stream_steps *steps; // For each of the body's streams.
    double passes;              // From entry to exit.
    double whole_passes;        // Without the iterations that are left to a remainder.
    bool has_even_passes;       // Every sampled run has about as many.
    double pass_s;
    int32_t pairs;
};

// A loop of the machine code, as it ran in one region.
struct loop_copy {
    int32_t function, loop;
    int32_t joined; // Its loop of the source.
    int32_t outer;  // The copy around it, or NO_ID.
    bool is_scalar;
    double total_s;
    double lead_s; // Its total, less that of the copies of the same loop inside it.
    int64_t total_samples;
    size_t counted;             // The last stack that was added to its total.
    flow_list register_samples; // Those taken in it or in its inner loops.
    struct copy_rates rates;
};

struct joined_loop {
    struct loop_row row; // With the times; the rest is filled last.
    int32_t hottest;     // Of its copies.
    size_t counted;
    double callee_s;                 // Of the row's callee.
    double seen_s, seen_subnormal_s; // The weights of its register samples.
    row_id id;                       // In the profile, or NO_ID.
    bool is_being_written;
};

struct joined_thread {
    int32_t joined;
    struct loop_thread_row row;
    double seen_s, seen_subnormal_s;
};

struct loop_survey {
    struct build *build;
    double all_s;                              // The run's time in `work`.
    KEYED(struct surveyed_function) functions; // By module and start.
    KEYED(struct loop_copy) copies;            // By region, function and loop.
    KEYED(struct joined_loop) joined;
    KEYED(struct joined_thread) threads; // By joined loop and thread.
    KEYED(double) follows_s;             // By copy and instruction.
    KEYED(double) callees_s;             // By joined loop and function.
    register_samples samples;
    struct sample_point {
        int32_t function, position; // NO_ID outside the surveyed functions.
    } * points;                     // Of each register sample.
};

// In this order.
void survey_times(struct loop_survey *survey);
void survey_registers(struct loop_survey *survey);
// Also measures the copies around it.
const struct copy_rates *survey_measure(struct loop_survey *survey, int32_t copy);

// Where an address lies, if its function is surveyed.
struct sample_point survey_point(const struct loop_survey *survey, struct naming_address code);

// The line in the loop's own function, also for an instruction that was inlined into it.
int32_t loop_line_of(struct naming *naming, const struct loop_row *loop,
                     struct naming_address code);

static inline struct machine_code *survey_code(const struct loop_survey *survey,
                                               const struct loop_copy *copy)
{
    return survey->functions.items[copy->function].code;
}
