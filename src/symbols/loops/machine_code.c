#include "symbols/loops/machine_code.h"

#include "symbols/binary.h"

#include <string.h>

enum { LARGEST_FUNCTION_BYTES = 256 << 10, LONGEST_SKID = 4 };

int32_t machine_code_find(const struct machine_code *code, uint64_t address)
{
    size_t low = 0, high = code->instructions.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct instruction *instruction = &code->instructions.items[middle];
        if (address - instruction->address < instruction->size)
            return (int32_t)middle;
        if (address < instruction->address)
            high = middle;
        else
            low = middle + 1;
    }
    return FLOW_NONE;
}

static struct flow_exit step_of(const struct machine_code *code,
                                const struct instruction *instruction)
{
    struct instruction_effects effects = instruction->effects;
    bool is_direct = effects.jumps && instruction->target;
    return (struct flow_exit){
        .target = is_direct ? machine_code_find(code, instruction->target) : FLOW_NONE,
        .jumps = effects.jumps,
        .falls_through =
            effects.conditional || !(effects.jumps || effects.returns || effects.traps),
        .is_indirect = effects.jumps && !instruction->target && !instruction->slot,
        .pads = effects.pads,
    };
}

// Beside the instruction for a square root, compilers call sqrt() for a negative number, to set
// errno. That path would make the loop seem to call a function, and to reload its pointers.
static void drop_error_paths(struct binary *binary, struct machine_code *code)
{
    bool has_root = false;
    VECTOR_EACH (instruction, &code->instructions)
        has_root |= instruction->operation == OPERATION_SQUARE_ROOT;
    VECTOR_EACH (instruction, &code->instructions) {
        const char *callee =
            has_root && instruction->effects.calls ? binary_callee(binary, instruction) : NULL;
        if (callee && (strcmp(callee, "sqrt") == 0 || strcmp(callee, "sqrtf") == 0))
            instruction->effects.traps = true;
    }
}

// Vectors have no immediate operands, so the steps of a vector of indices are among the file's
// constants. The first four bytes give an element of either width.
static void read_lane_constant(const struct binary *binary, struct instruction *instruction)
{
    struct assignment *lane = &instruction->low_lane;
    if (lane->target.source == TERM_NOTHING || !instruction->memory[0].is_in_file)
        return;
    struct byte_span data = elf_file_constants(&binary->file, instruction->memory[0].displacement);
    int32_t number;
    if (data.size < sizeof number)
        return;
    memcpy(&number, data.bytes, sizeof number);
    struct integer_term *terms[] = {&lane->left, &lane->right, &lane->addend};
    for (size_t at = 0; at < COUNT_OF(terms); at++)
        if (terms[at]->source == TERM_MEMORY)
            *terms[at] = (struct integer_term){.constant = number * terms[at]->scale};
}

static struct machine_code *create(struct binary *binary, struct extent extent)
{
    struct machine_code *code = memory_zeroed(1, sizeof *code);
    code->machine = machine_for(binary->file.header.e_machine);
    struct instruction next;
    for (uint64_t at = extent.start; at < extent.end && binary_decode(binary, at, &next);
         at += next.size)
        VECTOR_PUSH(&code->instructions, next);
    VECTOR_EACH (instruction, &code->instructions)
        read_lane_constant(binary, instruction);
    drop_error_paths(binary, code);
    size_t count = code->instructions.count;
    SCOPED(free_pointer) struct flow_exit *steps = memory_zeroed(count, sizeof *steps);
    for (size_t at = 0; at < count; at++)
        steps[at] = step_of(code, &code->instructions.items[at]);
    flow_graph_init(&code->graph, steps, count);
    return code;
}

static void destroy(struct machine_code *code)
{
    values_destroy(code->values);
    KEYED_DEINIT(&code->motions);
    flow_graph_deinit(&code->graph);
    vector_deinit(&code->instructions);
    free(code);
}

struct machine_code *binary_machine_code(struct binary *binary, uint64_t address)
{
    struct extent extent = binary_extent(binary, address);
    uint64_t size = extent.end - extent.start;
    if (size <= 1 || size > LARGEST_FUNCTION_BYTES)
        return NULL;
    struct machine_code **code = KEYED_AT(&binary->machine_code, extent.start);
    if (!*code)
        *code = create(binary, extent);
    binary->destroy_machine_code = destroy;
    return (*code)->instructions.count ? *code : NULL;
}

static int32_t previous(const struct flow_graph *graph, int32_t position)
{
    if (position > graph->blocks.items[graph->block_of[position]].first)
        return position - 1;
    int32_t entry = flow_usual_entry(graph, graph->block_of[position]);
    return entry == FLOW_NONE ? FLOW_NONE : flow_last_of(&graph->blocks.items[entry]);
}

static bool is_quick(const struct instruction *instruction)
{
    return !instruction->memory_count && !instruction->flops && !instruction->effects.divides &&
           !instruction->effects.calls && !instruction->effects.pauses && !instruction->is_unknown;
}

static int32_t followed_within(const struct machine_code *code, int32_t position, int skid);

// Clang divides on one of two paths, by the size of the operands. Gives FLOW_NONE unless every path
// to the block ends in a division.
static int32_t division_before(const struct machine_code *code, int32_t block, int skid)
{
    int32_t found = FLOW_NONE;
    VECTOR_EACH (entry, &code->graph.blocks.items[block].entries) {
        found = flow_last_of(&code->graph.blocks.items[*entry]);
        if (is_quick(&code->instructions.items[found]))
            found = followed_within(code, found, skid);
        if (found == FLOW_NONE || !code->instructions.items[found].effects.divides)
            return FLOW_NONE;
    }
    return found;
}

static int32_t followed_within(const struct machine_code *code, int32_t position, int skid)
{
    while (skid-- > 0) {
        // Where paths join, one that ends in an atomic instruction is by far the slowest.
        if (position > 0 && code->instructions.items[position - 1].effects.atomic)
            return position - 1;
        int32_t before = previous(&code->graph, position);
        if (before == FLOW_NONE)
            return division_before(code, code->graph.block_of[position], skid);
        if (!is_quick(&code->instructions.items[before]))
            return before;
        position = before;
    }
    return FLOW_NONE;
}

int32_t machine_code_followed(const struct machine_code *code, int32_t position)
{
    return followed_within(code, position, LONGEST_SKID);
}

struct values *machine_code_values(struct machine_code *code)
{
    if (!code->values)
        code->values = values_create(code->machine, code->instructions.items,
                                     code->instructions.count, &code->graph);
    return code->values;
}
