// The filters that all views share, resolved against one profile.
#pragma once

#include "profile/profile.h"

enum frame_mode {
    FRAMES_USER,   // System libraries fold into their caller, the runtime into the thread's state.
    FRAMES_SYSTEM, // System libraries are kept.
    FRAMES_ALL,    // Stacks as they were recorded.
};

// The options as the user typed them; NULL where one was not given. Lists are comma-separated.
struct filter_options {
    const char *focus, *ignore; // Extended regular expressions over a stack's function names.
    const char *region; // A list of FUNCTION, FILE, FILE:LINE or "serial"; nested regions follow.
    const char *thread; // A list of thread numbers, ranges such as 2-5, thread ids or names.
    const char *rank;   // A list of ranks and ranges.
    const char *state;  // A list of states, "wait" or "overhead".
    const char *from, *to; // Seconds from the start of the run, or with a unit: us, ms, s, min.
    const char *phase;     // In their place: NAME, or of a repeated one NAME:3 or NAME:2-5.
    const char *frames;    // "user" (the default), "system" or "all".
};

enum filter_parts {
    FILTER_STACKS = 1,  // --focus, --ignore: only samples can answer.
    FILTER_SITES = 2,   // --region
    FILTER_THREADS = 4, // --thread, --rank
    FILTER_STATES = 8,  // --state
    FILTER_TIME = 16,   // --from, --to, --phase: only samples and snapshots can answer.
};

struct filter {
    const struct profile *profile;
    unsigned parts;          // enum filter_parts bits: which options were given.
    const char *description; // Those options, as in "--thread 1 --state work"; "" if none.
    enum frame_mode frames;

    // What passes, by row id or state.
    bool *processes, *threads, *sites;
    bool names_threads; // --thread was given.
    bool states[STATE_COUNT];
    double from_s, to_s; // 0 and INFINITY unless given.

    int32_t *thread_numbers; // By thread row; see thread_numbers.h.

    struct stack_pattern *focus, *ignore; // NULL unless given.
    struct pool pool;
};

// `options` may be NULL, and then nothing fails. Any error is one of usage: an option is malformed
// or matches nothing, and the message lists what the profile has.
struct error *filter_create(const struct profile *profile, const struct filter_options *options,
                            struct filter **ret);
void filter_destroy(struct filter *filter); // Accepts NULL.
// For SCOPED.
void filter_release(struct filter **filter);

// The same without --rank and --thread. It borrows from both arguments, and is never destroyed.
struct filter filter_with_all_threads(const struct filter *filter, struct pool *pool);

bool filter_keeps(const struct filter *filter, row_id thread, row_id site, enum thread_state state);
// The share, from 0 to 1, of a stretch of the run that lies between --from and --to.
double filter_time_share(const struct filter *filter, double from_s, double to_s);

bool stack_pattern_matches(const struct stack_pattern *pattern, const char *name);
// Whether the pattern is this very name.
bool stack_pattern_is(const struct stack_pattern *pattern, const char *name);
