#include "record/watch/references.h"

#include "base/memory.h"
#include "base/text.h"
#include "record/watch/arena_reading.h"

#include <string.h>

static void send_module(struct watched_process *process, const struct arena_module *module,
                        const char *path)
{
    // A path through /proc, as the agent's may be, means nothing once the run is over.
    SCOPED(free_pointer)
    char *lasting = text_starts_with(path, "/proc/") ? realpath(path, NULL) : NULL;
    stream_emit(process->context->stream, &(struct record){.type = RECORD_MODULE,
                                                           .process = process->number,
                                                           .strings = {lasting ? lasting : path},
                                                           .module = *module});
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
            found->build_id_bytes > 0 &&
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
