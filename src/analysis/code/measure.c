// The names of the clocks and blames.
#include "analysis/code/weights.h"

#include <string.h>

static const struct {
    const char *name, *title;
} measures[MEASURE_EVENT] = {
    [MEASURE_CPU] = {"cpu", "CPU time"},
    [MEASURE_WALL] = {"wall", "wall-clock thread time"},
    [MEASURE_BLOCKED] = {"blocked", "blocked time"},
    [MEASURE_IDLE_BLAME] = {"idle-blame", "idle blame"},
    [MEASURE_LOCK_BLAME] = {"lock-blame", "lock blame"},
};

struct error *measure_from_name(const struct profile *profile, const char *name,
                                struct measure *ret)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    const char *known = "";
    for (int kind = 0; kind < MEASURE_EVENT; kind++) {
        *ret = (struct measure){kind, NO_ID};
        if (strcmp(name, measures[kind].name) == 0)
            return NULL;
        known = pool_format(&pool, "%s%s%s", known, kind ? ", " : "", measures[kind].name);
    }
    VECTOR_EACH (event, &profile->events) {
        if (event->period == 0)
            continue;
        *ret = (struct measure){MEASURE_EVENT, event - profile->events.items};
        if (strcmp(name, event->name) == 0)
            return NULL;
        known = pool_format(&pool, "%s, %s", known, event->name);
    }
    return error_format("this profile has no clock '%s'; choose from %s, or sample an event with "
                        "`record --event`",
                        name, known);
}

const char *measure_name(const struct profile *profile, struct measure measure)
{
    return measure.kind == MEASURE_EVENT ? profile->events.items[measure.event].name
                                         : measures[measure.kind].name;
}

const char *measure_title(const struct profile *profile, struct measure measure)
{
    return measure.kind == MEASURE_EVENT ? measure_name(profile, measure)
                                         : measures[measure.kind].title;
}
