#include "agent/process/kernel.h"

#include "base/arch.h"

#include <stdarg.h>

// As with libc's `syscall`, the arguments that were not passed are whatever was there.
long kernel_call(long number, ...)
{
    va_list rest;
    va_start(rest, number);
    long a = va_arg(rest, long), b = va_arg(rest, long), c = va_arg(rest, long);
    long d = va_arg(rest, long), e = va_arg(rest, long), f = va_arg(rest, long);
    va_end(rest);
    return arch_system_call(number, a, b, c, d, e, f);
}
