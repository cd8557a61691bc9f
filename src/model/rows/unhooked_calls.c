#include "model/rows/unhooked_calls.h"

#include "model/naming/rows.h"
#include "protocol/runtime_symbols.h"
#include "symbols/calls.h"

#include <string.h>

enum frame_owner {
    OWNER_UNREAD,
    OWNER_PROGRAM, // Or any library but those below, such as the network library under MPI.
    OWNER_SYSTEM,
    OWNER_AGENT,
    OWNER_OPENMP,
    OWNER_MPI,
};

static row_id caller_of(const struct build *build, row_id frame)
{
    return build->model->samples.stacks.frames.items[frame].caller;
}

static struct naming_address code_of(const struct build *build, row_id frame)
{
    if (frame == NO_ID)
        return NAMING_NOWHERE;
    const struct raw_frame *raw = &build->model->samples.stacks.frames.items[frame];
    return build_address(build, raw->process, raw->code);
}

// The function that holds the machine code, whatever was inlined into it.
static const struct source_function *source_function_at(const struct build *build,
                                                        struct naming_address code)
{
    return binary_function(binary_of(build->naming, code.module), code.address);
}

static enum frame_owner read_owner(const struct build *build, struct naming_address code)
{
    if (code.module == NO_ID)
        return OWNER_PROGRAM;
    switch (build->profile->modules.items[code.module].kind) {
    case MODULE_SYSTEM:
        return OWNER_SYSTEM;
    case MODULE_AGENT:
        return OWNER_AGENT;
    case MODULE_RUNTIME:
        return OWNER_OPENMP;
    case MODULE_MPI:
        return OWNER_MPI;
    default:
        break;
    }
    // The agent, a runtime or MPI may be linked into the program.
    const struct source_function *function = source_function_at(build, code);
    if (function->in_linked_agent)
        return OWNER_AGENT;
    if (symbol_is_of_mpi(function->name))
        return OWNER_MPI;
    return function->in_runtime || entry_point_escapes_ledger(function->name) ? OWNER_OPENMP
                                                                              : OWNER_PROGRAM;
}

static enum frame_owner owner_of(struct unhooked_call_finder *finder, row_id frame)
{
    if (finder->owners[frame] != OWNER_UNREAD)
        return finder->owners[frame];
    struct naming_address code = code_of(finder->build, frame);
    uint8_t *owner = KEYED_AT(&finder->owners_by_code, code.module, code.address);
    if (*owner == OWNER_UNREAD)
        *owner = read_owner(finder->build, code);
    return finder->owners[frame] = *owner;
}

// The outermost frame of an MPI library since the region's body, or NO_ID. Whatever MPI calls runs
// on its behalf, since its plug-ins and network libraries cannot be told from the program's code.
static row_id find_mpi_entry(struct unhooked_call_finder *finder, row_id frame)
{
    row_id entry = NO_ID;
    for (; frame != NO_ID && owner_of(finder, frame) != OWNER_OPENMP;
         frame = caller_of(finder->build, frame))
        if (owner_of(finder, frame) == OWNER_MPI)
            entry = frame;
    return entry;
}

// The outermost frame of an OpenMP runtime since the program's last frame, or NO_ID. What the
// runtime calls back is the program's work.
static row_id find_openmp_entry(struct unhooked_call_finder *finder, row_id frame)
{
    while (frame != NO_ID && owner_of(finder, frame) == OWNER_SYSTEM)
        frame = caller_of(finder->build, frame);
    row_id entry = NO_ID;
    for (; frame != NO_ID && owner_of(finder, frame) == OWNER_OPENMP;
         frame = caller_of(finder->build, frame))
        entry = frame;
    return entry;
}

// Finding an instruction takes decoding its function from the start, so the answers are kept.
static const char *callee_at(struct unhooked_call_finder *finder, struct naming_address code)
{
    size_t known = finder->callees.count;
    const char **callee = KEYED_AT(&finder->callees, code.module, code.address);
    struct binary *binary = binary_of(finder->build->naming, code.module);
    struct instruction call;
    if (finder->callees.count > known && calls_instruction_at(binary, code.address, &call))
        *callee = binary_callee(binary, &call);
    return *callee;
}

// The first function with a wanted name that `function` ends in by a jump; else NULL.
static const char *tail_callee(struct unhooked_call_finder *finder, struct naming_address function,
                               bool (*is_wanted)(const char *name))
{
    SCOPED(vector_deinit) addresses jumps = {0};
    if (function.module != NO_ID && function.address)
        calls_find_tail_calls(binary_of(finder->build->naming, function.module), function.address,
                              ANY_SITE, &jumps);
    VECTOR_EACH (jump, &jumps) {
        const char *callee = callee_at(finder, (struct naming_address){function.module, *jump});
        if (callee && is_wanted(callee))
            return callee;
    }
    return NULL;
}

static bool looks_like_mpi(const char *name)
{
    return runtime_family_of(name) == FAMILY_MPI || (name && symbol_is_of_mpi(name));
}

static bool has_family(const char *name)
{
    return runtime_family_of(name) != FAMILY_NONE || looks_like_mpi(name);
}

// An entry point that ends in a jump leaves no frame, and a stripped library has no name for the
// function that it jumps to. The program's own instruction still has the name. Gives NULL if
// nothing tells it.
static const char *entry_name(struct unhooked_call_finder *finder, row_id entry,
                              struct naming_address body, bool (*is_wanted)(const char *name))
{
    const struct build *build = finder->build;
    row_id caller = caller_of(build, entry);
    struct naming_address call = code_of(build, caller);
    bool is_from_program = call.module != NO_ID && owner_of(finder, caller) == OWNER_PROGRAM;
    const char *name = is_from_program ? callee_at(finder, call) : NULL;
    if (!has_family(name))
        name = source_function_at(build, code_of(build, entry))->name;
    if (has_family(name))
        return strchr(name, '@') ? NULL : name;
    if (!is_from_program)
        return tail_callee(finder, body, is_wanted);
    call.address = calls_function_called(binary_of(build->naming, call.module), call.address);
    return tail_callee(finder, call, is_wanted);
}

static struct naming_address body_of(const struct profile *profile, row_id region)
{
    row_id id = profile->sites.items[region].location;
    if (id == NO_ID)
        return NAMING_NOWHERE;
    const struct location_row *location = &profile->locations.items[id];
    return (struct naming_address){location->module, (uint64_t)location->address};
}

static struct unhooked_call read_stack(struct unhooked_call_finder *finder, row_id stack,
                                       row_id region)
{
    struct unhooked_call call = {.body = body_of(finder->build->profile, region)};
    row_id entry = find_mpi_entry(finder, stack);
    if (entry != NO_ID) {
        char shown[MPI_NAME_BYTES];
        mpi_call_name(entry_name(finder, entry, call.body, looks_like_mpi), shown);
        call.state = mpi_call_is_work(shown) ? STATE_WORK : STATE_MPI;
        call.name = pool_string(&finder->pool, shown);
    } else if ((entry = find_openmp_entry(finder, stack)) != NO_ID) {
        call.name = entry_name(finder, entry, call.body, entry_point_escapes_ledger);
        struct runtime_symbol symbol = runtime_symbol_of(call.name);
        if (entry_point_escapes_ledger(call.name))
            call.state = symbol.has_state ? symbol.state : STATE_OTHER;
    }
    if (call.state == STATE_WORK)
        return (struct unhooked_call){0};
    call.caller = code_of(finder->build, caller_of(finder->build, entry));
    return call;
}

struct unhooked_call unhooked_call_find(struct unhooked_call_finder *finder, row_id stack,
                                        row_id region)
{
    size_t known = finder->calls.count;
    struct unhooked_call *call = KEYED_AT(&finder->calls, stack, region);
    if (finder->calls.count > known)
        *call = read_stack(finder, stack, region);
    return *call;
}

void unhooked_call_finder_init(struct unhooked_call_finder *finder, struct build *build)
{
    *finder = (struct unhooked_call_finder){.build = build};
    finder->owners = pool_zeroed(&finder->pool, build->model->samples.stacks.frames.count, 1);
}

void unhooked_call_finder_deinit(struct unhooked_call_finder *finder)
{
    KEYED_DEINIT(&finder->calls);
    KEYED_DEINIT(&finder->owners_by_code);
    KEYED_DEINIT(&finder->callees);
    pool_deinit(&finder->pool);
}
