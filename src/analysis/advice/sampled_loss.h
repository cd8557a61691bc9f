// A loss inside the work, which only samples show: what it costs the run, and in which lines.
//
// A rule picks the samples. Each counts for the program's own line that led to it, and for the wall
// time that it takes, since a team's threads lose it side by side. Reporting the loss claims its
// samples, so that the rules for serial code and imbalance do not put the same time down to those.
#pragma once

#include "analysis/advice/advisor.h"

// Asked only about samples of the team threads of main processes.
typedef bool sample_test(const struct advisor *advisor, const struct weight *weight,
                         const void *context);

struct sampled_loss {
    struct advisor *advisor;
    enum measure_kind measure; // MEASURE_CPU, or MEASURE_TIME to count blocked time too.
    sample_test *test;
    const void *context;
    bool is_one_of_many; // The rule judges each place by itself, and small ones may add up.

    struct hot_code hot;          // Its total is the wall time.
    struct source_location place; // The heaviest line, if there is any.
};

// Fills in the rest from the first five members. Returns whether the loss is large enough for a
// finding, and rests on enough samples.
bool sampled_loss_measure(struct sampled_loss *loss);
void sampled_loss_deinit(struct sampled_loss *loss); // Suits SCOPED.

// The wall time that a weight adds to the loss; 0 if it is not picked.
double sampled_loss_part(const struct sampled_loss *loss, const struct weight *weight);
// When its sample was taken, as a share of its process's life.
double weight_moment(const struct profile *profile, const struct weight *weight);
// How many tenths of a process's life have a fair part of the loss.
int sampled_loss_busy_tenths(const struct sampled_loss *loss);

// What the heaviest line called, such as "fprintf"; else `otherwise`.
const char *sampled_loss_call(const struct sampled_loss *loss, const char *otherwise);
// "SUBJECT took 1.2 s of the run, at a.c:3 (70%), a.c:9 (20%)."
const char *sampled_loss_describe(const struct sampled_loss *loss, const char *subject);
// Reports the finding at `loss->place`, with the loss as its gain.
void sampled_loss_report(const struct sampled_loss *loss, struct finding finding);
