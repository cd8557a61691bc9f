// Picks the machine code that holds the subject, splits it into blocks, and lays samples on it.
#include "analysis/annotate/steps.h"

static bool runs_on_into(const struct profile *profile, const struct instruction_row *a,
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

static void split_blocks(struct annotation *annotation)
{
    struct annotated_instruction *all = annotation->instructions.items;
    size_t count = annotation->instructions.count;
    SCOPED(free_pointer) bool *is_target = memory_zeroed(count, sizeof *is_target);
    for (size_t at = 0; at < count; at++) {
        int32_t target = branch_target(annotation, all[at].row);
        if (target != NO_ID)
            is_target[target] = true;
    }
    for (size_t at = 0; at < count; at++) {
        if (at == 0 || is_target[at] ||
            all[at - 1].row->traits & (INSTRUCTION_JUMPS | INSTRUCTION_RETURNS) ||
            !runs_on_into(profile_of(annotation), all[at - 1].row, all[at].row))
            VECTOR_PUSH(&annotation->blocks,
                        (struct basic_block){.first = (int32_t)at, .loop = NO_ID});
        all[at].block = (int32_t)annotation->blocks.count - 1;
        struct basic_block *block = &annotation->blocks.items[all[at].block];
        block->count++;
        block->in_subject |= all[at].in_subject;
    }
}

struct block_exits *annotate_blocks(struct annotation *annotation)
{
    split_blocks(annotation);
    const struct annotated_instruction *all = annotation->instructions.items;
    size_t count = annotation->blocks.count;
    struct block_exits *exits = memory_zeroed(count, sizeof *exits);
    for (size_t id = 0; id < count; id++) {
        const struct basic_block *block = &annotation->blocks.items[id];
        const struct annotated_instruction *last = &all[block->first + block->count - 1];
        int32_t traits = last->row->traits, target = branch_target(annotation, last->row);
        bool leaves = traits & (INSTRUCTION_JUMPS | INSTRUCTION_RETURNS) &&
                      !(traits & INSTRUCTION_CONDITIONAL);
        bool falls = !leaves && id + 1 < count &&
                     runs_on_into(profile_of(annotation), last->row, last[1].row);
        exits[id] = (struct block_exits){
            {falls ? (int32_t)id + 1 : NO_ID, target == NO_ID ? NO_ID : all[target].block}};
    }
    return exits;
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
    // There are no more blocks than instructions, and no more loops than blocks.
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
