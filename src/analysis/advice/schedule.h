// Decides whether a loop can be given a dynamic schedule, and words the remedy either way.
//
// A schedule is offered only if the source shows that the line will compile, and shows nothing
// that ties an iteration to a thread. Whether it would be faster is for the rule to judge.
#pragma once

#include "analysis/advice/advisor.h"

struct schedule_change {
    const struct region_cost *cost;
    struct source_location place; // The loop's directive.
    const struct construct *loop; // NULL if the runtime did not see it.
    const char *chunk;            // A number or an expression; NULL if none can be given.
    const char *reason;           // A sentence on why this chunk.
    // Why the profile does not show that it would be faster, as a clause; NULL if it does.
    const char *doubt;
};

// Sets the finding's remedy and, if the change is safe and helps, its line and its basis.
void prescribe_schedule(struct advisor *advisor, const struct schedule_change *change,
                        struct finding *finding);
// Whether the source shows a loop that takes a schedule, and whose iterations any thread may run.
bool schedule_is_free(struct advisor *advisor, const struct region_cost *cost,
                      struct source_location place);
// The iterations of the loop under the directive, if its bounds are numbers; else NAN.
double iterations_from_bounds(struct advisor *advisor, const struct source_location *place);
// A chunk size that cuts the loop into at most `chunks`, from the bounds in its source; NULL if
// they are not plain enough to be repeated in a clause.
const char *chunk_from_bounds(struct advisor *advisor, const struct source_location *place,
                              double chunks);
