// The labels of a sample whose part of work is PART_SPINNING: which loop it was in.
#pragma once

#include "profile/work_parts.h"

struct spin_loop {
    const char *file;     // Where the loop reads what it waits for; "" if unknown.
    int32_t line;         // 0 if unknown.
    bool takes_lock;      // It tries to take a lock, rather than waiting for a value.
    const char *variable; // "" if unknown.
};

// `labels` is the index of labels.h.
void sample_set_spin_loop(struct profile *profile, struct index *labels, struct sample_row *sample,
                          const struct spin_loop *loop);
// Fails if the sample is not spinning. The strings are the profile's.
bool sample_spin_loop(const struct profile *profile, const struct sample_row *sample,
                      struct spin_loop *ret);
