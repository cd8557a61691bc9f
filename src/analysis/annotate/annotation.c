#include "analysis/annotate/steps.h"

void annotation_init(struct annotation *annotation, const struct weights *weights,
                     const struct subject *subject, struct source_files *sources)
{
    *annotation = (struct annotation){.weights = weights, .subject = subject, .sources = sources};
    annotate_lines(annotation);
    annotate_unsampled_lines(annotation);
    annotate_instructions(annotation);
    SCOPED(free_pointer) struct block_exits *exits = annotate_blocks(annotation);
    annotate_loops(annotation, exits);
    annotate_instruction_samples(annotation);
    annotate_skid(annotation, exits);
}

void annotation_deinit(struct annotation *annotation)
{
    vector_deinit(&annotation->lines);
    vector_deinit(&annotation->instructions);
    vector_deinit(&annotation->blocks);
    vector_deinit(&annotation->loops);
}

const struct frame_row *annotation_frame(const struct annotation *annotation, int32_t instruction)
{
    row_id frame = annotation->instructions.items[instruction].row->frame;
    return &profile_of(annotation)->frames.items[frame];
}

const struct frame_row *subject_frame(const struct annotation *annotation, row_id frame)
{
    const struct call_tree *tree = annotation->weights->tree;
    const struct frame_row *found = NULL;
    while (frame != NO_ID) {
        const struct frame_row *row = &tree->profile->frames.items[frame];
        if (subject_has(annotation->subject, tree, row->function, row->file))
            found = row;
        frame = row->inlined_into;
    }
    return found;
}

const struct frame_row *outermost_frame(const struct profile *profile, row_id frame)
{
    while (profile->frames.items[frame].inlined_into != NO_ID)
        frame = profile->frames.items[frame].inlined_into;
    return &profile->frames.items[frame];
}
