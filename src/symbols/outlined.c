#include "symbols/outlined.h"

#include "base/text.h"
#include "symbols/references.h"

// Naming a function's referrer may need that one's referrer, and with recursive tasks the chain
// comes back to where it began. These are the functions on the way.
struct referrer_search {
    uint64_t function;
    struct referrer_search *outer;
};

static bool is_being_searched(const struct binary *binary, uint64_t address)
{
    for (const struct referrer_search *search = binary->search; search; search = search->outer)
        if (search->function == address)
            return true;
    return false;
}

bool outlined_is_wrapped_body(const char *symbol)
{
    const char *last = NULL;
    for (const char *at = symbol; (at = strstr(at, ".omp_outlined")); at++)
        last = at + strlen(".omp_outlined");
    return last && (text_starts_with(last, "_debug__") || text_starts_with(last, "._debug__"));
}

static struct source_frame innermost_frame(struct binary *binary, uint64_t address)
{
    SCOPED(vector_deinit) source_frames frames = {0};
    binary_frames(binary, address, &frames);
    return frames.items[frames.count - 1];
}

// The frame of the code that hands the function over, best of all one on the directive's line.
// The call is a surer place than the instruction that takes the address, which may be hoisted.
static struct source_frame find_referrer(struct binary *binary, uint64_t function, int line)
{
    struct source_frame best = {0};
    struct referrer_search search = {function, binary->search};
    binary->search = &search;
    struct reference_list references = references_to(binary, function);
    for (size_t at = 0; at < references.count; at++) {
        uint64_t from = references.items[at].from;
        if (is_being_searched(binary, binary_extent(binary, from).start))
            continue;
        struct source_frame frame = innermost_frame(binary, from);
        struct instruction call;
        if (line && frame.at.line != line && references_next_launch(binary, from, &call)) {
            struct source_frame caller = innermost_frame(binary, call.address);
            frame = caller.at.line == line ? caller : frame;
        }
        if (!best.function || frame.at.line == line)
            best = frame;
        if (frame.at.line == line)
            break;
    }
    binary->search = search.outer;
    return best;
}

char *outlined_parent(struct binary *binary, const struct source_function *function)
{
    SCOPED(free_pointer) char *symbol = symbol_of_parent(function->symbol);
    if (symbol)
        return symbol_readable(symbol);
    if (!function->start)
        return NULL;
    struct source_frame referrer = find_referrer(binary, function->start, function->declared.line);
    if (!referrer.function || referrer.function->origin == ORIGIN_UNNAMED)
        return NULL;
    return string_copy(referrer.function->name);
}

struct source_function *outlined_wrapper(struct binary *binary, const struct source_function *body)
{
    if (!body->start || !outlined_is_wrapped_body(body->symbol))
        return NULL;
    return find_referrer(binary, body->start, 0).function;
}

enum function_origin outlined_origin(struct binary *binary, const struct source_function *function)
{
    struct reference_list references = references_to(binary, function->start);
    for (size_t at = 0; at < references.count; at++) {
        struct instruction call;
        const char *entry = references_next_launch(binary, references.items[at].from, &call);
        if (entry)
            return strstr(entry, "task") ? ORIGIN_TASK : ORIGIN_REGION;
    }
    return ORIGIN_REGION;
}
