// Tests whether threads really differ in CPU time, as a whole or in one function. A difference is
// real if it exceeds the samples' margins even after each thread's samples are scaled to the
// kernel's clock. If only the unscaled samples differ, the sampler is at fault.
#pragma once

#include "analysis/code/lookup.h"
#include "analysis/ledger/threads.h"

enum difference {
    DIFFERENCE_UNTESTED, // There are not two threads to compare.
    DIFFERENCE_NOISE,
    DIFFERENCE_REAL,
    DIFFERENCE_SAMPLER, // The samples differ, but the kernel's clocks do not bear them out.
    DIFFERENCE_COUNT
};

extern const char *const difference_names[DIFFERENCE_COUNT];

struct compared_thread {
    const struct thread_times *thread;
    double samples, sampled_s, margin_s;
    double corrected_s; // Scaled so that the thread's samples sum to its CPU time.
};

struct comparison {
    VECTOR(struct compared_thread) rows; // The threads that count.
    enum difference difference;
    const char *verdict; // Whole sentences.
};

// `function` is in the query's tree and is taken with its callees; NULL compares all code.
void comparison_init(struct comparison *comparison, struct query *query,
                     const struct threads *threads, const struct function_choice *function);
void comparison_deinit(struct comparison *comparison); // Suits SCOPED.
