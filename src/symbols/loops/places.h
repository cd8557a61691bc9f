// Finds the loop of the source that each loop of the machine code was made from.
//
// Compilers give single instructions the lines of quite other code, so the lines that a loop's
// instructions span would overlap its neighbours'. Where the source is at hand, the lines are those
// of the loop statement that holds the loop's test, most of its instructions and its inner loops.
#pragma once

#include "symbols/directives.h"
#include "symbols/loops/flow_graph.h"

// Frames and files have the caller's numbers.
struct loop_frame {
    int32_t file, line;
    int32_t inlined_into; // A frame, or FLOW_NONE.
};

struct loop_sources {
    void *context;
    int32_t (*frame_of_instruction)(void *context, int32_t instruction);
    struct loop_frame (*frame)(void *context, int32_t frame);
    const struct outline *(*outline)(void *context, int32_t file); // Empty without the source.
};

// Copies of one loop have equal lines. So has the loop that fetches the chunks of an OpenMP loop.
struct loop_place {
    int32_t frame; // Of the innermost function that holds all of the loop; this gives the file.
    struct line_range lines; // Empty if unknown.
};

// Gives an item for each of the graph's loops, for the caller to free.
struct loop_place *loop_places(const struct flow_graph *graph, const struct loop_sources *sources);
