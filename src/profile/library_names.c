#include "profile/library_names.h"

#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

// The first pattern that matches counts. They are fnmatch's, with the extensions of the Korn shell.
static const struct {
    const char *pattern;
    struct library_function function;
} patterns[] = {
    {"?(tc_|je_|mi_)@(malloc|calloc|realloc|reallocarray|memalign|posix_memalign|aligned_alloc|"
     "valloc|new|newarray)",
     {.service = SERVICE_ALLOCATE}},
    {"operator new*", {.service = SERVICE_ALLOCATE}},
    {"?(tc_|je_|mi_)@(free|cfree|delete|deletearray)?(_sized)", {.service = SERVICE_RELEASE}},
    {"operator delete*", {.service = SERVICE_RELEASE}},

    {"@(rand|random|srand|srandom|gfortran_rand|gfortran_irand)", {.service = SERVICE_RANDOM}},
    {"@(PyGILState_@(Ensure|Release)|PyEval_@(Restore|Save|Acquire|Release)Thread|take_gil|drop_"
     "gil)",
     {.service = SERVICE_PYTHON_LOCK}},

    {"?(v)?(f|s|sn|as|d)printf?(_chk|_internal)", {.service = SERVICE_FORMAT}},
    {"gfortran_@(st_write*|transfer_*_write)", {.service = SERVICE_FORMAT}},
    {"FortranAio@(Output*|Begin*@(List|Formatted)Output)", {.service = SERVICE_FORMAT}},
    {"std::*ostream*::@(_M_insert|operator<<)*", {.service = SERVICE_FORMAT}},
    {"@(?(v)?(f|s)scanf|strto@(d|f|ld|l|ll|ul|ull)|ato@(f|i|l))", {.service = SERVICE_PARSE}},
    {"gfortran_@(st_read*|transfer_*)", {.service = SERVICE_PARSE}},
    {"FortranAio@(Input*|Begin*@(List|Formatted)Input)", {.service = SERVICE_PARSE}},
    {"std::*istream*::@(_M_extract|operator>>)*", {.service = SERVICE_PARSE}},
    {"@(?(f)@(getc|putc|gets|puts)|getchar|putchar|fread|fwrite|fflush|getline|getdelim|"
     "flockfile|funlockfile|fopen?(64)|fclose)",
     {.service = SERVICE_STREAM, .cause = KERNEL_IO}},
    {"std::@(__ostream_insert*|endl*|?(basic_)[io]stream*::@(put|write|flush|get|read))",
     {.service = SERVICE_STREAM, .cause = KERNEL_IO}},

    {"lll_lock_*", {.cause = KERNEL_FUTEX, .waits_for_lock = true}},
    {"@(futex*|?(new_)sem_*|pthread_@(mutex|cond|rwlock|barrier)_*)", {.cause = KERNEL_FUTEX}},
    {"sched_yield", {.cause = KERNEL_YIELD}},
    {"@(clock|clock_gettime*|gettimeofday|time|times|getrusage)", {.cause = KERNEL_CLOCK}},
    {"@(munmap|madvise)", {.cause = KERNEL_UNMAP}},
    {"@(mmap?(64)|mremap|mprotect|brk|sbrk)", {.cause = KERNEL_MAP}},
    {"@(?(p)@(read|write)?(v)|open?(at)|close|lseek|?(f|l)stat?(at)|fsync|fdatasync|ftruncate|"
     "send*|recv*)?(64)?(_nocancel)",
     {.cause = KERNEL_IO}},
};

// glibc has several names for each function, such as __GI___libc_write for write.
static const char *plain_name(const char *name)
{
    static const char *const prefixes[] = {"GI_", "libc_", "IO_new_", "IO_", "isoc99_", "isoc23_"};
    name += strspn(name, "_");
    for (size_t at = 0; at < COUNT_OF(prefixes); at++) {
        if (text_starts_with(name, prefixes[at]))
            name += strlen(prefixes[at]);
        name += strspn(name, "_");
    }
    return name;
}

struct library_function library_function_named(const char *name)
{
    name = plain_name(name);
    // A stub is named for its function, as in "malloc@plt".
    SCOPED(free_pointer) char *plain = string_format("%.*s", (int)strcspn(name, "@"), name);
    for (size_t at = 0; at < COUNT_OF(patterns); at++)
        if (fnmatch(patterns[at].pattern, plain, FNM_EXTMATCH) == 0)
            return patterns[at].function;
    return (struct library_function){0};
}
