#include "model/rows/generated.h"

#include "base/text.h"
#include "profile/generated_code.h"
#include "symbols/perf_map.h"

#include <math.h>

struct generated_names {
    const struct model *model;
    struct naming *naming;
    KEYED(struct perf_map) maps;            // By process.
    KEYED(struct naming_address) addresses; // By process and code_ref.
};

struct generated_names *generated_create(const struct model *model, struct naming *naming)
{
    struct generated_names *names = memory_zeroed(1, sizeof *names);
    names->model = model;
    names->naming = naming;
    return names;
}

void generated_destroy(struct generated_names *names)
{
    if (!names)
        return;
    VECTOR_EACH (map, &names->maps)
        perf_map_deinit(map);
    KEYED_DEINIT(&names->maps);
    KEYED_DEINIT(&names->addresses);
    free(names);
}

// A damaged spool may hold any time.
static double run_start(const struct model *model)
{
    return fmin(fmax(model->run.started_at, 0), (double)UINT32_MAX);
}

static const struct perf_map *map_of(struct generated_names *names, row_id process)
{
    const struct process_record *info = &names->model->processes.items[process].info;
    size_t known = names->maps.count;
    struct perf_map *map = KEYED_AT(&names->maps, process);
    // A process that the recorder attached to may have written its map long before.
    if (names->maps.count > known)
        perf_map_init(map, info->pid, info->sampled ? 0 : run_start(names->model));
    return map;
}

// A fork child also has the code that its parent made.
static const char *jit_name(struct generated_names *names, row_id process, uint64_t address)
{
    for (;;) {
        const char *name = perf_map_find(map_of(names, process), address);
        const struct process_record *info = &names->model->processes.items[process].info;
        row_id parent = KEYED_FIND(&names->model->processes, info->parent);
        if (name || !info->forked || parent == INDEX_ABSENT || parent >= process)
            return name;
        process = parent;
    }
}

static struct naming_address name_jit_code(struct generated_names *names, row_id process,
                                           uint64_t address)
{
    const char *symbol = jit_name(names, process, address);
    if (!symbol)
        return (struct naming_address){NO_ID, address};
    return naming_generated(names->naming,
                            &(struct generated_place){.module = MODULE_OF_JIT, .function = symbol});
}

// Python calls the top level of every file "<module>".
static char *name_of_function(const struct model_python_line *line)
{
    if (strcmp(line->function, "<module>") != 0 || line->file[0] == '<')
        return string_copy(line->function);
    SCOPED(free_pointer) char *path = string_copy(line->file);
    if (path_ends_with(path, "__init__.py") && strchr(path, '/'))
        *strrchr(path, '/') = '\0';
    const char *name = path_file_name(path);
    return string_format("<module %.*s>", (int)strcspn(name, "."), name);
}

static struct naming_address name_python_line(struct generated_names *names, code_ref code)
{
    int32_t id = KEYED_FIND(&names->model->python_lines, code);
    if (id == INDEX_ABSENT)
        return (struct naming_address){NO_ID, code_ref_address(code)};
    const struct model_python_line *line = &names->model->python_lines.items[id];
    SCOPED(free_pointer) char *function = name_of_function(line);
    double whole_s, part_s = modf(run_start(names->model), &whole_s);
    return naming_generated(
        names->naming,
        &(struct generated_place){.module = MODULE_OF_PYTHON,
                                  .function = function,
                                  .file = line->file,
                                  .first_line = line->first_line,
                                  .line = line->line,
                                  .compiled = {(time_t)whole_s, (long)(part_s * 1e9)}});
}

struct naming_address generated_address(struct generated_names *names, row_id process,
                                        code_ref code)
{
    bool is_python = code_ref_module(code) == CODE_PYTHON;
    if (!is_python && (code_ref_module(code) != CODE_NO_MODULE || code == 0))
        return (struct naming_address){NO_ID, code_ref_address(code)};
    size_t known = names->addresses.count;
    struct naming_address *address = KEYED_AT(&names->addresses, is_python ? NO_ID : process, code);
    if (names->addresses.count > known)
        *address = is_python ? name_python_line(names, code) : name_jit_code(names, process, code);
    return *address;
}
