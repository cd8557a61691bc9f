// The steps that make an annotation, in their order.
#pragma once

#include "analysis/annotate/annotation.h"
#include "symbols/loops/flow_graph.h"

void annotate_lines(struct annotation *annotation);
void annotate_unsampled_lines(struct annotation *annotation);
void annotate_instructions(struct annotation *annotation);
// The graph's blocks and loops have the positions of the annotation's.
void annotate_blocks(struct annotation *annotation, struct flow_graph *ret);
void annotate_loops(struct annotation *annotation, const struct flow_graph *graph);
void annotate_instruction_samples(struct annotation *annotation);

static inline const struct profile *profile_of(const struct annotation *annotation)
{
    return annotation->weights->tree->profile;
}
