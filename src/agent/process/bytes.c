// The agent's private copies of the memory functions that its signal handler uses. A sanitizer
// replaces libc's with functions that must not be entered while they are running.
#include <stddef.h>
#include <stdint.h>

#define PRIVATE __attribute__((visibility("hidden")))

typedef uint64_t __attribute__((may_alias, aligned(1))) any_word;

// Keeps the compiler from turning a loop back into a call of the function that it is in.
#define OPAQUE(value) __asm__("" : "+r"(value))

PRIVATE void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
    size_t at = 0;
    for (; at + sizeof(any_word) <= size; at += sizeof(any_word)) {
        OPAQUE(at);
        *(any_word *)((char *)to + at) = *(const any_word *)((const char *)from + at);
    }
    for (; at < size; at++) {
        OPAQUE(at);
        ((char *)to)[at] = ((const char *)from)[at];
    }
    return to;
}

PRIVATE void *memset(void *to, int byte, size_t size)
{
    size_t at = 0;
    for (; at + sizeof(any_word) <= size; at += sizeof(any_word)) {
        OPAQUE(at);
        *(any_word *)((char *)to + at) = (uint8_t)byte * 0x0101010101010101ULL;
    }
    for (; at < size; at++) {
        OPAQUE(at);
        ((char *)to)[at] = (char)byte;
    }
    return to;
}

PRIVATE int memcmp(const void *a, const void *b, size_t size)
{
    int difference = 0;
    for (size_t at = 0; at < size && difference == 0; at++)
        difference = ((const uint8_t *)a)[at] - ((const uint8_t *)b)[at];
    return difference;
}

PRIVATE size_t strlen(const char *text)
{
    size_t length = 0;
    for (; text[length]; length++)
        OPAQUE(length);
    return length;
}
