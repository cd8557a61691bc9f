// Picks the machine code that holds the subject, splits it into blocks, and lays samples on it.
#include "analysis/annotate/steps.h"

#include "analysis/advice/source.h"
#include "symbols/loops/places.h"

#include <assert.h>

const struct frame_row *annotation_frame(const struct annotation *annotation, int32_t instruction)
{
    assert(instruction >= 0 && (size_t)instruction < annotation->instructions.count);
    row_id frame = annotation->instructions.items[instruction].row->frame;
    return &profile_of(annotation)->frames.items[frame];
}

// The outermost frame of the subject among this one and those it is inlined into, or NULL.
static const struct frame_row *subject_frame(const struct annotation *annotation, row_id frame)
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

static bool falls_through_to(const struct profile *profile, const struct instruction_row *a,
                             const struct instruction_row *b)
{
    return a->module == b->module && a->address + a->size == b->address &&
           outermost_frame(profile, a->frame)->function ==
               outermost_frame(profile, b->frame)->function;
}

void annotate_instructions(struct annotation *annotation)
{
    const struct profile *profile = profile_of(annotation);
    SCOPED(free_pointer) bool *hosts = memory_zeroed(profile->functions.count, sizeof *hosts);
    VECTOR_EACH (row, &profile->instructions)
        if (subject_frame(annotation, row->frame))
            hosts[outermost_frame(profile, row->frame)->function] = true;
    VECTOR_EACH (row, &profile->instructions)
        if (hosts[outermost_frame(profile, row->frame)->function])
            VECTOR_PUSH(
                &annotation->instructions,
                (struct annotated_instruction){
                    .row = row, .in_subject = subject_frame(annotation, row->frame) != NULL});
}

static int compare_with_instruction(const void *key, const void *item)
{
    const struct location_row *wanted = key;
    const struct instruction_row *row = ((const struct annotated_instruction *)item)->row;
    if (wanted->module != row->module)
        return ORDER(wanted->module, row->module);
    return wanted->address < row->address ? -1 : wanted->address - row->address >= row->size;
}

// The position of the instruction that holds the address, or NO_ID.
static int32_t instruction_at(const struct annotation *annotation, row_id module, int64_t address)
{
    if (annotation->instructions.count == 0)
        return NO_ID;
    const struct annotated_instruction *all = annotation->instructions.items;
    const struct annotated_instruction *found =
        bsearch(&(struct location_row){.module = module, .address = address}, all,
                annotation->instructions.count, sizeof *all, compare_with_instruction);
    return found ? (int32_t)(found - all) : NO_ID;
}

static int32_t branch_target(const struct annotation *annotation, const struct instruction_row *row)
{
    if (!(row->traits & INSTRUCTION_JUMPS) || row->target < 0)
        return NO_ID;
    return instruction_at(annotation, row->module, row->target);
}

static struct flow_exit step_at(const struct annotation *annotation, size_t at)
{
    const struct annotated_instruction *all = annotation->instructions.items;
    const struct instruction_row *row = all[at].row;
    bool jumps = row->traits & INSTRUCTION_JUMPS;
    bool goes_on = row->traits & INSTRUCTION_CONDITIONAL ||
                   !(row->traits & (INSTRUCTION_JUMPS | INSTRUCTION_RETURNS | INSTRUCTION_TRAPS));
    return (struct flow_exit){
        .target = branch_target(annotation, row),
        .jumps = jumps,
        .falls_through = goes_on && at + 1 < annotation->instructions.count &&
                         falls_through_to(profile_of(annotation), row, all[at + 1].row),
        .is_indirect = jumps && row->target < 0 && !*row->target_name,
        .pads = row->traits & INSTRUCTION_PADS,
    };
}

void annotate_blocks(struct annotation *annotation, struct flow_graph *ret)
{
    size_t count = annotation->instructions.count;
    SCOPED(free_pointer) struct flow_exit *steps = memory_zeroed(count, sizeof *steps);
    for (size_t at = 0; at < count; at++)
        steps[at] = step_at(annotation, at);
    flow_graph_init(ret, steps, count);
    VECTOR_EACH (found, &ret->blocks) {
        struct basic_block block = {
            .first = found->first, .count = found->count, .loop = found->loop};
        for (int32_t at = found->first; at <= flow_last_of(found); at++) {
            annotation->instructions.items[at].block = ret->block_of[at];
            block.in_subject |= annotation->instructions.items[at].in_subject;
        }
        VECTOR_PUSH(&annotation->blocks, block);
    }
}

static int32_t frame_of_instruction(void *context, int32_t instruction)
{
    return ((const struct annotation *)context)->instructions.items[instruction].row->frame;
}

static struct loop_frame describe_frame(void *context, int32_t id)
{
    const struct frame_row *frame = &profile_of(context)->frames.items[id];
    return (struct loop_frame){frame->file, frame->line, frame->inlined_into};
}

static const struct outline *outline_of(void *context, int32_t file)
{
    return source_outline(((struct annotation *)context)->sources, file);
}

void annotate_loops(struct annotation *annotation, const struct flow_graph *graph)
{
    struct loop_sources sources = {annotation, frame_of_instruction, describe_frame, outline_of};
    SCOPED(free_pointer) struct loop_place *places = loop_places(graph, &sources);
    for (size_t id = 0; id < graph->loops.count; id++) {
        const struct flow_loop *found = &graph->loops.items[id];
        const struct frame_row *frame = &profile_of(annotation)->frames.items[places[id].frame];
        struct code_loop loop = {.header = found->header,
                                 .outer = found->outer,
                                 .depth = found->depth,
                                 .function = frame->function,
                                 .file = frame->file,
                                 .line = places[id].lines.first,
                                 .last_line = places[id].lines.last};
        VECTOR_EACH (member, &found->blocks) {
            loop.instruction_count += annotation->blocks.items[*member].count;
            loop.in_subject |= annotation->blocks.items[*member].in_subject;
        }
        VECTOR_PUSH(&annotation->loops, loop);
    }
}

// Each holds the last stack that was added to a total, so that recursion counts once.
struct counted {
    row_id *instructions, *blocks, *loops;
};

static void add_once(struct amount *total, row_id *counted, row_id stack, struct amount amount)
{
    if (*counted != stack + 1)
        amount_add(total, amount);
    *counted = stack + 1;
}

static void add_to_instruction(struct annotation *annotation, const struct counted *counted,
                               int32_t position, row_id stack, struct amount self,
                               struct amount total)
{
    struct annotated_instruction *instruction = &annotation->instructions.items[position];
    struct basic_block *block = &annotation->blocks.items[instruction->block];
    amount_add(&instruction->self, self);
    add_once(&instruction->total, &counted->instructions[position], stack, total);
    amount_add(&block->self, self);
    add_once(&block->total, &counted->blocks[instruction->block], stack, total);
    for (int32_t id = block->loop; id != NO_ID; id = annotation->loops.items[id].outer) {
        amount_add(&annotation->loops.items[id].self, self);
        add_once(&annotation->loops.items[id].total, &counted->loops[id], stack, total);
    }
}

struct stack_amounts {
    struct amount self, total;
};

static struct stack_amounts *sum_by_stack(const struct weights *weights)
{
    struct stack_amounts *sums = memory_zeroed(weights->tree->profile->stacks.count, sizeof *sums);
    VECTOR_EACH (row, &weights->rows) {
        if (!row->sample || row->sample->stack == NO_ID)
            continue;
        amount_add(&sums[row->sample->stack].total, row->amount);
        if (call_tree_function_at(weights->tree, row->node)->kind != CODE_LABEL)
            amount_add(&sums[row->sample->stack].self, row->amount);
    }
    return sums;
}

void annotate_instruction_samples(struct annotation *annotation)
{
    const struct profile *profile = profile_of(annotation);
    size_t count = annotation->instructions.count;
    if (count == 0)
        return;
    SCOPED(free_pointer)
    int32_t *positions = memory_zeroed(profile->locations.count, sizeof(int32_t));
    VECTOR_EACH (location, &profile->locations)
        positions[location - profile->locations.items] =
            instruction_at(annotation, location->module, location->address);
    SCOPED(free_pointer) struct stack_amounts *sums = sum_by_stack(annotation->weights);
    assert(annotation->blocks.count <= count && annotation->loops.count <= count);
    SCOPED(free_pointer) row_id *marks = memory_zeroed(3 * count, sizeof *marks);
    struct counted counted = {marks, marks + count, marks + 2 * count};
    for (row_id leaf = 0; (size_t)leaf < profile->stacks.count; leaf++) {
        if (!(sums[leaf].total.value > 0))
            continue;
        for (row_id stack = leaf; stack != NO_ID; stack = profile->stacks.items[stack].caller) {
            int32_t position = positions[profile->stacks.items[stack].location];
            if (position != NO_ID)
                add_to_instruction(annotation, &counted, position, leaf,
                                   stack == leaf ? sums[leaf].self : (struct amount){0},
                                   sums[leaf].total);
        }
    }
}
