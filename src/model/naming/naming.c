// Creates the naming, answers questions about modules, and finishes once all addresses are known.
#include "model/naming/rows.h"
#include "profile/generated_code.h"
#include "symbols/calls.h"

#include "symbols/frames.h"

#include <string.h>

struct naming *naming_create(struct profile *profile, struct naming_options options)
{
    struct naming *naming = memory_zeroed(1, sizeof *naming);
    naming->profile = profile;
    naming->options = options;
    return naming;
}

void naming_destroy(struct naming *naming)
{
    if (!naming)
        return;
    VECTOR_EACH (module, &naming->modules) {
        binary_destroy(module->binary);
        vector_deinit(&module->function_rows);
    }
    index_deinit(&naming->module_keys);
    index_deinit(&naming->file_keys);
    index_deinit(&naming->frame_keys);
    index_deinit(&naming->location_keys);
    index_deinit(&naming->generated_keys);
    vector_deinit(&naming->generated_functions);
    vector_deinit(&naming->modules);
    VECTOR_EACH (file, &naming->files)
        if (file->outline)
            outline_deinit(file->outline);
    vector_deinit(&naming->files);
    vector_deinit(&naming->functions);
    vector_deinit(&naming->scratch);
    pool_deinit(&naming->pool);
    free(naming);
}

const char *naming_module_runtime(struct naming *naming, row_id module)
{
    return binary_runtime(binary_of(naming, module));
}

const char *const *naming_module_imports(struct naming *naming, row_id module)
{
    return binary_of(naming, module)->linkage.openmp_imports.items;
}

const char *naming_module_trouble(struct naming *naming, row_id module)
{
    const struct error *missing = binary_of(naming, module)->missing;
    if (!missing || module_is_generated(&naming->profile->modules.items[module]))
        return NULL;
    return pool_format(&naming->profile->pool, "%s; its code is shown by offset, without names",
                       missing->message);
}

// Only modules with code in the profile are read. What they lack is judged by that code, since a
// program without -g may still hold the debug information of a static library.
static void describe_modules(struct naming *naming)
{
    struct profile *profile = naming->profile;
    VECTOR_EACH (location, &profile->locations) {
        if (location->module == NO_ID)
            continue;
        struct module_row *row = &profile->modules.items[location->module];
        struct binary *binary = binary_of(naming, location->module);
        if (binary->missing)
            continue;
        row->has_symbols = extents_have_local_symbols(binary_extents(binary));
        if (row->has_lines || profile->frames.items[location->frame].line == 0)
            continue;
        row->has_lines = true;
        const char *producer = debug_info_producer(binary_debug_info(binary), location->address);
        row->producer = pool_string(&profile->pool, producer ? producer : "");
    }
}

// The files of one module may have been built with different flags.
static void mark_unoptimised_functions(struct naming *naming)
{
    struct profile *profile = naming->profile;
    SCOPED(free_pointer) bool *seen = memory_zeroed(profile->functions.count, sizeof *seen);
    VECTOR_EACH (location, &profile->locations) {
        const struct frame_row *frame = &profile->frames.items[location->frame];
        if (location->module == NO_ID || frame->line == 0 || seen[frame->function] ||
            profile->modules.items[location->module].kind != MODULE_USER ||
            binary_of(naming, location->module)->missing)
            continue;
        seen[frame->function] = true;
        profile->functions.items[frame->function].is_unoptimised = debug_info_is_unoptimised(
            binary_debug_info(binary_of(naming, location->module)), location->address);
    }
}

static void mark_undivided_functions(struct naming *naming)
{
    struct profile *profile = naming->profile;
    SCOPED(free_pointer) bool *seen = memory_zeroed(profile->functions.count, sizeof *seen);
    VECTOR_EACH (location, &profile->locations) {
        const struct frame_row *frame = outermost_frame(profile, location->frame);
        struct function_row *function = &profile->functions.items[frame->function];
        if (location->module == NO_ID || seen[frame->function] ||
            (function->kind != FUNCTION_REGION &&
             (!frame->line || profile->modules.items[location->module].kind != MODULE_USER)))
            continue;
        seen[frame->function] = true;
        function->is_undivided =
            !calls_may_share_work(binary_of(naming, location->module), location->address);
    }
}

// For GCC's outlined functions that no site has claimed.
static void tell_tasks_from_regions(struct naming *naming)
{
    for (size_t at = 0; at < naming->functions.count; at++) {
        const struct source_function *function = naming->functions.items[at];
        struct function_row *row = &naming->profile->functions.items[at];
        if (function && function->origin == ORIGIN_OUTLINED &&
            outlined_origin(binary_of(naming, row->module), function) == ORIGIN_TASK)
            row->kind = FUNCTION_TASK;
    }
}

void naming_finish(struct naming *naming)
{
    describe_modules(naming);
    mark_unoptimised_functions(naming);
    mark_undivided_functions(naming);
    instructions_store(naming);
    tell_tasks_from_regions(naming);
    source_store(naming);
}
