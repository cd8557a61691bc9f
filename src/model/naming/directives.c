#include "model/naming/directives.h"

#include "base/text.h"
#include "protocol/runtime_symbols.h"
#include "symbols/calls.h"

// A single's barrier follows its GOMP_single_start after no more than a test and a jump.
enum { SINGLE_TEST_BYTES = 24 };

#define KIND_BIT(kind) (1U << (kind))

static const unsigned ends_in_barrier =
    KIND_BIT(SITE_LOOP) | KIND_BIT(SITE_SINGLE) | KIND_BIT(SITE_SECTIONS);

enum site_kind directive_site_kind(const struct directive *directive)
{
    switch (directive->kind) {
    case DIRECTIVE_LOOP:
    case DIRECTIVE_WORKSHARE:
        return SITE_LOOP;
    case DIRECTIVE_SECTIONS:
        return SITE_SECTIONS;
    case DIRECTIVE_SINGLE:
        return SITE_SINGLE;
    case DIRECTIVE_MASKED:
        return SITE_MASKED;
    case DIRECTIVE_BARRIER:
        return SITE_BARRIER;
    case DIRECTIVE_CRITICAL:
        return SITE_CRITICAL;
    case DIRECTIVE_ORDERED:
        return SITE_ORDERED;
    case DIRECTIVE_TASKGROUP:
        return SITE_TASKGROUP;
    default:
        return SITE_SERIAL;
    }
}

// The last directive of these kinds from the start of the frame's function to its line, or 0.
static int directive_before(struct naming *naming, struct frame_row frame, unsigned kinds)
{
    const struct function_row *function = &naming->profile->functions.items[frame.function];
    struct line_range lines = {function->file == frame.file ? GREATER(function->line, 1) : 1,
                               frame.line};
    const struct outline *outline = naming_outline(naming, frame.file);
    int found = 0;
    VECTOR_EACH (directive, &outline->directives)
        if (line_range_has(lines, directive->lines.first) &&
            KIND_BIT(directive_site_kind(directive)) & kinds)
            found = directive->lines.first;
    return found;
}

static struct frame_row frame_at(struct naming *naming, row_id module, uint64_t address)
{
    row_id frame = frame_row_at(naming, (struct naming_address){module, address});
    return naming->profile->frames.items[frame];
}

// The construct's body comes right after the call that opens it.
static struct frame_row directive_by_body(struct naming *naming, enum site_kind kind, row_id module,
                                          const struct instruction *call, struct frame_row frame)
{
    struct binary *binary = binary_of(naming, module);
    SCOPED(vector_deinit) addresses body = {0};
    calls_follow(binary, call, &body);
    VECTOR_EACH (address, &body) {
        // Code that starts no statement may bear the line of whatever was laid out before it.
        if (debug_info_first_line(binary_debug_info(binary), *address).line == 0)
            continue;
        for (struct frame_row at = frame_at(naming, module, *address);;
             at = naming->profile->frames.items[at.inlined_into]) {
            int line = directive_before(naming, at, KIND_BIT(kind));
            if (line) {
                at.line = line;
                return at;
            }
            if (at.inlined_into == NO_ID)
                break;
        }
    }
    return frame;
}

// The constructs that control leaves on its way to a barrier.
struct path_search {
    struct naming *naming;
    row_id module;
    struct frame_row found; // With the directive's line; that is 0 until there is one.
    int32_t last_line;      // Of the last of the constructs.
    bool is_ambiguous;
};

static bool look_for_construct(uint64_t address, void *context)
{
    struct path_search *search = context;
    struct naming *naming = search->naming;
    // Code that starts no statement may bear the line of whatever was laid out before it.
    if (debug_info_first_line(binary_debug_info(binary_of(naming, search->module)), address).line ==
        0)
        return true;
    for (struct frame_row at = frame_at(naming, search->module, address);;
         at = naming->profile->frames.items[at.inlined_into]) {
        const struct outline *outline = naming_outline(naming, at.file);
        const struct directive *construct = outline_construct_around(outline, at.line);
        if (construct && directive_shares_work(construct)) {
            at.line = construct->lines.first;
            if (outline_has_barrier(outline, construct) && !construct->is_parallel) {
                search->is_ambiguous |= search->found.line && search->found.line != at.line;
                search->last_line = GREATER(search->last_line, construct->block.last);
                search->found = at;
            }
            return false;
        }
        if (at.inlined_into == NO_ID)
            return true;
    }
}

// The line is 0 if no path to the barrier comes from a construct. Where the compiler lets the
// constructs of several branches share one barrier, that belongs to none, and follows the last.
static struct frame_row directive_by_paths(struct naming *naming, row_id module,
                                           const struct instruction *barrier)
{
    struct path_search search = {.naming = naming, .module = module};
    calls_trace_back(binary_of(naming, module), barrier, look_for_construct, &search);
    if (search.is_ambiguous)
        search.found.line = search.last_line;
    return search.found;
}

// Failing that, the barrier has most likely taken its line from the body of the loop that it ends.
static struct frame_row directive_by_end(struct naming *naming, struct frame_row frame)
{
    for (struct frame_row at = frame;; at = naming->profile->frames.items[at.inlined_into]) {
        int line = directive_before(naming, at, ends_in_barrier);
        if (line) {
            at.line = line;
            return at;
        }
        if (at.inlined_into == NO_ID)
            return frame;
    }
}

// A reduction's first call has the line of whatever precedes it, and its last the directive's.
static struct frame_row directive_by_atomic_end(struct naming *naming, row_id module,
                                                const struct instruction *call,
                                                struct frame_row frame)
{
    struct binary *binary = binary_of(naming, module);
    SCOPED(vector_deinit) addresses body = {0};
    calls_follow(binary, call, &body);
    VECTOR_EACH (address, &body) {
        struct instruction next;
        const char *callee =
            binary_decode(binary, *address, &next) ? binary_callee(binary, &next) : NULL;
        if (runtime_symbol_has(callee, TRAIT_ENDS_ATOMIC)) {
            frame = frame_at(naming, module, *address);
            frame.line = directive_first_line(naming, frame.file, frame.line);
            break;
        }
    }
    return frame;
}

struct frame_row directive_of_call(struct naming *naming, enum site_kind kind, row_id module,
                                   const struct instruction *call, struct frame_row frame)
{
    struct binary *binary = binary_of(naming, module);
    const char *callee = binary_callee(binary, call);
    if (frame.line == 0 || runtime_family_of(callee) != FAMILY_GOMP)
        return frame;
    if (site_is_offload(kind)) {
        frame.line = directive_first_line(naming, frame.file, frame.line);
        return frame;
    }
    if (kind == SITE_ATOMIC || runtime_symbol_has(callee, TRAIT_STARTS_ATOMIC))
        return directive_by_atomic_end(naming, module, call, frame);
    struct instruction previous;
    const char *previous_callee = calls_previous(binary, call->address, &previous);
    bool has_own_line =
        !previous_callee ||
        previous.address < debug_info_row_start(binary_debug_info(binary), call->address);
    if (has_own_line && directive_before(naming, frame, KIND_BIT(kind)) == frame.line)
        return frame;
    if (kind != SITE_BARRIER)
        return directive_by_body(naming, kind, module, call, frame);
    if (runtime_symbol_has(previous_callee, TRAIT_STARTS_SINGLE) &&
        call->address - previous.address <= SINGLE_TEST_BYTES)
        return directive_by_body(naming, SITE_SINGLE, module, &previous, frame);
    struct frame_row construct = directive_by_paths(naming, module, call);
    return construct.line ? construct : directive_by_end(naming, frame);
}
