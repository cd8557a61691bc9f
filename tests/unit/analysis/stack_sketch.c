#include "stack_sketch.h"

#include "protocol/sites.h"
#include "support/unit.h"

#include <string.h>

static const struct {
    const char *prefix;
    enum module_kind module;
    enum function_kind function;
} kinds[] = {
    {"sys!", MODULE_SYSTEM, FUNCTION_NAMED},  {"rt!", MODULE_RUNTIME, FUNCTION_NAMED},
    {"agent!", MODULE_AGENT, FUNCTION_NAMED}, {"mark!", MODULE_USER, FUNCTION_MARKER},
    {"par!", MODULE_USER, FUNCTION_REGION},   {"task!", MODULE_USER, FUNCTION_TASK},
    {"", MODULE_USER, FUNCTION_NAMED},
};

void sketch_init(struct sketch *sketch, int threads)
{
    static const char *const modules[MODULE_KIND_COUNT] = {"app", "libc.so.6", "libgomp.so.1",
                                                           "agent", "libmpi.so.12"};
    struct profile *profile = profile_create();
    *sketch = (struct sketch){.profile = profile};
    VECTOR_PUSH(&profile->runs,
                (struct run_row){
                    .command = "app", .rank = -1, .elapsed_s = 10, .bucket_s = 1, .snapshot_s = 1});
    VECTOR_PUSH(&profile->processes, (struct process_row){.method = PROCESS_INTERPOSED});
    for (int at = 0; at < threads; at++)
        VECTOR_PUSH(
            &profile->threads,
            (struct thread_row){.tid = 100 + at, .name = "app", .in_team = true, .ended_s = 10});
    for (int kind = 0; kind < MODULE_KIND_COUNT; kind++)
        VECTOR_PUSH(
            &profile->modules,
            (struct module_row){.path = modules[kind], .name = modules[kind], .kind = kind});
    VECTOR_PUSH(&profile->files, (struct file_row){.path = "/src/app.c"});
    VECTOR_PUSH(&profile->sites, (struct site_row){.kind = SITE_SERIAL,
                                                   .function = "",
                                                   .file = NO_ID,
                                                   .location = NO_ID,
                                                   .context = NO_ID,
                                                   .same_as = NO_ID});
    VECTOR_PUSH(&profile->sites, (struct site_row){.kind = SITE_REGION,
                                                   .region = SKETCH_REGION_SITE,
                                                   .level = 1,
                                                   .function = "relax",
                                                   .line = 50,
                                                   .location = NO_ID,
                                                   .context = NO_ID,
                                                   .same_as = NO_ID});
}

static void forget_weights(struct sketch *sketch)
{
    query_deinit(&sketch->query);
    filter_destroy(sketch->filter);
}

void sketch_deinit(struct sketch *sketch)
{
    forget_weights(sketch);
    index_deinit(&sketch->functions);
    pool_deinit(&sketch->pool);
    profile_destroy(sketch->profile);
}

static row_id function_for(struct sketch *sketch, const char *text)
{
    bool added;
    row_id id = index_add_string(&sketch->functions, text, &added);
    size_t kind = 0;
    while (strncmp(text, kinds[kind].prefix, strlen(kinds[kind].prefix)) != 0)
        kind++;
    bool has_source = kinds[kind].module == MODULE_USER && kinds[kind].function != FUNCTION_MARKER;
    if (added)
        VECTOR_PUSH(&sketch->profile->functions,
                    (struct function_row){.module = kinds[kind].module,
                                          .name = text + strlen(kinds[kind].prefix),
                                          .symbol = "",
                                          .kind = kinds[kind].function,
                                          .file = has_source ? 0 : NO_ID,
                                          .line = kinds[kind].function == FUNCTION_NAMED ? 1 : 50});
    return id;
}

static row_id add_frame(struct sketch *sketch, row_id stack, char *text)
{
    struct profile *profile = sketch->profile;
    bool inlined = *text == '+';
    char *colon = strrchr(text, ':');
    int32_t line = colon ? (int32_t)strtol(colon + 1, NULL, 10) : 0;
    if (line)
        *colon = '\0';
    row_id function = function_for(sketch, text + inlined), frame = (row_id)profile->frames.count;
    VECTOR_PUSH(&profile->frames,
                (struct frame_row){function, profile->functions.items[function].file, line,
                                   inlined ? frame - 1 : NO_ID});
    if (inlined) {
        profile->locations.items[profile->locations.count - 1].frame = frame;
        return stack;
    }
    VECTOR_PUSH(&profile->locations, (struct location_row){.frame = frame});
    VECTOR_PUSH(&profile->stacks, (struct stack_row){stack, (row_id)profile->locations.count - 1});
    return (row_id)profile->stacks.count - 1;
}

struct sample_row *sketch_sample(struct sketch *sketch, const char *frames, double seconds)
{
    row_id stack = NO_ID;
    char *rest = pool_string(&sketch->pool, frames);
    for (char *frame; (frame = strsep(&rest, " "));)
        stack = add_frame(sketch, stack, frame);
    struct sample_row *sample = VECTOR_ADD(&sketch->profile->samples);
    *sample = (struct sample_row){.stack = stack,
                                  .kind = SAMPLE_USER,
                                  .event = NO_ID,
                                  .labels = NO_ID,
                                  .count = llround(100 * seconds),
                                  .weight = seconds};
    return sample;
}

void sketch_weigh(struct sketch *sketch, enum measure_kind kind, struct filter_options options)
{
    forget_weights(sketch);
    assert_null(filter_create(sketch->profile, &options, &sketch->filter));
    query_init(&sketch->query, sketch->filter);
    sketch->weights = *query_weights_by(&sketch->query, kind);
    sketch->tree = query_tree(&sketch->query);
}

struct code_total sketch_total(struct sketch *sketch, enum code_grouping grouping, const char *name)
{
    SCOPED(code_totals_deinit) struct code_totals totals;
    code_totals_init(&totals, &sketch->weights, grouping);
    VECTOR_EACH (row, &totals.rows)
        if (strcmp(row->name, name) == 0)
            return *row;
    return (struct code_total){0};
}

const char *sketch_first_stack(struct sketch *sketch)
{
    const char *text = "";
    for (int32_t node = sketch->weights.rows.items[0].node; node != NO_ID;
         node = sketch->tree->nodes.items[node].caller)
        text = pool_format(&sketch->pool, "%s%s%s", call_tree_function_at(sketch->tree, node)->name,
                           *text ? ";" : "", text);
    return text;
}
