// Tells whether a changed program still prints what the baseline prints.
//
// Outputs are compared line by line and word by word. Whole numbers and text must be equal, and
// other numbers must agree within the tolerances. Words that differ between runs of the baseline,
// such as timings and dates, are left out, and so are short numbers that are labelled as timings.
#pragma once

#include "base/pool.h"
#include "base/vector.h"

#include <stdbool.h>

struct output_line {
    const char *text;
    const char **words;
    bool *varies; // By word.
    size_t count;
    bool length_varies; // Then none of its words can be compared.
};

// Set the tolerances and zero the rest.
struct output_check {
    double tolerance, absolute_tolerance;
    VECTOR(struct output_line) lines; // Of the baseline's first output.
    int outputs;
    struct pool pool;
};

void output_check_deinit(struct output_check *check);
// Adds an output of the baseline. Fails if it has another number of lines than the first.
bool output_check_learn(struct output_check *check, const char *output);
// The first difference, as a clause; NULL if there is none. `threads` is the run's thread count if
// that was changed, which a line about threads may then show; else 0.
const char *output_check_difference(const struct output_check *check, const char *output,
                                    long threads, struct pool *pool);
// Whether any word with a digit is left to compare.
bool output_check_has_numbers(const struct output_check *check);
