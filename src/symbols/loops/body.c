#include "symbols/loops/body.h"

#include "symbols/binary.h"
#include "symbols/loops/streams.h"

#include <math.h>

enum {
    MOST_UNROLL = 4096,           // Clang makes up to 64 copies of a vector of 64 bytes.
    DEEPEST_ORIGIN = 3,           // Of the instructions that compute a count of passes.
    FEWEST_TELLING_LANES = 4,     // A loop of the source often steps by two.
    FRACTION_PARTS = 720720 * 16, // Fractions of a step are compared as multiples of its inverse.
};

struct body_reading {
    struct binary *binary;
    struct machine_code *code;
    int32_t loop;
    flow_list positions; // Of the loop's own instructions.
    struct loop_body *body;
};

static const struct instruction *instruction_of(const struct body_reading *reading, size_t at)
{
    return &reading->code->instructions.items[reading->positions.items[at]];
}

// Scalar integer arithmetic is left out, since every loop has some for its addresses.
static bool computes_data(const struct instruction *instruction)
{
    return instruction->flops ||
           (instruction->vector_bits && operation_is_arithmetic(instruction->operation));
}

// The instruction that stands for most of the loop's arithmetic, or else for its accesses.
static const struct instruction *typical_instruction(const struct machine_code *code,
                                                     const flow_list *positions)
{
    enum { WIDTHS = 512 / 64 + 1 };
    int lanes[WIDTHS] = {0};
    const struct instruction *typical[WIDTHS] = {0}, *widest = NULL;
    VECTOR_EACH (position, positions) {
        const struct instruction *instruction = &code->instructions.items[*position];
        size_t width = LESSER(instruction->vector_bits / 64, WIDTHS - 1);
        if (computes_data(instruction)) {
            lanes[width] += instruction_lanes(instruction);
            if (!typical[width] || instruction->flops > typical[width]->flops)
                typical[width] = instruction;
        } else if (instruction->memory[0].size * 8 >= instruction->vector_bits &&
                   instruction->memory[0].base != code->machine->stack_pointer &&
                   !instruction->memory[0].is_in_file &&
                   instruction->vector_bits > (widest ? widest->vector_bits : 0)) {
            widest = instruction;
        }
    }
    size_t most = 0;
    for (size_t width = 1; width < WIDTHS; width++)
        most = lanes[width] && lanes[width] >= lanes[most] ? width : most;
    return typical[most] ? typical[most] : widest;
}

int32_t loop_vector_bits(const struct machine_code *code, int32_t loop)
{
    SCOPED(vector_deinit) flow_list positions = {0};
    flow_own_instructions(&code->graph, loop, &positions);
    const struct instruction *typical = typical_instruction(code, &positions);
    return typical ? typical->vector_bits : 0;
}

static void count_instructions(const struct body_reading *reading)
{
    struct loop_body *body = reading->body;
    const struct flow_graph *graph = &reading->code->graph;
    VECTOR_EACH (position, &reading->positions) {
        const struct instruction *instruction = &reading->code->instructions.items[*position];
        body->instructions += !instruction->effects.pads;
        bool always_runs = flow_always_runs(graph, reading->loop, graph->block_of[*position]);
        body->flops += instruction->flops;
        body->conditional_flops += always_runs ? 0 : instruction->flops;
        body->divides += instruction->effects.divides * instruction_lanes(instruction);
        body->gathers += instruction->memory[0].is_scattered * instruction_lanes(instruction);
        body->widest_bits = GREATER(body->widest_bits, instruction->widest_bits);
        body->is_decoded &= !instruction->is_unknown;
        body->has_branches |= !always_runs;
        if (instruction->effects.calls && body->first_call == FLOW_NONE)
            body->first_call = *position;
    }
    const struct instruction *typical = typical_instruction(reading->code, &reading->positions);
    if (typical) {
        body->vector_bits = typical->vector_bits;
        body->element_bytes = typical->element_bytes;
        body->is_floating = typical->flops > 0;
    }
}

static int64_t modulo(int64_t number, int64_t period)
{
    return (number % period + period) % period;
}

// Where something lies within a pass. Accesses with the same phase use the same data, in one pass
// or another. A constant step leaves `fraction` zero; any other leaves `bytes` as it is.
struct stream_phase {
    int64_t fraction, bytes;
};

static int64_t constant_period(const struct access_stream *stream)
{
    int64_t step = stream->step.constant;
    return formula_is_constant(stream->step) && step > INT32_MIN && step < INT32_MAX ? llabs(step)
                                                                                     : 0;
}

static struct stream_phase phase_of(const struct access_stream *stream, double steps, int64_t bytes)
{
    int64_t period = constant_period(stream);
    return (struct stream_phase){modulo(llround(steps * FRACTION_PARTS), FRACTION_PARTS),
                                 period ? modulo(bytes, period) : bytes};
}

// A gather stands at its first element. The others belong to the iterations after that one's.
static int32_t adjacent_bytes(const struct stream_member *member)
{
    return member->memory->is_scattered ? member->element_bytes : member->memory->size;
}

// The member that accesses this place in the same direction as `like`, in some pass; or NULL.
static const struct stream_member *member_at(const struct access_stream *stream,
                                             const struct stream_member *like, double steps,
                                             int64_t bytes)
{
    VECTOR_EACH (member, &stream->members) {
        struct stream_phase phase = phase_of(stream, steps - member->steps, bytes - member->offset);
        if (member->memory->writes == like->memory->writes && phase.fraction == 0 &&
            phase.bytes >= 0 && phase.bytes < adjacent_bytes(member) &&
            phase.bytes % GREATER(member->element_bytes, 1) == 0)
            return member;
    }
    return NULL;
}

static int64_t source_position(const struct body_reading *reading, int32_t position)
{
    return debug_info_position(binary_debug_info(reading->binary),
                               reading->code->instructions.items[position].address);
}

// In a loop that does `unroll` iterations, each element that is accessed has a twin one iteration
// on. The members of a structure can look the same, so scalar twins must also come from the same
// place in the source: `agreement` counts up for those that do, and down for the others.
static bool repeats_every(const struct body_reading *reading, const struct access_stream *stream,
                          int32_t unroll, int *agreement)
{
    int64_t period = constant_period(stream);
    if (!formula_is_known(formula_divide(stream->step, unroll)))
        return false;
    VECTOR_EACH (member, &stream->members) {
        int32_t size = member->element_bytes;
        int32_t iterations = size ? GREATER(member->memory->size / adjacent_bytes(member), 1) : 1;
        if (unroll % iterations)
            return false;
        for (int32_t at = 0; size && at < adjacent_bytes(member); at += size) {
            const struct stream_member *twin = member_at(
                stream, member, member->steps + (period ? 0 : (double)iterations / unroll),
                member->offset + at + period / unroll * iterations);
            if (!twin)
                return false;
            if (reading->body->vector_bits)
                continue;
            int64_t here = source_position(reading, member->position);
            int64_t there = source_position(reading, twin->position);
            if (here && there)
                *agreement += here == there ? 1 : -1;
        }
    }
    return true;
}

// What paths join in, or an outer loop carries, could have been rounded unseen. So could the
// result of any other instruction that takes a rounded value.
static bool is_unrounded(const struct values *values, struct formula formula, int depth)
{
    FORMULA_EACH (term, &formula) {
        const struct atom *atom = &values->atoms.items[term->atom];
        if (atom->kind == ATOM_LOADED || (atom->kind == ATOM_MERGED && atom->block == 0))
            continue;
        if ((atom->kind != ATOM_COMPUTED && atom->kind != ATOM_PRODUCT) || depth == 0)
            return false;
        for (int at = 0; at < MOST_ATOM_INPUTS && atom->inputs[at] != NO_VALUE; at++)
            if (!is_unrounded(values, values_formula(values, atom->inputs[at]), depth - 1))
                return false;
    }
    return formula_is_known(formula);
}

// An unrolled or vectorised loop rounds its count of iterations to whole passes. Where the number
// of passes is simply a value of the program's, the like accesses of a pass are the members of a
// structure, or an inner loop that was unrolled whole.
static bool has_unrounded_count(const struct body_reading *reading)
{
    struct loop_bound bound;
    if (!evolution_bound(reading->code, reading->loop, &bound) ||
        !formula_is_constant(bound.step) || !bound.step.constant)
        return false;
    struct formula passes = formula_divide(
        evolution_start(reading->code, reading->loop, bound.tested), bound.step.constant);
    return passes.count > 0 && is_unrounded(reading->code->values, passes, DEEPEST_ORIGIN);
}

// Each iteration has at least one of the floating-point operations of a kind. A compiler may fuse
// only some of a loop's sums and products.
static int32_t most_unroll(const struct body_reading *reading)
{
    int32_t lanes[OPERATION_SQUARE_ROOT + 1] = {0}, most = 0;
    for (size_t at = 0; at < reading->positions.count; at++) {
        const struct instruction *instruction = instruction_of(reading, at);
        lanes[instruction->operation] += instruction->flops ? instruction_lanes(instruction) : 0;
    }
    lanes[OPERATION_ADD] += lanes[OPERATION_MULTIPLY_ADD];
    lanes[OPERATION_MULTIPLY] += lanes[OPERATION_MULTIPLY_ADD];
    for (size_t kind = 0; kind < COUNT_OF(lanes); kind++)
        most = GREATER(most, lanes[kind]);
    return most ? LESSER(most, MOST_UNROLL) : MOST_UNROLL;
}

// Where a vectorised loop takes structures apart with shuffles, its accesses have no twins. But it
// counts in whole vectors, and every stream moves by at least an int for each lane.
static int32_t unroll_from_lanes(const struct body_reading *reading)
{
    const struct loop_body *body = reading->body;
    int32_t lanes = body->element_bytes ? body->vector_bits / 8 / body->element_bytes : 0;
    struct loop_bound bound;
    if (lanes < FEWEST_TELLING_LANES || !evolution_bound(reading->code, reading->loop, &bound) ||
        !formula_is_constant(bound.step) || llabs(bound.step.constant) != lanes)
        return 1;
    VECTOR_EACH (stream, &body->streams)
        if (stream->motion == MOTION_STEADY &&
            !formula_is_known(formula_divide(stream->step, lanes * (int64_t)sizeof(int32_t))))
            return 1;
    return lanes;
}

// 0 if the loop has no stream that tells.
static int32_t unroll_from_streams(const struct body_reading *reading)
{
    if (has_unrounded_count(reading))
        return 1;
    for (int32_t unroll = most_unroll(reading); unroll > 0; unroll--) {
        bool tells = false, fits = true;
        int agreement = 0;
        VECTOR_EACH (stream, &reading->body->streams)
            if (fits && stream->motion == MOTION_STEADY && stream->element_bytes) {
                tells = true;
                fits = repeats_every(reading, stream, unroll, &agreement);
            }
        if (tells && fits && agreement >= 0)
            return unroll > 1 ? unroll : unroll_from_lanes(reading);
    }
    return 0;
}

// Each operation of the source is there once for each iteration. That alone proves nothing, as one
// expression may have several; so a counter must also advance by that many.
static int32_t unroll_from_arithmetic(const struct body_reading *reading,
                                      const loop_counters *counters)
{
    KEYED(int64_t) copies = {0};
    int32_t unroll = reading->body->vector_bits ? 0 : 1;
    VECTOR_EACH (position, &reading->positions) {
        const struct instruction *instruction = &reading->code->instructions.items[*position];
        if (!computes_data(instruction) && instruction->operation != OPERATION_MULTIPLY &&
            !instruction->effects.divides && !instruction->effects.calls)
            continue;
        int64_t source = source_position(reading, *position);
        *KEYED_AT(&copies, source, instruction->operation, instruction->is_floating) +=
            instruction_lanes(instruction);
        if (reading->body->vector_bits && instruction->element_bytes)
            unroll = GREATER(unroll, instruction_lanes(instruction));
    }
    // A loop that only follows pointers has nothing but its loads to count.
    if (!copies.count)
        VECTOR_EACH (stream, &reading->body->streams)
            VECTOR_EACH (member, &stream->members)
                if (stream->motion == MOTION_IRREGULAR &&
                    source_position(reading, member->position))
                    ++*KEYED_AT(&copies, source_position(reading, member->position),
                                member->memory->writes);
    int64_t divisor = 0;
    VECTOR_EACH (count, &copies)
        divisor = common_divisor(*count, divisor);
    KEYED_DEINIT(&copies);
    VECTOR_EACH (counter, counters) {
        int64_t step = counter->step.constant;
        if (divisor && formula_is_constant(counter->step) && step >= -MOST_UNROLL &&
            step <= MOST_UNROLL && divisor % step == 0)
            unroll = GREATER(unroll, (int32_t)llabs(step));
    }
    return unroll;
}

// The distinct bytes that the members with this direction cover in a pass.
static double covered_bytes(const struct body_reading *reading, const struct access_stream *stream,
                            bool writes)
{
    KEYED(bool) covered = {0};
    VECTOR_EACH (member, &stream->members) {
        if (!(writes ? member->memory->writes : member->memory->reads))
            continue;
        int64_t own = reading->code->values->of_instruction[member->position].addresses[0];
        for (int32_t byte = 0; byte < member->memory->size; byte++) {
            struct stream_phase phase = phase_of(stream, member->steps, member->offset + byte);
            if (stream->motion != MOTION_STEADY || member->memory->is_scattered)
                phase.fraction = member->memory->is_scattered ? -member->position - 2 : own;
            (void)KEYED_AT(&covered, phase.fraction, phase.bytes);
        }
    }
    double bytes = (double)covered.count;
    KEYED_DEINIT(&covered);
    return bytes;
}

static void measure_streams(const struct body_reading *reading)
{
    VECTOR_EACH (stream, &reading->body->streams) {
        if (stream->motion != MOTION_INVARIANT) {
            stream->read_bytes = covered_bytes(reading, stream, false);
            stream->written_bytes = covered_bytes(reading, stream, true);
        }
        // A vector that is merely copied, with gaps before and after it, is one element.
        bool has_gaps = stream->motion == MOTION_STEADY &&
                        (!formula_is_constant(stream->step) ||
                         fabs((double)stream->step.constant) >=
                             2 * fmax(stream->read_bytes, stream->written_bytes));
        VECTOR_EACH (member, &stream->members) {
            if (has_gaps && !member->element_bytes && !member->memory->is_scattered)
                member->element_bytes = member->memory->size;
            if (!stream->element_bytes)
                stream->element_bytes = member->element_bytes;
        }
    }
}

void loop_body_init(struct loop_body *body, struct binary *binary, struct machine_code *code,
                    int32_t loop)
{
    *body = (struct loop_body){.is_decoded = true, .first_call = FLOW_NONE};
    struct body_reading reading = {binary, code, loop, .body = body};
    flow_own_instructions(&code->graph, loop, &reading.positions);
    count_instructions(&reading);
    loop_find_streams(code, loop, &reading.positions, body);
    measure_streams(&reading);

    SCOPED(vector_deinit) loop_counters counters = {0};
    evolution_counters(code, loop, &counters);
    // Registers come first, so this holds only if no counter is in one.
    body->counter_in_stack = counters.count && counters.items[0].holder >= FIRST_SLOT_HOLDER;
    // What looks like copies in an outer loop is mostly the peeled end of an inner one.
    body->unroll = code->graph.loops.items[loop].is_innermost ? unroll_from_streams(&reading) : 1;
    if (!body->unroll)
        body->unroll = unroll_from_arithmetic(&reading, &counters);
    if (!body->is_decoded)
        body->unroll = 0;
    vector_deinit(&reading.positions);
}

void loop_body_deinit(struct loop_body *body)
{
    VECTOR_EACH (stream, &body->streams)
        vector_deinit(&stream->members);
    vector_deinit(&body->streams);
}
