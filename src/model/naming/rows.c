// Turns addresses into rows of files, functions, frames and locations.
#include "model/naming/rows.h"

#include "base/file_time.h"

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
                                             [ROLE_AGENT] = MODULE_AGENT,
                                             [ROLE_MPI] = MODULE_MPI};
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

row_id file_row_of(struct naming *naming, row_id module, const char *path)
{
    if (!path)
        return NO_ID;
    struct profile *profile = naming->profile;
    struct timespec built = binary_of(naming, module)->file.modified;
    bool added;
    row_id file = index_add_string(&naming->file_keys, path, &added);
    if (added) {
        VECTOR_PUSH(&profile->files, (struct file_row){.path = pool_string(&profile->pool, path)});
        VECTOR_PUSH(&naming->files, (struct source_file){.built = built});
    }
    if (file_time_is_later(naming->files.items[file].built, built))
        naming->files.items[file].built = built;
    return file;
}

static enum function_kind kind_of(enum function_origin origin)
{
    static const enum function_kind kinds[] = {
        [ORIGIN_SOURCE] = FUNCTION_NAMED,    [ORIGIN_UNNAMED] = FUNCTION_UNNAMED,
        [ORIGIN_OUTLINED] = FUNCTION_REGION, [ORIGIN_REGION] = FUNCTION_REGION,
        [ORIGIN_TASK] = FUNCTION_TASK,
    };
    return kinds[origin];
}

static row_id add_function(struct naming *naming, struct function_row row,
                           struct source_function *source)
{
    VECTOR_PUSH(&naming->profile->functions, row);
    VECTOR_PUSH(&naming->functions, source);
    return (row_id)naming->functions.count - 1;
}

row_id function_row_of(struct naming *naming, row_id module, struct source_function *function)
{
    // Views tell the agent by its module, so one that is linked in gets a module without a file.
    row_id home = function->in_linked_agent
                      ? naming_add_module(naming, "[libompscope-agent]", NULL, 0, -1)
                      : module;
    struct named_module *named = &naming->modules.items[module];
    while (named->function_rows.count <= (size_t)function->number)
        VECTOR_PUSH(&named->function_rows, NO_ID);
    row_id *known = &named->function_rows.items[function->number];
    if (*known != NO_ID)
        return *known;
    struct pool *pool = &naming->profile->pool;
    struct function_row row = {
        .module = home,
        .name = pool_string(pool, function->name),
        .symbol = pool_string(pool, function->symbol),
        .kind = kind_of(function->origin),
        .file = file_row_of(naming, module, function->declared.file),
        .line = function->declared.line,
        .in_runtime = function->in_runtime,
    };
    if (function->origin == ORIGIN_OUTLINED)
        row.line = directive_first_line(naming, row.file, row.line);
    return *known = add_function(naming, row, function);
}

static row_id frame_row_of(struct naming *naming, struct frame_row row)
{
    bool added;
    row_id frame = index_add(&naming->frame_keys, &row, sizeof row, &added);
    if (added)
        VECTOR_PUSH(&naming->profile->frames, row);
    return frame;
}

row_id frame_row_at(struct naming *naming, struct naming_address code)
{
    binary_frames(binary_of(naming, code.module), code.address, &naming->scratch);
    row_id inner = NO_ID;
    VECTOR_EACH (frame, &naming->scratch) {
        struct frame_row row = {.line = frame->at.line, .inlined_into = inner};
        row.function = function_row_of(naming, code.module, frame->function);
        row.file = file_row_of(naming, code.module, frame->at.file);
        inner = frame_row_of(naming, row);
    }
    return inner;
}

// Gives the location's id, and its row if that is new and still lacks a frame.
static struct location_row *add_location(struct naming *naming, struct naming_address code,
                                         row_id *ret)
{
    uint64_t key[] = {(uint64_t)code.module, code.address};
    bool added;
    *ret = index_add(&naming->location_keys, key, sizeof key, &added);
    if (!added)
        return NULL;
    struct location_row *row = VECTOR_ADD(&naming->profile->locations);
    row->module = code.module;
    row->address = code.module == NO_ID ? 0 : (int64_t)code.address;
    return row;
}

row_id naming_location(struct naming *naming, struct naming_address code)
{
    if (code.module == NO_ID)
        return naming_marker(naming, MARKER_UNKNOWN_CODE);
    row_id location;
    struct location_row *row = add_location(naming, code, &location);
    if (row)
        row->frame = frame_row_at(naming, code);
    return location;
}

void naming_mark_interpreter(struct naming *naming, row_id module)
{
    struct binary *binary = binary_of(naming, module);
    binary->role = ROLE_SYSTEM;
    binary->wants_debug_info = false;
    naming->profile->modules.items[module].kind = MODULE_SYSTEM;
}

struct naming_address naming_generated(struct naming *naming, const struct generated_place *place)
{
    struct profile *profile = naming->profile;
    row_id module = naming_add_module(naming, place->module, NULL, 0, -1);
    binary_of(naming, module)->file.modified = place->compiled;
    profile->modules.items[module].has_symbols = true;
    profile->modules.items[module].has_lines |= place->file != NULL;
    row_id file = file_row_of(naming, module, place->file);
    SCOPED(free_pointer)
    char *key = string_format("%d %d %d %s", module, file, place->first_line, place->function);
    bool added;
    int32_t number = index_add_string(&naming->generated_keys, key, &added);
    if (added) {
        struct function_row function = {.module = module,
                                        .name = pool_string(&profile->pool, place->function),
                                        .symbol = "",
                                        .kind = FUNCTION_NAMED,
                                        .file = file,
                                        .line = place->first_line};
        VECTOR_PUSH(&naming->generated_functions, add_function(naming, function, NULL));
    }
    struct frame_row frame = {naming->generated_functions.items[number], file, place->line, NO_ID};
    row_id frame_id = frame_row_of(naming, frame), location;
    struct naming_address code = {module, (uint64_t)frame_id};
    struct location_row *row = add_location(naming, code, &location);
    if (row)
        row->frame = frame_id;
    return code;
}

row_id naming_inlined_call(struct naming *naming, row_id location)
{
    struct location_row row = naming->profile->locations.items[location];
    row.frame = naming->profile->frames.items[row.frame].inlined_into;
    if (row.frame == NO_ID)
        return NO_ID;
    bool added;
    row_id call = index_add(&naming->location_keys, &location, sizeof location, &added);
    if (added)
        VECTOR_PUSH(&naming->profile->locations, row);
    return call;
}

row_id naming_marker(struct naming *naming, enum naming_marker marker)
{
    static const char *const names[] = {[MARKER_PARTIAL_STACK] = "[partial stack]",
                                        [MARKER_FRAMES_LEFT_OUT] = "[frames left out]",
                                        [MARKER_UNKNOWN_CODE] = "[unknown code]",
                                        [MARKER_UNPLACED] = "[kernel, caller unknown]"};
    row_id location;
    struct location_row *row =
        add_location(naming, (struct naming_address){NO_ID, marker}, &location);
    if (row) {
        struct function_row function = {.module = NO_ID,
                                        .name = names[marker],
                                        .symbol = "",
                                        .kind = FUNCTION_MARKER,
                                        .file = NO_ID};
        row->frame = frame_row_of(
            naming, (struct frame_row){add_function(naming, function, NULL), NO_ID, 0, NO_ID});
    }
    return location;
}
