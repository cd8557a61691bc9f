#include "agent/callers/python.h"

#include "agent/modules/loaded.h"
#include "agent/modules/registry.h"
#include "agent/process/kernel.h"
#include "agent/process/list.h"
#include "agent/process/text.h"
#include "unwind/python.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/uio.h>

// A program that compiles code over and over can have any number of lines.
enum { BUCKETS = 4096, MOST_LINES = 100000 };

struct listed_line {
    struct arena_python_line shared;
    struct listed_line *next_in_bucket;
    char names[];
};

struct unwind_range python_interpreter;

static struct arena_python found;
static struct python_layout layout;
static struct python_cache cache;
static long seccomp_mode;      // When the agent started.
static _Atomic bool is_proven; // A checked reading has found frames, so the layout is right.
static struct listed_line *_Atomic buckets[BUCKETS];
static _Atomic uint32_t line_count;

// A thread's `python_state` if it was looked for in vain. It is 0 before the first look.
enum { NOT_FOUND = 1 };

static bool peek(void *tid, uint64_t address, void *into, size_t size)
{
    struct iovec local = {into, size}, remote = {(void *)address, size};
    return KERNEL(process_vm_readv, (long)tid, &local, 1L, &remote, 1L, 0L) == (long)size;
}

// A code_ref means the same in every process, so a fork child need not list its parent's again.
static void list_line(void *unused, const struct python_line *line)
{
    (void)unused;
    struct listed_line *_Atomic *bucket = &buckets[line->code / 2 % BUCKETS];
    for (const struct listed_line *known = *bucket; known; known = known->next_in_bucket)
        if (known->shared.code == line->code)
            return;
    size_t size = sizeof(struct listed_line) + strlen(line->function) + strlen(line->file) + 2;
    struct listed_line *entry = line_count < MOST_LINES ? agent_allocate(size) : NULL;
    if (!entry)
        return;
    line_count++;
    char *file = text_put(entry->names, line->function) + 1;
    text_put(file, line->file);
    entry->shared = (struct arena_python_line){.code = line->code,
                                               .first_line = line->first_line,
                                               .line = line->line,
                                               .function = agent_ref(entry->names),
                                               .file = agent_ref(file)};
    list_push(&agent.process->python_lines, entry, &entry->shared.next);
    entry->next_in_bucket = *bucket;
    while (!atomic_compare_exchange_weak(bucket, &entry->next_in_bucket, entry)) {
    }
}

// Starting.

static bool is_named_python(const char *path)
{
    const char *name = path;
    for (; *path; path++)
        name = *path == '/' ? path + 1 : name;
    return text_after(name, "python") || text_after(name, "libpython");
}

// A program that embeds Python may hold the copies of its variables that the process uses. One that
// has all of it linked in has its own code in the same file, which is then no mere interpreter.
static bool note_symbols(const struct loaded_file *module, void *unused)
{
    (void)unused;
    const uint64_t *version = loaded_function(module, "Py_Version", NULL);
    found.version = found.version ? found.version : version ? *version : 0;
    if (!found.runtime)
        found.runtime = (uintptr_t)loaded_function(module, "_PyRuntime", NULL);
    if (!found.code_type)
        found.code_type = (uintptr_t)loaded_function(module, "PyCode_Type", NULL);
    if (!loaded_function(module, "_PyEval_EvalFrameDefault", NULL))
        return false;
    const char *path = *module->name ? module->name : agent_record(agent.process->executable);
    found.version = found.version ? found.version : 1;
    found.start = module->start;
    found.end = module->end;
    return path && is_named_python(path);
}

// A seccomp filter may kill for a call that it does not know. Under one that was there from the
// start, the timer trigger is the user's way to ask for the usual calls alone.
static bool can_peek(void)
{
    uint64_t word;
    seccomp_mode = KERNEL(prctl, PR_GET_SECCOMP);
    return (seccomp_mode <= 0 || agent.session->trigger == TRIGGER_PERF) &&
           peek((void *)(long)agent.process->pid, found.runtime, &word, sizeof word);
}

void python_start(void)
{
    if (!agent.process->forked) {
        if (!loaded_each(note_symbols, NULL))
            found = (struct arena_python){0};
        if (found.version > 1 && can_peek() &&
            python_layout_init(&layout, found.version, found.runtime, found.code_type, peek,
                               (void *)(long)agent.process->pid))
            python_interpreter = (struct unwind_range){found.start, found.end};
    }
    const struct unwind_module *module = python_is_read() ? registry_find(found.start) : NULL;
    found.module = module ? module->number : 0;
    agent.process->python = found;
}

// Reading.

static uint32_t read_checked(struct agent_thread *self, struct interpreted_frame *frames)
{
    if (KERNEL(prctl, PR_GET_SECCOMP) != seccomp_mode)
        return 0;
    long tid = self->shared.tid;
    const struct python_reader reader = {&layout, &cache, peek, list_line, (void *)tid};
    uint64_t likely = self->python_state == NOT_FOUND ? 0 : self->python_state;
    struct python_thread thread = python_find_thread(&reader, likely, (uint64_t)tid);
    self->python_state = thread.state ? thread.state : NOT_FOUND;
    uint32_t count = python_read_frames(&reader, thread, frames);
    if (count > 0 && !is_proven)
        is_proven = true;
    return count;
}

void python_read_stack(void *unused, struct interpreted_stack *stack)
{
    (void)unused;
    if (agent_thread)
        stack->count = read_checked(agent_thread, stack->frames);
}

// The first thread's state is part of _PyRuntime.
static uint32_t read_at_fork(struct agent_thread *self, bool search,
                             struct interpreted_frame *frames)
{
    const struct python_reader reader = {&layout, &cache, NULL, list_line, NULL};
    uint64_t state = self->python_state;
    if (is_proven && state >= found.start && state < found.end) {
        struct python_thread thread =
            python_check_thread(&reader, state, (uint64_t)self->shared.tid);
        if (thread.state)
            return python_read_frames(&reader, thread, frames);
    }
    return search || state != NOT_FOUND ? read_checked(self, frames) : 0;
}

uint32_t python_callers(struct agent_thread *self, bool search, code_ref *calls, uint32_t capacity)
{
    struct interpreted_frame frames[UNWIND_MOST_INTERPRETED];
    uint32_t frame_count = read_at_fork(self, search, frames), count = 0;
    for (int with_installed = 0; with_installed <= 1 && count == 0; with_installed++)
        for (uint32_t at = 0; at < frame_count && count < capacity; at++)
            if (frames[at].code != CODE_REF_GAP &&
                (with_installed || !python_code_is_installed(frames[at].code)))
                calls[count++] = frames[at].code;
    return count;
}
