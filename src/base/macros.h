// Small language helpers that every folder uses.
#pragma once

#define SCOPED(release) __attribute__((cleanup(release)))
#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define CACHE_ALIGNED __attribute__((aligned(64)))
#define ALWAYS_INLINE inline __attribute__((always_inline))
// Marks a symbol as not exported. On a declaration, it lets each use bypass the global offset
// table.
#define INTERNAL __attribute__((visibility("hidden")))
#define PREVENT_TAIL_CALL() __asm__ volatile("")
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
// The three-way result that qsort expects.
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))
