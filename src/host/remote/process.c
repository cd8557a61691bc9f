#include "host/remote/process.h"

#include "base/keyed.h"
#include "base/memory.h"
#include "base/vector.h"
#include "host/remote/frame_size.h"
#include "host/remote/peek.h"
#include "host/stat_field.h"
#include "host/system_file.h"
#include "unwind/unwind.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

enum {
    CODE_WINDOW_BYTES = 128, // Enough to recognise any stub around a pc.
    STACK_WINDOW_BYTES = 4096,
    STACK_WINDOW_STEP = 256,
    // Reading the list of mappings is slow, so code outside any module is remembered for a while.
    WALKS_PER_RETRY = 256,
    UNKNOWN_CODE_SHIFT = 21,
};

struct known_module {
    struct remote_module *module;
    uint64_t checked_in; // The last walk in which it was seen to be still loaded.
};

struct remote_python {
    struct python_layout layout;
    struct python_cache cache;
    struct interpreted_stack stack;
    void (*announce)(void *context, const struct python_line *line);
    KEYED(uint64_t) states; // As last found, by thread.
};

struct remote_process {
    pid_t pid;
    remote_numbering *numbering;
    void *context;
    VECTOR(struct known_module) modules;
    struct unwind_cache *cache;
    struct index measured_frames; // By code_ref.
    VECTOR(struct frame_shape) shapes;
    struct remote_python *python; // NULL unless Python's frames are read.
    uint64_t first_sp;
    uint64_t walks;
    uint64_t unknown_code, unknown_until;
};

struct remote_walk {
    struct remote_process *process;
    pid_t tid;
    uint8_t code[CODE_WINDOW_BYTES];
    uint64_t window_address;
    size_t window_size;
    uint8_t window[STACK_WINDOW_BYTES];
};

struct remote_process *remote_process_create(pid_t pid, remote_numbering *numbering, void *context)
{
    struct remote_process *process = memory_zeroed(1, sizeof *process);
    *process = (struct remote_process){.pid = pid, .numbering = numbering, .context = context};
    return process;
}

void remote_process_destroy(struct remote_process *process)
{
    if (!process)
        return;
    VECTOR_EACH (known, &process->modules)
        remote_module_destroy(known->module);
    vector_deinit(&process->modules);
    index_deinit(&process->measured_frames);
    vector_deinit(&process->shapes);
    if (process->python)
        KEYED_DEINIT(&process->python->states);
    free(process->python);
    free(process->cache);
    free(process);
}

static pid_t remote_process_id(const struct remote_process *process)
{
    return process->pid;
}

static const struct remote_module *find_known(const struct remote_walk *walk, uint64_t pc)
{
    struct remote_process *process = walk->process;
    for (size_t i = process->modules.count; i-- > 0;) {
        struct known_module *known = &process->modules.items[i];
        if (pc < known->module->load.start || pc >= known->module->load.end)
            continue;
        if (known->checked_in == process->walks ||
            remote_module_is_loaded(known->module, walk->tid)) {
            known->checked_in = process->walks;
            return known->module;
        }
        remote_module_destroy(known->module);
        *known = process->modules.items[--process->modules.count];
    }
    return NULL;
}

static const struct remote_module *find_new(const struct remote_walk *walk, uint64_t pc)
{
    struct remote_process *process = walk->process;
    if (pc >> UNKNOWN_CODE_SHIFT == process->unknown_code &&
        process->walks < process->unknown_until)
        return NULL;
    struct remote_module *module = remote_module_create(walk->tid, pc);
    if (!module) {
        process->unknown_code = pc >> UNKNOWN_CODE_SHIFT;
        process->unknown_until = process->walks + WALKS_PER_RETRY;
        return NULL;
    }
    module->load.number = process->numbering(process->context, &module->load, module->path);
    VECTOR_PUSH(&process->modules, (struct known_module){module, process->walks});
    return module;
}

static bool describe_module(struct remote_walk *walk, const struct remote_module *module,
                            uint64_t pc, struct unwind_module *found)
{
    if (!module)
        return false;
    const struct arena_module *load = &module->load;
    *found =
        (struct unwind_module){load->number, load->start, load->end, load->bias, module->tables};
    // A stub is always where a walk enters its module.
    uint64_t from = pc - LESSER(pc - load->start, (uint64_t)CODE_WINDOW_BYTES / 2);
    size_t size = peek_some(walk->tid, from, walk->code, sizeof walk->code);
    found->tables.code = (struct unwind_bytes){walk->code, from - load->bias, size};
    return true;
}

static bool find_known_module(void *walk, uint64_t pc, struct unwind_module *found)
{
    return describe_module(walk, find_known(walk, pc), pc, found);
}

static bool find_module(void *walk, uint64_t pc, struct unwind_module *found)
{
    const struct remote_module *known = find_known(walk, pc);
    return describe_module(walk, known ? known : find_new(walk, pc), pc, found);
}

static bool peek_python(void *context, uint64_t address, void *into, size_t size)
{
    const struct remote_walk *walk = context;
    return peek_all(walk->tid, address, into, size);
}

static void announce_python(void *context, const struct python_line *line)
{
    const struct remote_walk *walk = context;
    walk->process->python->announce(walk->process->context, line);
}

static void read_python_stack(void *context, struct interpreted_stack *stack)
{
    struct remote_walk *walk = context;
    struct remote_python *python = walk->process->python;
    const struct python_reader reader = {&python->layout, &python->cache, peek_python,
                                         announce_python, walk};
    uint64_t *state = KEYED_AT(&python->states, (uint64_t)walk->tid);
    struct python_thread thread = python_find_thread(&reader, *state, (uint64_t)walk->tid);
    *state = thread.state;
    stack->count = python_read_frames(&reader, thread, stack->frames);
}

void remote_process_read_python(struct remote_process *process, struct arena_python python,
                                void (*announce)(void *context, const struct python_line *line))
{
    struct python_layout layout;
    struct remote_walk walk = {.process = process, .tid = process->pid};
    if (process->python || !python_layout_init(&layout, python.version, python.runtime,
                                               python.code_type, peek_python, &walk))
        return;
    process->python = memory_zeroed(1, sizeof *process->python);
    process->python->layout = layout;
    process->python->announce = announce;
    process->python->stack.interpreter = (struct unwind_range){python.start, python.end};
    process->python->stack.read = read_python_stack;
}

static bool read_word(void *context, uint64_t address, uint64_t *word)
{
    struct remote_walk *walk = context;
    if (address - walk->window_address >= walk->window_size) {
        walk->window_address = address - address % STACK_WINDOW_STEP;
        walk->window_size =
            peek_some(walk->tid, walk->window_address, walk->window, sizeof walk->window);
        if (walk->window_size == 0)
            return false;
    }
    memcpy(word, walk->window + (address - walk->window_address), sizeof *word);
    return true;
}

static uint64_t read_first_sp(pid_t tid)
{
    char text[1024] = "";
    system_file_read(text, sizeof text, "/proc/%d/stat", tid);
    return stat_field(text, STAT_FIRST_SP) & ~15ULL;
}

// Supplies the frame pointer that a walk lacked at its last frame, so that it can go on from there.
static bool restore_frame_pointer(const struct remote_walk *walk, code_ref code,
                                  struct unwind_registers *registers)
{
    struct remote_process *process = walk->process;
    const struct remote_module *module = find_known(walk, registers->pc - 1);
    if (!module || code_ref_module(code) == CODE_NO_MODULE || registers->known >> UNWIND_FP & 1)
        return false;
    bool added;
    int32_t at = index_add(&process->measured_frames, &code, sizeof code, &added);
    if (added)
        VECTOR_PUSH(&process->shapes, frame_shape_at(module, walk->tid, code_ref_address(code)));
    if (!frame_pointer_of(&process->shapes.items[at], walk->tid, registers->value[UNWIND_SP],
                          &registers->value[UNWIND_FP]))
        return false;
    registers->pc = module->load.bias + code_ref_address(code);
    registers->known |= 1ULL << UNWIND_FP;
    return true;
}

static void walk_stack(struct remote_walk *walk, struct unwind_registers *registers,
                       struct remote_stack *stack)
{
    struct remote_process *process = walk->process;
    if (process->walks++ == 0) {
        process->cache = memory_zeroed(1, sizeof *process->cache);
        process->first_sp = read_first_sp(walk->tid);
    }
    // A read from outside cannot fault, so the true limits are not needed. Calling the part above
    // sp a signal stack lets a signal frame lead to a lower address, once.
    uint64_t sp = registers->value[UNWIND_SP];
    struct unwind_target target = {
        .stack = {0, UINT64_MAX},
        .signal_stack = {sp - LESSER(sp, (uint64_t)STACK_WINDOW_STEP), UINT64_MAX},
        .first_sp = process->first_sp,
        .find_module = find_module,
        .find_known = find_known_module,
        .interpreted = process->python ? &process->python->stack : NULL,
        .read_word = read_word,
        .context = walk};
    if (target.interpreted)
        target.interpreted->is_read = false;
    struct unwind_result result =
        unwind_stack(&target, registers, process->cache, stack->frames, STACK_MOST_FRAMES);
    uint32_t inner = result.count - 1;
    if (result.end == UNWIND_NO_REGISTER && inner < STACK_MOST_FRAMES / 2 &&
        restore_frame_pointer(walk, stack->frames[inner], registers)) {
        result = unwind_stack(&target, registers, process->cache, stack->frames + inner,
                              STACK_MOST_FRAMES - inner);
        result.count += inner;
    }
    stack->count = result.count;
    stack->complete = result.end == UNWIND_COMPLETE;
    if (!stack->complete)
        stack->count =
            unwind_add_interpreted(&target, stack->frames, stack->count, STACK_MOST_FRAMES);
}

void remote_process_walk(struct remote_process *process, pid_t tid,
                         struct unwind_registers *registers, struct remote_stack *stack)
{
    walk_stack(&(struct remote_walk){.process = process, .tid = tid}, registers, stack);
}

// Reads the stacks of a process's blocked threads from outside, without interrupting them.

// "running", or the system call's number (-1 in a page fault), its arguments, sp and pc.
struct call_text {
    char text[256];
};

static enum remote_outcome failure(void)
{
    return errno == EPERM || errno == EACCES ? REMOTE_FORBIDDEN : REMOTE_NOT_BLOCKED;
}

static bool read_call(int file, struct call_text *call)
{
    *call = (struct call_text){0};
    return pread(file, call->text, sizeof call->text - 1, 0) >= 0;
}

static bool parse_call(const struct call_text *call, struct unwind_registers *registers)
{
    char *rest;
    long number = strtol(call->text, &rest, 10);
    uint64_t sp = 0, pc = 0;
    while (*rest == ' ') {
        sp = pc;
        pc = strtoull(rest + 1, &rest, 16);
    }
    // In a system call the pc is already past the instruction that made it.
    unwind_registers_from_sp(registers, sp, pc - (number >= 0));
    return sp != 0 && pc != 0;
}

static bool is_still_in(int file, const struct call_text *call)
{
    struct call_text now;
    return read_call(file, &now) && strcmp(call->text, now.text) == 0;
}

enum remote_outcome remote_blocked_stack(struct remote_process *process, pid_t tid,
                                         struct remote_stack *stack)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/syscall", remote_process_id(process), tid);
    SCOPED(close_descriptor) int file = open(path, O_RDONLY | O_CLOEXEC);
    struct call_text before;
    if (file < 0 || !read_call(file, &before))
        return failure();
    struct unwind_registers registers;
    if (!parse_call(&before, &registers))
        return REMOTE_NOT_BLOCKED;
    // A block may be shorter than a walk, so the walk follows a copy of the stack's top that is
    // checked at once. Only a deeper walk needs the thread to stay.
    struct remote_walk walk = {.process = process, .tid = tid};
    uint64_t first_word;
    read_word(&walk, registers.value[UNWIND_SP] & ~(uint64_t)(sizeof first_word - 1), &first_word);
    uint64_t copied_from = walk.window_address;
    if (!is_still_in(file, &before))
        return REMOTE_NOT_BLOCKED;
    walk_stack(&walk, &registers, stack);
    bool is_of_copy =
        walk.window_address == copied_from && !(process->python && process->python->stack.is_read);
    bool holds = is_of_copy || is_still_in(file, &before);
    return holds ? REMOTE_TAKEN : REMOTE_NOT_BLOCKED;
}
