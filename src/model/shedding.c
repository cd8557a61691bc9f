#include "model/shedding.h"

#include "base/units.h"
#include "model/state.h"

#include <string.h>

enum {
    INDEX_ENTRY_BYTES = 48, // An index's cost for each key, beside its copy of the key.
    CHECK_STEP_BYTES = 256 << 10,
    // Reading symbols and writing the file take about this much, however small the model is.
    FINISHING_BYTES = 8 << 20,
    // Decoding the hot functions and following their registers takes up to about this much more.
    DECODING_BYTES = 24 << 20,
};

// Of the parts that grow with the number of samples.
static size_t detail_bytes(const struct model *model)
{
    const struct sample_store *samples = &model->samples;
    return samples->stacks.frames.count * (2 * sizeof(struct raw_frame) + INDEX_ENTRY_BYTES) +
           (samples->settled.count + samples->waiting.count) *
               (sizeof(struct sample_sum) + sizeof(struct sample_sum_key) + INDEX_ENTRY_BYTES) +
           model->intervals.run_count * sizeof(struct snapshot_run);
}

static void shed(struct model *model, enum shed_level level, const char *consequence)
{
    if (model->shedding.level >= level)
        return;
    model->shedding.level = level;
    double elapsed_s =
        (double)ticks_between(model->first_clock.nanoseconds, model->last_clock.nanoseconds) / 1e9;
    SCOPED(free_pointer)
    char *message = string_format("memory ran short %s into the run, so %s. The times of regions "
                                  "and waits are whole. Raise `ulimit -d` or `ulimit -v`, or lower "
                                  "--rate",
                                  SECONDS_TEXT(elapsed_s), consequence);
    model_warn(model, NO_ID, WARNING_MEMORY_SHORT, message);
}

void shedding_update(struct model *model)
{
    size_t bytes = detail_bytes(model);
    if (bytes < model->shedding.checked_bytes + CHECK_STEP_BYTES)
        return;
    model->shedding.checked_bytes = bytes;
    // Making the profile's rows takes up to twice the model's size again. Callers go well before
    // that is in danger, so that samples seldom have to.
    size_t needed = 2 * bytes + FINISHING_BYTES;
    if (memory_is_available(2 * needed))
        return;
    shed(model, SHED_CALLERS,
         "later samples may lack their callers and the timeline is coarser: functions' self times "
         "hold, but their totals read too low");
    if (!memory_is_available(needed))
        shed(model, SHED_SAMPLES, "later samples were dropped");
}

bool shedding_allows_decoding(struct model *model)
{
    if (memory_is_available(2 * detail_bytes(model) + FINISHING_BYTES + DECODING_BYTES))
        return true;
    if (model_is_whole(model))
        model_warn(model, NO_ID, WARNING_MEMORY_SHORT,
                   "memory was too short to examine loops and sharing. Raise `ulimit -d` or "
                   "`ulimit -v`");
    return false;
}

bool model_is_whole(const struct model *model)
{
    return model->shedding.level == SHED_NOTHING;
}

bool model_shed_detail(const struct profile *profile)
{
    VECTOR_EACH (warning, &profile->warnings)
        if (warning_has_code(WARNING_MEMORY_SHORT, warning->code))
            return true;
    return false;
}
