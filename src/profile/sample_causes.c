#include "profile/sample_causes.h"

#include "base/text.h"
#include "profile/generated_code.h"
#include "profile/library_names.h"
#include "protocol/arena.h"

#include <string.h>

#define LABEL_KERNEL_CAUSE "kernel_cause"
#define LABEL_SERVICE "service"
#define LABEL_LIBRARY_CALL "library_call"

#define AS_CAUSE(id, name) [KERNEL_##id] = #name,
#define AS_SERVICE(id, name) [SERVICE_##id] = #name,
static const char *const cause_names[KERNEL_CAUSE_COUNT] = {KERNEL_CAUSES(AS_CAUSE)};
static const char *const service_names[SERVICE_COUNT] = {LIBRARY_SERVICES(AS_SERVICE)};

// What a stack's frames say, from the outermost to one of them.
struct library_use {
    enum library_service service; // The outermost, since printf's malloc is part of printing.
    const char *call;             // The function of that service.
    const char *entry;            // The first system function since the program's last frame.
    enum kernel_cause cause;      // The innermost since then.
    bool waits_for_lock;
};

struct cause_reader {
    struct profile *profile;
    struct index *labels;
    struct index name_index;
    VECTOR(struct library_function) names;
    struct library_use *uses; // By stack row.
};

static void cause_reader_deinit(struct cause_reader *reader)
{
    index_deinit(&reader->name_index);
    vector_deinit(&reader->names);
    free(reader->uses);
}

static struct library_function look_up(struct cause_reader *reader, const char *name)
{
    bool added;
    int32_t at = index_add_string(&reader->name_index, name, &added);
    if (added)
        VECTOR_PUSH(&reader->names, library_function_named(name));
    return reader->names.items[at];
}

static const struct location_row *location_of(const struct profile *profile, row_id stack)
{
    return &profile->locations.items[profile->stacks.items[stack].location];
}

static const struct function_row *function_of(const struct profile *profile, row_id stack)
{
    return function_at(profile, profile->stacks.items[stack].location);
}

static enum module_kind module_kind_of(const struct profile *profile, row_id stack)
{
    row_id module = location_of(profile, stack)->module;
    return module == NO_ID ? MODULE_USER : (enum module_kind)profile->modules.items[module].kind;
}

static int compare_with_instruction(const void *key, const void *element)
{
    const struct location_row *location = key;
    const struct instruction_row *row = element;
    if (location->module != row->module)
        return ORDER(location->module, row->module);
    if (location->address < row->address)
        return -1;
    return (uint64_t)location->address - (uint64_t)row->address >= (uint64_t)row->size;
}

// NULL if it was not stored.
static const struct instruction_row *instruction_of(const struct profile *profile, row_id stack)
{
    if (!profile->instructions.count)
        return NULL;
    return bsearch(location_of(profile, stack), profile->instructions.items,
                   profile->instructions.count, sizeof *profile->instructions.items,
                   compare_with_instruction);
}

// A thread is interrupted after the instruction that took the time, or at one that starts again.
static bool is_at_or_after(const struct profile *profile, const struct instruction_row *row,
                           bool (*is_wanted)(const struct instruction_row *))
{
    return row && (is_wanted(row) || (row > profile->instructions.items && is_wanted(row - 1) &&
                                      row->address - row[-1].size == row[-1].address));
}

static bool is_system_call(const struct instruction_row *row)
{
    return text_starts_with(row->text, "syscall") || text_starts_with(row->text, "svc");
}

static bool is_atomic(const struct instruction_row *row)
{
    return row->traits & INSTRUCTION_ATOMIC;
}

// A function that ends in a jump leaves no frame, and the one that it jumps to may have no name.
// The instruction that called it still has the name.
static const char *called_name(const struct profile *profile, row_id stack)
{
    row_id caller = profile->stacks.items[stack].caller;
    bool enters_library =
        caller != NO_ID && module_kind_of(profile, caller) == MODULE_USER &&
        location_of(profile, caller)->module != location_of(profile, stack)->module;
    const struct instruction_row *call = enters_library ? instruction_of(profile, caller) : NULL;
    return call && *call->target_name ? call->target_name : function_of(profile, stack)->name;
}

// A program may replace the allocator, or have Python's source. Any other function with source is
// its own, whatever its name.
static bool is_librarys(const struct profile *profile, row_id stack, enum library_service service)
{
    return module_kind_of(profile, stack) != MODULE_USER ||
           function_of(profile, stack)->file == NO_ID || service == SERVICE_ALLOCATE ||
           service == SERVICE_RELEASE || service == SERVICE_PYTHON_LOCK;
}

// The interpreter also takes its lock in functions that it does not export. That is its only timed
// wait for a condition.
static bool is_pythons_wait(const struct profile *profile, row_id stack)
{
    row_id caller = profile->stacks.items[stack].caller;
    row_id module = caller == NO_ID ? NO_ID : location_of(profile, caller)->module;
    if (module == NO_ID || !strstr(function_of(profile, stack)->name, "pthread_cond_timedwait"))
        return false;
    return module_is_interpreter(&profile->modules.items[module]);
}

static void read_frame(struct cause_reader *reader, row_id stack, struct library_use *use)
{
    const struct profile *profile = reader->profile;
    const char *name = called_name(profile, stack);
    struct library_function function = look_up(reader, name);
    if (!is_librarys(profile, stack, function.service))
        function = (struct library_function){0};
    if (is_pythons_wait(profile, stack))
        function.service = SERVICE_PYTHON_LOCK;
    if (!use->service && function.service) {
        use->service = function.service;
        use->call = name;
    }

    enum module_kind kind = module_kind_of(profile, stack);
    if (kind == MODULE_USER || kind == MODULE_RUNTIME || kind == MODULE_MPI)
        *use = (struct library_use){.service = use->service, .call = use->call};
    else if (kind == MODULE_SYSTEM && !use->entry &&
             !module_is_interpreter(&profile->modules.items[location_of(profile, stack)->module]))
        use->entry = name;
    use->cause = function.cause ? function.cause : use->cause;
    use->waits_for_lock |= function.waits_for_lock;
}

static void read_stacks(struct cause_reader *reader)
{
    const struct profile *profile = reader->profile;
    for (row_id stack = 0; (size_t)stack < profile->stacks.count; stack++) {
        row_id caller = profile->stacks.items[stack].caller;
        if (caller != NO_ID)
            reader->uses[stack] = reader->uses[caller];
        read_frame(reader, stack, &reader->uses[stack]);
    }
}

// A sample in user mode right after a system call has the cost of entering and leaving the kernel.
// A tick that finds the kernel at an instruction with no access to memory has found an interrupt.
static enum kernel_cause cause_of(const struct profile *profile, const struct sample_row *sample,
                                  const struct library_use *use)
{
    // Without the instruction, a page fault cannot be told from a system call.
    if (function_of(profile, sample->stack)->kind == FUNCTION_MARKER)
        return KERNEL_NONE;
    const struct instruction_row *row = instruction_of(profile, sample->stack);
    bool in_kernel = sample->kind == SAMPLE_KERNEL;
    bool in_call = row ? is_at_or_after(profile, row, is_system_call) : in_kernel && use->cause;
    if (in_call && sample->kind != SAMPLE_BLOCKED) {
        if (use->cause == KERNEL_MAP && use->service == SERVICE_RELEASE)
            return KERNEL_UNMAP;
        return use->cause ? use->cause : KERNEL_SYSTEM_CALL;
    }
    bool may_fault = !row || row->traits & (INSTRUCTION_LOADS | INSTRUCTION_STORES);
    return in_kernel && may_fault ? KERNEL_PAGE_FAULT : KERNEL_NONE;
}

// An allocator's atomic instructions are mostly on an arena of the thread's own, so only its waits
// count. A thread's own mutexes and semaphores are not a library's.
static bool is_at_lock(const struct profile *profile, const struct sample_row *sample,
                       const struct library_use *use)
{
    bool waits = use->waits_for_lock || (use->service && use->cause == KERNEL_FUTEX);
    switch (use->service) {
    case SERVICE_NONE:
        return waits && use->entry && library_function_named(use->entry).cause != KERNEL_FUTEX;
    case SERVICE_PYTHON_LOCK:
        return true;
    case SERVICE_ALLOCATE:
    case SERVICE_RELEASE:
        return waits;
    default:
        return waits ||
               (sample->kind == SAMPLE_USER &&
                is_at_or_after(profile, instruction_of(profile, sample->stack), is_atomic));
    }
}

static void add_label(struct cause_reader *reader, struct sample_row *sample, const char *key,
                      const char *value)
{
    if (value)
        sample->labels = labels_with(reader->profile, reader->labels, sample->labels, key, value);
}

static void label_sample(struct cause_reader *reader, struct sample_row *sample)
{
    struct profile *profile = reader->profile;
    struct library_use use = reader->uses[sample->stack];
    enum kernel_cause cause = cause_of(profile, sample, &use);
    // The C library exports a function for each system call, except for those of its locks.
    if (cause == KERNEL_SYSTEM_CALL && use.service &&
        function_of(profile, sample->stack)->kind == FUNCTION_UNNAMED)
        cause = use.cause = KERNEL_FUTEX;
    bool at_lock = is_at_lock(profile, sample, &use);
    if (at_lock && !use.service)
        use = (struct library_use){.service = SERVICE_OTHER, .call = use.entry};
    add_label(reader, sample, LABEL_KERNEL_CAUSE, cause_names[cause]);
    add_label(reader, sample, LABEL_SERVICE, service_names[use.service]);
    add_label(reader, sample, LABEL_LIBRARY_CALL, use.call);

    if (sample->state != STATE_WORK)
        return;
    if (at_lock)
        sample_set_work_part(profile, reader->labels, sample, PART_LIBRARY_LOCK);
    else if (sample->kind == SAMPLE_USER && cause)
        sample_set_work_part(profile, reader->labels, sample, PART_KERNEL);
    else if (sample->kind == SAMPLE_USER &&
             (use.service == SERVICE_ALLOCATE || use.service == SERVICE_RELEASE))
        sample_set_work_part(profile, reader->labels, sample, PART_ALLOCATOR);
}

void samples_label_causes(struct profile *profile, struct index *labels)
{
    SCOPED(cause_reader_deinit) struct cause_reader reader = {.profile = profile, .labels = labels};
    reader.uses = memory_zeroed(profile->stacks.count, sizeof *reader.uses);
    read_stacks(&reader);
    VECTOR_EACH (sample, &profile->samples)
        if (sample->stack != NO_ID && sample->kind != SAMPLE_EVENT)
            label_sample(&reader, sample);
}

// 0 for NULL, and for a word that a later release has added.
static int number_of(const char *word, const char *const *names, int count)
{
    for (int number = 1; word && number < count; number++)
        if (strcmp(word, names[number]) == 0)
            return number;
    return 0;
}

enum kernel_cause sample_kernel_cause(const struct profile *profile,
                                      const struct sample_row *sample)
{
    return number_of(labels_find(profile, sample->labels, LABEL_KERNEL_CAUSE), cause_names,
                     KERNEL_CAUSE_COUNT);
}

enum library_service sample_service(const struct profile *profile, const struct sample_row *sample)
{
    return number_of(labels_find(profile, sample->labels, LABEL_SERVICE), service_names,
                     SERVICE_COUNT);
}

const char *sample_library_call(const struct profile *profile, const struct sample_row *sample)
{
    return labels_find(profile, sample->labels, LABEL_LIBRARY_CALL);
}
