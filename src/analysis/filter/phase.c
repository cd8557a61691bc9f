// Resolves --phase into a stretch of time.
#include "analysis/filter/choices.h"

#include "analysis/filter/terms.h"
#include "base/index.h"

#include <math.h>
#include <string.h>

static bool is_kept(const struct filter *filter, const struct phase_row *phase)
{
    return !phase->paused && filter->processes[phase->process];
}

static int by_beginning(const void *left, const void *right)
{
    const struct phase_row *a = left, *b = right;
    return a->process != b->process ? ORDER(a->process, b->process) : ORDER(a->from_s, b->from_s);
}

// Sets the stretch to span some turns of a phase, which each process counts from 1. Returns the
// most turns that any process had.
static long span_turns(struct filter *filter, const char *name, struct range wanted)
{
    SCOPED(vector_deinit) VECTOR(struct phase_row) turns = {0};
    VECTOR_EACH (phase, &filter->profile->phases)
        if (is_kept(filter, phase) && strcmp(phase->name, name) == 0)
            VECTOR_PUSH(&turns, *phase);
    VECTOR_SORT(&turns, by_beginning);
    filter->from_s = INFINITY;
    filter->to_s = 0;
    long number = 0, most = 0;
    VECTOR_EACH (turn, &turns) {
        number = turn > turns.items && turn[-1].process == turn->process ? number + 1 : 1;
        most = GREATER(most, number);
        if (!in_range(wanted, number))
            continue;
        filter->from_s = fmin(filter->from_s, turn->from_s);
        filter->to_s = fmax(filter->to_s, turn->to_s);
    }
    return most;
}

static struct error *no_such_phase(struct filter *filter, const char *term)
{
    SCOPED(index_deinit) struct index seen = {0};
    const char *names = NULL;
    VECTOR_EACH (phase, &filter->profile->phases) {
        bool added = false;
        if (is_kept(filter, phase) && seen.keys.count <= MOST_LISTED)
            index_add_string(&seen, phase->name, &added);
        if (!added)
            continue;
        const char *name = seen.keys.count > MOST_LISTED ? "and more" : phase->name;
        names = names ? pool_format(&filter->pool, "%s, %s", names, name) : name;
    }
    if (!names)
        return error_format("the program named no phase; ompscope.h has the calls for that");
    return error_format("there is no phase '%s'; choose from: %s", term, names);
}

struct error *choose_phase(struct filter *filter, const char *term)
{
    struct range wanted = {1, 1};
    long turns = span_turns(filter, term, wanted);
    if (turns == 1)
        return NULL;
    // Samples are kept in buckets of time, which cannot tell brief turns from what lies between.
    if (turns > 1)
        return error_format("'%s' ran %ld times; choose one turn as '%s:1', or all the time from "
                            "one to another as '%s:1-%ld'",
                            term, turns, term, term, turns);
    const char *colon = strrchr(term, ':');
    if (!colon || !parse_range(colon + 1, &wanted))
        return no_such_phase(filter, term);
    const char *name = pool_copy(&filter->pool, term, colon - term);
    turns = span_turns(filter, name, wanted);
    if (!turns)
        return no_such_phase(filter, name);
    if (wanted.low < 1 || wanted.low > wanted.high || wanted.high > turns)
        return error_format("'%s' has the turns 1 to %ld, not %s", name, turns, colon + 1);
    return NULL;
}
