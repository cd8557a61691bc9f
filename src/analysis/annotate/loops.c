// Finds loops in the graph of blocks. A jump backwards does not prove one, since compilers move
// rare paths to the end; so a loop is a strongly connected set of blocks, and its inner loops are
// those that remain when its header is taken out.
#include "analysis/annotate/steps.h"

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
static void place_loop(struct loop_search *search, struct code_loop *loop, const int32_t *members,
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
    place_loop(search, &loop, members, count);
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
