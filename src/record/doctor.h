// Examines what this machine and a program allow the recorder to measure. An examination is a list
// of checks, each with a verdict and, where something is lacking, its consequence and remedy. It
// owns their texts. The checks use the same calls as a recording, so that the two cannot disagree.
#pragma once

#include "base/error.h"
#include "base/pool.h"
#include "base/vector.h"

enum doctor_verdict { VERDICT_GOOD, VERDICT_LIMITED, VERDICT_BLOCKED };

struct check {
    const char *subject;
    enum doctor_verdict verdict;
    const char *finding;
    const char *consequence, *remedy; // "" where all is well.
};

// A zeroed one is empty.
struct examination {
    VECTOR(struct check) checks;
    struct pool pool;
};

void examination_deinit(struct examination *examination);
void doctor_examine_machine(struct examination *examination);
// Does not run the program. Fails only if it cannot be found.
struct error *doctor_examine_program(struct examination *examination, const char *name);
