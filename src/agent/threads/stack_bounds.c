#include "agent/threads/stack_bounds.h"

#include "agent/process/kernel.h"
#include "base/macros.h"

#include <sys/auxv.h>
#include <sys/resource.h>

// The kernel keeps at least this much free below the first stack, whose limit may yet be raised.
#define LEAST_FIRST_STACK (128ULL << 20)
#define MOST_FIRST_STACK (64ULL << 30)

enum { LEAST_PAGE_BYTES = 4096 };

extern void *__libc_stack_end;

size_t stack_bytes_of(const pthread_attr_t *attributes)
{
    pthread_attr_t defaults;
    if (!attributes) {
        pthread_attr_init(&defaults);
        attributes = &defaults;
    }
    size_t bytes = 0;
    pthread_attr_getstacksize(attributes, &bytes);
    return bytes;
}

static struct unwind_range first_stack(void)
{
    struct rlimit limit = {0};
    KERNEL(getrlimit, RLIMIT_STACK, &limit);
    uint64_t bytes = LESSER(GREATER(limit.rlim_cur, LEAST_FIRST_STACK), MOST_FIRST_STACK);
    // The kernel puts its random bytes above the first frame.
    uint64_t high = getauxval(AT_RANDOM);
    return (struct unwind_range){high - LESSER(bytes, high), high};
}

// glibc puts a thread's descriptor at the top of its stack, whoever allocated that.
struct unwind_range stack_bounds(size_t bytes)
{
    if (bytes == 0 && KERNEL(gettid) == KERNEL(getpid))
        return first_stack();
    uint64_t high =
        ((uintptr_t)pthread_self() + LEAST_PAGE_BYTES - 1) & -(uint64_t)LEAST_PAGE_BYTES;
    bytes = bytes ? bytes : stack_bytes_of(NULL);
    return (struct unwind_range){high - LESSER(bytes, high), high};
}

uint64_t stack_first_pointer(struct unwind_range stack)
{
    uint64_t first = (uintptr_t)__libc_stack_end & ~15ULL;
    return first > stack.low && first < stack.high ? first : 0;
}
