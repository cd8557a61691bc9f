#include "record/watch/watched_process.h"

#include "base/memory.h"
#include "base/text.h"
#include "host/command_line.h"
#include "record/watch/arena_reading.h"
#include "record/watch/references.h"
#include "record/watch/threads.h"

#include <string.h>

static void send_process(struct watched_process *process)
{
    struct process_record *info = &process->record;
    info->methods = process->shared->methods;
    info->most_team_threads = process->shared->most_team_threads;
    info->python_version = (uint32_t)process->shared->python.version;
    info->python_module = process->shared->python.module;
    info->user_ns = process->shared->user_ns;
    info->event_cost = process->shared->event_cost;
    for (int trouble = 0; trouble < TROUBLE_COUNT; trouble++)
        info->troubles[trouble] = process->shared->troubles[trouble];
    if (!changes_note(&process->changes, 0, info, sizeof *info))
        return;
    // What a script passes to its other tools says little about performance, and may be secret.
    SCOPED(free_pointer) char *program = command_line_program(process->command);
    const char *command = process->typed || info->methods ? process->command : program;
    stream_emit(process->context->stream,
                &(struct record){.type = RECORD_PROCESS,
                                 .process = process->number,
                                 .strings = {command, process->executable},
                                 .process_info = *info});
}

struct watched_process *watched_process_create(struct watch_context *context, struct arena arena,
                                               uint32_t parent)
{
    struct watched_process *process = memory_zeroed(1, sizeof *process);
    struct arena_process *shared = (struct arena_process *)arena.base;
    process->context = context;
    process->number = ++context->stream->processes;
    process->arena = arena;
    process->shared = shared;
    process->record.pid = shared->pid;
    process->record.parent = parent;
    process->record.began = shared->began;
    process->record.forked = untrusted_flag(&shared->forked);
    process->typed = parent == 0 && shared->parent_pid == getpid();
    process->command = arena_command(&arena, shared->command, shared->command_bytes);
    process->executable = arena_string(&arena, shared->executable);
    process->remote = remote_process_create(process->record.pid, references_number_module, process);
    send_process(process);
    return process;
}

static void report_marks(struct watched_process *process)
{
    arena_ref head = process->shared->marks;
    SCOPED(vector_deinit) VECTOR(const struct arena_mark *) fresh = {0};
    ARENA_EACH (const struct arena_mark, mark, &process->arena, head, process->marks_seen)
        VECTOR_PUSH(&fresh, mark);
    process->marks_seen = head;
    while (fresh.count > 0) {
        const struct arena_mark *mark = fresh.items[--fresh.count];
        SCOPED(free_pointer) char *name = arena_string(&process->arena, mark->name);
        stream_emit(process->context->stream, &(struct record){.type = RECORD_MARK,
                                                               .process = process->number,
                                                               .strings = {name},
                                                               .mark = *mark});
    }
}

void watched_process_drain(struct watched_process *process)
{
    process->context->openmp_running |= process->shared->methods != 0;
    report_marks(process);
    threads_drain(process);
    references_report_python(process);
}

void watched_process_report(struct watched_process *process)
{
    threads_report(process);
    send_process(process);
}

bool watched_process_was_replaced(const struct watched_process *process)
{
    if (!process->shared->exec_began)
        return false;
    SCOPED(free_pointer) char *path = string_format("/proc/%d/maps", process->record.pid);
    SCOPED(close_file) FILE *maps = fopen(path, "re");
    SCOPED(free_pointer) char *line = NULL;
    size_t capacity = 0;
    bool readable = false;
    while (maps && getline(&line, &capacity, maps) > 0) {
        readable = true;
        if (strtoull(line, NULL, 16) == process->shared->base && strstr(line, "/memfd:"))
            return false;
    }
    return readable;
}

bool watched_process_finish(struct watched_process *process, enum process_fate fate, uint64_t time)
{
    watched_process_drain(process);
    uint64_t exited = process->shared->exited;
    uint64_t announced = exited ? exited : process->shared->exec_began;
    process->record.complete = announced != 0;
    if (!announced && fate != PROCESS_OUTLIVES)
        announced = threads_quick_exit_time(process);
    process->end_announced = announced != 0;
    // Other threads go on for a moment after one has called exit.
    uint64_t last_sign = GREATER(process->record.began, threads_last_sign_of_life(process));
    bool time_is_end = !announced && fate != PROCESS_MISSED;
    process->record.ended = time_is_end ? time : LESSER(GREATER(announced, last_sign), time);
    if (fate == PROCESS_OUTLIVES && !exited)
        stream_warn(
            process->context->stream, process->number, WARNING_STILL_RUNNING,
            "process %d (%s) was still running when the program ended, and the profile covers "
            "it up to then; " KEEP_IN_FOREGROUND,
            process->record.pid, path_file_name(process->executable));
    threads_close(process);
    send_process(process);
    remote_process_destroy(process->remote);
    changes_deinit(&process->changes);
    free(process->command);
    free(process->executable);
    free(process);
    return exited != 0;
}
