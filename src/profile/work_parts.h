// The parts into which the state `work` is divided, and which of them a sample shows.
//
// The ledger knows only that a thread was outside the OpenMP runtime. What it did there is read
// from its samples when the profile is built, and kept as their labels. A sample with no label has
// the part that its kind suggests. docs/work.md explains the parts to users.
#pragma once

#include "profile/labels.h"

// Identifier, name, title in a list of losses, and meaning. Profiles store the name.
#define WORK_PARTS(X)                                                                              \
    X(COMPUTING, computing, "computing", "running the program's own code, and none of the others") \
    X(KERNEL, kernel, "kernel", "in system calls and page faults")                                 \
    X(BLOCKED, blocked, "blocked", "asleep outside OpenMP, as for input or a child process")       \
    X(SPINNING, spinning, "spinning", "in a loop of the program's that waits for another thread")  \
    X(LIBRARY_LOCK, library_lock, "library locks",                                                 \
      "taking or waiting for a lock inside a library")                                             \
    X(CONTENDED, contended, "contended data", "at cache lines that other threads write")           \
    X(ALLOCATOR, allocator, "allocator", "in malloc, free and their like")

#define AS_ENUM(id, ...) PART_##id,
enum work_part { WORK_PARTS(AS_ENUM) WORK_PART_COUNT };
#undef AS_ENUM

struct work_part_info {
    const char *name, *title, *meaning;
};

extern const struct work_part_info work_parts[WORK_PART_COUNT];

#define LABEL_WORK_PART "work_part"

// For a sample of time in the state `work`. A blocked sample is PART_BLOCKED or PART_LIBRARY_LOCK.
enum work_part sample_work_part(const struct profile *profile, const struct sample_row *sample);
// `labels` is the index of labels.h.
void sample_set_work_part(struct profile *profile, struct index *labels, struct sample_row *sample,
                          enum work_part part);
