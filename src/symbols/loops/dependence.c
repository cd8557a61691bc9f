// A place is a register, or memory at an address that is fixed while the loop runs. Each place that
// the loop writes is marked in turn at the loop's header, and the mark is passed on to whatever is
// computed from it. If it comes back to its place, the value there depends on itself.
#include "symbols/loops/dependence.h"

#include <math.h>
#include <string.h>

enum {
    FIRST_VECTOR_PLACE = FLAGS_REGISTER + 1,
    FIRST_MEMORY_PLACE = FIRST_VECTOR_PLACE + MOST_VECTOR_REGISTERS,
    MOST_PLACES = 256,
    MOST_INSTRUCTIONS = 5000,
    PASSES = 2, // A value may go round through another place, as in x[i] = f(x[i - 2]).
};

// A mark is the set of operations that a value has been through; 0 is no mark.
typedef uint16_t operation_set;
#define OPERATION(name) ((operation_set)(1U << OPERATION_##name))
static const operation_set COPYING = OPERATION(MOVE) | OPERATION(SHUFFLE) | OPERATION(CONVERT);
static const operation_set REDUCING = OPERATION(ADD) | OPERATION(MULTIPLY) | OPERATION(EXTREME) |
                                      OPERATION(BITWISE) | OPERATION(COMPARE);

// Where paths join, and another one brings a value without the mark.
static const operation_set REPLACED = 1U << 15;

struct place_marks {
    operation_set of[MOST_PLACES];
};

struct dependence_search {
    struct machine_code *code;
    int32_t loop;
    KEYED(value_id) addresses;  // Of the places in memory.
    int16_t *memory_places;     // Of each instruction's first operand; 0 if it is no place.
    struct place_marks *at_end; // Of each block.
    struct register_set written;
    bool is_stored[MOST_PLACES];
};

// What became of one place's value.
struct value_uses {
    operation_set applied;
    bool escapes;    // It is stored in an array, or is part of an address.
    bool meets_data; // Its first operation combines it with something that varies.
    int32_t first;   // The position of that operation, or FLOW_NONE.
};

static operation_set marks_of(const struct place_marks *marks, struct register_set registers)
{
    operation_set found = 0;
    for (uint64_t left = registers.general; left; left &= left - 1)
        found |= marks->of[__builtin_ctzll(left)];
    for (uint32_t left = registers.vector; left; left &= left - 1)
        found |= marks->of[FIRST_VECTOR_PLACE + __builtin_ctz(left)];
    return found;
}

static void set_marks(struct place_marks *marks, struct register_set registers, operation_set mark)
{
    for (uint64_t left = registers.general; left; left &= left - 1)
        marks->of[__builtin_ctzll(left)] = mark;
    for (uint32_t left = registers.vector; left; left &= left - 1)
        marks->of[FIRST_VECTOR_PLACE + __builtin_ctz(left)] = mark;
}

static bool has_marked_address(const struct place_marks *marks,
                               const struct instruction *instruction)
{
    const struct memory_operand *memory = &instruction->memory[0];
    return instruction->memory_count &&
           ((memory->base != NO_REGISTER && marks->of[memory->base]) ||
            (memory->index != NO_REGISTER && marks->of[memory->index]));
}

static operation_set operation_on(const struct instruction *instruction,
                                  const struct place_marks *marks, operation_set loaded)
{
    if (instruction->operation != OPERATION_MULTIPLY_ADD)
        return 1U << instruction->operation;
    bool adds_register = instruction->reads.vector & ~instruction->factors;
    bool is_multiplied = marks_of(marks, (struct register_set){.vector = instruction->factors}) ||
                         (loaded && adds_register);
    return OPERATION(ADD) | (is_multiplied ? OPERATION(MULTIPLY) : 0);
}

static void pass_on(const struct dependence_search *search, int32_t position,
                    struct place_marks *marks, struct value_uses *uses)
{
    const struct instruction *instruction = &search->code->instructions.items[position];
    if (instruction->effects.calls) {
        // The first vector register is the first argument of sin() and the like, and their result.
        operation_set argument = marks->of[FIRST_VECTOR_PLACE];
        set_marks(marks, instruction->writes, 0);
        marks->of[FIRST_VECTOR_PLACE] = argument ? argument | OPERATION(OTHER) : 0;
        return;
    }
    if (instruction->effects.jumps)
        return;
    int place = search->memory_places[position];
    operation_set loaded = place && instruction->effects.loads ? marks->of[place] : 0;
    operation_set mark = marks_of(marks, instruction->reads) | loaded;
    operation_set operation = mark ? operation_on(instruction, marks, loaded) : 0;
    if (!place && has_marked_address(marks, instruction)) {
        uses->escapes = true;
        operation |= instruction->effects.loads ? OPERATION(OTHER) : 0;
    }
    if (operation & ~COPYING && uses->first == FLOW_NONE) {
        uses->first = position;
        uses->meets_data =
            (instruction->effects.loads && !place) ||
            __builtin_popcount(instruction->reads.vector & search->written.vector) > 1;
    }
    uses->applied |= operation;
    uses->escapes |= mark && instruction->effects.stores && !place;
    set_marks(marks, instruction->writes, mark | operation);
    if (place && instruction->effects.stores)
        marks->of[place] = mark | operation;
}

// Joins the marks on the edges that lead forward to a block, or on those that repeat the loop.
static struct place_marks arriving_marks(const struct dependence_search *search, int32_t id,
                                         bool repeats)
{
    const struct flow_graph *graph = &search->code->graph;
    const struct flow_block *block = &graph->blocks.items[id];
    struct place_marks marks = {0};
    bool is_first = true;
    VECTOR_EACH (entry, &block->entries) {
        if (!flow_loop_holds(graph, search->loop, *entry) ||
            (graph->blocks.items[*entry].rank >= block->rank) != repeats)
            continue;
        for (size_t place = 0; place < FIRST_MEMORY_PLACE + search->addresses.count; place++) {
            operation_set other = search->at_end[*entry].of[place];
            marks.of[place] |= other | (!is_first && !other != !marks.of[place] ? REPLACED : 0);
        }
        is_first = false;
    }
    return marks;
}

// Gives the operations on the way round from the place to itself; 0 if there is no such way.
static operation_set follow_place(const struct dependence_search *search, int place,
                                  struct value_uses *uses)
{
    static const struct place_marks none;
    const struct flow_graph *graph = &search->code->graph;
    const struct flow_loop *loop = &graph->loops.items[search->loop];
    struct place_marks carried = none;
    carried.of[place] = OPERATION(MOVE);
    for (int pass = 0; pass < PASSES; pass++) {
        VECTOR_EACH (id, &loop->blocks) {
            const struct flow_block *block = &graph->blocks.items[*id];
            struct place_marks *marks = &search->at_end[*id];
            *marks = *id == loop->header ? carried : arriving_marks(search, *id, false);
            if (memcmp(marks, &none, sizeof none) != 0)
                for (int32_t at = block->first; at <= flow_last_of(block); at++)
                    pass_on(search, at, marks, uses);
        }
        carried = arriving_marks(search, loop->header, true);
        if (carried.of[place])
            break;
    }
    return carried.of[place];
}

static struct carried_value judge_place(const struct dependence_search *search, int place)
{
    struct value_uses uses = {.first = FLOW_NONE};
    operation_set cycle = follow_place(search, place, &uses);
    operation_set applied = uses.applied & ~COPYING;
    // A minimum that is found with a branch is compared, and then kept or replaced.
    bool is_selected = cycle & REPLACED && applied == OPERATION(COMPARE);
    cycle &= ~(COPYING | REPLACED);
    if (uses.first == FLOW_NONE || (!cycle && !is_selected))
        return (struct carried_value){CARRIES_NOTHING, FLOW_NONE};
    const struct instruction *first = &search->code->instructions.items[uses.first];
    bool adds_integers = cycle == OPERATION(ADD) && !first->is_floating;
    bool is_reduction = !uses.escapes && !(cycle & OPERATION(OTHER)) && applied & REDUCING &&
                        (applied & (applied - 1)) == 0;
    // These are counters too: a vector of indices, or a pointer that an inner loop advances.
    if (adds_integers &&
        (first->vector_bits
             ? !uses.meets_data
             : !is_reduction && !search->code->graph.loops.items[search->loop].is_innermost))
        return (struct carried_value){CARRIES_NOTHING, FLOW_NONE};
    return (struct carried_value){is_reduction ? CARRIES_REDUCTION : CARRIES_RECURRENCE,
                                  uses.first};
}

static void note_places(struct dependence_search *search, int32_t position)
{
    struct machine_code *code = search->code;
    const struct instruction *instruction = &code->instructions.items[position];
    search->written.general |= instruction->writes.general;
    search->written.vector |= instruction->writes.vector;
    value_id address = code->values->of_instruction[position].addresses[0];
    if (instruction->memory[0].is_scattered ||
        FIRST_MEMORY_PLACE + search->addresses.count == MOST_PLACES ||
        evolution_in(code, search->loop, values_formula(code->values, address)).motion !=
            MOTION_INVARIANT)
        return;
    value_id *known = KEYED_AT(&search->addresses, address);
    *known = address;
    int place = FIRST_MEMORY_PLACE + POSITION_IN(&search->addresses, known);
    search->memory_places[position] = (int16_t)place;
    search->is_stored[place] |= instruction->effects.stores;
}

// Whether the place may hold something other than a counter or an invariant.
static bool is_candidate(const struct dependence_search *search, int place)
{
    const struct values *values = search->code->values;
    int32_t holder = place;
    if (place >= FIRST_MEMORY_PLACE) {
        holder = NO_REGISTER;
        VECTOR_EACH (slot, &values->slots)
            if (slot->address == search->addresses.items[place - FIRST_MEMORY_PLACE])
                holder = FIRST_SLOT_HOLDER + POSITION_IN(&values->slots, slot);
        if (holder == NO_REGISTER || !search->is_stored[place])
            return search->is_stored[place];
    } else if (place >= FLAGS_REGISTER) {
        // Short of registers, compilers keep counters and pointers in vectors too.
        uint32_t vector = place > FLAGS_REGISTER ? 1U << (place - FIRST_VECTOR_PLACE) : 0;
        if (!(vector & values->followed_vectors))
            return vector & search->written.vector;
        holder = FIRST_VECTOR_HOLDER + place - FIRST_VECTOR_PLACE;
    }
    int32_t header = search->code->graph.loops.items[search->loop].header;
    struct formula value = values_formula(values, values_at_entry(values, header)[holder]);
    return evolution_in(search->code, search->loop, value).motion > MOTION_STEADY;
}

static struct carried_value through_places(struct machine_code *code, int32_t loop)
{
    struct carried_value worst = {CARRIES_NOTHING, FLOW_NONE};
    SCOPED(free_pointer) int16_t *places = memory_zeroed(code->instructions.count, sizeof *places);
    SCOPED(free_pointer)
    struct place_marks *at_end = memory_zeroed(code->graph.blocks.count, sizeof *at_end);
    struct dependence_search search = {code, loop, .memory_places = places, .at_end = at_end};
    int32_t count = 0;
    VECTOR_EACH (id, &code->graph.loops.items[loop].blocks) {
        const struct flow_block *block = &code->graph.blocks.items[*id];
        for (int32_t at = block->first; at <= flow_last_of(block); at++, count++)
            note_places(&search, at);
    }
    int place_count = FIRST_MEMORY_PLACE + (int)search.addresses.count;
    for (int place = 0; place < place_count && count <= MOST_INSTRUCTIONS; place++) {
        struct carried_value found =
            is_candidate(&search, place) ? judge_place(&search, place) : worst;
        worst = found.kind > worst.kind ? found : worst;
    }
    KEYED_DEINIT(&search.addresses);
    return worst;
}

// Whether the load reaches, in a later pass, what the store has written.
static bool follows_store(const struct access_stream *stream, const struct stream_member *store,
                          const struct stream_member *load)
{
    if (!formula_is_constant(stream->step))
        return store->offset == load->offset && store->steps > load->steps &&
               fabs(remainder(store->steps - load->steps, 1)) < 1e-9;
    double step = (double)stream->step.constant,
           ahead = (double)store->offset - (double)load->offset;
    for (int side = 0; side < 2; side++) {
        double passes = fmax(1, side ? ceil(ahead / step) : floor(ahead / step));
        double left = ahead - passes * step;
        if (left < load->memory->size && -left < store->memory->size)
            return true;
    }
    return false;
}

struct carried_value loop_dependence(struct machine_code *code, int32_t loop,
                                     const struct loop_body *body)
{
    VECTOR_EACH (stream, &body->streams)
        VECTOR_EACH (store, &stream->members)
            VECTOR_EACH (load, &stream->members)
                if (stream->motion == MOTION_STEADY && store->memory->writes &&
                    load->memory->reads && !store->memory->is_scattered &&
                    !load->memory->is_scattered && follows_store(stream, store, load))
                    return (struct carried_value){CARRIES_ELEMENT, load->position};
    return through_places(code, loop);
}
