#include "query/call_tree.h"

#include "profile/generated_code.h"
#include "protocol/runtime_symbols.h"
#include "protocol/stack_roots.h"
#include "query/functions.h"
#include "query/origin.h"

#include <string.h>

// On whose behalf the frames since the last one of the user's run.
enum zone {
    ZONE_PROGRAM,
    ZONE_RUNTIME, // Until the runtime calls the program back.
    ZONE_MPI,     // For good, since MPI's plug-ins cannot be told from the user's libraries.
};

// How a stack reads, from its outermost frame to one of its frames.
struct stack_prefix {
    int32_t node;         // The last frame that is shown, or NO_ID.
    int32_t library_call; // The outermost system function that has been folded since.
    uint8_t zone;
    bool in_agent;   // The latest frame runs for the agent's own sake.
    bool in_library; // It is a system library's, under the runtime.
    bool in_body;    // The runtime is running a body, by itself or through the agent.
    bool folding;    // Frames have been left out since `node`.
};

struct call_tree_reader {
    struct call_tree *tree;
    enum frame_mode frames;
    uint8_t *origins;              // By function.
    unsigned *traits;              // By function; see enum runtime_trait.
    struct stack_prefix *readings; // By stack row.
    VECTOR(row_id) chain;          // The frames of one location, innermost first.
};

int32_t call_tree_node(struct call_tree *tree, struct code_node node)
{
    bool added;
    int32_t id = index_add(&tree->node_index, &node, sizeof node, &added);
    if (added)
        VECTOR_PUSH(&tree->nodes, node);
    return id;
}

int32_t call_tree_label(struct call_tree *tree, int32_t caller, const char *label)
{
    bool added;
    int32_t number = index_add_string(&tree->label_index, label, &added);
    int32_t function = (int32_t)tree->first_label + number;
    if (added)
        VECTOR_PUSH(&tree->functions,
                    (struct code_function){.name = tree->label_index.keys.items[number].bytes,
                                           .directive = "",
                                           .kind = CODE_LABEL,
                                           .owner = function,
                                           .module = NO_ID,
                                           .file = NO_ID});
    return call_tree_node(
        tree, (struct code_node){.caller = caller, .function = function, .file = NO_ID});
}

// GCC gives the call that opens a region no place of its own, so it seems to be part of the
// statement before, even of a function that was inlined there. The body knows better.
static int32_t opener_of(struct call_tree *tree, int32_t caller, const struct code_function *body)
{
    for (int32_t id = caller; id != NO_ID; id = tree->nodes.items[id].caller) {
        struct code_node opener = tree->nodes.items[id];
        if (tree->functions.items[opener.function].owner == body->owner && body->line > 0) {
            opener.file = body->file;
            opener.line = body->line;
            return call_tree_node(tree, opener);
        }
        if (!opener.inlined)
            break;
    }
    return caller;
}

// The first region that a frame's function opens from the frame's line on, or NULL.
static const struct code_function *next_region(const struct call_tree *tree, struct code_node node)
{
    const struct code_function *next = NULL;
    int32_t owner = tree->functions.items[node.function].owner;
    VECTOR_EACH (body, &tree->functions)
        if (body->kind == CODE_REGION && body->owner == owner && body->line >= node.line &&
            (!next || body->line < next->line))
            next = body;
    return next;
}

// No body follows at the closing barrier or after a tail call. Even so, inlined code that opens no
// region cannot have made the call.
static int32_t opener_without_body(struct call_tree *tree, int32_t caller)
{
    for (int32_t id = caller; id != NO_ID && tree->nodes.items[id].inlined;) {
        if (next_region(tree, (struct code_node){.function = tree->nodes.items[id].function}))
            break;
        id = tree->nodes.items[id].caller;
        const struct code_function *body =
            id == NO_ID ? NULL : next_region(tree, tree->nodes.items[id]);
        if (body)
            return opener_of(tree, caller, body);
    }
    return caller;
}

static void show_frame(struct call_tree_reader *reader, struct stack_prefix *reading,
                       const struct frame_row *frame)
{
    struct call_tree *tree = reader->tree;
    const struct code_function *function = &tree->functions.items[frame->function];
    struct code_node node = {reading->node, frame->function, frame->file, frame->line,
                             frame->inlined_into != NO_ID};
    if (reader->frames != FRAMES_ALL && node.caller != NO_ID && code_is_body(function)) {
        // Clang splits a construct's body into an entry function and the body proper.
        if (!reading->folding &&
            strcmp(call_tree_function_at(tree, node.caller)->name, function->name) == 0) {
            node.inlined = tree->nodes.items[node.caller].inlined;
            node.caller = tree->nodes.items[node.caller].caller;
        } else if (function->kind == CODE_REGION) {
            node.caller = opener_of(tree, node.caller, function);
        }
    }
    *reading = (struct stack_prefix){.node = call_tree_node(tree, node), .library_call = NO_ID};
}

static void read_system_frame(struct call_tree_reader *reader, struct stack_prefix *reading,
                              const struct frame_row *frame)
{
    const char *name = reader->tree->functions.items[frame->function].name;
    if (reading->zone != ZONE_PROGRAM) {
        // The agent reads the clock for itself. Other calls, such as waits, it only passes on.
        reading->in_agent &= reading->in_library || strstr(name, "clock_gettime");
        reading->in_library = true;
        if (reading->in_body && reading->library_call == NO_ID)
            reading->library_call = frame->function;
        return;
    }
    if (reader->frames == FRAMES_SYSTEM) {
        show_frame(reader, reading, frame);
        return;
    }
    if (symbol_is_called_by_program_entry(name))
        reading->node = NO_ID;
    // The agent only passed the program's call on.
    reading->in_agent = false;
    // The interpreter's work for a Python function is that function's own.
    row_id module = reader->tree->functions.items[frame->function].module;
    bool interprets = reading->node != NO_ID && module != NO_ID &&
                      module_is_interpreter(&reader->tree->profile->modules.items[module]);
    if (reading->library_call == NO_ID && !interprets)
        reading->library_call = frame->function;
}

static void read_frame(struct call_tree_reader *reader, struct stack_prefix *reading,
                       const struct frame_row *frame)
{
    enum origin origin = reader->origins[frame->function];
    if (reader->frames == FRAMES_ALL || (origin == ORIGIN_USER && reading->zone != ZONE_MPI)) {
        show_frame(reader, reading, frame);
        return;
    }
    reading->folding = true;
    if (origin == ORIGIN_SYSTEM) {
        read_system_frame(reader, reading, frame);
        return;
    }
    unsigned traits = reader->traits[frame->function];
    const char *name = reader->tree->functions.items[frame->function].name;
    if (reading->zone == ZONE_PROGRAM && (traits & TRAIT_PARALLEL) &&
        runtime_family_of(name) == FAMILY_GOMP)
        reading->node = opener_without_body(reader->tree, reading->node);
    bool under_runtime =
        reading->zone == ZONE_RUNTIME && !reading->in_agent && !reading->in_library;
    reading->in_body = origin == ORIGIN_AGENT ? under_runtime || reading->in_body
                                              : (traits & TRAIT_CALLS_BODY) != 0;
    if (reading->in_body)
        reading->library_call = NO_ID;
    reading->in_library = false;
    reading->in_agent = origin != ORIGIN_RUNTIME && origin != ORIGIN_USER && origin != ORIGIN_MPI;
    if (origin == ORIGIN_MPI_HOOK || origin == ORIGIN_MPI)
        reading->zone = ZONE_MPI;
    else if (origin != ORIGIN_AGENT && reading->zone == ZONE_PROGRAM)
        reading->zone = ZONE_RUNTIME;
}

static void read_stacks(struct call_tree_reader *reader)
{
    const struct profile *profile = reader->tree->profile;
    for (size_t id = 0; id < profile->stacks.count; id++) {
        const struct stack_row *stack = &profile->stacks.items[id];
        struct stack_prefix reading = {.node = NO_ID, .library_call = NO_ID};
        if (stack->caller != NO_ID)
            reading = reader->readings[stack->caller];
        for (row_id frame = profile->locations.items[stack->location].frame; frame != NO_ID;
             frame = profile->frames.items[frame].inlined_into)
            VECTOR_PUSH(&reader->chain, frame);
        while (reader->chain.count > 0)
            read_frame(reader, &reading,
                       &profile->frames.items[reader->chain.items[--reader->chain.count]]);
        reader->readings[id] = reading;
    }
}

// System code with no function of the user's to fold into stands as its library.
static int32_t library_label(struct call_tree *tree, struct stack_prefix reading)
{
    row_id module = tree->functions.items[reading.library_call].module;
    SCOPED(free_pointer)
    char *label = string_format(
        "[%s]", module == NO_ID ? "system" : tree->profile->modules.items[module].name);
    return call_tree_label(tree, reading.node, label);
}

static struct sample_place place_sample(struct call_tree_reader *reader,
                                        const struct sample_row *sample)
{
    struct call_tree *tree = reader->tree;
    struct stack_prefix reading = {.node = NO_ID, .library_call = NO_ID};
    if (sample->stack != NO_ID)
        reading = reader->readings[sample->stack];
    if (reader->frames != FRAMES_ALL) {
        const char *label = thread_states[sample->state].frame_name;
        if (sample->state == STATE_IDLE)
            return (struct sample_place){call_tree_label(tree, NO_ID, label), NO_ID};
        // A body that ends in a tail call to a library leaves no frame of the program's.
        if (sample->state == STATE_WORK && reading.in_body && !reading.in_agent &&
            reading.library_call != NO_ID)
            return (struct sample_place){library_label(tree, reading), reading.library_call};
        // Reading MPI's clock is work, and counts for its caller as a system library's time does.
        if (sample->state == STATE_WORK && reading.zone == ZONE_MPI && !reading.in_agent &&
            reading.node != NO_ID)
            return (struct sample_place){reading.node, NO_ID};
        if (reading.in_agent)
            label = LABEL_AGENT;
        else if (reading.zone == ZONE_MPI)
            label = thread_states[STATE_MPI].frame_name;
        if (sample->state != STATE_WORK || reading.in_agent || reading.zone != ZONE_PROGRAM)
            return (struct sample_place){call_tree_label(tree, reading.node, label), NO_ID};
    }
    bool has_code =
        reading.node != NO_ID && call_tree_function_at(tree, reading.node)->kind != CODE_LABEL;
    if (!has_code && reading.library_call != NO_ID)
        reading.node = library_label(tree, reading);
    else if (reading.node == NO_ID)
        reading.node = call_tree_label(tree, NO_ID, "[no stack]");
    return (struct sample_place){reading.node, reading.library_call};
}

struct call_tree *call_tree_create(const struct profile *profile, enum frame_mode frames)
{
    struct call_tree *tree = memory_zeroed(1, sizeof *tree);
    tree->profile = profile;
    call_tree_name_functions(tree);
    tree->first_label = tree->functions.count;

    SCOPED(free_pointer) uint8_t *origins = memory_zeroed(profile->functions.count, 1);
    SCOPED(free_pointer) unsigned *traits = memory_zeroed(profile->functions.count, sizeof *traits);
    for (size_t id = 0; id < profile->functions.count; id++) {
        const struct function_row *function = &profile->functions.items[id];
        origins[id] = origin_of(profile, function);
        if (symbol_is_of_runtime(function->name))
            traits[id] = runtime_symbol_of(function->name).traits;
    }
    SCOPED(free_pointer)
    struct stack_prefix *readings = memory_zeroed(profile->stacks.count, sizeof *readings);
    struct call_tree_reader reader = {tree, frames, origins, traits, readings, {0}};
    read_stacks(&reader);
    vector_deinit(&reader.chain);

    tree->places = pool_zeroed(&tree->pool, profile->samples.count, sizeof *tree->places);
    for (size_t id = 0; id < profile->samples.count; id++)
        tree->places[id] = place_sample(&reader, &profile->samples.items[id]);
    return tree;
}

void call_tree_destroy(struct call_tree *tree)
{
    if (!tree)
        return;
    vector_deinit(&tree->functions);
    vector_deinit(&tree->nodes);
    index_deinit(&tree->node_index);
    index_deinit(&tree->label_index);
    pool_deinit(&tree->pool);
    free(tree);
}
