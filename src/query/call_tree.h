// The call tree as a person reads it: inlined calls are frames, outlined code is named by its
// directive, and the runtime is replaced by the thread's state. It borrows from its profile.
#pragma once

#include "base/index.h"
#include "query/filter.h"

enum code_kind {
    CODE_FUNCTION,
    CODE_REGION, // The body of a parallel construct.
    CODE_TASK,   // The body of a task construct.
    CODE_LABEL,  // No code: "[OpenMP imbalance]", "[kernel]", "[unsampled]", "[partial stack]".
};

struct code_function {
    const char *name;      // "relax", or for a construct's body "relax [parallel heat.c:88]".
    const char *directive; // "parallel heat.c:88"; "" unless it is a construct's body.
    enum code_kind kind;
    int32_t owner;       // The source function that it is part of; its own id unless it is a body.
    row_id module, file; // Either may be NO_ID.
    int32_t line;        // Of the declaration or directive; 0 if unknown.
};

static inline bool code_is_body(const struct code_function *function)
{
    return function->kind == CODE_REGION || function->kind == CODE_TASK;
}

// A function at one of its lines, reached by one path. Its caller comes before it.
struct code_node {
    int32_t caller; // NO_ID for an outermost frame.
    int32_t function;
    row_id file; // May be NO_ID.
    int32_t line;
    int32_t inlined; // 1 if the compiler put it into its caller.
};

// Where one sample row lands.
struct sample_place {
    int32_t node;         // Without the "[kernel]" leaf.
    int32_t library_call; // The system function that was folded into the node, or NO_ID.
};

// Ids are positions in these vectors. The first functions are the profile's, with the same ids.
// Weighing samples adds labels, so ids stay valid and pointers into the vectors do not.
struct call_tree {
    const struct profile *profile;
    VECTOR(struct code_function) functions;
    VECTOR(struct code_node) nodes;
    struct sample_place *places; // By sample row.

    struct index node_index, label_index;
    size_t first_label;
    struct pool pool;
};

struct call_tree *call_tree_create(const struct profile *profile, enum frame_mode frames);
void call_tree_destroy(struct call_tree *tree); // Accepts NULL.

// These find a node or add it. `caller` may be NO_ID.
int32_t call_tree_node(struct call_tree *tree, struct code_node node);
int32_t call_tree_label(struct call_tree *tree, int32_t caller, const char *label);

static inline const struct code_function *call_tree_function_at(const struct call_tree *tree,
                                                                int32_t node)
{
    return &tree->functions.items[tree->nodes.items[node].function];
}

// These give "" for NO_ID.
static inline const char *call_tree_path(const struct call_tree *tree, row_id file)
{
    return file == NO_ID ? "" : tree->profile->files.items[file].path;
}

static inline const char *call_tree_module_name(const struct call_tree *tree, row_id module)
{
    return module == NO_ID ? "" : tree->profile->modules.items[module].name;
}

#define LABEL_KERNEL "[kernel]"
#define LABEL_UNSAMPLED "[unsampled]"
#define LABEL_AGENT "[ompscope]"
#define LABEL_RUNTIME_BLAME "[runtime]"
#define LABEL_PREEMPTED_BLAME "[preempted]"
