// Labels on samples: pairs of a key and a value, such as the cause of a sample's kernel time.
//
// A sample names a set of labels by one id, and equal sets have equal ids. So a new key needs no
// change to the format, and thinning and merging keep samples with different labels apart. NO_ID is
// the empty set.
#pragma once

#include "base/index.h"
#include "profile/profile.h"

// Each distinct set can multiply the rows of samples. Once a profile has this many rows of labels,
// a label that would need a new one gets the value LABEL_OTHER instead.
enum { PROFILE_MOST_LABELS = 4096 };
#define LABEL_OTHER "[other]"

// Returns `set` with this label, in place of any with the same key. All of a profile's sets must be
// made with the same `index`, which starts zeroed. The strings are copied.
row_id labels_with(struct profile *profile, struct index *index, row_id set, const char *key,
                   const char *value);
// Returns NULL if the set has no such key.
const char *labels_find(const struct profile *profile, row_id set, const char *key);
