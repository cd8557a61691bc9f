#include "symbols/loops/streams.h"

#include <math.h>

enum {
    REACH_BYTES = 64,   // Accesses this far beyond one step of each other are still neighbours.
    MOST_MEMBERS = 512, // Of a stream; the search for its period takes quadratic time.
    LONGEST_TRACE = 64, // From a vector's load or store to an instruction that tells its type.
};

struct stream_search {
    struct machine_code *code;
    int32_t loop;
    flow_list positions; // Borrowed.
    struct loop_body *body;
};

static const struct instruction *instruction_of(const struct stream_search *search, size_t at)
{
    return &search->code->instructions.items[search->positions.items[at]];
}

// Follows a loaded vector forwards, or a stored one backwards, through moves and shuffles.
static int32_t traced_element_bytes(const struct stream_search *search, size_t at)
{
    const struct instruction *access = instruction_of(search, at);
    bool forwards = access->effects.loads;
    uint32_t traced = forwards ? access->writes.vector : access->reads.vector;
    for (int left = LONGEST_TRACE; traced && left > 0; left--) {
        at += forwards ? 1 : -1;
        if (at >= search->positions.count)
            break;
        const struct instruction *next = instruction_of(search, at);
        bool is_linked = traced & (forwards ? next->reads.vector : next->writes.vector);
        bool is_copy = next->operation == OPERATION_MOVE || next->operation == OPERATION_SHUFFLE ||
                       next->operation == OPERATION_BITWISE;
        if (forwards && traced & next->memory[0].indices)
            return next->memory[0].index_bytes;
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

static int32_t element_bytes_of(const struct stream_search *search, size_t at,
                                const struct memory_operand *memory)
{
    const struct instruction *instruction = instruction_of(search, at);
    int lanes = instruction_lanes(instruction);
    // A few narrow integers fit into what looks like one wide one.
    if (search->body->vector_bits && !search->body->is_floating &&
        memory->size <= sizeof(int64_t) && lanes == 1)
        return traced_element_bytes(search, at);
    if (!instruction->vector_bits)
        return instruction->element_bytes ? LESSER(instruction->element_bytes, memory->size)
                                          : memory->size;
    if (instruction->element_bytes)
        return memory->size <= instruction->element_bytes ? memory->size : memory->size / lanes;
    if (memory->size <= sizeof(double))
        return memory->size;
    int32_t traced = traced_element_bytes(search, at);
    // An index register counts elements, where it is scaled at all.
    bool is_scaled = memory->index != NO_REGISTER && memory->scale > 1;
    return traced ? traced : is_scaled ? memory->scale : 0;
}

// Leaves what stays the same in every pass: the array that an irregular access goes into.
static struct formula invariant_part(const struct stream_search *search, struct formula address)
{
    struct formula part = address;
    FORMULA_EACH (term, &address) {
        struct formula atom = formula_of_atom(term->atom);
        if (evolution_in(search->code, search->loop, atom).motion != MOTION_INVARIANT)
            part = formula_add(part, atom, -term->factor);
    }
    return part.count > 0 ? part : address;
}

// Whether an access belongs to the stream, which has its motion. If so, sets its distance.
static bool find_distance(const struct stream_search *search, const struct access_stream *stream,
                          struct formula address, struct stream_member *member)
{
    struct formula step = stream->step;
    if (stream->motion > MOTION_STEADY) {
        struct formula apart = formula_add(invariant_part(search, address),
                                           invariant_part(search, stream->address), -1);
        return formula_is_constant(apart) && fabs((double)apart.constant) <= REACH_BYTES;
    }
    struct formula apart = evolution_distance(search->code, search->loop, address, stream->address);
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

static void add_access(const struct stream_search *search, struct stream_member member,
                       struct formula address)
{
    struct evolution evolution = evolution_in(search->code, search->loop, address);
    VECTOR_EACH (stream, &search->body->streams) {
        struct stream_member joined = member;
        bool keeps_step = evolution.motion > MOTION_STEADY ||
                          formula_is_zero(formula_add(stream->step, evolution.step, -1));
        if (stream->motion == evolution.motion && keeps_step &&
            stream->members.count < MOST_MEMBERS &&
            find_distance(search, stream, address, &joined)) {
            VECTOR_PUSH(&stream->members, joined);
            return;
        }
    }
    struct access_stream *stream = VECTOR_ADD(&search->body->streams);
    *stream = (struct access_stream){
        .motion = evolution.motion, .address = address, .step = evolution.step};
    VECTOR_PUSH(&stream->members, member);
}

void loop_find_streams(struct machine_code *code, int32_t loop, const flow_list *positions,
                       struct loop_body *body)
{
    const struct stream_search *search = &(struct stream_search){code, loop, *positions, body};
    const struct values *values = machine_code_values(search->code);
    for (size_t at = 0; at < search->positions.count; at++) {
        int32_t position = search->positions.items[at];
        const struct instruction *instruction = instruction_of(search, at);
        for (int operand = 0; operand < instruction->memory_count; operand++) {
            const struct memory_operand *memory = &instruction->memory[operand];
            const struct instruction_values *found = &values->of_instruction[position];
            bool is_constant = memory->is_in_file && !memory->writes &&
                               (instruction->widest_bits || instruction->slot);
            if (found->is_in_frame[operand] || is_constant || !memory->size)
                continue;
            struct stream_member member = {position, memory,
                                           .element_bytes = element_bytes_of(search, at, memory)};
            struct formula address = values_formula(values, found->addresses[operand]);
            // With AVX-512, compilers also gather and scatter what merely has a stride.
            if (memory->is_scattered)
                address =
                    formula_add(address, values_formula(values, found->first_index), memory->scale);
            add_access(search, member, address);
        }
    }
}
