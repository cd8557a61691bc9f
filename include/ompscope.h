/* Lets a C or C++ program name its phases and pause ompscope's sampling.
 *
 * There is no library to link. When the program is not being recorded, each call returns at once
 * and changes nothing. Copy this file into your project if that is easier than finding it.
 */
#ifndef OMPSCOPE_H
#define OMPSCOPE_H

#ifdef __linux__
#include <errno.h>
#include <string.h>

/* The C library refuses these requests to confstr, and ompscope's agent answers them. */
#ifdef __cplusplus
extern "C"
#endif
    size_t
    ompscope_confstr_(int request, const char *text, size_t length) __asm__("confstr");

static __inline__ void ompscope_mark_(int kind, const char *name)
{
    int saved_errno = errno;
    ompscope_confstr_(0x6f6d7000 + kind, name, name ? strlen(name) : 0);
    errno = saved_errno;
}
#else
#define ompscope_mark_(kind, name) ((void)(name))
#endif

/* Phases may nest and repeat. Each concerns the whole process, whichever thread marks it. */
static __inline__ void ompscope_phase_begin(const char *name)
{
    ompscope_mark_(0, name);
}

/* Ends the innermost phase. */
static __inline__ void ompscope_phase_end(void)
{
    ompscope_mark_(1, "");
}

/* No thread is sampled from a pause until the next resume. */
static __inline__ void ompscope_pause(void)
{
    ompscope_mark_(2, "");
}

static __inline__ void ompscope_resume(void)
{
    ompscope_mark_(3, "");
}

#endif
