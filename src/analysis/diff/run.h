// What a comparison needs of one run. It outlives the profile, so that only one profile at a time
// has to be in memory, however many runs are compared.
#pragma once

#include "analysis/ledger/timing.h"
#include "query/query.h"

enum run_time { RUN_ELAPSED, RUN_SERIAL, RUN_PARALLEL, RUN_POTENTIAL_GAIN, RUN_TIME_COUNT };

// One construct, however many processes ran it.
struct diff_region {
    const char *name, *function, *where;
    const char *text; // Of the directive and the line below it.
    int32_t line, level;
    double elapsed_s, gain_s;
};

// Functions of one name are one, since a rebuild may change their files, lines and modules.
struct diff_function {
    const char *name;
    double self, total;
};

// How much it matters that two runs differ in a part of their setup.
enum setup_kind {
    SETUP_MACHINE, // They may still be repeats, as when a batch system chooses the node.
    SETUP_INPUT,   // The command or a setting: they are repeats only if the user says so.
    SETUP_BUILD,   // They are never repeats.
    SETUP_SIZE,    // Nor with other numbers of threads or ranks.
};

// Something that a run was made with.
struct setup_part {
    const char *subject; // Follows the word "different", as in "thread counts".
    const char *value;   // What is compared.
    const char *text;    // What is shown.
    enum setup_kind kind;
    bool is_setting; // A run that lacks it had it unset. Any other part that it lacks is unknown.
};

// A zeroed one is empty. It may be moved.
struct diff_run {
    const char *identity; // The same for every copy of the run.
    double times_s[RUN_TIME_COUNT];
    double states_s[STATE_COUNT]; // Of the threads that count; the mean over ranks.
    double thread_time_s, preempted_s;
    VECTOR(struct diff_region) regions;
    VECTOR(struct diff_function) functions;
    VECTOR(struct setup_part) setup;
    bool complete;
    int exit_status;

    struct measure measure; // Of the functions.
    const char *measure_title;
    bool measured;
    double whole, sample_weight;
    const char *filter; // Its description; NULL if there is none.
    double filtered_away;
    struct pool pool;
};

void diff_run_init(struct diff_run *run, struct query *query, const struct weights *weights);
void diff_run_deinit(struct diff_run *run);

// The part of `a`'s or `b`'s setup that tells the two apart most; NULL if none does.
const struct setup_part *diff_run_difference(const struct diff_run *a, const struct diff_run *b);
// Whether they ran one build with one command, and the same settings, threads and ranks.
bool diff_run_repeats(const struct diff_run *a, const struct diff_run *b);
