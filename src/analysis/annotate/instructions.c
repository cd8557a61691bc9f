// Picks the machine code that holds the subject, splits it into blocks, and lays samples on it.
#include "analysis/annotate/steps.h"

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

const struct frame_row *outermost_frame(const struct profile *profile, row_id frame)
{
    while (profile->frames.items[frame].inlined_into != NO_ID)
        frame = profile->frames.items[frame].inlined_into;
    return &profile->frames.items[frame];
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
            !falls_through_to(profile_of(annotation), all[at - 1].row, all[at].row))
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
                     falls_through_to(profile_of(annotation), last->row, last[1].row);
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

// Finds loops in the graph of blocks. A jump backwards does not prove one, since compilers move
// rare paths to the end; so a loop is a strongly connected set of blocks, and its inner loops are
// those that remain when its header is taken out.

enum { DEEPEST_LOOP = 32 };

struct block_visit {
    int32_t order, lowest; // Tarjan's numbers; 0 until the block is reached.
    int32_t next_exit, parent;
    bool waiting; // For its component to be complete.
};

struct loop_search {
    struct annotation *annotation;
    const struct block_exits *exits;
    struct block_visit *visits;
    VECTOR(int32_t) waiting;
    int32_t visited;
    int32_t loop; // The one whose blocks are being searched, or NO_ID.
};

static bool is_searched(const struct loop_search *search, int32_t block)
{
    const struct annotation *annotation = search->annotation;
    return block != NO_ID && annotation->blocks.items[block].loop == search->loop &&
           (search->loop == NO_ID || annotation->loops.items[search->loop].header != block);
}

static bool leads_to(const struct loop_search *search, int32_t from, int32_t to)
{
    return search->exits[from].to[0] == to || search->exits[from].to[1] == to;
}

static bool is_inlined_under(const struct profile *profile, row_id frame, row_id call)
{
    while (frame != NO_ID && frame != call)
        frame = profile->frames.items[frame].inlined_into;
    return frame == call;
}

// A branch can carry the line of a function that is inlined in the loop's body. The loop itself is
// in the innermost function that has all of its instructions.
static const struct frame_row *frame_around(const struct annotation *annotation,
                                            const struct frame_row *frame, const int32_t *members,
                                            size_t count)
{
    const struct profile *profile = profile_of(annotation);
    for (size_t member = 0; member < count; member++) {
        const struct basic_block *block = &annotation->blocks.items[members[member]];
        for (int32_t at = block->first; at < block->first + block->count; at++)
            while (!is_inlined_under(profile, annotation_frame(annotation, at)->inlined_into,
                                     frame->inlined_into))
                frame = &profile->frames.items[frame->inlined_into];
    }
    return frame;
}

static void span_lines(const struct annotation *annotation, struct code_loop *loop,
                       const struct frame_row *condition, const struct basic_block *block)
{
    for (int32_t at = block->first; at < block->first + block->count; at++) {
        const struct frame_row *frame = annotation_frame(annotation, at);
        while (frame->inlined_into != condition->inlined_into)
            frame = &profile_of(annotation)->frames.items[frame->inlined_into];
        if (frame->file != loop->file || frame->line == 0)
            continue;
        loop->first_line = LESSER(loop->first_line, frame->line);
        loop->last_line = GREATER(loop->last_line, frame->line);
    }
}

// A loop goes by the line of the last branch that can leave it or repeat it, which is the line of
// its condition.
static void locate_loop(struct loop_search *search, struct code_loop *loop, const int32_t *members,
                        size_t count)
{
    struct annotation *annotation = search->annotation;
    const struct frame_row *condition =
        annotation_frame(annotation, annotation->blocks.items[loop->header].first);
    int64_t best = -1;
    for (size_t at = 0; at < count; at++) {
        const struct basic_block *block = &annotation->blocks.items[members[at]];
        const struct instruction_row *branch =
            annotation->instructions.items[block->first + block->count - 1].row;
        const struct frame_row *frame = &profile_of(annotation)->frames.items[branch->frame];
        bool can_leave = false;
        for (int side = 0; side < 2; side++) {
            int32_t to = search->exits[members[at]].to[side];
            can_leave |= to != NO_ID && annotation->blocks.items[to].loop != block->loop;
        }
        int64_t rank = (int64_t)(4 * (frame->line > 0) + 2 * can_leave +
                                 leads_to(search, members[at], loop->header))
                           << 32 |
                       members[at];
        if (rank > best) {
            best = rank;
            condition = frame;
        }
    }
    condition = frame_around(annotation, condition, members, count);
    loop->function = condition->function;
    loop->file = condition->file;
    loop->line = loop->first_line = loop->last_line = condition->line;
    for (size_t at = 0; at < count && loop->line; at++)
        span_lines(annotation, loop, condition, &annotation->blocks.items[members[at]]);
}

// The search entered the component at its first member, which makes that the header.
static void add_loop(struct loop_search *search, const int32_t *members, size_t count)
{
    struct annotation *annotation = search->annotation;
    struct code_loop loop = {.header = members[0], .outer = search->loop, .depth = 1};
    if (search->loop != NO_ID)
        loop.depth += annotation->loops.items[search->loop].depth;
    for (size_t at = 0; at < count; at++) {
        struct basic_block *block = &annotation->blocks.items[members[at]];
        block->loop = (int32_t)annotation->loops.count;
        loop.instruction_count += block->count;
        loop.in_subject |= block->in_subject;
    }
    locate_loop(search, &loop, members, count);
    VECTOR_PUSH(&annotation->loops, loop);
}

static void close_component(struct loop_search *search, int32_t root)
{
    size_t first = search->waiting.count;
    do
        search->visits[search->waiting.items[--first]].waiting = false;
    while (search->waiting.items[first] != root);
    size_t count = search->waiting.count - first;
    if (count > 1 || leads_to(search, root, root))
        add_loop(search, search->waiting.items + first, count);
    search->waiting.count = first;
}

static int32_t enter(struct loop_search *search, int32_t block, int32_t parent)
{
    search->visited++;
    search->visits[block] = (struct block_visit){search->visited, search->visited, 0, parent, true};
    VECTOR_PUSH(&search->waiting, block);
    return block;
}

static void search_from(struct loop_search *search, int32_t start)
{
    if (!is_searched(search, start) || search->visits[start].order)
        return;
    for (int32_t block = enter(search, start, NO_ID); block != NO_ID;) {
        struct block_visit *visit = &search->visits[block];
        if (visit->next_exit < 2) {
            int32_t to = search->exits[block].to[visit->next_exit++];
            if (is_searched(search, to) && !search->visits[to].order)
                block = enter(search, to, block);
            else if (is_searched(search, to) && search->visits[to].waiting)
                visit->lowest = LESSER(visit->lowest, search->visits[to].order);
            continue;
        }
        if (visit->lowest == visit->order)
            close_component(search, block);
        block = visit->parent;
        if (block != NO_ID)
            search->visits[block].lowest = LESSER(search->visits[block].lowest, visit->lowest);
    }
}

static void find_loops_in(struct loop_search *search, int32_t loop)
{
    struct annotation *annotation = search->annotation;
    int32_t count = (int32_t)annotation->blocks.count;
    search->loop = loop;
    for (int32_t block = 0; block < count; block++)
        search->visits[block].order = 0;
    for (int side = 0; loop != NO_ID && side < 2; side++)
        search_from(search, search->exits[annotation->loops.items[loop].header].to[side]);
    for (int32_t block = 0; block < count; block++)
        search_from(search, block);
}

void annotate_loops(struct annotation *annotation, const struct block_exits *exits)
{
    SCOPED(free_pointer)
    struct block_visit *visits = memory_zeroed(annotation->blocks.count, sizeof *visits);
    struct loop_search search = {.annotation = annotation, .exits = exits, .visits = visits};
    find_loops_in(&search, NO_ID);
    for (size_t loop = 0; loop < annotation->loops.count; loop++)
        if (annotation->loops.items[loop].depth < DEEPEST_LOOP)
            find_loops_in(&search, (int32_t)loop);
    vector_deinit(&search.waiting);
}
