#include "symbols/loops/body.h"

#include "symbols/binary.h"

#include <math.h>

enum {
    REACH_BYTES = 64,   // Accesses this far beyond one step of each other are still neighbours.
    MOST_UNROLL = 4096, // Clang makes up to 64 copies of a vector of 64 bytes.
    MOST_MEMBERS = 512, // Of a stream; the search for its period takes quadratic time.
    LONGEST_TRACE = 64, // From a vector's load or store to an instruction that tells its type.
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
        body->flops += instruction->flops;
        body->divides += instruction->effects.divides * instruction_lanes(instruction);
        body->gathers += instruction->memory[0].is_scattered * instruction_lanes(instruction);
        body->widest_bits = GREATER(body->widest_bits, instruction->widest_bits);
        body->is_decoded &= !instruction->is_unknown;
        body->has_branches |= !flow_always_runs(graph, reading->loop, graph->block_of[*position]);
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

// Follows a loaded vector forwards, or a stored one backwards, through moves and shuffles.
static int32_t traced_element_bytes(const struct body_reading *reading, size_t at)
{
    const struct instruction *access = instruction_of(reading, at);
    bool forwards = access->effects.loads;
    uint32_t traced = forwards ? access->writes.vector : access->reads.vector;
    for (int left = LONGEST_TRACE; traced && left > 0; left--) {
        at += forwards ? 1 : -1;
        if (at >= reading->positions.count)
            break;
        const struct instruction *next = instruction_of(reading, at);
        bool is_linked = traced & (forwards ? next->reads.vector : next->writes.vector);
        bool is_copy = next->operation == OPERATION_MOVE || next->operation == OPERATION_SHUFFLE ||
                       next->operation == OPERATION_BITWISE;
        if (is_linked && (next->from_bytes || next->operation == OPERATION_CONVERT))
            return forwards ? next->from_bytes : next->to_bytes;
        if (is_linked && next->element_bytes && (!is_copy || !forwards))
            return next->element_bytes;
        traced &= ~next->writes.vector;
        if (is_linked && !next->element_bytes)
            traced |= forwards ? next->writes.vector : next->reads.vector;
    }
    return 0;
}

static int32_t element_bytes_of(const struct body_reading *reading, size_t at,
                                const struct memory_operand *memory)
{
    const struct instruction *instruction = instruction_of(reading, at);
    int lanes = instruction_lanes(instruction);
    // A few narrow integers fit into what looks like one wide one.
    if (reading->body->vector_bits && !reading->body->is_floating &&
        memory->size <= sizeof(int64_t) && lanes == 1)
        return traced_element_bytes(reading, at);
    if (!instruction->vector_bits)
        return instruction->element_bytes ? LESSER(instruction->element_bytes, memory->size)
                                          : memory->size;
    if (instruction->element_bytes)
        return memory->size <= instruction->element_bytes ? memory->size : memory->size / lanes;
    if (memory->size <= sizeof(double))
        return memory->size;
    int32_t traced = traced_element_bytes(reading, at);
    // An index register counts elements, where it is scaled at all.
    bool is_scaled = memory->index != NO_REGISTER && memory->scale > 1;
    return traced ? traced : is_scaled ? memory->scale : 0;
}

// Leaves what stays the same in every pass: the array that an irregular access goes into.
static struct formula invariant_part(const struct body_reading *reading, struct formula address)
{
    struct formula part = address;
    FORMULA_EACH (term, &address) {
        struct formula atom = formula_of_atom(term->atom);
        if (evolution_in(reading->code, reading->loop, atom).motion != MOTION_INVARIANT)
            part = formula_add(part, atom, -term->factor);
    }
    return part.count > 0 ? part : address;
}

// Whether an access belongs to the stream, which has its motion. If so, sets its distance.
static bool find_distance(const struct body_reading *reading, const struct access_stream *stream,
                          struct formula address, struct stream_member *member)
{
    struct formula step = stream->step;
    if (stream->motion > MOTION_STEADY) {
        struct formula apart = formula_add(invariant_part(reading, address),
                                           invariant_part(reading, stream->address), -1);
        return formula_is_constant(apart) && fabs((double)apart.constant) <= REACH_BYTES;
    }
    struct formula apart =
        evolution_distance(reading->code, reading->loop, address, stream->address);
    member->offset = apart.constant;
    if (formula_is_constant(step)) {
        double reach = step.constant ? fabs((double)step.constant) + REACH_BYTES : 0;
        return formula_is_constant(apart) && fabs((double)apart.constant) <= reach;
    }
    int64_t in_step = step.terms[0].factor,
            in_apart = formula_factor_of(&apart, step.terms[0].atom);
    member->steps = (double)in_apart / (double)in_step;
    double offset = (double)apart.constant - member->steps * (double)step.constant;
    if (!formula_is_constant(
            formula_add(formula_scale(apart, in_step), formula_scale(step, in_apart), -1)) ||
        fabs(member->steps) > 2 || fabs(offset) > REACH_BYTES)
        return false;
    member->offset = llround(offset);
    return true;
}

static void add_access(const struct body_reading *reading, struct stream_member member,
                       struct formula address)
{
    struct evolution evolution = evolution_in(reading->code, reading->loop, address);
    if (member.memory->is_scattered)
        evolution = (struct evolution){MOTION_IRREGULAR, FORMULA_UNKNOWN};
    VECTOR_EACH (stream, &reading->body->streams) {
        struct stream_member joined = member;
        bool keeps_step = evolution.motion > MOTION_STEADY ||
                          formula_is_zero(formula_add(stream->step, evolution.step, -1));
        if (stream->motion == evolution.motion && keeps_step &&
            stream->members.count < MOST_MEMBERS &&
            find_distance(reading, stream, address, &joined)) {
            VECTOR_PUSH(&stream->members, joined);
            return;
        }
    }
    struct access_stream *stream = VECTOR_ADD(&reading->body->streams);
    *stream = (struct access_stream){
        .motion = evolution.motion, .address = address, .step = evolution.step};
    VECTOR_PUSH(&stream->members, member);
}

static void find_streams(const struct body_reading *reading)
{
    const struct values *values = machine_code_values(reading->code);
    for (size_t at = 0; at < reading->positions.count; at++) {
        int32_t position = reading->positions.items[at];
        const struct instruction *instruction = instruction_of(reading, at);
        for (int operand = 0; operand < instruction->memory_count; operand++) {
            const struct memory_operand *memory = &instruction->memory[operand];
            const struct instruction_values *found = &values->of_instruction[position];
            bool is_constant = memory->is_in_file && !memory->writes &&
                               (instruction->widest_bits || instruction->slot);
            if (found->is_in_frame[operand] || is_constant || !memory->size)
                continue;
            struct stream_member member = {position, memory,
                                           .element_bytes = element_bytes_of(reading, at, memory)};
            add_access(reading, member, values_formula(values, found->addresses[operand]));
        }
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

// The member that accesses this place in the same direction as `like`, in some pass; or NULL.
static const struct stream_member *member_at(const struct access_stream *stream,
                                             const struct stream_member *like, double steps,
                                             int64_t bytes)
{
    VECTOR_EACH (member, &stream->members) {
        struct stream_phase phase = phase_of(stream, steps - member->steps, bytes - member->offset);
        if (member->memory->writes == like->memory->writes && phase.fraction == 0 &&
            phase.bytes >= 0 && phase.bytes < member->memory->size &&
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
        for (int32_t at = 0; size && at < member->memory->size; at += size) {
            const struct stream_member *twin =
                member_at(stream, member, member->steps + (period ? 0 : 1.0 / unroll),
                          member->offset + at + period / unroll);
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

// 0 if the loop has no stream that tells.
static int32_t unroll_from_streams(const struct body_reading *reading)
{
    for (int32_t unroll = MOST_UNROLL; unroll > 0; unroll--) {
        bool tells = false, fits = true;
        int agreement = 0;
        VECTOR_EACH (stream, &reading->body->streams)
            if (fits && stream->motion == MOTION_STEADY && stream->element_bytes) {
                tells = true;
                fits = repeats_every(reading, stream, unroll, &agreement);
            }
        if (tells && fits && agreement >= 0)
            return unroll;
    }
    return 0;
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b ? common_divisor(b, a % b) : a;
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
            if (stream->motion != MOTION_STEADY)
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
        VECTOR_EACH (member, &stream->members)
            if (!stream->element_bytes)
                stream->element_bytes = member->element_bytes;
        if (stream->motion != MOTION_INVARIANT) {
            stream->read_bytes = covered_bytes(reading, stream, false);
            stream->written_bytes = covered_bytes(reading, stream, true);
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
    find_streams(&reading);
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
