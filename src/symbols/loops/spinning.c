#include "symbols/loops/spinning.h"

#include "symbols/loops/evolution.h"

#include <fnmatch.h>
#include <string.h>

// Compilers unroll the pauses of a back-off, and unoptimised code is long-winded.
enum { MOST_INSTRUCTIONS = 96 };

enum call_role { CALL_OTHER, CALL_FENCE, CALL_YIELD, CALL_READ, CALL_TRY_LOCK, CALL_EXCHANGE };

// Arm's helpers for atomics take the values that they compare and store in the first two registers.
enum { EXCHANGE_ARGUMENTS = 1 << 0 | 1 << 1 };

// The patterns are fnmatch's, with the extensions of the Korn shell.
static const struct {
    const char *pattern;
    enum call_role role;
} known_calls[] = {
    {"__kmpc_flush", CALL_FENCE},
    {"@(sched_yield|pthread_yield|thrd_yield|usleep|nanosleep|_ZNSt11this_thread5yieldEv)",
     CALL_YIELD},
    {"@(__atomic_load*|_ZN?(V)KSt@(+([0-9])?(__)atomic|3__1+([0-9])?(__)atomic)*)", CALL_READ},
    {"@(omp_test_?(nest_)lock?(_)|pthread_*_try*lock|sem_trywait)", CALL_TRY_LOCK},
    {"__aarch64_@(cas|swp)*", CALL_EXCHANGE},
};

// A place is a general register, the flags, all vector registers together, or a variable on the
// stack that the loop stores to. A set of places is a bit mask, in which one more bit stands for
// whatever the loop polls.
enum { VECTOR_PLACE = FLAGS_REGISTER + 1, FIRST_STACK_PLACE, PLACE_COUNT = 63 };
static const uint64_t POLLED = 1ULL << PLACE_COUNT;

// What each place depends on, of the places as they were when the pass began.
struct place_sources {
    uint64_t of[PLACE_COUNT];
};

struct loop_step {
    const struct instruction *instruction;
    int32_t position;
    enum call_role role;
    uint64_t reads, writes;
    uint64_t sources; // Of what it reads, without its own poll.
    bool may_leave;
};

struct loop_study {
    struct binary *binary;
    struct machine_code *code;
    int32_t loop;
    flow_list blocks;                          // Those of the loop that may be spinning, by rank.
    uint64_t written;                          // The places that they change.
    struct loop_step steps[MOST_INSTRUCTIONS]; // With those of inner loops, in the order of a pass.
    int count;
    value_id stack_places[PLACE_COUNT - FIRST_STACK_PLACE]; // Their addresses.
    int stack_place_count;
    struct place_sources after_pass;
    bool is_polite; // It pauses or yields.
};

static void loop_study_deinit(struct loop_study *study)
{
    vector_deinit(&study->blocks);
}

static enum call_role role_of_call(struct binary *binary, const struct instruction *call)
{
    const char *name = binary_callee(binary, call);
    for (size_t at = 0; name && at < COUNT_OF(known_calls); at++)
        if (fnmatch(known_calls[at].pattern, name, FNM_EXTMATCH) == 0)
            return known_calls[at].role;
    return CALL_OTHER;
}

static uint64_t places_of(struct register_set registers)
{
    return registers.general | (uint64_t)(registers.vector != 0) << VECTOR_PLACE;
}

static bool computes(const struct instruction *instruction)
{
    return instruction->is_unknown || instruction->flops || instruction->effects.divides ||
           instruction->vector_bits || instruction->operation == OPERATION_MULTIPLY;
}

// Whether the block computes, calls or stores as no spin loop does.
static bool does_work(const struct loop_study *study, int32_t id)
{
    struct machine_code *code = study->code;
    const struct flow_block *block = &code->graph.blocks.items[id];
    for (int32_t at = block->first; at <= flow_last_of(block); at++) {
        const struct instruction *instruction = &code->instructions.items[at];
        if (computes(instruction) ||
            (instruction->effects.calls && role_of_call(study->binary, instruction) == CALL_OTHER))
            return true;
    }
    // This comes second, since following a function's values is dear.
    for (int32_t at = block->first; at <= flow_last_of(block); at++) {
        const struct instruction *instruction = &code->instructions.items[at];
        if (instruction->memory[0].writes &&
            (!instruction->effects.atomic || instruction->operation == OPERATION_ADD) &&
            !machine_code_values(code)->of_instruction[at].is_in_frame[0])
            return true;
    }
    return false;
}

static bool is_among(const flow_list *blocks, int32_t id)
{
    VECTOR_EACH (block, blocks)
        if (*block == id)
            return true;
    return false;
}

static bool any_among(const flow_list *blocks, const flow_list *ids)
{
    VECTOR_EACH (id, ids)
        if (is_among(blocks, *id))
            return true;
    return false;
}

// A spin loop at the top of a working loop may share its header with that one, and the flow graph
// then has one loop for both. So this keeps the ways back to the header that no work leads to.
static void find_idle_blocks(struct loop_study *study)
{
    const struct flow_graph *graph = &study->code->graph;
    const struct flow_loop *loop = &graph->loops.items[study->loop];
    SCOPED(vector_deinit) flow_list busy = {0}, returning = {0};
    VECTOR_EACH (id, &loop->blocks)
        if (any_among(&busy, &graph->blocks.items[*id].entries) || does_work(study, *id))
            VECTOR_PUSH(&busy, *id);
    VECTOR_PUSH(&returning, loop->header);
    for (size_t at = 0; at < returning.count; at++)
        VECTOR_EACH (entry, &graph->blocks.items[returning.items[at]].entries)
            if (flow_loop_holds(graph, study->loop, *entry) && !is_among(&busy, *entry) &&
                !is_among(&returning, *entry))
                VECTOR_PUSH(&returning, *entry);
    if (is_among(&busy, loop->header) ||
        !any_among(&returning, &graph->blocks.items[loop->header].entries))
        return;
    VECTOR_EACH (id, &loop->blocks)
        if (is_among(&returning, *id))
            VECTOR_PUSH(&study->blocks, *id);
}

static bool may_leave(const struct loop_study *study, const struct flow_block *block)
{
    VECTOR_EACH (exit, &block->exits)
        if (!is_among(&study->blocks, *exit))
            return true;
    return false;
}

static uint64_t places_read(const struct instruction *instruction, enum call_role role)
{
    if (role == CALL_EXCHANGE)
        return POLLED | EXCHANGE_ARGUMENTS;
    return role == CALL_READ || role == CALL_TRY_LOCK ? POLLED : places_of(instruction->reads);
}

// Fails if there are too many.
static bool list_steps(struct loop_study *study)
{
    VECTOR_EACH (id, &study->blocks) {
        const struct flow_block *block = &study->code->graph.blocks.items[*id];
        for (int32_t at = block->first; at <= flow_last_of(block); at++) {
            if (study->count == MOST_INSTRUCTIONS)
                return false;
            const struct instruction *instruction = &study->code->instructions.items[at];
            enum call_role role =
                instruction->effects.calls ? role_of_call(study->binary, instruction) : CALL_OTHER;
            study->is_polite |= instruction->effects.pauses || role == CALL_YIELD;
            study->written |= places_of(instruction->writes);
            study->steps[study->count++] = (struct loop_step){
                .instruction = instruction,
                .position = at,
                .role = role == CALL_EXCHANGE ? CALL_TRY_LOCK : role,
                .reads = places_read(instruction, role),
                .writes = places_of(instruction->writes),
                .may_leave = at == flow_last_of(block) && may_leave(study, block)};
        }
    }
    return true;
}

// The set with just that place; empty if the loop does not store there.
static uint64_t stack_place(const struct loop_study *study, value_id address)
{
    for (int at = 0; at < study->stack_place_count; at++)
        if (study->stack_places[at] == address)
            return 1ULL << (FIRST_STACK_PLACE + at);
    return 0;
}

static bool list_stack_places(struct loop_study *study, const struct values *values)
{
    for (const struct loop_step *step = study->steps; step < study->steps + study->count; step++) {
        const struct instruction_values *found = &values->of_instruction[step->position];
        if (!step->instruction->memory[0].writes || !found->is_in_frame[0] ||
            step->instruction->effects.atomic || stack_place(study, found->addresses[0]))
            continue;
        if (study->stack_place_count == COUNT_OF(study->stack_places))
            return false;
        study->stack_places[study->stack_place_count++] = found->addresses[0];
    }
    return true;
}

static bool is_written(const struct loop_study *study, int8_t number)
{
    return number != NO_REGISTER && study->written >> number & 1;
}

static bool has_fixed_address(const struct loop_study *study, const struct loop_step *step)
{
    const struct memory_operand *memory = &step->instruction->memory[0];
    struct values *values = study->code->values;
    if (step->instruction->memory_count > 1 || memory->is_opaque)
        return false;
    if (!is_written(study, memory->base) && !is_written(study, memory->index))
        return true;
    value_id address = values->of_instruction[step->position].addresses[0];
    return evolution_in(study->code, study->loop, values_formula(values, address)).motion ==
           MOTION_INVARIANT;
}

static void add_access(struct loop_study *study, struct loop_step *step)
{
    const struct memory_operand *memory = &step->instruction->memory[0];
    const struct instruction_values *found = &study->code->values->of_instruction[step->position];
    if (!found->is_in_frame[0]) {
        step->role = memory->writes ? CALL_TRY_LOCK : step->role;
        step->reads |= memory->reads ? POLLED : 0;
        return;
    }
    // An atomic operation on the stack is how x86-64 compilers write a fence.
    uint64_t place =
        step->instruction->effects.atomic ? 0 : stack_place(study, found->addresses[0]);
    step->reads |= memory->reads ? place : 0;
    step->writes |= memory->writes ? place : 0;
    study->written |= place;
}

// Fails if an address moves.
static bool add_accesses(struct loop_study *study)
{
    if (!list_stack_places(study, machine_code_values(study->code)))
        return false;
    for (struct loop_step *step = study->steps; step < study->steps + study->count; step++) {
        if (!step->instruction->memory_count || step->instruction->effects.calls)
            continue;
        if (!has_fixed_address(study, step))
            return false;
        add_access(study, step);
    }
    return true;
}

static uint64_t sources_of(const struct place_sources *sources, uint64_t places)
{
    uint64_t found = places & POLLED;
    for (int place = 0; place < PLACE_COUNT; place++)
        found |= places >> place & 1 ? sources->of[place] : 0;
    return found;
}

static void merge_sources(struct place_sources *into, const struct place_sources *from)
{
    for (int place = 0; place < PLACE_COUNT; place++)
        into->of[place] |= from->of[place];
}

static void follow_step(struct loop_step *step, struct place_sources *sources)
{
    step->sources = sources_of(sources, step->reads & ~POLLED);
    for (int place = 0; place < PLACE_COUNT; place++)
        if (step->writes >> place & 1)
            sources->of[place] = step->sources | (step->reads & POLLED);
}

// Goes once through the loop's blocks, which are in an order in which control can reach them.
static void follow_one_pass(struct loop_study *study)
{
    const struct flow_graph *graph = &study->code->graph;
    SCOPED(free_pointer)
    struct place_sources *at_entry = memory_zeroed(study->blocks.count, sizeof *at_entry);
    for (int place = 0; place < PLACE_COUNT; place++)
        at_entry[0].of[place] = 1ULL << place;
    struct loop_step *step = study->steps;
    for (size_t at = 0; at < study->blocks.count; at++) {
        const struct flow_block *block = &graph->blocks.items[study->blocks.items[at]];
        for (int32_t left = block->count; left > 0; left--)
            follow_step(step++, &at_entry[at]);
        VECTOR_EACH (exit, &block->exits) {
            if (*exit == study->blocks.items[0])
                merge_sources(&study->after_pass, &at_entry[at]);
            for (size_t later = at + 1; later < study->blocks.count; later++)
                if (study->blocks.items[later] == *exit)
                    merge_sources(&at_entry[later], &at_entry[at]);
        }
    }
}

// Adds what the places depend on in all earlier passes.
static uint64_t with_earlier_passes(const struct loop_study *study, uint64_t places)
{
    for (uint64_t before = 0; places != before; places |= sources_of(&study->after_pass, places))
        before = places;
    return places;
}

// The places that the loop changes and that depend on their own earlier values, such as counters.
static uint64_t find_carried(const struct loop_study *study)
{
    uint64_t carried = 0;
    for (int place = 0; place < PLACE_COUNT; place++)
        carried |= with_earlier_passes(study, study->after_pass.of[place]) & 1ULL << place;
    return carried & study->written;
}

// Counting the passes is no computation.
static bool carries_only_counters(const struct loop_study *study, uint64_t carried)
{
    struct machine_code *code = study->code;
    int32_t header = code->graph.loops.items[study->loop].header;
    for (int place = 0; place < FLAGS_REGISTER; place++) {
        struct formula value =
            values_formula(code->values, values_at_entry(code->values, header)[place]);
        if (carried >> place & 1 && evolution_in(code, study->loop, value).motion > MOTION_STEADY)
            return false;
    }
    // Unoptimised code keeps its variables on the stack, where only sums can be counters.
    for (const struct loop_step *step = study->steps; step < study->steps + study->count; step++)
        if (step->sources & carried && step->writes & ~(1ULL << FLAGS_REGISTER) &&
            !step->instruction->assignment_count)
            return false;
    return true;
}

static bool only_waits(struct loop_study *study)
{
    follow_one_pass(study);
    uint64_t carried = find_carried(study);
    int waiting_exits = 0, other_exits = 0;
    for (const struct loop_step *step = study->steps; step < study->steps + study->count; step++) {
        uint64_t sources = with_earlier_passes(study, step->sources);
        // An atomic update retries with a value that it has read, while a lock is always set alike.
        if (step->role == CALL_TRY_LOCK && sources & (carried | POLLED))
            return false;
        bool waits = sources & POLLED && !(sources & carried);
        waiting_exits += step->may_leave && waits;
        other_exits += step->may_leave && !waits;
    }
    return waiting_exits > 0 &&
           (study->is_polite || (other_exits == 0 && carries_only_counters(study, carried)));
}

// An attempt at a lock, or else the last poll before the first way out. Earlier ones tend to load
// the pointer to it.
static struct spinning_code describe(const struct loop_study *study)
{
    uint64_t poll = 0;
    bool has_left = false;
    for (const struct loop_step *step = study->steps; step < study->steps + study->count; step++) {
        if (step->role == CALL_TRY_LOCK)
            return (struct spinning_code){step->instruction->address, .takes_lock = true};
        if (step->reads & POLLED && !(has_left && poll))
            poll = step->instruction->address;
        has_left |= step->may_leave;
    }
    return (struct spinning_code){poll, .takes_lock = false};
}

// The outermost loop that spins counts, since a lock's loop may hold one that reads or delays.
bool binary_spins_at(struct binary *binary, uint64_t address, struct spinning_code *ret)
{
    struct machine_code *code = binary_machine_code(binary, address);
    int32_t position = code ? machine_code_find(code, address) : FLOW_NONE;
    if (position == FLOW_NONE)
        return false;
    int32_t block = code->graph.block_of[position];
    bool spins = false;
    for (int32_t loop = flow_loop_at(&code->graph, position); loop != FLOW_NONE;
         loop = code->graph.loops.items[loop].outer) {
        SCOPED(loop_study_deinit)
        struct loop_study study = {.binary = binary, .code = code, .loop = loop};
        if (does_work(&study, block))
            break;
        find_idle_blocks(&study);
        if (!is_among(&study.blocks, block) || !list_steps(&study))
            break;
        if (add_accesses(&study) && only_waits(&study)) {
            *ret = describe(&study);
            spins = true;
        }
    }
    return spins;
}
