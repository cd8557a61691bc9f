#include "outside/reading/code.h"

#include "protocol/runtime_symbols.h"
#include "symbols/calls.h"
#include "symbols/isa/machine.h"
#include "symbols/references.h"
#include "symbols/spelling.h"

#include <string.h>

void code_reader_deinit(struct code_reader *reader)
{
    VECTOR_EACH (binary, &reader->binaries)
        binary_destroy(*binary);
    KEYED_DEINIT(&reader->binaries);
    KEYED_DEINIT(&reader->frames);
    KEYED_DEINIT(&reader->calls);
}

void code_add_module(struct code_reader *reader, const struct arena_module *module,
                     const char *path, int descriptor)
{
    struct binary *binary =
        binary_create(&(struct elf_request){.path = path,
                                            .descriptor = descriptor,
                                            .build_id = module->build_id,
                                            .build_id_bytes = module->build_id_bytes});
    *KEYED_AT(&reader->binaries, module->number) = binary;
    reader->met_runtime |= binary_runtime(binary) != NULL;
    reader->program_is_opaque |= descriptor >= 0 && !binary->missing &&
                                 !binary->linkage.has_loader &&
                                 !extents_have_local_symbols(binary_extents(binary));
}

static struct binary *binary_holding(const struct code_reader *reader, code_ref code)
{
    int32_t at = KEYED_FIND(&reader->binaries, code_ref_module(code));
    return at == INDEX_ABSENT ? NULL : reader->binaries.items[at];
}

// A cold part belongs to the function that it was split from.
static uint64_t start_of_whole(struct binary *binary, struct extent extent)
{
    if (!extent.symbol || !strstr(extent.symbol, ".cold"))
        return extent.start;
    SCOPED(free_pointer) char *whole = symbol_of_whole_function(extent.symbol);
    uint64_t start = extents_address_of(binary_extents(binary), whole);
    return start ? start : extent.start;
}

static struct frame_facts examine_frame(struct code_reader *reader, code_ref frame)
{
    struct binary *binary = binary_holding(reader, frame);
    if (!binary)
        return (struct frame_facts){0};
    struct extent extent = binary_extent(binary, code_ref_address(frame));
    enum function_origin origin = extent.symbol ? symbol_origin(extent.symbol) : ORIGIN_SOURCE;
    struct frame_facts facts = {
        .meaning = meaning_of(reader->map, extent.symbol),
        .outlined = origin != ORIGIN_SOURCE,
        .is_region_body = origin == ORIGIN_OUTLINED || origin == ORIGIN_REGION,
        .function = code_ref_make(code_ref_module(frame), start_of_whole(binary, extent))};
    enum function_role role = facts.meaning.role;
    facts.in_runtime =
        role != FUNCTION_OF_PROGRAM && (role != FUNCTION_ORDINARY || binary->role == ROLE_RUNTIME);
    const char *runtime = binary_runtime(binary);
    facts.is_openmp = facts.in_runtime && runtime;
    facts.in_libgomp = facts.is_openmp && strcmp(runtime, RUNTIME_GCC) == 0;
    return facts;
}

struct frame_facts code_frame(struct code_reader *reader, code_ref frame)
{
    size_t known = reader->frames.count;
    struct frame_facts *facts = KEYED_AT(&reader->frames, frame);
    if (reader->frames.count > known)
        *facts = examine_frame(reader, frame);
    return *facts;
}

static bool is_by_pointer(struct binary *binary, const struct instruction *call)
{
    return call->effects.calls && !call->target && !binary_callee(binary, call);
}

// Follows a call of the program's own function to the runtime's entry point that it ends in.
// False unless all that it may end in mean the same.
static bool follow_tail_call(const struct code_reader *reader, struct binary *binary,
                             struct instruction *call, struct call_facts *facts)
{
    SCOPED(vector_deinit) addresses jumps = {0};
    calls_find_tail_calls(binary, call->target, ANY_SITE, &jumps);
    size_t found = 0;
    VECTOR_EACH (address, &jumps) {
        struct instruction jump;
        const char *name =
            binary_decode(binary, *address, &jump) ? binary_callee(binary, &jump) : NULL;
        struct meaning meaning = meaning_of(reader->map, name);
        if (!meaning_is_definite(meaning))
            continue;
        if (found++ > 0 && memcmp(&meaning, &facts->callee, sizeof meaning) != 0) {
            facts->callee = (struct meaning){0};
            return false;
        }
        facts->callee = meaning;
        facts->callee_name = name;
        *call = jump;
    }
    return found == 1;
}

struct body_search {
    struct binary *binary;
    uint64_t fork;
    uint64_t body;
    unsigned candidates;
};

static void consider_body(void *context, uint64_t from, uint64_t to, bool calls)
{
    struct body_search *search = context;
    struct binary *binary = search->binary;
    if (calls || to == search->body || elf_file_code(&binary->file, to).size == 0)
        return;
    struct extent extent = binary_extent(binary, to);
    struct instruction launch;
    if (extent.start == to && (!extent.symbol || symbol_origin(extent.symbol) != ORIGIN_SOURCE) &&
        references_next_launch(binary, from, &launch) && launch.address == search->fork) {
        search->body = to;
        search->candidates++;
    }
}

// The one outlined function whose address is taken between a fork and the one before it; else 0.
static uint64_t find_body(struct binary *binary, uint64_t fork)
{
    uint64_t start = binary_extent(binary, fork).start;
    struct byte_span code = elf_file_code(&binary->file, start);
    code.size = LESSER(code.size, fork - start);
    struct body_search search = {.binary = binary, .fork = fork};
    machine_for(binary->file.header.e_machine)
        ->scan_references(code, start, binary->file.header.e_type == ET_DYN, consider_body,
                          &search);
    return search.candidates == 1 ? search.body : 0;
}

static void examine_fork(struct binary *binary, uint32_t module, uint64_t fork,
                         struct call_facts *facts)
{
    uint64_t body = find_body(binary, fork);
    facts->body = body ? code_ref_make(module, body) : 0;
    facts->body_is_certain = body != 0;
    struct instruction previous;
    const char *name = calls_previous(binary, fork, &previous);
    facts->limits_team = runtime_symbol_has(name, TRAIT_SETS_TEAM_SIZE);
}

static struct call_facts examine_call(struct code_reader *reader, code_ref frame)
{
    struct call_facts facts = {0};
    struct binary *binary = binary_holding(reader, frame);
    if (!binary)
        return facts;
    uint64_t address = code_ref_address(frame);
    struct instruction call = {0};
    for (uint64_t at = binary_extent(binary, address).start; at <= address; at += call.size) {
        if (!binary_decode(binary, at, &call))
            return (struct call_facts){0};
        if (call.effects.calls) {
            facts.after_by_pointer = facts.by_pointer;
            facts.by_pointer = is_by_pointer(binary, &call);
        }
    }
    facts.callee_name = binary_callee(binary, &call);
    facts.callee = meaning_of(reader->map, facts.callee_name);
    bool is_own = call.target && facts.callee.role == FUNCTION_ORDINARY &&
                  binary->role != ROLE_RUNTIME && !binary_extent(binary, call.target).is_stub;
    facts.body_varies =
        facts.by_pointer || (is_own && !follow_tail_call(reader, binary, &call, &facts));
    if (!facts.body_varies && facts.callee.role == FUNCTION_FORKS)
        examine_fork(binary, code_ref_module(frame), call.address, &facts);
    return facts;
}

struct call_facts *code_call(struct code_reader *reader, code_ref frame)
{
    size_t known = reader->calls.count;
    struct call_facts *facts = KEYED_AT(&reader->calls, frame);
    if (reader->calls.count > known)
        *facts = examine_call(reader, frame);
    return facts;
}
