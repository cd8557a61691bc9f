#include "symbols/frames.h"

#include "base/text.h"
#include "protocol/runtime_symbols.h"
#include "symbols/references.h"

#include <inttypes.h>

// Works out where an outlined function came from, where its own entry or symbol does not say.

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

// With -g, Clang puts a region's body in a function of its own behind a wrapper.
static bool outlined_is_wrapped_body(const char *symbol)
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

// Finds the frame that hands an outlined function to the runtime, preferring one on the directive's
// line. The call marks that line better than the instruction that takes the address, which the
// compiler may hoist.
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
    // Only the debug information has the name of flang's main program.
    uint64_t program = symbol && strcmp(symbol, FLANG_MAIN) == 0
                           ? extents_address_of(binary_extents(binary), symbol)
                           : 0;
    if (program)
        return string_copy(binary_function(binary, program)->name);
    if (symbol)
        return symbol_readable(symbol);
    if (!function->start)
        return NULL;
    struct source_frame referrer = find_referrer(binary, function->start, function->declared.line);
    if (!referrer.function || referrer.function->origin == ORIGIN_UNNAMED)
        return NULL;
    return string_copy(referrer.function->name);
}

// The wrapper of such a body; NULL for any other function.
static struct source_function *outlined_wrapper(struct binary *binary,
                                                const struct source_function *body)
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
            return runtime_symbol_has(entry, TRAIT_TASKS) ? ORIGIN_TASK : ORIGIN_REGION;
    }
    return ORIGIN_REGION;
}

// The function table's keys are addresses or DWARF entries, and the top bit tells them apart.
static uint64_t key_of_entry(const Dwarf_Die *entry)
{
    return (uintptr_t)entry->addr | 1ULL << 63;
}

static struct source_function *keep(struct binary *binary, struct source_function function,
                                    const char *distinction)
{
    function.in_runtime = binary->role == ROLE_RUNTIME || binary->role == ROLE_AGENT ||
                          (symbol_is_of_runtime(function.name) && binary_runtime(binary));
    return function_table_add(binary->functions, &function, distinction);
}

static struct source_function *unnamed_function(struct binary *binary, uint64_t start)
{
    SCOPED(free_pointer) char *name = string_format("%s+0x%" PRIx64, binary->name, start);
    struct source_function function = {
        .name = name, .symbol = "", .origin = ORIGIN_UNNAMED, .start = start};
    return keep(binary, function, "");
}

static struct source_function *stub_function(struct binary *binary, const char *target)
{
    SCOPED(free_pointer) char *target_name = symbol_readable(target);
    SCOPED(free_pointer) char *name = string_format("%s@plt", target_name);
    SCOPED(free_pointer) char *symbol = string_format("%s@plt", target);
    struct source_function *stub =
        keep(binary, (struct source_function){.name = name, .symbol = symbol}, symbol);
    stub->in_runtime |= symbol_is_of_runtime(target);
    return stub;
}

// Completes and keeps an outlined function. One whose parent cannot be found is named by its place.
static struct source_function *keep_outlined(struct binary *binary, struct source_function function,
                                             const char *distinction)
{
    SCOPED(free_pointer) char *parent = function.name ? NULL : outlined_parent(binary, &function);
    if (!function.name && !parent)
        parent = string_format("%s+0x%" PRIx64, binary->name, function.start);
    if (!function.name)
        function.name = parent;
    return keep(binary, function, distinction);
}

// The hooks of an agent that is linked in are named after the entry points that they wrap, as those
// of the preloaded agent are.
static struct source_function *agent_function(struct binary *binary, struct extent extent)
{
    const char *symbol = extent.symbol ? extent.symbol : "";
    const char *hooked = text_starts_with(symbol, "__wrap_") ? symbol + strlen("__wrap_") : symbol;
    SCOPED(free_pointer) char *name = symbol_readable(*hooked ? hooked : "ompscope");
    struct source_function function = {
        .name = name, .symbol = symbol, .in_runtime = true, .in_linked_agent = true};
    return function_table_add(binary->functions, &function, "agent");
}

static struct source_function *function_of_symbol(struct binary *binary, struct extent extent)
{
    if (binary_has_agent_at(binary, extent.start))
        return agent_function(binary, extent);
    if (!extent.symbol)
        return unnamed_function(binary, extent.start);
    if (extent.is_stub)
        return stub_function(binary, extent.symbol);
    SCOPED(free_pointer) char *whole = symbol_of_whole_function(extent.symbol);
    bool is_piece = extent.symbol[strlen(whole)] == '.';
    if (is_piece)
        extent.object = extents_object_of_whole(binary_extents(binary), whole, extent.object);
    SCOPED(free_pointer) char *distinction = string_format("%u %s", extent.object, whole);
    struct source_function function = {.symbol = whole, .origin = symbol_origin(whole)};
    if (function.origin != ORIGIN_SOURCE) {
        function.start = is_piece ? 0 : extent.start;
        struct debug_info *debug = binary_debug_info(binary);
        if (debug && !is_piece)
            function.declared = debug_info_first_line(debug, extent.start);
        return keep_outlined(binary, function, distinction);
    }
    SCOPED(free_pointer) char *name = symbol_readable(whole);
    function.name = name;
    return keep(binary, function, distinction);
}

static struct source_function *function_of_extent(struct binary *binary, struct extent extent)
{
    struct source_function *function = function_table_recall(binary->functions, extent.start);
    if (!function) {
        function = function_of_symbol(binary, extent);
        function_table_remember(binary->functions, extent.start, function);
    }
    return function;
}

// flang gives an outlined function no place, nor a line to its first instructions.
static struct source_line first_statement(struct binary *binary, uint64_t start)
{
    struct source_line line = {0};
    uint64_t end = binary_extent(binary, start).end;
    for (uint64_t address = start; line.line == 0 && (address == start || address < end); address++)
        line = debug_info_first_line(binary_debug_info(binary), address);
    return line;
}

// `host` is the function that the entry was inlined into, if it was.
static struct source_function *outlined_function_of_entry(struct binary *binary, Dwarf_Die *entry,
                                                          struct source_function function,
                                                          const struct source_function *host)
{
    struct debug_info *debug = binary_debug_info(binary);
    function.start = host ? 0 : debug_function_start(entry);
    struct source_function *wrapper = host ? NULL : outlined_wrapper(binary, &function);
    if (wrapper)
        return wrapper;
    if (function.declared.line == 0 && function.start)
        function.declared = first_statement(binary, function.start);
    Dwarf_Die parent;
    SCOPED(free_pointer)
    char *name =
        debug_function_parent(debug, entry, &parent) ? debug_function_name(debug, &parent) : NULL;
    function.name = name || !host ? name : host->name;
    return keep_outlined(binary, function, function.symbol);
}

// NULL where the entry says less than the symbol table does.
static struct source_function *read_entry(struct binary *binary, Dwarf_Die *entry,
                                          const struct source_function *host)
{
    struct debug_info *debug = binary_debug_info(binary);
    const char *symbol = debug_function_symbol(entry);
    if (!symbol)
        return NULL;
    SCOPED(free_pointer) char *whole = symbol_of_whole_function(symbol);
    struct source_function function = {.symbol = whole,
                                       .origin = symbol_origin(whole),
                                       .declared = debug_function_declaration(debug, entry)};
    if (function.origin != ORIGIN_SOURCE)
        return outlined_function_of_entry(binary, entry, function, host);
    if (function.declared.line == 0 && !host)
        return NULL;
    SCOPED(free_pointer) char *name = debug_function_name(debug, entry);
    function.name = name;
    return keep(binary, function, "");
}

static struct source_function *function_of_entry(struct binary *binary, Dwarf_Die *entry,
                                                 const struct source_function *host)
{
    struct source_function *function =
        function_table_recall(binary->functions, key_of_entry(entry));
    if (!function && (function = read_entry(binary, entry, host)))
        function_table_remember(binary->functions, key_of_entry(entry), function);
    return function;
}

// Whether an inlined call is the compiler's own doing, and no call in the source: Clang's wrapper
// calling an outlined body, or a function calling the .part that was split off it.
static bool continues_host(struct binary *binary, struct debug_scope *scope,
                           const struct source_function *host)
{
    bool at_declaration = scope->call.line == 0 || scope->call.line == host->declared.line;
    const char *symbol = debug_function_symbol(&scope->entry);
    if (!symbol)
        return true;
    if (symbol_origin(symbol) != ORIGIN_SOURCE)
        return outlined_is_wrapped_body(symbol) ||
               (host->origin != ORIGIN_SOURCE && (at_declaration || host->declared.line == 0));
    return at_declaration && function_of_entry(binary, &scope->entry, host) == host;
}

static struct source_function *outermost_function(struct binary *binary, uint64_t address,
                                                  debug_scopes *scopes)
{
    if (!binary->functions)
        binary->functions = function_table_create();
    struct debug_info *debug = binary_debug_info(binary);
    if (debug && !binary_has_agent_at(binary, address))
        debug_info_scopes(debug, address, scopes);
    struct source_function *function =
        scopes->count ? function_of_entry(binary, &scopes->items[0].entry, NULL) : NULL;
    return function ? function : function_of_extent(binary, binary_extent(binary, address));
}

struct source_function *binary_function(struct binary *binary, uint64_t address)
{
    SCOPED(vector_deinit) debug_scopes scopes = {0};
    return outermost_function(binary, address, &scopes);
}

void binary_frames(struct binary *binary, uint64_t address, source_frames *ret)
{
    SCOPED(vector_deinit) debug_scopes scopes = {0};
    struct source_frame frame = {.function = outermost_function(binary, address, &scopes)};
    ret->count = 0;
    for (size_t at = 1; at < scopes.count; at++) {
        struct debug_scope *scope = &scopes.items[at];
        if (continues_host(binary, scope, frame.function))
            continue;
        frame.at = scope->call;
        VECTOR_PUSH(ret, frame);
        frame.function = function_of_entry(binary, &scope->entry, frame.function);
    }
    // GCC may inline a function's first test and call the rest. That is one call, not a recursion.
    uint64_t part = ret->count ? references_part_called_at(binary, address) : 0;
    if (part && binary_function(binary, part) == frame.function)
        return;
    struct debug_info *debug = frame.function->in_linked_agent ? NULL : binary_debug_info(binary);
    // Without an entry, the code may be assembly that sits behind another function's last row.
    uint64_t lowest = scopes.count || !debug ? 0 : binary_extent(binary, address).start;
    frame.at = debug ? debug_info_line(debug, address, lowest) : (struct source_line){0};
    VECTOR_PUSH(ret, frame);
}
