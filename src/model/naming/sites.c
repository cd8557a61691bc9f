// Names a construct by its source function and its directive's line.
#include "base/source_file.h"
#include "base/text.h"
#include "model/naming/directives.h"
#include "model/naming/flang.h"
#include "symbols/calls.h"
#include "symbols/frames.h"

// Clang's ";file;function;line;column;;". The strings are NULL if it tells nothing, and the
// file is also NULL in flang's.
struct label {
    const char *file, *function;
    int line;
};

static struct label read_label(struct naming *naming, const char *text)
{
    if (!text || *text != ';')
        return (struct label){0};
    char *rest = pool_string(&naming->pool, text + 1);
    struct label label = {0};
    label.file = strsep(&rest, ";");
    label.function = strsep(&rest, ";");
    label.line = rest ? (int)strtol(rest, NULL, 10) : 0;
    // flang gives the name of its internal module in place of the file.
    if (strcmp(label.file, "FIRModule") == 0)
        label.file = NULL;
    return label.line > 0 ? label : (struct label){0};
}

// A label has the directive's own line, but its path is as the compiler was given it.
static void apply_label(struct naming *naming, row_id module, struct label label,
                        struct site_name *name)
{
    if (label.line && (label.file || name->file != NO_ID))
        name->line = label.line;
    if (!label.file)
        return;
    const char *path = name->file == NO_ID ? "" : naming->profile->files.items[name->file].path;
    if (strcmp(path_file_name(path), path_file_name(label.file)) != 0)
        name->file = file_row_of(naming, module, label.file);
}

// In a stripped file, only the site tells that a function is outlined, and from where.
static void adopt_unnamed(struct naming *naming, row_id module, struct source_function *function,
                          struct label label)
{
    struct binary *binary = binary_of(naming, module);
    SCOPED(free_pointer) char *parent = label.function ? NULL : outlined_parent(binary, function);
    if (label.function || parent)
        function->name = pool_string(&binary->pool, parent ? parent : label.function);
}

static struct site_name name_outlined(struct naming *naming, const struct site_clues *clues,
                                      struct label label)
{
    struct profile *profile = naming->profile;
    row_id module = clues->code.module;
    struct site_name name = {.location = naming_location(naming, clues->code)};
    struct source_function *function =
        binary_function(binary_of(naming, module), clues->code.address);
    row_id function_row = function_row_of(naming, module, function);
    struct function_row *row = &profile->functions.items[function_row];
    if (function->origin == ORIGIN_UNNAMED) {
        adopt_unnamed(naming, module, function, label);
        row->name = pool_string(&profile->pool, function->name);
    }
    name.function = row->name;
    name.file = row->file;
    name.line = row->line;
    apply_label(naming, module, label, &name);
    if (function->origin != ORIGIN_SOURCE) {
        function->origin = clues->kind == SITE_TASK ? ORIGIN_TASK : ORIGIN_REGION;
        row->kind = clues->kind == SITE_TASK ? FUNCTION_TASK : FUNCTION_REGION;
        row->file = name.file;
        row->line = name.line;
    }
    return name;
}

// Whether the call that makes such a site can be a function's last. The others start a construct
// that a later call ends.
static bool may_be_tail_call(enum site_kind kind)
{
    static const bool may[SITE_KIND_COUNT] = {
        [SITE_REGION] = true,       [SITE_BARRIER] = true,   [SITE_TASK] = true,
        [SITE_TASKWAIT] = true,     [SITE_TASKGROUP] = true, [SITE_LOCK] = true,
        [SITE_NEST_LOCK] = true,    [SITE_ORDERED] = true,   [SITE_MPI] = true,
        [SITE_DEVICE_MEMORY] = true};
    return may[kind] || site_is_in_libc(kind);
}

static bool is_users(const struct naming *naming, struct naming_address code)
{
    return code.module != NO_ID &&
           !binary_function(binary_of(naming, code.module), code.address)->in_runtime;
}

// After a tail call the return address is in the caller's caller, or in the runtime for a region's
// body. Gives the function that may have made such a call.
static struct naming_address function_called(struct naming *naming, const struct site_clues *clues)
{
    if (!is_users(naming, clues->code))
        return clues->region;
    if (is_users(naming, clues->callee))
        return clues->callee;
    uint64_t start =
        calls_function_called(binary_of(naming, clues->code.module), clues->code.address);
    struct naming_address function = {clues->code.module, start};
    return start && is_users(naming, function) ? function : NAMING_NOWHERE;
}

struct naming_address naming_tail_call(struct naming *naming, struct naming_address call,
                                       struct naming_address inner)
{
    if (!is_users(naming, call) || inner.module == NO_ID)
        return NAMING_NOWHERE;
    struct binary *binary = binary_of(naming, call.module);
    const char *reached = binary_extent(binary_of(naming, inner.module), inner.address).symbol;
    uint64_t called = reached ? calls_function_called(binary, call.address) : 0;
    uint64_t jump = called ? calls_find_jump_to(binary, called, reached) : 0;
    return jump ? (struct naming_address){call.module, jump} : NAMING_NOWHERE;
}

static int line_at(struct naming *naming, struct naming_address code)
{
    row_id frame = frame_row_at(naming, code);
    return naming->profile->frames.items[frame].line;
}

// The instruction that called the runtime. If several jumps of a function could be meant and no
// label tells which, this gives the last place that is certain: the call of that function, or its
// start if that call goes through a pointer and so stands for other functions too.
static struct naming_address find_call(struct naming *naming, const struct site_clues *clues,
                                       struct label label)
{
    struct naming_address function =
        may_be_tail_call(clues->kind) ? function_called(naming, clues) : NAMING_NOWHERE;
    SCOPED(vector_deinit) addresses jumps = {0};
    if (function.module != NO_ID)
        calls_find_tail_calls(binary_of(naming, function.module), function.address, clues->kind,
                              &jumps);
    bool has_visible_call = is_users(naming, clues->code);
    VECTOR_EACH (address, &jumps) {
        struct naming_address jump = {function.module, *address};
        if (jumps.count == 1 || (label.line && line_at(naming, jump) == label.line))
            return jump;
    }
    if (jumps.count && !has_visible_call)
        return (struct naming_address){function.module, jumps.items[0]};
    if (has_visible_call)
        return is_users(naming, clues->callee) ? clues->callee : clues->code;
    return clues->region.module == NO_ID ? clues->code : clues->region;
}

// Whether the code is a call through a pointer, which leads to the runtime only by way of a
// function that is not known.
static bool calls_unknown_function(struct naming *naming, struct naming_address code)
{
    struct instruction call;
    struct binary *binary = code.module == NO_ID ? NULL : binary_of(naming, code.module);
    return binary && calls_instruction_at(binary, code.address, &call) && call.effects.calls &&
           !call.target && !binary_callee(binary, &call);
}

static struct site_name name_call(struct naming *naming, enum site_kind kind,
                                  struct naming_address code, struct label label)
{
    struct profile *profile = naming->profile;
    struct site_name name = {.location = naming_location(naming, code)};
    struct frame_row frame = profile->frames.items[profile->locations.items[name.location].frame];
    struct instruction call;
    if (!label.file && flang_made_call(naming, code, frame)) {
        frame = flang_directive_of_call(naming, kind, code, frame, label.line);
        label.line = 0;
    } else if (frame.line && !label.file &&
               calls_instruction_at(binary_of(naming, code.module), code.address, &call)) {
        frame = directive_of_call(naming, kind, code.module, &call, frame);
    }
    // The place of a std::mutex is where the program takes it.
    while (frame.inlined_into != NO_ID && frame.file != NO_ID &&
           source_file_is_system(profile->files.items[frame.file].path))
        frame = profile->frames.items[frame.inlined_into];
    const struct function_row *function = &profile->functions.items[frame.function];
    name.function = function->name;
    name.file = frame.file == NO_ID && label.line && !label.file ? function->file : frame.file;
    name.line = frame.line;
    // Clang makes the call of a deferred target construct from a helper of its own.
    if (label.function && (site_is_offload(kind) || function->kind == FUNCTION_UNNAMED ||
                           calls_unknown_function(naming, code)))
        name.function = pool_string(&profile->pool, label.function);
    if (code.module != NO_ID)
        apply_label(naming, code.module, label, &name);
    return name;
}

struct site_name naming_site(struct naming *naming, const struct site_clues *clues)
{
    if (clues->kind == SITE_SERIAL)
        return (struct site_name){.function = "", .file = NO_ID, .location = NO_ID};
    struct label label = read_label(naming, clues->label);
    if (clues->outlined && clues->code.module != NO_ID)
        return name_outlined(naming, clues, label);
    return name_call(naming, clues->kind, find_call(naming, clues, label), label);
}
