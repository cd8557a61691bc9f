#include "host/remote/blocked.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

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

enum remote_outcome remote_blocked_stack(struct remote_process *process, pid_t tid,
                                         struct remote_stack *stack)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%d/syscall", remote_process_id(process), tid);
    SCOPED(close_descriptor) int file = open(path, O_RDONLY | O_CLOEXEC);
    struct call_text before, after;
    if (file < 0 || !read_call(file, &before))
        return failure();
    struct unwind_registers registers;
    if (!parse_call(&before, &registers))
        return REMOTE_NOT_BLOCKED;
    remote_process_walk(process, tid, &registers, stack);
    bool stayed = read_call(file, &after) && strcmp(before.text, after.text) == 0;
    return stayed ? REMOTE_TAKEN : REMOTE_NOT_BLOCKED;
}
