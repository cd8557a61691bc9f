#include "analysis/advice/serial_code.h"

#include "base/keyed.h"
#include "protocol/arena.h"

bool weight_is_unclaimed_serial(const struct advisor *advisor, const struct weight *weight)
{
    return weight_is_serial_work(advisor->query, weight) && !advisor_has_claimed(advisor, weight) &&
           weight_is_in_own_code(advisor->query, weight);
}

static bool leads_to_region(const struct call_tree *tree, row_id file, struct line_range loop)
{
    VECTOR_EACH (site, &tree->profile->sites)
        if (site->kind == SITE_REGION && site->file == file && line_range_has(loop, site->line))
            return true;
    VECTOR_EACH (body, &tree->nodes) {
        if (tree->functions.items[body->function].kind != CODE_REGION)
            continue;
        for (int32_t node = body->caller; node != NO_ID; node = tree->nodes.items[node].caller) {
            const struct code_node *call = &tree->nodes.items[node];
            if (call->file == file && line_range_has(loop, call->line))
                return true;
        }
    }
    return false;
}

static bool reads_or_writes(const struct known_loop *loop)
{
    static const char *const words[] = {"read",    "write", "print",  "printf", "fprintf",
                                        "fscanf",  "scanf", "fwrite", "fread",  "fgets",
                                        "getline", "cout",  "cin",    "fputs",  "puts"};
    for (int32_t line = loop->source->lines.first; line <= loop->source->lines.last; line++)
        for (size_t at = 0; at < COUNT_OF(words); at++)
            if (code_has_word(outline_code(loop->outline, line), words[at]))
                return true;
    return false;
}

const char *serial_loop_obstacle(struct advisor *advisor, const struct known_loop *loop)
{
    const struct loop_row *row = loop->machine;
    if (reads_or_writes(loop))
        return "This loop reads or writes in order, so do not share it out as it is. If the time "
               "goes to text, move less of it, or use a binary format.";
    if (loop_has_recurrence(loop))
        return pool_format(
            advisor->pool,
            "Do not share this loop out: the machine code shows that each iteration uses a value "
            "that an earlier one has %s%s. Only another algorithm can run in parallel.",
            row->dependence == DEPENDENCE_MEMORY ? "stored" : "computed",
            row->dependence_line ? pool_format(advisor->pool, ", at line %d", row->dependence_line)
                                 : "");
    if (!loop->source->is_counted)
        return "This loop has no count of iterations, so OpenMP cannot share it out as it is. Make "
               "it cheaper, or look for independent work inside it with `ompscope annotate`.";
    if (row && row->trips < 2)
        return "This loop has only one iteration at a time, so sharing it out saves nothing. Look "
               "for independent work inside it with `ompscope annotate`.";
    if (loop_only_repeats(loop))
        return "This loop's body does not use its counter, so each iteration probably continues "
               "from the last. Make it cheaper, or look for independent work inside it with "
               "`ompscope annotate`.";
    return NULL;
}

struct judged_loop {
    struct known_loop loop;
    bool holds_region, has_directive, has_obstacle;
};

struct serial_division {
    struct advisor *advisor;
    struct serial_code *code;
    VECTOR(struct judged_loop) loops; // Many stacks pass through each, so it is judged once.
    struct index loop_index, piece_index;
};

static struct judged_loop judge(struct serial_division *division, row_id file,
                                const struct source_loop *source)
{
    struct advisor *advisor = division->advisor;
    const struct outline *outline = source_outline(&advisor->source, file);
    struct judged_loop *judged = UPSERT(&division->loop_index, &division->loops,
                                        KEY(file, POSITION_IN(&outline->loops, source)));
    if (!judged->loop.source) {
        judged->loop = known_loop_of(advisor, file, source);
        judged->holds_region = leads_to_region(query_tree(advisor->query), file, source->lines);
        judged->has_directive = loop_idle_directive(advisor, &judged->loop) != NULL;
        judged->has_obstacle = serial_loop_obstacle(advisor, &judged->loop) != NULL;
    }
    return *judged;
}

// Sets the piece's loops and its place. A loop that the programmer meant to share out ends the
// search.
static void place_stack(struct serial_division *division, struct serial_piece *piece)
{
    struct advisor *advisor = division->advisor;
    const struct call_tree *tree = query_tree(advisor->query);
    bool has_own_frame = false;
    piece->place = source_location_of_node(advisor->query, piece->node);
    for (int32_t node = piece->node; node != NO_ID; node = tree->nodes.items[node].caller) {
        struct source_location call = source_location_of_node(advisor->query, node);
        if (call.file_id == NO_ID || path_is_system(call.file) || call.library)
            continue;
        if (!has_own_frame)
            piece->place = call;
        has_own_frame = true;
        const struct outline *outline = source_outline(&advisor->source, call.file_id);
        const struct source_loop *loop = outline_loop_around(outline, call.line);
        for (; loop; loop = outline_outer_loop(outline, loop)) {
            struct judged_loop judged = judge(division, call.file_id, loop);
            if (judged.holds_region)
                return;
            if (!piece->loop.source)
                piece->innermost = judged.loop;
            else if (judged.has_obstacle && !judged.has_directive)
                continue;
            piece->loop = judged.loop;
            piece->place = source_location_at(tree->profile, advisor->pool, call.function,
                                              call.file_id, loop->lines.first);
            if (judged.has_directive)
                return;
        }
    }
}

static void add_stack(struct serial_division *division, struct serial_piece stack)
{
    struct serial_code *code = division->code;
    place_stack(division, &stack);
    const char *name = stack.loop.source ? stack.place.name : stack.place.function;
    bool added;
    int32_t at = index_add_string(&division->piece_index, name, &added);
    struct serial_piece *piece = added ? VECTOR_ADD(&code->pieces) : &code->pieces.items[at];
    code->piece_of_node[stack.node] = at;
    stack.node_s = stack.running_s + stack.blocked_s;
    stack.running_s += piece->running_s;
    stack.blocked_s += piece->blocked_s;
    if (stack.node_s > piece->node_s)
        *piece = stack;
    piece->running_s = stack.running_s;
    piece->blocked_s = stack.blocked_s;
}

struct sampled_time {
    double running_s, blocked_s;
};

static void add_weight(struct sampled_time *time, const struct weight *weight)
{
    if (weight->sample->kind == SAMPLE_BLOCKED)
        time->blocked_s += weight->amount.value;
    else
        time->running_s += weight->amount.value;
}

void serial_code_init(struct serial_code *code, struct advisor *advisor, double running_s,
                      double blocked_s)
{
    const struct weights *weights = query_weights_by(advisor->query, MEASURE_TIME);
    size_t node_count = query_tree(advisor->query)->nodes.count;
    *code = (struct serial_code){.piece_of_node = memory_zeroed(node_count, sizeof(int32_t))};
    SCOPED(free_pointer) struct sampled_time *stacks = memory_zeroed(node_count, sizeof *stacks);
    struct sampled_time all = {0};
    VECTOR_EACH (weight, &weights->rows) {
        if (weight_is_unclaimed_serial(advisor, weight)) {
            add_weight(&stacks[weight->code_node], weight);
            add_weight(&all, weight);
        }
    }

    double running_scale = all.running_s > 0 ? running_s / all.running_s : 0;
    double blocked_scale = all.blocked_s > 0 ? blocked_s / all.blocked_s : 0;
    struct serial_division division = {.advisor = advisor, .code = code};
    for (size_t node = 0; node < node_count; node++) {
        struct serial_piece stack = {.node = (int32_t)node,
                                     .running_s = stacks[node].running_s * running_scale,
                                     .blocked_s = stacks[node].blocked_s * blocked_scale};
        code->piece_of_node[node] = NO_ID;
        if (stack.running_s + stack.blocked_s > 0)
            add_stack(&division, stack);
    }
    VECTOR_PUSH(&code->pieces, (struct serial_piece){
                                   .place = source_location_at(advisor->query->profile,
                                                               advisor->pool, "[serial]", NO_ID, 0),
                                   .node = NO_ID,
                                   .running_s = running_scale > 0 ? 0 : running_s,
                                   .blocked_s = blocked_scale > 0 ? 0 : blocked_s});
    vector_deinit(&division.loops);
    index_deinit(&division.loop_index);
    index_deinit(&division.piece_index);
}

void serial_code_deinit(struct serial_code *code)
{
    vector_deinit(&code->pieces);
    free(code->piece_of_node);
}
