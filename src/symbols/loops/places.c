#include "symbols/loops/places.h"

#include "base/memory.h"

#include <string.h>

// Without the source, a loop is taken to end where this many lines in a row have none of its code.
enum { WIDEST_GAP_LINES = 12 };

struct placing {
    const struct flow_graph *graph;
    const struct loop_sources *sources;
    struct loop_place *places;
};

static struct loop_frame frame_of(const struct placing *placing, int32_t frame)
{
    return placing->sources->frame(placing->sources->context, frame);
}

static int32_t frame_at(const struct placing *placing, int32_t instruction)
{
    return placing->sources->frame_of_instruction(placing->sources->context, instruction);
}

// The frame, among this one and its callers, that was inlined at `call`; else FLOW_NONE.
static int32_t frame_under(const struct placing *placing, int32_t frame, int32_t call)
{
    while (frame != FLOW_NONE && frame_of(placing, frame).inlined_into != call)
        frame = frame_of(placing, frame).inlined_into;
    return frame;
}

// The frame of the last branch that can leave the loop or repeat it.
static int32_t frame_of_test(const struct placing *placing, int32_t id)
{
    const struct flow_graph *graph = placing->graph;
    const struct flow_loop *loop = &graph->loops.items[id];
    int32_t test = FLOW_NONE, best = -1;
    VECTOR_EACH (member, &loop->blocks) {
        const struct flow_block *block = &graph->blocks.items[*member];
        bool leaves = false, repeats = false;
        VECTOR_EACH (exit, &block->exits) {
            leaves |= !flow_loop_holds(graph, id, *exit);
            repeats |= *exit == loop->header;
        }
        int32_t frame = frame_at(placing, flow_last_of(block));
        int32_t rank = 4 * (frame_of(placing, frame).line > 0) + 2 * leaves + repeats;
        if (rank >= best) {
            best = rank;
            test = frame;
        }
    }
    return test;
}

static void list_frames(const struct placing *placing, int32_t loop, flow_list *ret)
{
    VECTOR_EACH (member, &placing->graph->loops.items[loop].blocks) {
        const struct flow_block *block = &placing->graph->blocks.items[*member];
        for (int32_t at = block->first; at <= flow_last_of(block); at++)
            if (frame_of(placing, frame_at(placing, at)).line > 0)
                VECTOR_PUSH(ret, frame_at(placing, at));
    }
}

// A test can have the line of a function that is inlined in the loop, such as an iterator's. The
// loop itself is in the innermost function that has nearly all of its instructions.
static int32_t frame_around(const struct placing *placing, int32_t frame, const flow_list *frames)
{
    for (int32_t call; (call = frame_of(placing, frame).inlined_into) != FLOW_NONE; frame = call) {
        size_t inside = 0;
        VECTOR_EACH (other, frames)
            inside += frame_under(placing, *other, call) != FLOW_NONE;
        if (10 * inside >= 9 * frames->count)
            break;
    }
    return frame;
}

// The line that a frame has in the function and file of `home`; 0 if it has none there.
static int32_t line_in(const struct placing *placing, struct loop_frame home, int32_t frame)
{
    frame = frame_under(placing, frame, home.inlined_into);
    return frame != FLOW_NONE && frame_of(placing, frame).file == home.file
               ? frame_of(placing, frame).line
               : 0;
}

static int compare_lines(const void *left, const void *right)
{
    return ORDER(*(const int32_t *)left, *(const int32_t *)right);
}

static const struct source_loop *statement_at(const struct outline *outline, int32_t line)
{
    const struct directive *directive = outline_directive_at(outline, line);
    const struct source_loop *loop =
        directive ? outline_loop_after(outline, directive->lines.last) : NULL;
    return loop ? loop : outline_loop_around(outline, line);
}

static bool is_shared_out(const struct outline *outline, const struct source_loop *loop)
{
    const struct directive *directive = outline_construct_around(outline, loop->lines.first);
    return directive && outline_loop_after(outline, directive->lines.last) == loop;
}

static bool holds_most(struct line_range range, const flow_list *lines)
{
    size_t inside = 0;
    VECTOR_EACH (line, lines)
        inside += line_range_has(range, *line);
    return 2 * inside >= lines->count;
}

// Among the statements of its function, or of its parallel region.
static int32_t depth_of(const struct outline *outline, const struct source_loop *statement)
{
    int32_t first = 0, depth = 0;
    VECTOR_EACH (directive, &outline->directives)
        if (directive->is_parallel && line_range_has(directive->block, statement->lines.first))
            first = directive->lines.first;
    for (; statement && statement->lines.first > first; depth++)
        statement = outline_outer_loop(outline, statement);
    return depth;
}

// A statement that an inner loop already stands for is this one's too if this one fetches its
// chunks; or if it has all of this one's lines, and the code is nested more deeply than the source.
static bool holds_inner_loops(const struct placing *placing, int32_t id, const flow_list *lines,
                              const struct outline *outline, const struct source_loop *statement)
{
    struct loop_frame home = frame_of(placing, placing->places[id].frame);
    bool may_share = is_shared_out(outline, statement) ||
                     (placing->graph->loops.items[id].depth >= depth_of(outline, statement) &&
                      line_range_has(statement->lines, lines->items[0]) &&
                      line_range_has(statement->lines, lines->items[lines->count - 1]));
    for (int32_t inner = id + 1; (size_t)inner < placing->graph->loops.count; inner++) {
        const struct loop_place *place = &placing->places[inner];
        struct loop_frame frame = frame_of(placing, place->frame);
        if (placing->graph->loops.items[inner].outer != id || frame.file != home.file ||
            frame.inlined_into != home.inlined_into || !place->lines.first)
            continue;
        if (place->lines.first == statement->lines.first
                ? !may_share
                : !line_range_has(statement->lines, place->lines.first))
            return false;
    }
    return true;
}

// Fortran's assignments of whole arrays and sections are loops without a loop statement.
static bool is_array_assignment(const struct outline *outline, const struct source_loop *around,
                                int32_t line)
{
    const char *code = outline_code(outline, line);
    return outline->form != FORM_C && line != around->lines.first && line != around->lines.last &&
           (strchr(code, ':') || (*around->variable && !code_has_word(code, around->variable)));
}

// Empty if the source has no such statement.
static struct line_range lines_of_statement(const struct placing *placing, int32_t id,
                                            const flow_list *lines)
{
    struct loop_frame home = frame_of(placing, placing->places[id].frame);
    const struct outline *outline = placing->sources->outline(placing->sources->context, home.file);
    const struct source_loop *statement = statement_at(outline, home.line);
    bool is_one_line = lines->items[0] == lines->items[lines->count - 1];
    if (is_one_line && statement && is_array_assignment(outline, statement, home.line))
        return (struct line_range){0};
    // A test on a statement's first line is proof enough. Its body may lie in an #else beyond it.
    const struct source_loop *tested =
        statement && statement->lines.first == home.line ? statement : NULL;
    if (!tested && (!statement || !holds_most(statement->lines, lines)))
        statement = outline_loop_around(outline, lines->items[lines->count / 2]);
    while (statement && !((statement == tested || holds_most(statement->lines, lines)) &&
                          holds_inner_loops(placing, id, lines, outline, statement)))
        statement = outline_outer_loop(outline, statement);
    return statement ? statement->lines : (struct line_range){0};
}

// Whether a loop that is neither inside this one nor a copy of it has its test in these lines.
static bool has_other_test(const struct placing *placing, int32_t id, struct line_range range)
{
    const struct flow_graph *graph = placing->graph;
    struct loop_frame home = frame_of(placing, placing->places[id].frame);
    for (int32_t other = 0; (size_t)other < graph->loops.count; other++) {
        int32_t line = line_in(placing, home, placing->places[other].frame);
        if (line != home.line && line_range_has(range, line) &&
            graph->loops.items[other].depth <= graph->loops.items[id].depth &&
            !flow_loop_holds(graph, id, graph->loops.items[other].header))
            return true;
    }
    return false;
}

static struct line_range lines_from_test(const struct placing *placing, int32_t id,
                                         const flow_list *lines)
{
    int32_t test = frame_of(placing, placing->places[id].frame).line;
    struct line_range range = {test, test};
    VECTOR_EACH (line, lines)
        if (*line > range.last && *line - range.last <= WIDEST_GAP_LINES &&
            !has_other_test(placing, id, (struct line_range){test, *line}))
            range.last = *line;
    return range;
}

static void find_lines(const struct placing *placing, int32_t id)
{
    struct loop_place *place = &placing->places[id];
    struct loop_frame home = frame_of(placing, place->frame);
    SCOPED(vector_deinit) flow_list frames = {0}, lines = {0};
    list_frames(placing, id, &frames);
    VECTOR_EACH (frame, &frames)
        if (line_in(placing, home, *frame))
            VECTOR_PUSH(&lines, line_in(placing, home, *frame));
    if (!lines.items || !home.line)
        return;
    VECTOR_SORT(&lines, compare_lines);
    place->lines = lines_of_statement(placing, id, &lines);
    if (!place->lines.first)
        place->lines = lines_from_test(placing, id, &lines);
}

struct loop_place *loop_places(const struct flow_graph *graph, const struct loop_sources *sources)
{
    struct loop_place *places = memory_zeroed(graph->loops.count, sizeof *places);
    struct placing placing = {graph, sources, places};
    for (int32_t id = 0; (size_t)id < graph->loops.count; id++) {
        SCOPED(vector_deinit) flow_list frames = {0};
        list_frames(&placing, id, &frames);
        places[id].frame = frame_around(&placing, frame_of_test(&placing, id), &frames);
    }
    for (int32_t id = (int32_t)graph->loops.count; id-- > 0;)
        find_lines(&placing, id);
    return places;
}
