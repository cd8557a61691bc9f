#include "symbols/loops/accesses.h"

#include "symbols/loops/evolution.h"
#include "symbols/loops/solver.h"

struct access_search {
    struct machine_code *code;
    struct solver *solver;
    const struct arch_registers *registers;
    int32_t sampled, followed; // Positions of instructions.
    sampled_accesses *found;
};

// The solver cannot undo every product. But an access of the sample's own block needs no formula
// if its registers have not changed between the two.
static bool read_address(const struct access_search *search, int32_t position,
                         const struct memory_operand *memory, uint64_t *ret)
{
    const struct machine_code *code = search->code;
    if (code->graph.block_of[position] != code->graph.block_of[search->sampled] ||
        memory->is_in_file || memory->is_thread_local || memory->is_scattered || memory->is_opaque)
        return false;
    uint64_t changed = 0;
    for (int32_t at = LESSER(position, search->sampled); at < GREATER(position, search->sampled);
         at++) {
        const struct instruction *between = &code->instructions.items[at];
        changed |= between->is_unknown ? UINT64_MAX : between->writes.general;
    }
    const int8_t numbers[] = {memory->base, memory->index};
    *ret = (uint64_t)memory->displacement;
    for (size_t at = 0; at < COUNT_OF(numbers); at++) {
        if (numbers[at] == NO_REGISTER)
            continue;
        if (numbers[at] >= ARCH_GENERAL_REGISTERS || changed >> numbers[at] & 1)
            return false;
        *ret += search->registers->general[numbers[at]] * (at ? memory->scale : 1);
    }
    return true;
}

static void add_accesses(const struct access_search *search, int32_t position)
{
    struct machine_code *code = search->code;
    const struct flow_graph *graph = &code->graph;
    const struct instruction *instruction = &code->instructions.items[position];
    const struct instruction_values *found = &code->values->of_instruction[position];
    int32_t block = graph->block_of[position], loop = flow_loop_at(graph, position);
    for (int at = 0; at < instruction->memory_count; at++) {
        const struct memory_operand *memory = &instruction->memory[at];
        struct sampled_access access = {
            .instruction = instruction->address,
            .size = memory->size,
            .reads = memory->reads,
            .writes = memory->writes,
            .is_atomic = instruction->effects.atomic,
            .is_followed = position == search->followed,
            .is_certain = position == search->followed ||
                          block == graph->block_of[search->sampled] ||
                          flow_always_runs(graph, loop, block),
            .is_in_frame = found->is_in_frame[at],
        };
        struct formula formula = memory->is_scattered
                                     ? FORMULA_UNKNOWN
                                     : values_formula(code->values, found->addresses[at]);
        int64_t address;
        access.has_address = solver_evaluate(search->solver, formula, &address);
        if (access.has_address)
            access.address = address;
        else
            access.has_address = read_address(search, position, memory, &access.address);
        if (loop != FLOW_NONE) {
            struct evolution evolution = evolution_in(code, loop, formula);
            access.is_invariant = evolution.motion == MOTION_INVARIANT;
            access.is_irregular = evolution.motion == MOTION_IRREGULAR;
            access.has_step = solver_evaluate(search->solver, evolution.step, &access.step);
        }
        VECTOR_PUSH(search->found, access);
    }
}

void machine_code_accesses(struct machine_code *code, uint64_t pc,
                           const struct arch_registers *registers, uint64_t bias,
                           sampled_accesses *ret)
{
    ret->count = 0;
    int32_t sampled = machine_code_find(code, pc);
    if (sampled == FLOW_NONE)
        return;
    SCOPED(solver_deinit) struct solver solver;
    solver_init(&solver, code, sampled, registers, bias);
    struct access_search search = {
        code, &solver, registers, sampled, machine_code_followed(code, sampled), ret};

    SCOPED(vector_deinit) flow_list positions = {0};
    const struct flow_block *block = &code->graph.blocks.items[code->graph.block_of[sampled]];
    if (block->loop != FLOW_NONE)
        flow_own_instructions(&code->graph, block->loop, &positions);
    else
        for (int32_t at = block->first; at <= flow_last_of(block); at++)
            VECTOR_PUSH(&positions, at);
    bool has_followed = search.followed == FLOW_NONE;
    VECTOR_EACH (position, &positions) {
        add_accesses(&search, *position);
        has_followed |= *position == search.followed;
    }
    if (!has_followed)
        add_accesses(&search, search.followed);
}
