#include "model/rows/contexts.h"

#include "base/source_file.h"

#include <string.h>

// Each call may have gone to a function that jumped on to the next.
struct call_path {
    row_id locations[2 * CONTEXT_MOST_CALLS]; // Innermost first.
    size_t count;
};

static const struct function_row *function_of(const struct profile *profile, row_id frame)
{
    return &profile->functions.items[profile->frames.items[frame].function];
}

// The standard library's wrappers, such as std::function's, recur in programs that do not.
static bool is_recursive(const struct profile *profile, const struct call_path *path,
                         row_id location)
{
    const struct location_row *call = &profile->locations.items[location];
    const struct function_row *function = function_of(profile, call->frame);
    if (call->module == NO_ID || (function->file != NO_ID &&
                                  source_file_is_system(profile->files.items[function->file].path)))
        return false;
    for (size_t at = 0; at < path->count; at++)
        if (function_of(profile, profile->locations.items[path->locations[at]].frame) == function)
            return true;
    return false;
}

static void read_calls(struct build *build, const struct model_context *context,
                       struct call_path *path)
{
    const struct profile *profile = build->profile;
    struct naming_address inner = NAMING_NOWHERE;
    for (uint32_t at = 0; at < context->count; at++) {
        struct naming_address call = build_address(build, context->process, context->calls[at]);
        struct naming_address jump = naming_tail_call(build->naming, call, inner);
        if (jump.module != NO_ID)
            path->locations[path->count++] = naming_location(build->naming, jump);
        row_id location = naming_location(build->naming, call);
        if (function_of(profile, profile->locations.items[location].frame)->in_runtime)
            return;
        bool is_last = is_recursive(profile, path, location);
        path->locations[path->count++] = location;
        if (is_last)
            return;
        inner = call;
    }
}

// The instances of a template differ after the name.
static bool is_in_function(const struct profile *profile, row_id location, const char *name)
{
    const char *own = function_of(profile, profile->locations.items[location].frame)->name;
    size_t length = strcspn(name, "<");
    return strcspn(own, "<") == length && strncmp(own, name, length) == 0;
}

static row_id add_stack(struct context_table *table, row_id caller, row_id location)
{
    struct profile *profile = table->build->profile;
    row_id frame = profile->locations.items[location].frame;
    bool has_line = profile->frames.items[frame].line > 0;
    size_t known = table->by_source.count;
    row_id *stack = KEYED_AT(&table->by_source, caller, frame, has_line ? NO_ID : location);
    if (table->by_source.count > known)
        *stack = build_stack(table->build, caller, location);
    return *stack;
}

static row_id name_context(struct context_table *table, const struct model_context *context,
                           const char *function)
{
    struct build *build = table->build;
    struct call_path path = {0};
    read_calls(build, context, &path);
    // The fork itself is no caller. It is missing anyway if it was a tail call.
    if (path.count > 0 && is_in_function(build->profile, path.locations[0], function))
        path.locations[0] = naming_inlined_call(build->naming, path.locations[0]);
    row_id stack = NO_ID;
    for (size_t at = path.count; at-- > 0;)
        if (path.locations[at] != NO_ID)
            stack = add_stack(table, stack, path.locations[at]);
    return stack;
}

row_id contexts_stack(struct context_table *table, row_id context, row_id region)
{
    if (context == NO_ID)
        return NO_ID;
    size_t known = table->by_record.count;
    row_id *stack = KEYED_AT(&table->by_record, context, region);
    if (table->by_record.count > known)
        *stack = name_context(table, &table->build->model->contexts.items[context],
                              table->build->profile->sites.items[region].function);
    return *stack;
}

void context_table_deinit(struct context_table *table)
{
    KEYED_DEINIT(&table->by_record);
    KEYED_DEINIT(&table->by_source);
}
