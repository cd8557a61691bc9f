// Writes the rows of the heaviest loops, in the source's iterations.
#include "model/naming/rows.h"
#include "model/loops/survey.h"
#include "model/variables.h"
#include "symbols/loops/dependence.h"

#include <math.h>

enum { MOST_LOOPS = 200, MOST_STREAMS = 32, LINE_BYTES = 64 };
static const double MOST_CONDITIONAL = 0.15; // Of a loop's arithmetic.
static const double LEAST_ROAMING = 8; // Of a stream's range, over what one run passes through.
static const double LEAST_LOOP_SHARE = 0.001; // Of the run's time in `work`.

static struct naming_address address_in(const struct loop_survey *survey,
                                        const struct loop_copy *copy, int32_t position)
{
    const struct surveyed_function *function = &survey->functions.items[copy->function];
    return (struct naming_address){function->module,
                                   function->code->instructions.items[position].address};
}

static bool has_line(const struct loop_survey *survey, const struct loop_copy *copy,
                     int32_t position)
{
    row_id frame = frame_row_at(survey->build->naming, address_in(survey, copy, position));
    return survey->build->profile->frames.items[frame].line > 0;
}

static double unroll_of(const struct loop_copy *copy)
{
    return copy->rates.body.unroll ? copy->rates.body.unroll : NAN;
}

static double one_way_bytes(const struct access_stream *stream)
{
    return fmax(stream->read_bytes, stream->written_bytes);
}

// The separate runs of cache lines that a stream touches in a pass; 0 if it leaves no line out.
static double pieces_of(const struct loop_copy *copy, const struct access_stream *stream,
                        double step)
{
    double iterations = GREATER(copy->rates.body.unroll, 1);
    return (fabs(step) - one_way_bytes(stream)) / iterations >= LINE_BYTES ? iterations : 0;
}

// In one pass and one direction.
static double line_bytes_of(const struct loop_copy *copy, const struct access_stream *stream,
                            double step)
{
    if (stream->motion != MOTION_STEADY || isnan(step))
        return one_way_bytes(stream);
    double pieces = pieces_of(copy, stream, step);
    return pieces ? pieces * LINE_BYTES * ceil(one_way_bytes(stream) / pieces / LINE_BYTES)
                  : fabs(step);
}

// Each pass of the outer loop adds what the stream has moved on to. Each loop further out that
// moves the stream at all is taken to move it to new memory.
static double footprint_of(const struct loop_survey *survey, const struct loop_copy *copy,
                           const struct access_stream *stream, struct stream_steps steps)
{
    if (stream->motion != MOTION_STEADY || isnan(steps.own))
        return NAN;
    double passes = copy->rates.passes;
    double bytes = passes * line_bytes_of(copy, stream, steps.own);
    // The function's callers may hand it other data each time.
    if (copy->outer == NO_ID && steps.range > LEAST_ROAMING * passes * fabs(steps.own))
        return fmin(steps.range, steps.span) * bytes / (passes * fabs(steps.own));
    if (copy->outer == NO_ID || steps.outer == 0)
        return bytes;
    const struct loop_copy *outer = &survey->copies.items[copy->outer];
    double runs = fmax(1, passes * pieces_of(copy, stream, steps.own));
    // Rows of varying length follow each other, but columns may well share their cache lines.
    if (runs > 1 && isnan(steps.outer))
        return NAN;
    bytes += fmin(bytes, runs * fabs(steps.outer)) * (outer->rates.passes - 1);
    struct machine_code *code = survey_code(survey, copy);
    struct formula start = evolution_start(code, copy->loop, stream->address);
    for (; outer->outer != NO_ID; outer = &survey->copies.items[outer->outer]) {
        const struct loop_copy *next = &survey->copies.items[outer->outer];
        start = evolution_start(code, outer->loop, start);
        if (evolution_in(code, next->loop, start).motion != MOTION_STEADY)
            break;
        bytes *= next->rates.passes;
    }
    // Rows that an index chooses may be the same few again and again.
    if (isnan(steps.outer) && (isnan(steps.span) || bytes > steps.span))
        return steps.span;
    return bytes;
}

// Whether the stream reads what another one passes through too, as the rows of a stencil do.
static bool follows_another(const struct loop_copy *copy, const struct access_stream *stream,
                            struct stream_steps steps, double footprint_bytes)
{
    if (!stream->read_bytes || pieces_of(copy, stream, steps.own))
        return false;
    // Two streams may also take different parts of each row.
    double row_bytes = copy->rates.passes * fabs(steps.own);
    if (steps.outer && fabs(remainder(steps.lead, steps.outer)) > row_bytes / 2)
        return false;
    return steps.lead < footprint_bytes / 2 || steps.lead <= fabs(steps.outer) + LINE_BYTES;
}

// A sample right after the instruction knows its address best, and still has its pointer.
static const char *variable_at(struct loop_survey *survey, const struct loop_copy *copy,
                               int32_t position)
{
    struct machine_code *code = survey_code(survey, copy);
    const struct register_sample *sample = NULL;
    VECTOR_EACH (number, &copy->register_samples) {
        struct sample_point point = survey->points[*number];
        if (point.function == copy->function &&
            flow_loop_at(&code->graph, point.position) == copy->loop &&
            (!sample || machine_code_followed(code, point.position) == position))
            sample = &survey->samples.items[*number];
    }
    if (!sample)
        return "";
    SCOPED(vector_deinit) sampled_accesses accesses = {0};
    machine_code_accesses(code, code_ref_address(sample->code), sample->registers, sample->bias,
                          &accesses);
    VECTOR_EACH (access, &accesses)
        if (access->instruction == code->instructions.items[position].address)
            return variable_of_access(survey->build, sample, access);
    return "";
}

static struct loop_access_row describe_stream(struct loop_survey *survey, int32_t id, size_t number)
{
    static const enum access_pattern patterns[] = {[MOTION_INVARIANT] = ACCESS_INVARIANT,
                                                   [MOTION_STEADY] = ACCESS_STRIDED,
                                                   [MOTION_UNKNOWN] = ACCESS_UNKNOWN,
                                                   [MOTION_IRREGULAR] = ACCESS_IRREGULAR};
    const struct loop_copy *copy = &survey->copies.items[id];
    const struct access_stream *stream = &copy->rates.body.streams.items[number];
    struct stream_steps steps = copy->rates.steps[number];
    struct loop_access_row row = {
        .pattern = patterns[stream->motion],
        .element_bytes = stream->element_bytes,
        .instructions = (int32_t)stream->members.count,
        .stride_bytes = steps.own == 0 ? 0 : steps.own / unroll_of(copy),
        .outer_stride_bytes = copy->outer == NO_ID
                                  ? NAN
                                  : steps.outer / unroll_of(&survey->copies.items[copy->outer]),
        .bytes = (stream->read_bytes + stream->written_bytes) / unroll_of(copy),
        .footprint_bytes = footprint_of(survey, copy, stream, steps),
        .reuse_bytes = NAN,
    };
    if (follows_another(copy, stream, steps, row.footprint_bytes))
        row.footprint_bytes = row.reuse_bytes = steps.lead;
    int32_t heaviest = stream->members.items[0].position;
    double heaviest_s = 0;
    VECTOR_EACH (member, &stream->members) {
        row.reads |= member->memory->reads;
        row.writes |= member->memory->writes;
        row.is_gather |= member->memory->is_scattered;
        row.is_atomic |=
            survey_code(survey, copy)->instructions.items[member->position].effects.atomic;
        int32_t found = KEYED_FIND(&survey->follows_s, id, member->position);
        double follows_s = found == INDEX_ABSENT ? 0 : survey->follows_s.items[found];
        row.follows_s += follows_s;
        if (follows_s > heaviest_s) {
            heaviest_s = follows_s;
            heaviest = member->position;
        }
    }
    // Clang gives no line to a load that it has merged from several.
    VECTOR_EACH (member, &stream->members)
        if (!has_line(survey, copy, heaviest) && has_line(survey, copy, member->position))
            heaviest = member->position;
    row.location = naming_location(survey->build->naming, address_in(survey, copy, heaviest));
    row.variable = variable_at(survey, copy, heaviest);
    return row;
}

static int compare_accesses(const void *left, const void *right)
{
    const struct loop_access_row *a = left, *b = right;
    if (a->follows_s != b->follows_s)
        return ORDER(b->follows_s, a->follows_s);
    int order = ORDER(b->bytes, a->bytes);
    return order ? order : ORDER(a->location, b->location);
}

// Also sets the loop's figures that are sums over its streams.
static void write_accesses(struct loop_survey *survey, int32_t id, struct loop_row *loop)
{
    struct profile *profile = survey->build->profile;
    const struct loop_copy *copy = &survey->copies.items[id];
    SCOPED(vector_deinit) VECTOR(struct loop_access_row) rows = {0};
    double bytes = 0, line_bytes = 0;
    bool has_strided = false;
    for (size_t at = 0; at < copy->rates.body.streams.count; at++) {
        const struct access_stream *stream = &copy->rates.body.streams.items[at];
        struct loop_access_row row = describe_stream(survey, id, at);
        row.loop = (row_id)profile->loops.count;
        bool reads_anew = row.reads && isnan(row.reuse_bytes);
        bytes += reads_anew * stream->read_bytes + stream->written_bytes;
        line_bytes +=
            (reads_anew + row.writes) * line_bytes_of(copy, stream, copy->rates.steps[at].own);
        has_strided |= row.pattern == ACCESS_STRIDED;
        loop->footprint_bytes += row.pattern == ACCESS_STRIDED ? row.footprint_bytes : 0;
        VECTOR_PUSH(&rows, row);
    }
    loop->bytes = bytes / unroll_of(copy);
    loop->line_bytes = line_bytes / unroll_of(copy);
    loop->bytes_per_s = copy->rates.body.is_decoded ? bytes / copy->rates.pass_s : NAN;
    if (!has_strided)
        loop->footprint_bytes = NAN;
    VECTOR_SORT(&rows, compare_accesses);
    for (size_t at = 0; at < LESSER(rows.count, MOST_STREAMS); at++)
        VECTOR_PUSH(&profile->loop_accesses, rows.items[at]);
}

static void describe_dependence(struct loop_survey *survey, const struct loop_copy *copy,
                                struct loop_row *row)
{
    static const enum loop_dependence kinds[] = {[CARRIES_NOTHING] = DEPENDENCE_NONE_SEEN,
                                                 [CARRIES_REDUCTION] = DEPENDENCE_REDUCTION,
                                                 [CARRIES_RECURRENCE] = DEPENDENCE_REGISTER,
                                                 [CARRIES_ELEMENT] = DEPENDENCE_MEMORY};
    const struct loop_body *body = &copy->rates.body;
    if (!body->is_decoded)
        return;
    struct carried_value carried = loop_dependence(survey_code(survey, copy), copy->loop, body);
    if (carried.kind != CARRIES_NOTHING)
        row->dependence_line =
            loop_line_of(survey->build->naming, row, address_in(survey, copy, carried.position));
    if (carried.kind != CARRIES_NOTHING || (row->is_innermost && body->first_call == FLOW_NONE))
        row->dependence = kinds[carried.kind];
    if (row->dependence == DEPENDENCE_REDUCTION && body->vector_bits) {
        const struct instruction *step =
            &survey_code(survey, copy)->instructions.items[carried.position];
        if (step->is_floating && !step->vector_bits)
            row->dependence = DEPENDENCE_SCALAR_REDUCTION;
    }
}

static void describe_copy(struct loop_survey *survey, const struct loop_copy *copy,
                          struct loop_row *row)
{
    struct profile *profile = survey->build->profile;
    const struct loop_body *body = &copy->rates.body;
    const struct machine_code *code = survey_code(survey, copy);
    const struct flow_loop *loop = &code->graph.loops.items[copy->loop];
    struct naming_address start =
        address_in(survey, copy, code->graph.blocks.items[loop->header].first);
    struct binary *binary = binary_of(survey->build->naming, start.module);
    struct debug_info *debug = binary_debug_info(binary);
    const char *producer = debug ? debug_info_producer(debug, start.address) : NULL;
    row->producer = pool_string(&profile->pool, producer ? producer : "");
    row->location = naming_location(survey->build->naming, start);
    const char *symbol = body->first_call == FLOW_NONE
                             ? NULL
                             : binary_callee(binary, &code->instructions.items[body->first_call]);
    if (!*row->callee && symbol) {
        SCOPED(free_pointer) char *name = symbol_readable(symbol);
        row->callee = pool_string(&profile->pool, name);
    }
    row->is_innermost = loop->is_innermost;
    row->is_decoded = body->is_decoded;
    row->vector_bits = body->vector_bits;
    row->allowed_vector_bits = body->widest_bits;
    row->element_bytes = body->element_bytes;
    row->is_floating = body->is_floating;
    row->unroll = body->unroll;
    row->has_branches = body->has_branches;
    row->counter_in_stack = body->counter_in_stack;
    double unroll = unroll_of(copy);
    row->instructions = body->instructions / unroll;
    row->flops = body->flops / unroll;
    row->divides = body->divides / unroll;
    row->gathers = body->gathers / unroll;
    row->trips = copy->rates.passes * unroll;
    row->iteration_s = copy->rates.pass_s / unroll;
    // Samples do not tell how often a condition holds.
    bool is_certain = body->is_decoded && body->conditional_flops <= MOST_CONDITIONAL * body->flops;
    row->flops_per_s = is_certain ? body->flops / copy->rates.pass_s : NAN;
    row->pairs = copy->rates.pairs;
}

static double part_seen(double self_s, double part_s, double seen_s)
{
    return seen_s > 0 ? self_s * part_s / seen_s : NAN;
}

// Writes the loops around it first. Copies can nest in both orders, which would be a circle.
static row_id write_loop(struct loop_survey *survey, int32_t number)
{
    struct joined_loop *joined = &survey->joined.items[number];
    if (joined->id != NO_ID || joined->is_being_written)
        return joined->id;
    joined->is_being_written = true;
    const struct loop_copy *copy = &survey->copies.items[joined->hottest];
    int32_t outer = copy->outer;
    while (outer != NO_ID && survey->copies.items[outer].joined == number)
        outer = survey->copies.items[outer].outer;
    struct loop_row row = joined->row;
    row.outer = outer == NO_ID ? NO_ID : write_loop(survey, survey->copies.items[outer].joined);
    row.subnormal_s = part_seen(row.self_s, joined->seen_subnormal_s, joined->seen_s);
    survey_measure(survey, joined->hottest);
    describe_copy(survey, copy, &row);
    describe_dependence(survey, copy, &row);
    write_accesses(survey, joined->hottest, &row);
    joined->id = (row_id)survey->build->profile->loops.count;
    VECTOR_PUSH(&survey->build->profile->loops, row);
    return joined->id;
}

static int compare_heaviest(const void *left, const void *right, void *context)
{
    const struct joined_loop *loops = context;
    int32_t a = *(const int32_t *)left, b = *(const int32_t *)right;
    int order = ORDER(loops[b].row.total_s, loops[a].row.total_s);
    return order ? order : ORDER(a, b);
}

static void write_rows(struct loop_survey *survey)
{
    struct profile *profile = survey->build->profile;
    SCOPED(vector_deinit) flow_list heavy = {0};
    VECTOR_EACH (joined, &survey->joined)
        if (joined->row.total_s > LEAST_LOOP_SHARE * survey->all_s)
            VECTOR_PUSH(&heavy, POSITION_IN(&survey->joined, joined));
    if (heavy.items)
        qsort_r(heavy.items, heavy.count, sizeof *heavy.items, compare_heaviest,
                survey->joined.items);
    VECTOR_EACH (number, &heavy)
        if (profile->loops.count < MOST_LOOPS)
            write_loop(survey, *number);
    VECTOR_EACH (part, &survey->threads) {
        part->row.loop = survey->joined.items[part->joined].id;
        part->row.subnormal_s = part_seen(part->row.self_s, part->seen_subnormal_s, part->seen_s);
        if (part->row.loop != NO_ID)
            VECTOR_PUSH(&profile->loop_threads, part->row);
    }
}

static void survey_deinit(struct loop_survey *survey)
{
    VECTOR_EACH (function, &survey->functions)
        free(function->places);
    VECTOR_EACH (copy, &survey->copies) {
        vector_deinit(&copy->register_samples);
        loop_body_deinit(&copy->rates.body);
        free(copy->rates.steps);
    }
    KEYED_DEINIT(&survey->functions);
    KEYED_DEINIT(&survey->copies);
    KEYED_DEINIT(&survey->joined);
    KEYED_DEINIT(&survey->threads);
    KEYED_DEINIT(&survey->follows_s);
    KEYED_DEINIT(&survey->callees_s);
    vector_deinit(&survey->samples);
    free(survey->points);
}

void build_loops(struct build *build)
{
    SCOPED(survey_deinit) struct loop_survey survey = {.build = build};
    survey_times(&survey);
    survey_registers(&survey);
    write_rows(&survey);
}
