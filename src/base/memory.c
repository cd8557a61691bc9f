#include "base/memory.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum { LEAST_HUGE = 4 << 20, MOST_RESERVE = 4 << 20, LEAST_RESERVE = 64 << 10 };

static struct exhaustion_plan exhaustion = {.exit_status = EXIT_FAILURE};
static pid_t planning_process;

void memory_plan_for_exhaustion(struct exhaustion_plan plan)
{
    exhaustion = plan;
    planning_process = getpid();
}

void memory_exhausted(void)
{
    if (exhaustion.wind_up && planning_process == getpid())
        _exit(exhaustion.wind_up(exhaustion.context));
    fputs("ompscope: out of memory; see `ulimit -d` and `ulimit -v`\n", stderr);
    _exit(exhaustion.exit_status);
}

// Every limit on allocation counts such a mapping, though its pages are never touched.
static void *map_untouched(size_t bytes)
{
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

bool memory_is_available(size_t bytes)
{
    void *trial = map_untouched(bytes);
    return trial && munmap(trial, bytes) == 0;
}

// A reserve matters most where memory is too short for a whole one. It begins with its own size.
void *memory_reserve(void)
{
    for (size_t bytes = MOST_RESERVE; bytes >= LEAST_RESERVE; bytes /= 2) {
        size_t *reserve = map_untouched(bytes);
        if (reserve) {
            *reserve = bytes;
            return reserve;
        }
    }
    return NULL;
}

void memory_release_reserve(void **reserve)
{
    if (*reserve)
        munmap(*reserve, *(size_t *)*reserve);
}

static void *checked(void *memory)
{
    if (!memory)
        memory_exhausted();
    return memory;
}

// Faulting a large profile in by small pages takes a quarter of a view's time.
static void *on_huge_pages(void *memory, size_t size)
{
    if (size < LEAST_HUGE)
        return memory;
    // Advice for only a part would split the mapping, which realloc could then no longer move.
    size_t lead = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)memory - lead, lead + size, MADV_HUGEPAGE);
    return memory;
}

void *memory_zeroed(size_t count, size_t size)
{
    return on_huge_pages(checked(calloc(GREATER(count, 1), GREATER(size, 1))), count * size);
}

void *memory_resize(void *memory, size_t count, size_t size)
{
    return on_huge_pages(checked(reallocarray(memory, GREATER(count, 1), GREATER(size, 1))),
                         count * size);
}

char *string_copy(const char *text)
{
    return checked(strdup(text));
}

char *string_vformat(const char *format, va_list arguments)
{
    char *text = NULL;
    return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *string_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = string_vformat(format, arguments);
    va_end(arguments);
    return text;
}
