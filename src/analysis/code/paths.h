// Whole stacks as lists of frames, and the heaviest or random ones among them.
#pragma once

#include "query/samples.h"

// Nodes of the call tree, innermost first.
struct path {
    VECTOR(int32_t) nodes;
};

// The next frame outward, or NO_ID. A function that only opened its own construct is passed over,
// since the construct's body stands for it and no call lies between them.
int32_t path_outward(const struct call_tree *tree, int32_t node);

// Replaces the path's contents. With `keep_openers` no function is passed over.
void path_read(struct path *path, const struct call_tree *tree, int32_t node, bool keep_openers);
// Where a function comes again, drops the frames from its outer call up to its inner one.
void path_fold_recursion(struct path *path, const struct call_tree *tree);
void path_deinit(struct path *path); // Suits SCOPED.

// A run of frames that stands several times in a row, as in recursion.
struct repetition {
    size_t length, times;
};

// The repetition that starts at position `at`; one frame once if there is none.
struct repetition path_repetition(const struct path *path, const struct call_tree *tree, size_t at);

struct stack_pick {
    int32_t node;
    struct amount amount;
    const struct weight *drawn; // With random stacks: the samples that this one is from.
};

struct stack_picks {
    VECTOR(struct stack_pick) rows;
};

// All distinct stacks, heaviest first. Those that differ only in the innermost function's line are
// one, which has its heaviest line.
void stack_picks_heaviest(struct stack_picks *picks, const struct weights *weights, bool fold);
// Draws in proportion to weight, so each stands for an equal part of the whole.
void stack_picks_random(struct stack_picks *picks, const struct weights *weights, int count,
                        uint64_t seed);
void stack_picks_deinit(struct stack_picks *picks); // Suits SCOPED.
