#include "record/watch/image.h"

#include "base/memory.h"
#include "base/text.h"
#include "host/command_line.h"
#include "record/watch/arena_reading.h"
#include "record/watch/references.h"
#include "record/watch/threads.h"

#include <string.h>

static void send_image(struct watched_image *image)
{
    struct image_record *info = &image->record;
    info->methods = image->shared->methods;
    info->event_cost = image->shared->event_cost;
    for (int trouble = 0; trouble < TROUBLE_COUNT; trouble++)
        info->troubles[trouble] = image->shared->troubles[trouble];
    if (!changes_note(&image->changes, 0, info, sizeof *info))
        return;
    // What a script passes to its other tools says little about performance, and may be secret.
    SCOPED(free_pointer) char *program = command_line_program(image->command);
    const char *command = image->typed || info->methods ? image->command : program;
    stream_emit(image->context->stream, &(struct record){.type = RECORD_IMAGE,
                                                         .image = image->number,
                                                         .strings = {command, image->executable},
                                                         .image_info = *info});
}

struct watched_image *image_create(struct watch_context *context, struct arena arena,
                                   uint32_t parent)
{
    struct watched_image *image = memory_zeroed(1, sizeof *image);
    struct arena_image *shared = (struct arena_image *)arena.base;
    image->context = context;
    image->number = ++context->stream->images;
    image->arena = arena;
    image->shared = shared;
    image->record.pid = shared->pid;
    image->record.parent = parent;
    image->record.began = shared->began;
    image->record.forked = untrusted_flag(&shared->forked);
    image->typed = parent == 0 && shared->parent_pid == getpid();
    image->command = arena_command(&arena, shared->command, shared->command_bytes);
    image->executable = arena_string(&arena, shared->executable);
    image->remote = remote_process_create(image->record.pid, references_number_module, image);
    send_image(image);
    return image;
}

static void report_marks(struct watched_image *image)
{
    arena_ref head = image->shared->marks;
    SCOPED(vector_deinit) VECTOR(const struct arena_mark *) fresh = {0};
    ARENA_EACH (const struct arena_mark, mark, &image->arena, head, image->marks_seen)
        VECTOR_PUSH(&fresh, mark);
    image->marks_seen = head;
    while (fresh.count > 0) {
        const struct arena_mark *mark = fresh.items[--fresh.count];
        SCOPED(free_pointer) char *name = arena_string(&image->arena, mark->name);
        stream_emit(image->context->stream, &(struct record){.type = RECORD_MARK,
                                                             .image = image->number,
                                                             .strings = {name},
                                                             .mark = *mark});
    }
}

void image_drain(struct watched_image *image)
{
    image->context->openmp_running |= image->shared->methods != 0;
    report_marks(image);
    threads_drain(image);
}

void image_report(struct watched_image *image)
{
    threads_report(image);
    send_image(image);
}

bool image_was_replaced(const struct watched_image *image)
{
    if (!image->shared->exec_began)
        return false;
    SCOPED(free_pointer) char *path = string_format("/proc/%d/maps", image->record.pid);
    SCOPED(close_file) FILE *maps = fopen(path, "re");
    SCOPED(free_pointer) char *line = NULL;
    size_t capacity = 0;
    bool readable = false;
    while (maps && getline(&line, &capacity, maps) > 0) {
        readable = true;
        if (strtoull(line, NULL, 16) == image->shared->base && strstr(line, "/memfd:"))
            return false;
    }
    return readable;
}

bool image_finish(struct watched_image *image, enum image_fate fate, uint64_t time)
{
    image_drain(image);
    uint64_t exited = image->shared->exited;
    uint64_t announced = exited ? exited : image->shared->exec_began;
    image->record.complete = announced != 0;
    if (!announced && fate != IMAGE_OUTLIVES)
        announced = threads_quick_exit_time(image);
    image->end_announced = announced != 0;
    // Other threads go on for a moment after one has called exit.
    uint64_t last_sign = GREATER(image->record.began, threads_last_sign_of_life(image));
    bool time_is_end = !announced && fate != IMAGE_MISSED;
    image->record.ended = time_is_end ? time : LESSER(GREATER(announced, last_sign), time);
    if (fate == IMAGE_OUTLIVES && !exited)
        stream_warn(
            image->context->stream, image->number, "still_running",
            "process %d (%s) was still running when the program ended, and the profile covers "
            "it up to then; " KEEP_IN_FOREGROUND,
            image->record.pid, path_file_name(image->executable));
    threads_close(image);
    send_image(image);
    remote_process_destroy(image->remote);
    changes_deinit(&image->changes);
    free(image->command);
    free(image->executable);
    free(image);
    return exited != 0;
}
