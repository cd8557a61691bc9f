// The trials of `tune --build`: builds each choice in a scratch copy, runs it and checks its
// result.
#pragma once

#include "analysis/scaling/output_check.h"
#include "analysis/scaling/search.h"
#include "cli/scratch.h"

extern const struct option_group rebuild_group; // --build, --check and the tolerances

struct built_tree {
    const char *key;  // Tells the choice's edits and flags; "" for the baseline.
    const char *path; // Where it is while it is not in use.
    size_t last_use;
};

// Declare it as `SCOPED(rebuild_deinit) struct rebuild rebuild = {0};`.
struct rebuild {
    struct rerun *rerun;
    struct pool *pool;
    struct scratch_folder scratch;
    const char *command, *check_command; // The second may be NULL.
    struct output_check check;
    const struct profile *profile; // The baseline's; borrowed.
    const char *unused;            // The baseline's tree as it was before any run.
    VECTOR(struct built_tree) trees;
    const char *in_use; // The path of the tree that is now at the scratch's `work`; may be NULL.
    size_t builds, uses;
    // What the last build of everything took, and the last of edited files alone.
    double whole_build_s, partial_build_s;
};

// Refuses options of `rebuild_group` that cannot work.
struct error *rebuild_check_options(struct invocation *call);
// Builds the baseline in a copy of the current folder. From then on, runs take place in that copy.
struct error *rebuild_init(struct rebuild *rebuild, struct rerun *rerun);
void rebuild_deinit(struct rebuild *rebuild);

// Takes the baseline's recorded run, checks that it came from the copy, and says what can change.
struct error *rebuild_take_baseline(struct rebuild *rebuild, const struct profile *profile,
                                    struct tuning_scope *ret);
// These two suit `trial_runner`.
double rebuild_time_needed(void *context, const struct choice *choice);
struct trial_run rebuild_run(void *context, const struct choice *choice, double limit_s);
// The build command with these flags.
const char *rebuild_command(const struct rebuild *rebuild, const char *flags);
// Writes the choice's edits for `patch -p1`.
struct error *rebuild_write_patch(struct rebuild *rebuild, const struct choice *choice,
                                  const char *path);
