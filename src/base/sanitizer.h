// Tells AddressSanitizer which parts of an allocation are in use, so that it reports an id that is
// NO_ID or out of range even where the address is allocated. Does nothing in other builds.
#pragma once

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define SANITIZED
#endif
#endif

#ifdef SANITIZED
#include <sanitizer/asan_interface.h>

// The forbidden room before an array, which is larger than any row.
#define SANITIZER_GUARD_BYTES 512
#define sanitizer_forbid ASAN_POISON_MEMORY_REGION
#define sanitizer_allow ASAN_UNPOISON_MEMORY_REGION
#else
#define SANITIZER_GUARD_BYTES 0
#define sanitizer_forbid(start, bytes) ((void)0)
#define sanitizer_allow(start, bytes) ((void)0)
#endif
