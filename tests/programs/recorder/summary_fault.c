// Preloaded into the recorder, this breaks its summary, which starts by asking whether standard
// error is a terminal. From then on FAULT is "crash", "kill" or "memory".
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *__libc_calloc(size_t count, size_t size);

static bool exhausted;

int isatty(int descriptor)
{
    if (descriptor != STDERR_FILENO)
        return 0;
    const char *fault = getenv("FAULT");
    exhausted = strcmp(fault, "memory") == 0;
    if (!exhausted)
        raise(strcmp(fault, "crash") == 0 ? SIGSEGV : SIGKILL);
    return 0;
}

void *calloc(size_t count, size_t size)
{
    return exhausted ? NULL : __libc_calloc(count, size);
}
