#include "record/watch/references.h"

#include "base/memory.h"
#include "base/text.h"
#include "model/model.h"
#include "record/watch/arena_reading.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

// These two give an open file, or -1.

static int open_copy(const struct watched_process *process, const struct arena_module *module)
{
    const void *bytes = arena_bytes(&process->arena, module->copy, module->copy_bytes, 1);
    int file = bytes ? memfd_create("library", MFD_CLOEXEC) : -1;
    if (file >= 0 && write(file, bytes, module->copy_bytes) == (ssize_t)module->copy_bytes)
        return file;
    close_descriptor(&file);
    return -1;
}

// A file that has lost its name can still be opened through the process, if that is running it or
// has it open.
static int open_through_process(const struct watched_process *process, const char *path)
{
    SCOPED(free_pointer)
    char *pattern = string_format("/proc/%d/{exe,fd/*}", process->record.pid);
    SCOPED(globfree) glob_t links = {0};
    glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &links);
    for (size_t at = 0; at < links.gl_pathc; at++) {
        char target[PATH_MAX] = "";
        struct stat status;
        if (readlink(links.gl_pathv[at], target, sizeof target - 1) < 0)
            continue;
        path_drop_deletion_mark(target);
        if (strcmp(target, path) == 0 && stat(links.gl_pathv[at], &status) == 0 &&
            S_ISREG(status.st_mode))
            return open(links.gl_pathv[at], O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    }
    return -1;
}

static void send_module(struct watched_process *process, const struct arena_module *shared,
                        const char *given_path)
{
    struct arena_module module = *shared;
    // A path through /proc, as the agent's may be, means nothing once the run is over.
    SCOPED(free_pointer)
    char *lasting = text_starts_with(given_path, "/proc/") ? realpath(given_path, NULL) : NULL;
    SCOPED(free_pointer) char *path = string_copy(lasting ? lasting : given_path);
    path_drop_deletion_mark(path);
    bool is_gone = path[0] == '/' && access(path, F_OK) != 0;
    int file = open_copy(process, &module);
    // Several memfds may have one name, and then only a build id tells which is meant.
    if (file < 0 && is_gone && module.build_id_bytes > 0)
        file = open_through_process(process, path);
    SCOPED(free_pointer)
    char *distinct = file >= 0 && is_gone && module.build_id_bytes == 0
                         ? string_format("%s#%u.%u", path, process->number, module.number)
                         : NULL;
    struct record record = {.type = RECORD_MODULE,
                            .process = process->number,
                            .strings = {distinct ? distinct : path},
                            .module = module};
    stream_emit(process->context->stream, &record);
    if (file >= 0)
        model_add_file(process->context->stream->model, &record, file);
}

void references_report_modules(struct watched_process *process)
{
    arena_ref head = process->shared->modules;
    SCOPED(vector_deinit) VECTOR(const struct arena_module *) fresh = {0};
    ARENA_EACH (const struct arena_module, module, &process->arena, head, process->modules_seen)
        VECTOR_PUSH(&fresh, module);
    process->modules_seen = head;
    while (fresh.count > 0) {
        const struct arena_module *module = fresh.items[--fresh.count];
        SCOPED(free_pointer) char *path = arena_string(&process->arena, module->path);
        send_module(process, module, path);
    }
}

void references_report_team(struct watched_process *process, arena_ref ref)
{
    const struct arena_team *team = ARENA_AT(&process->arena, struct arena_team, ref);
    const struct arena_thread *opener =
        team ? ARENA_AT(&process->arena, struct arena_thread, team->opener) : NULL;
    uint64_t serial = opener ? opener->serial : 0;
    // An opener that has not been announced yet will be by the time of the next reference.
    if (serial == 0 || serial > process->newest_serial ||
        !changes_note(&process->changes, ref, &serial, sizeof serial))
        return;
    stream_emit(process->context->stream, &(struct record){.type = RECORD_TEAM,
                                                           .process = process->number,
                                                           .thread = (uint32_t)serial,
                                                           .team.ref = ref});
}

uint32_t references_number_module(void *context, const struct arena_module *found, const char *path)
{
    struct watched_process *process = context;
    references_report_modules(process);
    ARENA_EACH (const struct arena_module, module, &process->arena, process->modules_seen, 0)
        if (module->bias == found->bias && module->build_id_bytes == found->build_id_bytes &&
            (found->build_id_bytes > 0 || (module->copy && module->end == found->end)) &&
            memcmp(module->build_id, found->build_id, found->build_id_bytes) == 0)
            return module->number;
    // The agent numbers upward from 1.
    if (process->own_modules >= CODE_MOST_MODULES / 2)
        return CODE_NO_MODULE;
    struct arena_module module = *found;
    module.number = CODE_MOST_MODULES - process->own_modules++;
    send_module(process, &module, path);
    return module.number;
}

static void send_python_line(void *context, const struct python_line *line)
{
    struct watched_process *process = context;
    stream_emit(process->context->stream,
                &(struct record){.type = RECORD_PYTHON_LINE,
                                 .process = process->number,
                                 .strings = {line->function, line->file},
                                 .python_line = {.code = line->code,
                                                 .first_line = line->first_line,
                                                 .line = line->line}});
}

void references_report_python(struct watched_process *process)
{
    if (process->shared->python.module)
        remote_process_read_python(process->remote, process->shared->python, send_python_line);
    arena_ref head = process->shared->python_lines;
    ARENA_EACH (const struct arena_python_line, line, &process->arena, head,
                process->python_lines_seen) {
        SCOPED(free_pointer) char *function = arena_string(&process->arena, line->function);
        SCOPED(free_pointer) char *file = arena_string(&process->arena, line->file);
        send_python_line(process, &(struct python_line){line->code, function, file,
                                                        line->first_line, line->line});
    }
    process->python_lines_seen = head;
}
