// The blocks are visited in order, at first on the assumption that no loop changes anything. A
// holder that comes back to a loop's header with another value is carried by that loop, and the
// visit is repeated until no more are found. All this is done twice: with registers alone, which
// shows where the stack slots are, and then with the slots.
#include "symbols/loops/values.h"

#include <string.h>

enum {
    MOST_SLOTS = 512,
    MOST_VISITS = 12,
    // A callee that is given the address of a slot is taken to change this much from there.
    PASSED_BYTES = 32,
    MOST_PASSED = 16,
};

// The run through one block.
struct block_run {
    struct values *values;
    value_id *holders;
    int32_t block, position;
    struct instruction_values found; // Of the current instruction.
    // The slots whose addresses have been put in registers since the last call.
    struct stack_slot passed[MOST_PASSED];
    int passed_count;
};

static value_id base_of(struct values *values, struct formula address)
{
    address.constant = 0;
    return values_store(values, address);
}

// Its `base` is NO_VALUE if the address is not in the frame.
static struct stack_slot slot_at(struct values *values, value_id address, int32_t size)
{
    struct formula formula = values_formula(values, address);
    value_id base = base_of(values, formula);
    bool is_in_frame = index_find(&values->frame_bases, &base, sizeof base) != INDEX_ABSENT;
    return (struct stack_slot){address, is_in_frame ? base : NO_VALUE, formula.constant, size};
}

static struct formula held(const struct block_run *run, int holder)
{
    return holder == NO_REGISTER ? formula_of_constant(0)
                                 : values_formula(run->values, run->holders[holder]);
}

static value_id address_of(const struct block_run *run, const struct memory_operand *memory)
{
    struct values *values = run->values;
    struct formula address =
        formula_add(held(run, memory->base), held(run, memory->index), memory->scale);
    address = formula_add(address, formula_of_constant(memory->displacement), 1);
    if (memory->is_in_file)
        address = formula_add(address, values_bias(values), 1);
    if (memory->is_thread_local)
        address = formula_add(address, values_thread_pointer(values), 1);
    return memory->is_opaque ? NO_VALUE : values_store(values, address);
}

// The address of the part of its first memory operand that a term stands for.
static value_id address_of_term(struct values *values, const struct instruction_values *found,
                                const struct integer_term *term)
{
    struct formula whole = values_formula(values, found->addresses[0]);
    return values_store(values, formula_add(whole, formula_of_constant(term->offset), 1));
}

// A load that widens reads less than its result has, and each load of a pair reads half.
static int32_t size_of_term(const struct instruction *instruction, const struct assignment *step)
{
    return LESSER(instruction->memory[0].size, step->size);
}

static int32_t holder_at(const struct values *values, value_id address, int32_t size)
{
    int32_t slot = KEYED_FIND(&values->slots, address, size);
    return slot == INDEX_ABSENT ? NO_REGISTER : FIRST_SLOT_HOLDER + slot;
}

static struct formula load(const struct block_run *run, value_id address, int32_t size)
{
    int32_t holder = holder_at(run->values, address, size);
    if (holder != NO_REGISTER)
        return held(run, holder);
    // Data that passes through a part of the frame that is not followed may change at any time.
    if (run->found.is_in_frame[0])
        return FORMULA_UNKNOWN;
    return values_loaded(run->values, address, run->holders[MEMORY_HOLDER], size * 8);
}

static struct formula evaluate_term(const struct block_run *run, const struct integer_term *term,
                                    int32_t size)
{
    struct formula source = formula_of_constant(0);
    if (term->source == TERM_REGISTER)
        source = held(run, term->number);
    else if (term->source == TERM_VECTOR)
        source = held(run, FIRST_VECTOR_HOLDER + term->number);
    else if (term->source == TERM_BIAS)
        source = values_bias(run->values);
    else if (term->source == TERM_MEMORY)
        source = load(run, address_of_term(run->values, &run->found, term), size);
    return formula_add(formula_of_constant(term->constant), source, term->scale);
}

// Compilers set bits to add to the counter of an unrolled loop, or to a multiple of a power of 2.
static bool has_clear_bits(const struct values *values, const struct formula *formula, int bits)
{
    int64_t low_bits = ((int64_t)2 << (31 - __builtin_clz(bits))) - 1;
    FORMULA_EACH (term, formula)
        if (term->factor & low_bits && values->atoms.items[term->atom].kind != ATOM_CARRIED)
            return false;
    return !(formula->constant & bits);
}

static struct formula evaluate(const struct block_run *run, const struct assignment *step)
{
    struct values *values = run->values;
    int32_t size = size_of_term(&values->instructions[run->position], step);
    struct formula result = values_product(values, evaluate_term(run, &step->left, size),
                                           evaluate_term(run, &step->right, size));
    result = formula_add(result, evaluate_term(run, &step->addend, size), 1);
    if (step->rounding == ROUNDING_NONE)
        return result;
    if (step->rounding == ROUNDING_SET_BITS)
        return has_clear_bits(values, &result, step->bits)
                   ? formula_add(result, formula_of_constant(step->bits), 1)
                   : FORMULA_UNKNOWN;
    struct formula quotient = values_quotient(values, result, step->bits);
    if (step->rounding == ROUNDING_QUOTIENT)
        return quotient;
    struct formula multiple = formula_scale(quotient, (int64_t)1 << step->bits);
    return step->rounding == ROUNDING_MULTIPLE ? multiple : formula_add(result, multiple, -1);
}

// What is known of a result that has no formula.
static struct atom describe_result(const struct block_run *run)
{
    const struct instruction *instruction = &run->values->instructions[run->position];
    struct atom atom = blank_atom(ATOM_COMPUTED, run->block);
    uint64_t sources = instruction->reads.general;
    if (instruction->is_unknown || instruction->effects.calls || instruction->effects.atomic ||
        instruction->reads.vector || __builtin_popcountll(sources) >= MOST_ATOM_INPUTS)
        return blank_atom(ATOM_DATA, run->block);
    int count = 0;
    for (; sources; sources &= sources - 1)
        atom.inputs[count++] = run->holders[__builtin_ctzll(sources)];
    if (!instruction->effects.loads)
        return atom;
    struct formula loaded = load(run, run->found.addresses[0], instruction->memory[0].size);
    atom.inputs[count] = values_store(run->values, loaded);
    return formula_is_known(loaded) ? atom : blank_atom(ATOM_DATA, run->block);
}

static void overwrite(const struct block_run *run, int32_t holder, struct atom result)
{
    result.holder = holder;
    run->holders[holder] =
        values_store(run->values, values_define(run->values, result, run->position, holder));
}

static void overwrite_slots(const struct block_run *run, struct stack_slot range,
                            struct atom result)
{
    const struct values *values = run->values;
    VECTOR_EACH (slot, &values->slots)
        if (slot->base == range.base && (uint64_t)slot->offset + slot->size - range.offset - 1 <
                                            (uint64_t)slot->size + range.size - 1)
            overwrite(run, FIRST_SLOT_HOLDER + POSITION_IN(&values->slots, slot), result);
}

static void overwrite_targets(struct block_run *run)
{
    struct values *values = run->values;
    const struct instruction *instruction = &values->instructions[run->position];
    uint64_t targets = instruction->writes.general;
    if (instruction->is_unknown)
        targets = ((2ULL << FLAGS_REGISTER) - 1) & ~(1ULL << values->machine->stack_pointer);
    uint32_t vectors = instruction->is_unknown ? UINT32_MAX : instruction->writes.vector;
    for (vectors &= values->followed_vectors; vectors; vectors &= vectors - 1)
        overwrite(run, FIRST_VECTOR_HOLDER + __builtin_ctz(vectors),
                  blank_atom(ATOM_DATA, run->block));
    if (!targets && !instruction->effects.stores)
        return;
    struct atom result = describe_result(run);
    for (; targets; targets &= targets - 1)
        overwrite(run, __builtin_ctzll(targets), result);
    bool changes_memory = instruction->effects.calls;
    for (int at = 0; at < instruction->memory_count; at++) {
        const struct memory_operand *memory = &instruction->memory[at];
        if (memory->writes && run->found.is_in_frame[at])
            overwrite_slots(run, slot_at(values, run->found.addresses[at], memory->size), result);
        else if (memory->writes && !instruction->is_floating)
            changes_memory = true;
    }
    if (changes_memory)
        overwrite(run, MEMORY_HOLDER, blank_atom(ATOM_DATA, run->block));
    while (instruction->effects.calls && run->passed_count > 0)
        overwrite_slots(run, run->passed[--run->passed_count], result);
}

static void assign(struct block_run *run, const struct assignment *step, value_id value)
{
    struct values *values = run->values;
    int32_t holder = step->target.number;
    if (step->target.source == TERM_MEMORY)
        holder = holder_at(values, address_of_term(values, &run->found, &step->target), step->size);
    else if (step->target.source == TERM_VECTOR)
        holder =
            values->followed_vectors >> holder & 1 ? FIRST_VECTOR_HOLDER + holder : NO_REGISTER;
    if (holder == NO_REGISTER || value == NO_VALUE)
        return;
    run->holders[holder] = value;
    if (holder == values->machine->stack_pointer) {
        value_id base = base_of(values, values_formula(values, value));
        index_add(&values->frame_bases, &base, sizeof base, NULL);
    } else if (holder < FLAGS_REGISTER && holder != values->machine->frame_pointer) {
        struct stack_slot slot = slot_at(values, value, PASSED_BYTES);
        if (slot.base != NO_VALUE && run->passed_count < MOST_PASSED)
            run->passed[run->passed_count++] = slot;
    }
}

static void run_instruction(struct block_run *run)
{
    struct values *values = run->values;
    const struct instruction *instruction = &values->instructions[run->position];
    run->found = (struct instruction_values){
        {NO_VALUE, NO_VALUE}, .first_index = NO_VALUE, .tested = NO_VALUE};
    for (int at = 0; at < instruction->memory_count; at++) {
        run->found.addresses[at] = address_of(run, &instruction->memory[at]);
        run->found.is_in_frame[at] = !instruction->memory[at].is_scattered &&
                                     slot_at(values, run->found.addresses[at], 0).base != NO_VALUE;
    }
    if (instruction->memory[0].indices)
        run->found.first_index =
            run->holders[FIRST_VECTOR_HOLDER + __builtin_ctz(instruction->memory[0].indices)];
    if (instruction->effects.conditional && instruction->reads.general)
        run->found.tested = run->holders[__builtin_ctzll(instruction->reads.general)];
    value_id results[MOST_ASSIGNMENTS];
    for (int at = 0; at < instruction->assignment_count; at++)
        results[at] = values_store(values, evaluate(run, &instruction->assignments[at]));
    bool has_lane = values->follows_lanes && instruction->low_lane.target.source != TERM_NOTHING;
    value_id lane =
        has_lane ? values_store(values, evaluate(run, &instruction->low_lane)) : NO_VALUE;
    overwrite_targets(run);
    assign(run, &instruction->low_lane, lane);
    for (int at = 0; at < instruction->assignment_count; at++)
        assign(run, &instruction->assignments[at], results[at]);
    values->of_instruction[run->position] = run->found;
}

static void run_block(struct values *values, int32_t block, int32_t end, value_id *holders)
{
    memcpy(holders, values_at_entry(values, block), values->holder_count * sizeof *holders);
    struct block_run run = {.values = values, .holders = holders, .block = block};
    for (run.position = values->graph->blocks.items[block].first; run.position < end;
         run.position++)
        run_instruction(&run);
}

void values_before(struct values *values, int32_t instruction, value_id *holders)
{
    run_block(values, values->graph->block_of[instruction], instruction, holders);
}

// Both arrays have an item for each block and holder.
struct function_visit {
    struct values *values;
    value_id *at_exits;
    bool *is_carried;
};

// What a holder has on the edges that lead forward to a block, or on those that repeat its loop.
// Gives `none` if there is no such edge, and NO_VALUE if they differ.
static value_id arriving(const struct function_visit *visit, int32_t id, size_t holder,
                         bool repeats, value_id none)
{
    const struct flow_graph *graph = visit->values->graph;
    const struct flow_block *block = &graph->blocks.items[id];
    value_id common = none;
    bool is_first = true;
    VECTOR_EACH (entry, &block->entries) {
        // Other edges come from code that is reached only from outside, such as a cold part.
        bool goes_back = graph->blocks.items[*entry].rank >= block->rank;
        if (goes_back != repeats || (goes_back && (block->loop == FLOW_NONE ||
                                                   !flow_loop_holds(graph, block->loop, *entry))))
            continue;
        value_id value = visit->at_exits[(size_t)*entry * visit->values->holder_count + holder];
        if (!is_first && value != common)
            return NO_VALUE;
        common = value;
        is_first = false;
    }
    return common;
}

static value_id define_carried(struct values *values, int32_t block, int32_t holder,
                               value_id initial)
{
    struct atom atom = blank_atom(ATOM_CARRIED, block);
    atom.holder = holder;
    atom.inputs[0] = initial;
    return values_store(values, values_define(values, atom, block, holder));
}

static value_id define_merged(const struct function_visit *visit, int32_t id, int32_t holder)
{
    struct values *values = visit->values;
    const struct flow_block *blocks = values->graph->blocks.items;
    struct atom atom = blank_atom(ATOM_MERGED, id);
    atom.holder = holder;
    int count = 0;
    VECTOR_EACH (entry, &blocks[id].entries)
        if (blocks[*entry].rank < blocks[id].rank && count < MOST_ATOM_INPUTS)
            atom.inputs[count++] = visit->at_exits[(size_t)*entry * values->holder_count + holder];
    return values_store(values, values_define(values, atom, id, holder));
}

static void enter_block(const struct function_visit *visit, int32_t block)
{
    struct values *values = visit->values;
    size_t first = (size_t)block * values->holder_count;
    for (int32_t holder = 0; (size_t)holder < values->holder_count; holder++) {
        value_id value = arriving(visit, block, holder, false, NO_VALUE);
        if (value == NO_VALUE)
            value = define_merged(visit, block, holder);
        if (visit->is_carried[first + holder])
            value = define_carried(values, block, holder, value);
        values->at_entries[first + holder] = value;
    }
    if (block == 0) {
        value_id base = values->at_entries[values->machine->stack_pointer];
        index_add(&values->frame_bases, &base, sizeof base, NULL);
    }
}

// Whether a holder was newly found to be carried. With `gives_up`, all are taken to be.
static bool find_carried(const struct function_visit *visit, int32_t block, bool gives_up)
{
    struct values *values = visit->values;
    size_t first = (size_t)block * values->holder_count;
    const struct flow_graph *graph = values->graph;
    bool is_header = graph->loops.items[graph->blocks.items[block].loop].header == block;
    bool has_found = false;
    for (size_t holder = 0; holder < values->holder_count; holder++) {
        value_id own = values->at_entries[first + holder];
        value_id repeated = arriving(visit, block, holder, true, own);
        if (visit->is_carried[first + holder])
            values->atoms.items[values_formula(values, own).terms[0].atom].inputs[1] = repeated;
        else if (repeated != own || (gives_up && is_header))
            has_found = visit->is_carried[first + holder] = true;
    }
    return has_found;
}

static void follow_holders(struct values *values)
{
    const struct flow_graph *graph = values->graph;
    values->holder_count = FIRST_SLOT_HOLDER + values->slots.count;
    size_t count = graph->blocks.count * values->holder_count;
    values->at_entries = memory_resize(values->at_entries, count, sizeof(value_id));
    SCOPED(free_pointer) value_id *at_exits = memory_zeroed(count, sizeof *at_exits);
    SCOPED(free_pointer) bool *is_carried = memory_zeroed(count, sizeof *is_carried);
    struct function_visit visit = {values, at_exits, is_carried};
    bool has_changed = true;
    for (int visits = 1; has_changed; visits++) {
        VECTOR_EACH (id, &graph->order) {
            enter_block(&visit, *id);
            run_block(values, *id, flow_last_of(&graph->blocks.items[*id]) + 1,
                      at_exits + (size_t)*id * values->holder_count);
        }
        has_changed = false;
        VECTOR_EACH (id, &graph->order)
            if (graph->blocks.items[*id].loop != FLOW_NONE)
                has_changed |= find_carried(&visit, *id, visits >= MOST_VISITS);
    }
}

// Only slots that an assignment reads can matter.
static void note_slots(struct values *values, int32_t position)
{
    const struct instruction *instruction = &values->instructions[position];
    const struct instruction_values *found = &values->of_instruction[position];
    for (int at = 0; found->is_in_frame[0] && at < instruction->assignment_count; at++) {
        const struct assignment *step = &instruction->assignments[at];
        const struct integer_term *terms[] = {&step->left, &step->right, &step->addend};
        int32_t size = size_of_term(instruction, step);
        for (size_t term = 0; term < COUNT_OF(terms); term++) {
            if (terms[term]->source != TERM_MEMORY || size < 4 || values->slots.count == MOST_SLOTS)
                continue;
            value_id address = address_of_term(values, found, terms[term]);
            *KEYED_AT(&values->slots, address, size) = slot_at(values, address, size);
        }
    }
}

struct values *values_create(const struct machine *machine, const struct instruction *instructions,
                             size_t count, const struct flow_graph *graph)
{
    struct values *values = memory_zeroed(1, sizeof *values);
    values->machine = machine;
    values->instructions = instructions;
    values->graph = graph;
    values->of_instruction = memory_zeroed(count, sizeof *values->of_instruction);
    for (const struct instruction *at = instructions; at < instructions + count; at++) {
        if (at->assignments[0].addend.source == TERM_VECTOR)
            values->followed_vectors |= 1U << at->assignments[0].addend.number;
        values->follows_lanes |= at->memory[0].is_scattered;
    }
    if (values->follows_lanes)
        values->followed_vectors = UINT32_MAX;
    follow_holders(values);
    for (int32_t position = 0; (size_t)position < count; position++)
        note_slots(values, position);
    if (values->slots.count)
        follow_holders(values);
    return values;
}

void values_destroy(struct values *values)
{
    if (!values)
        return;
    KEYED_DEINIT(&values->atoms);
    KEYED_DEINIT(&values->slots);
    index_deinit(&values->formulas);
    index_deinit(&values->frame_bases);
    free(values->at_entries);
    free(values->of_instruction);
    free(values);
}
