// What the source text and the machine code together show of one loop in the source.
//
// Each answer errs towards "nothing is known": the text may be missing, and only hot loops have
// rows in the profile.
#pragma once

#include "analysis/advice/advisor.h"

struct known_loop {
    row_id file;
    const struct outline *outline;
    const struct source_loop *source;
    const struct loop_row *machine; // NULL if the profile has no row for it.
};

struct known_loop known_loop_of(struct advisor *advisor, row_id file,
                                const struct source_loop *source);
// The loop under a directive. Its `source` is NULL if there is none, and then nothing below may be
// asked of it.
struct known_loop known_loop_under(struct advisor *advisor, const struct source_location *place);

// Whether the machine code takes a value from one iteration to the next, other than a reduction.
bool loop_has_recurrence(const struct known_loop *loop);
// Whether its body never names its variable, as in a loop over time steps or repeats.
bool loop_only_repeats(const struct known_loop *loop);
// Whether every iteration runs the same instructions. `work_s` is the thread time of all of them.
bool loop_has_equal_iterations(const struct advisor *advisor, const struct known_loop *loop,
                               double work_s);
// The thread time of it and its inner loops in which memory sets the pace.
double loop_memory_bound_s(const struct advisor *advisor, const struct known_loop *loop);
// The thread time that it would take longer if all threads ran it at once, and so met the roof of
// the memory's bandwidth.
double loop_beyond_roof_s(const struct advisor *advisor, const struct known_loop *loop);
// The wall time that one pass would take longer if its data were no longer in the caches of the
// threads that use them.
double loop_refill_s(const struct advisor *advisor, const struct known_loop *loop);
// Sentences on why a directive that stands above a serial loop had no effect; NULL if none does.
const char *loop_idle_directive(struct advisor *advisor, const struct known_loop *loop);
