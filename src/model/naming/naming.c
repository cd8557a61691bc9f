// Modules, and what is left to do once all addresses are known.
#include "model/naming/rows.h"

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

static const char *hexadecimal(struct pool *pool, const uint8_t *bytes, size_t count)
{
    char *text = pool_zeroed(pool, 2 * count + 1, 1);
    for (size_t at = 0; at < count; at++)
        sprintf(text + 2 * at, "%02x", bytes[at]);
    return text;
}

row_id naming_add_module(struct naming *naming, const char *path, const uint8_t *build_id,
                         size_t build_id_bytes, int descriptor)
{
    static const enum module_kind kinds[] = {[ROLE_USER] = MODULE_USER,
                                             [ROLE_SYSTEM] = MODULE_SYSTEM,
                                             [ROLE_RUNTIME] = MODULE_RUNTIME,
                                             [ROLE_AGENT] = MODULE_AGENT};
    const char *id_text = hexadecimal(&naming->pool, build_id, build_id_bytes);
    SCOPED(free_pointer) char *key = string_format("%s %s", id_text, path);
    bool added;
    row_id module = index_add_string(&naming->module_keys, key, &added);
    if (!added)
        return module;
    struct binary *binary = binary_create(&(struct elf_request){
        path, descriptor, build_id, build_id_bytes, naming->options.debuginfod});
    VECTOR_PUSH(&naming->modules, (struct named_module){.binary = binary});
    struct pool *pool = &naming->profile->pool;
    VECTOR_PUSH(&naming->profile->modules,
                (struct module_row){.path = pool_string(pool, path),
                                    .name = pool_string(pool, binary->name),
                                    .build_id = pool_string(pool, id_text),
                                    .producer = "",
                                    .kind = kinds[binary->role]});
    return module;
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
    if (!missing)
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
        row->has_symbols = !binary->missing && extents_have_local_symbols(binary_extents(binary));
        if (row->has_lines || profile->frames.items[location->frame].line == 0)
            continue;
        row->has_lines = true;
        const char *producer = debug_info_producer(binary_debug_info(binary), location->address);
        row->producer = pool_string(&profile->pool, producer ? producer : "");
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
    instructions_store(naming);
    tell_tasks_from_regions(naming);
    source_store(naming);
}
