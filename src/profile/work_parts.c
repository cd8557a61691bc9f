#include "profile/work_parts.h"

#include "protocol/arena.h"

#include <string.h>

#define AS_INFO(id, name, title, meaning) [PART_##id] = {#name, title, meaning},
const struct work_part_info work_parts[WORK_PART_COUNT] = {WORK_PARTS(AS_INFO)};

enum work_part sample_work_part(const struct profile *profile, const struct sample_row *sample)
{
    const char *name = labels_find(profile, sample->labels, LABEL_WORK_PART);
    for (enum work_part part = 0; name && part < WORK_PART_COUNT; part++)
        if (strcmp(name, work_parts[part].name) == 0)
            return part;
    if (sample->kind == SAMPLE_BLOCKED)
        return PART_BLOCKED;
    return sample->kind == SAMPLE_KERNEL ? PART_KERNEL : PART_COMPUTING;
}

void sample_set_work_part(struct profile *profile, struct index *labels, struct sample_row *sample,
                          enum work_part part)
{
    sample->labels =
        labels_with(profile, labels, sample->labels, LABEL_WORK_PART, work_parts[part].name);
}
