// Builds a consistent profile from timelines that are written as text, one character a step.
#pragma once

#include "analysis/summary.h"

#include <math.h>
#include <string.h>

#define PLAY(name) SCOPED(play_deinit) struct play name = {0}
#define UNFILTERED ((struct filter_options){0})

#define PLAY_STEP_S 0.1

struct play {
    struct profile *profile;
    struct filter *filter; // These two are set by `play_analyse`.
    struct summary summary;
};

// Adds a run, with one process, on a host whose CPUs are all allowed. Each is its own core.
//
// `places` says where the process is in each step: '.' in serial code, or a letter for a region of
// that name. Each stretch of one letter is an instance. The threads' timelines end with NULL:
// W works, I is idle, B is at a barrier, L waits for a lock, M is in MPI, C is in creation; in
// lower case it is preempted; S works but is blocked; a blank is before or after its life.
// Every step on a CPU has ten samples in one function, "code".
struct run_row *play_run(struct play *play, int cpus, const char *places, ...);
// The site of a region, or of serial code, in the run that was added last.
row_id play_site(struct play *play, char place);

struct summary *play_analyse(struct play *play, struct filter_options options);
void play_deinit(struct play *play);

// The warning with that code; NULL if there is none.
const char *play_warning(const struct play *play, const char *code);

#define assert_near(a, b)                                               \
    do {                                                                \
        if (!(fabs((double)(a) - (double)(b)) < 1e-6))                  \
            fail_msg("%s is %g, not %g", #a, (double)(a), (double)(b)); \
    } while (0)
#define assert_contains(text, part)                                      \
    do {                                                                 \
        const char *text_ = (text);                                      \
        if (!text_ || !strstr(text_, part))                              \
            fail_msg("'%s' lacks '%s'", text_ ? text_ : "(none)", part); \
    } while (0)
