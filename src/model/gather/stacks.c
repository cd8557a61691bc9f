#include "model/gather/stacks.h"

enum { FOLDED_ABOVE_DEPTH = 16 };

struct code_path {
    code_ref codes[RAW_STACK_MOST_FRAMES]; // Outermost first.
    size_t depth;
};

// Keeps the innermost frame and the outermost of each address, so that the self and total time of
// every function and line stay as they are. A gap stands for each run of the others.
static void fold_recursion(struct code_path *path)
{
    SCOPED(index_deinit) struct index seen = {0};
    size_t kept = 0;
    bool skipping = false;
    for (size_t at = 0; at < path->depth; at++) {
        code_ref code = path->codes[at];
        bool added;
        index_add(&seen, KEY(code), &added);
        if (added || at + 1 == path->depth) {
            path->codes[kept++] = code;
            skipping = false;
        } else if (!skipping) {
            path->codes[kept++] = CODE_REF_GAP;
            skipping = true;
        }
    }
    path->depth = kept;
}

static void leave_out_callers(struct code_path *path)
{
    if (path->depth <= 2)
        return;
    path->codes[0] = CODE_REF_GAP;
    path->codes[1] = path->codes[path->depth - 1];
    path->depth = 2;
}

// Makes `last` the path, or as much of it as is known unless `adding`. True if that is all of it.
static bool follow(struct raw_stacks *stacks, row_id process, const struct code_path *path,
                   bool adding)
{
    size_t depth = 0;
    for (; depth < LESSER(path->depth, stacks->last_depth); depth++) {
        const struct raw_frame *frame = &stacks->frames.items[stacks->last[depth]];
        if (frame->code != path->codes[depth] || frame->process != process)
            break;
    }
    for (; depth < path->depth; depth++) {
        struct raw_frame frame = {path->codes[depth], depth ? stacks->last[depth - 1] : NO_ID,
                                  process};
        row_id id = index_find(&stacks->frames.index, &frame, sizeof frame);
        if (id == INDEX_ABSENT && !adding)
            break;
        if (id == INDEX_ABSENT) {
            id = index_add(&stacks->frames.index, &frame, sizeof frame, NULL);
            VECTOR_PUSH(&stacks->frames, frame);
        }
        stacks->last[depth] = id;
    }
    stacks->last_depth = depth;
    return depth == path->depth;
}

row_id raw_stacks_add(struct raw_stacks *stacks, row_id process, const struct record *record,
                      bool shed_callers)
{
    struct code_path path;
    path.depth = 0;
    if (record->sample.kind == SAMPLE_KERNEL && record->sample.complete && record->frame_count == 0)
        path.codes[path.depth++] = CODE_REF_UNPLACED;
    else if (!record->sample.complete || record->frame_count == 0)
        path.codes[path.depth++] = CODE_REF_PARTIAL;
    for (size_t at = LESSER(record->frame_count, STACK_MOST_FRAMES); at > 0; at--)
        path.codes[path.depth++] = record->frames[at - 1];

    bool affordable =
        stacks->frames.count < RAW_STACKS_EXACT_FRAMES || path.depth <= FOLDED_ABOVE_DEPTH;
    if (!follow(stacks, process, &path, affordable && !shed_callers)) {
        (shed_callers ? leave_out_callers : fold_recursion)(&path);
        follow(stacks, process, &path, true);
    }
    return stacks->last[path.depth - 1];
}

void raw_stacks_keep(struct raw_stacks *stacks, row_id *numbers)
{
    index_deinit(&stacks->frames.index);
    size_t kept = 0;
    for (size_t at = 0; at < stacks->frames.count; at++) {
        if (numbers[at] == NO_ID)
            continue;
        struct raw_frame frame = stacks->frames.items[at];
        frame.caller = frame.caller == NO_ID ? NO_ID : numbers[frame.caller];
        numbers[at] = index_add(&stacks->frames.index, &frame, sizeof frame, NULL);
        stacks->frames.items[kept++] = frame;
    }
    stacks->frames.count = kept;
    stacks->last_depth = 0;
}
