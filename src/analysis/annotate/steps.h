// The steps that make an annotation, in their order.
#pragma once

#include "analysis/annotate/annotation.h"

// Where control can go from a block: on to the next, or to a branch's target. Else NO_ID.
struct block_exits {
    int32_t to[2];
};

void annotate_lines(struct annotation *annotation);
void annotate_unsampled_lines(struct annotation *annotation);
void annotate_instructions(struct annotation *annotation);
// Gives the exits of each block, for the caller to free.
struct block_exits *annotate_blocks(struct annotation *annotation);
void annotate_loops(struct annotation *annotation, const struct block_exits *exits);
void annotate_instruction_samples(struct annotation *annotation);

static inline const struct profile *profile_of(const struct annotation *annotation)
{
    return annotation->weights->tree->profile;
}
