#include "profile/spin_loops.h"

#include "base/memory.h"

#include <string.h>

#define LABEL_FILE "spin_file"
#define LABEL_LINE "spin_line"
#define LABEL_AWAITS "spin_for"
#define LABEL_VARIABLE "spin_variable"

void sample_set_spin_loop(struct profile *profile, struct index *labels, struct sample_row *sample,
                          const struct spin_loop *loop)
{
    SCOPED(free_pointer) char *line = string_format("%d", loop->line);
    const char *const pairs[][2] = {{LABEL_FILE, loop->file},
                                    {LABEL_LINE, line},
                                    {LABEL_AWAITS, loop->takes_lock ? "lock" : "value"},
                                    {LABEL_VARIABLE, loop->variable}};
    sample_set_work_part(profile, labels, sample, PART_SPINNING);
    for (size_t at = 0; at < COUNT_OF(pairs); at++)
        if (*pairs[at][1])
            sample->labels =
                labels_with(profile, labels, sample->labels, pairs[at][0], pairs[at][1]);
}

static const char *label_of(const struct profile *profile, const struct sample_row *sample,
                            const char *key)
{
    const char *value = labels_find(profile, sample->labels, key);
    return value ? value : "";
}

bool sample_spin_loop(const struct profile *profile, const struct sample_row *sample,
                      struct spin_loop *ret)
{
    if (sample_work_part(profile, sample) != PART_SPINNING)
        return false;
    *ret = (struct spin_loop){
        .file = label_of(profile, sample, LABEL_FILE),
        .line = (int32_t)strtol(label_of(profile, sample, LABEL_LINE), NULL, 10),
        .takes_lock = strcmp(label_of(profile, sample, LABEL_AWAITS), "lock") == 0,
        .variable = label_of(profile, sample, LABEL_VARIABLE)};
    return true;
}
