// Reads from a sample's stack and instruction why its thread was in the kernel, and which service
// of a library it was using. The answers become the sample's labels, along with its part of work.
//
// Only names that libraries export are relied on, so a stripped C library will do. Everything comes
// from the profile's own rows, so a profile from before there were labels can be given them too.
#pragma once

#include "profile/work_parts.h"

// Identifier and name. Profiles store the name.
#define KERNEL_CAUSES(X)      \
    X(PAGE_FAULT, page_fault) \
    X(MAP, map)               \
    X(UNMAP, unmap)           \
    X(FUTEX, futex)           \
    X(YIELD, yield)           \
    X(CLOCK, clock)           \
    X(IO, io)                 \
    X(SYSTEM_CALL, system_call)

// `stream` is input and output without conversion. `other` is any library that was found at a lock.
#define LIBRARY_SERVICES(X)     \
    X(ALLOCATE, allocate)       \
    X(RELEASE, release)         \
    X(RANDOM, random)           \
    X(FORMAT, format)           \
    X(PARSE, parse)             \
    X(STREAM, stream)           \
    X(PYTHON_LOCK, python_lock) \
    X(OTHER, other)

#define AS_CAUSE(id, name) KERNEL_##id,
#define AS_SERVICE(id, name) SERVICE_##id,
enum kernel_cause { KERNEL_NONE, KERNEL_CAUSES(AS_CAUSE) KERNEL_CAUSE_COUNT };
enum library_service { SERVICE_NONE, LIBRARY_SERVICES(AS_SERVICE) SERVICE_COUNT };
#undef AS_CAUSE
#undef AS_SERVICE

// Call once the profile has its instructions. `labels` is the index of labels.h.
void samples_label_causes(struct profile *profile, struct index *labels);

enum kernel_cause sample_kernel_cause(const struct profile *profile,
                                      const struct sample_row *sample);
enum library_service sample_service(const struct profile *profile, const struct sample_row *sample);
// The function through which the program asked for the service; NULL if the sample has none.
const char *sample_library_call(const struct profile *profile, const struct sample_row *sample);
