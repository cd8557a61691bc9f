// Labels the samples that fell in a spin loop, or in what such a loop calls.
#include "profile/spin_loops.h"
#include "base/source_file.h"
#include "model/naming/rows.h"
#include "model/rows/build.h"
#include "model/variables.h"
#include "symbols/loops/spinning.h"

// A loop that spins calls at most one function of the program's own module, such as a linker's stub
// or an atomic load that was not inlined.
enum { MOST_OWN_FRAMES = 2 };

struct spin_search {
    struct build *build;
    KEYED(int32_t) by_address;     // The position in `loops`, or NO_ID.
    KEYED(struct spin_loop) loops; // By module and poll.
    register_samples registers;    // Built for the first loop.
};

static void spin_search_deinit(struct spin_search *search)
{
    KEYED_DEINIT(&search->by_address);
    KEYED_DEINIT(&search->loops);
    vector_deinit(&search->registers);
}

// The registers of a sample in the loop give the address that it polls. A loop that yields may have
// no such sample, and then any sample in its module serves to ask about its line of source.
static const char *variable_polled_at(struct spin_search *search, struct naming_address poll)
{
    struct build *build = search->build;
    struct machine_code *code =
        binary_machine_code(binary_of(build->naming, poll.module), poll.address);
    const struct instruction *instruction =
        &code->instructions.items[machine_code_find(code, poll.address)];
    if (instruction->effects.calls)
        return "";
    if (!search->registers.count)
        search->registers = register_samples_build(build);
    const struct register_sample *in_module = NULL;
    SCOPED(vector_deinit) sampled_accesses accesses = {0};
    VECTOR_EACH (sample, &search->registers) {
        struct naming_address sampled = build_address(build, sample->process, sample->code);
        if (sampled.module != poll.module)
            continue;
        in_module = sample;
        machine_code_accesses(code, sampled.address, sample->registers, sample->bias, &accesses);
        VECTOR_EACH (access, &accesses)
            if (access->instruction == poll.address && access->has_address)
                return variable_of_access(build, sample, access);
    }
    if (!in_module)
        return "";
    struct sampled_access access = {.instruction = poll.address,
                                    .reads = true,
                                    .has_address = instruction->memory[0].is_in_file,
                                    .address = in_module->bias +
                                               (uint64_t)instruction->memory[0].displacement};
    return variable_of_access(build, in_module, &access);
}

static struct spin_loop describe_loop(struct spin_search *search, row_id module,
                                      struct spinning_code code)
{
    const struct profile *profile = search->build->profile;
    struct naming_address poll = {module, code.poll};
    struct spin_loop loop = {
        .file = "", .takes_lock = code.takes_lock, .variable = variable_polled_at(search, poll)};
    for (row_id id = frame_row_at(search->build->naming, poll); id != NO_ID && !loop.line;
         id = profile->frames.items[id].inlined_into) {
        const struct frame_row *frame = &profile->frames.items[id];
        if (frame->file == NO_ID || source_file_is_system(profile->files.items[frame->file].path))
            continue;
        loop.file = profile->files.items[frame->file].path;
        loop.line = frame->line;
    }
    return loop;
}

static int32_t find_loop(struct spin_search *search, struct location_row location)
{
    const struct profile *profile = search->build->profile;
    struct spinning_code code;
    if (profile->functions.items[profile->frames.items[location.frame].function].in_runtime ||
        !decoding_code_at(search->build, (struct naming_address){location.module, location.address},
                          0) ||
        !binary_spins_at(binary_of(search->build->naming, location.module),
                         (uint64_t)location.address, &code))
        return NO_ID;
    if (KEYED_FIND(&search->loops, location.module, code.poll) == INDEX_ABSENT) {
        struct spin_loop loop = describe_loop(search, location.module, code);
        *KEYED_AT(&search->loops, location.module, code.poll) = loop;
    }
    return KEYED_FIND(&search->loops, location.module, code.poll);
}

// NULL if the stack does not end in a spin loop.
static const struct spin_loop *loop_of_stack(struct spin_search *search, row_id stack)
{
    const struct profile *profile = search->build->profile;
    for (int own = 0; stack != NO_ID && own < MOST_OWN_FRAMES;
         stack = profile->stacks.items[stack].caller) {
        struct location_row at = profile->locations.items[profile->stacks.items[stack].location];
        if (at.module == NO_ID || profile->modules.items[at.module].kind != MODULE_USER)
            continue;
        own++;
        size_t known = search->by_address.count;
        int32_t *loop = KEYED_AT(&search->by_address, at.module, at.address);
        if (search->by_address.count > known)
            *loop = find_loop(search, at);
        if (*loop != NO_ID)
            return &search->loops.items[*loop];
    }
    return NULL;
}

void build_spin_loops(struct build *build)
{
    SCOPED(spin_search_deinit) struct spin_search search = {.build = build};
    VECTOR_EACH (sample, &build->profile->samples) {
        bool is_running = sample->kind == SAMPLE_USER || sample->kind == SAMPLE_KERNEL;
        const struct spin_loop *loop = is_running && sample->state == STATE_WORK
                                           ? loop_of_stack(&search, sample->stack)
                                           : NULL;
        if (loop)
            sample_set_spin_loop(build->profile, &build->label_index, sample, loop);
    }
}
