// Lays the profile's samples on loops. This needs no registers, so it serves `recover` and sampling
// from outside too.
#include "base/text.h"
#include "model/loops/survey.h"
#include "model/naming/rows.h"
#include "protocol/arena.h"

// Of the run's time in `work`.
static const double LEAST_FUNCTION_SHARE = 0.002;

struct stack_time {
    row_id region, thread, stack;
    double all_s, user_s;
    int64_t samples;
};

typedef KEYED(struct stack_time) stack_times;

static void sum_samples(struct loop_survey *survey, stack_times *times)
{
    const struct profile *profile = survey->build->profile;
    VECTOR_EACH (sample, &profile->samples) {
        if (sample->state != STATE_WORK || sample->kind == SAMPLE_EVENT || sample->stack == NO_ID)
            continue;
        row_id region = profile->sites.items[sample->site].region;
        struct stack_time *time = KEYED_AT(times, region, sample->thread, sample->stack);
        time->region = region;
        time->thread = sample->thread;
        time->stack = sample->stack;
        time->all_s += sample->weight;
        time->user_s += sample->kind == SAMPLE_USER ? sample->weight : 0;
        time->samples += sample->kind == SAMPLE_USER ? sample->count : 0;
        survey->all_s += sample->weight;
    }
}

static void decode_hot_functions(struct loop_survey *survey)
{
    struct build *build = survey->build;
    VECTOR_EACH (function, &build->own_functions) {
        struct naming_address start = {function->module, function->start};
        struct machine_code *code = decoding_code_at(build, start, LEAST_FUNCTION_SHARE);
        if (code)
            *KEYED_AT(&survey->functions, start.module, start.address) =
                (struct surveyed_function){.module = start.module, .code = code};
    }
}

struct sample_point survey_point(const struct loop_survey *survey, struct naming_address code)
{
    struct sample_point nowhere = {NO_ID, NO_ID};
    if (code.module == NO_ID)
        return nowhere;
    struct extent extent =
        binary_extent(binary_of(survey->build->naming, code.module), code.address);
    int32_t function = KEYED_FIND(&survey->functions, code.module, extent.start);
    if (function == INDEX_ABSENT)
        return nowhere;
    int32_t position = machine_code_find(survey->functions.items[function].code, code.address);
    return position == FLOW_NONE ? nowhere : (struct sample_point){function, position};
}

int32_t loop_line_of(struct naming *naming, const struct loop_row *loop, struct naming_address code)
{
    for (row_id id = frame_row_at(naming, code); id != NO_ID;) {
        const struct frame_row *frame = &naming->profile->frames.items[id];
        if (frame->function == loop->function && frame->file == loop->file)
            return frame->line;
        id = frame->inlined_into;
    }
    return 0;
}

struct function_frames {
    struct naming *naming;
    const struct surveyed_function *function;
    row_id *frames; // Of each instruction; NO_ID until asked for.
};

static int32_t frame_of_instruction(void *context, int32_t position)
{
    const struct function_frames *known = context;
    uint64_t address = known->function->code->instructions.items[position].address;
    if (known->frames[position] == NO_ID)
        known->frames[position] =
            frame_row_at(known->naming, (struct naming_address){known->function->module, address});
    return known->frames[position];
}

static struct loop_frame describe_frame(void *context, int32_t id)
{
    const struct function_frames *known = context;
    const struct frame_row *frame = &known->naming->profile->frames.items[id];
    return (struct loop_frame){frame->file, frame->line, frame->inlined_into};
}

static const struct outline *outline_of(void *context, int32_t file)
{
    return naming_outline(((const struct function_frames *)context)->naming, file);
}

static struct loop_place place_of(struct loop_survey *survey, int32_t id, int32_t loop)
{
    struct surveyed_function *function = &survey->functions.items[id];
    if (!function->places) {
        SCOPED(free_pointer) row_id *frames = build_no_ids(function->code->instructions.count);
        struct function_frames known = {survey->build->naming, function, frames};
        struct loop_sources sources = {&known, frame_of_instruction, describe_frame, outline_of};
        function->places = loop_places(&function->code->graph, &sources);
    }
    return function->places[loop];
}

// Without lines, nothing shows that two loops are copies of one.
static int32_t joined_for(struct loop_survey *survey, row_id region, int32_t function, int32_t loop)
{
    struct loop_place place = place_of(survey, function, loop);
    const struct frame_row *frame = &survey->build->profile->frames.items[place.frame];
    struct joined_loop *joined =
        KEYED_AT(&survey->joined, region, function, frame->inlined_into, frame->file,
                 place.lines.first ? place.lines.first : -1 - loop);
    if (joined->row.copies++ == 0) {
        joined->row = (struct loop_row){.site = region,
                                        .function = frame->function,
                                        .file = frame->file,
                                        .line = place.lines.first,
                                        .last_line = place.lines.last,
                                        .copies = 1,
                                        .callee = ""};
        joined->hottest = joined->id = NO_ID;
    }
    return POSITION_IN(&survey->joined, joined);
}

static int32_t copy_for(struct loop_survey *survey, row_id region, int32_t function, int32_t loop)
{
    if (loop == FLOW_NONE)
        return NO_ID;
    int32_t known = KEYED_FIND(&survey->copies, region, function, loop);
    if (known != INDEX_ABSENT)
        return known;
    const struct machine_code *code = survey->functions.items[function].code;
    struct loop_copy copy = {
        .function = function,
        .loop = loop,
        .outer = copy_for(survey, region, function, code->graph.loops.items[loop].outer),
        .is_scalar = loop_vector_bits(code, loop) == 0,
    };
    copy.joined = joined_for(survey, region, function, loop);
    *KEYED_AT(&survey->copies, region, function, loop) = copy;
    return (int32_t)survey->copies.count - 1;
}

static struct loop_thread_row *thread_part(struct loop_survey *survey, int32_t joined,
                                           row_id thread)
{
    struct joined_thread *part = KEYED_AT(&survey->threads, joined, thread);
    part->joined = joined;
    part->row.thread = thread;
    return &part->row;
}

static void add_own_time(struct loop_survey *survey, int32_t id, int32_t position,
                         const struct stack_time *time)
{
    const struct loop_copy *copy = &survey->copies.items[id];
    struct machine_code *code = survey_code(survey, copy);
    struct loop_row *row = &survey->joined.items[copy->joined].row;
    row->samples += time->samples;
    row->self_s += time->user_s;
    row->scalar_s += copy->is_scalar ? time->user_s : 0;
    thread_part(survey, copy->joined, time->thread)->self_s += time->user_s;
    int32_t followed = machine_code_followed(code, position);
    if (followed == FLOW_NONE)
        return;
    const struct instruction *instruction = &code->instructions.items[followed];
    *KEYED_AT(&survey->follows_s, id, followed) += time->user_s;
    if (instruction->effects.atomic)
        row->atomic_s += time->user_s;
    else if (instruction->effects.divides)
        row->divide_s += time->user_s;
    else if (instruction->memory_count && !instruction->memory[0].is_in_file &&
             !machine_code_values(code)->of_instruction[followed].is_in_frame[0])
        row->memory_s += time->user_s;
}

static bool is_mathematical(const struct profile *profile, row_id location)
{
    row_id module = profile->locations.items[location].module;
    const char *name = module == NO_ID ? "" : profile->modules.items[module].name;
    return text_starts_with(name, "libm.so") || text_starts_with(name, "libmvec.so");
}

// The name that the program calls it by, where that is known: a library picks one of its variants.
static const char *callee_name(struct loop_survey *survey, const struct loop_copy *copy,
                               int32_t call, row_id callee)
{
    struct profile *profile = survey->build->profile;
    const struct surveyed_function *function = &survey->functions.items[copy->function];
    const char *symbol = binary_callee(binary_of(survey->build->naming, function->module),
                                       &function->code->instructions.items[call]);
    if (!symbol)
        return function_at(profile, callee)->name;
    SCOPED(free_pointer) char *name = symbol_readable(symbol);
    return pool_string(&profile->pool, name);
}

static void add_call_time(struct loop_survey *survey, int32_t id, int32_t call, row_id callee,
                          const struct stack_time *time)
{
    const struct profile *profile = survey->build->profile;
    const struct loop_copy *copy = &survey->copies.items[id];
    struct joined_loop *joined = &survey->joined.items[copy->joined];
    joined->row.call_s += time->all_s;
    joined->row.math_call_s += is_mathematical(profile, callee) ? time->all_s : 0;
    int32_t function = POSITION_IN(&profile->functions, function_at(profile, callee));
    double *callee_s = KEYED_AT(&survey->callees_s, copy->joined, function);
    bool was_heaviest = *callee_s > 0 && *callee_s == joined->callee_s;
    *callee_s += time->all_s;
    if (*callee_s > joined->callee_s) {
        joined->callee_s = *callee_s;
        if (!was_heaviest)
            joined->row.callee = callee_name(survey, copy, call, callee);
    }
}

// `stamp` is the stack's own, so that a loop counts it once even under recursion.
static void add_total_time(struct loop_survey *survey, int32_t id, const struct stack_time *time,
                           size_t stamp)
{
    for (; id != NO_ID; id = survey->copies.items[id].outer) {
        struct loop_copy *copy = &survey->copies.items[id];
        struct joined_loop *joined = &survey->joined.items[copy->joined];
        if (copy->counted != stamp) {
            copy->total_s += time->all_s;
            copy->total_samples += time->samples;
        }
        if (joined->counted != stamp) {
            joined->row.total_s += time->all_s;
            thread_part(survey, copy->joined, time->thread)->total_s += time->all_s;
            copy->lead_s += time->all_s;
            if (joined->hottest == NO_ID ||
                copy->lead_s > survey->copies.items[joined->hottest].lead_s)
                joined->hottest = id;
        }
        copy->counted = joined->counted = stamp;
    }
}

// A region's stacks go on into the code that opened it, whose loops are not the region's.
static void add_stack(struct loop_survey *survey, const struct sample_point *points,
                      const struct stack_time *time, size_t stamp)
{
    const struct profile *profile = survey->build->profile;
    bool is_serial = profile->sites.items[time->region].kind == SITE_SERIAL, is_inside = false;
    row_id callee = NO_ID;
    for (row_id id = time->stack; id != NO_ID; id = profile->stacks.items[id].caller) {
        row_id location = profile->stacks.items[id].location;
        if (is_inside && !is_serial && function_at(profile, location)->in_runtime)
            return;
        is_inside |= decoding_is_own(profile, location);
        struct sample_point point = points[location];
        const struct machine_code *code =
            point.function == NO_ID ? NULL : survey->functions.items[point.function].code;
        int32_t copy = code ? copy_for(survey, time->region, point.function,
                                       flow_loop_at(&code->graph, point.position))
                            : NO_ID;
        if (copy != NO_ID && callee == NO_ID)
            add_own_time(survey, copy, point.position, time);
        else if (copy != NO_ID &&
                 survey->joined.items[survey->copies.items[copy].joined].counted != stamp)
            add_call_time(survey, copy, point.position, callee, time);
        add_total_time(survey, copy, time, stamp);
        callee = location;
    }
}

void survey_times(struct loop_survey *survey)
{
    const struct profile *profile = survey->build->profile;
    stack_times times = {0};
    sum_samples(survey, &times);
    decode_hot_functions(survey);
    SCOPED(free_pointer)
    struct sample_point *points = memory_zeroed(profile->locations.count, sizeof *points);
    VECTOR_EACH (location, &profile->locations)
        points[POSITION_IN(&profile->locations, location)] =
            survey_point(survey, (struct naming_address){location->module, location->address});
    VECTOR_EACH (time, &times)
        add_stack(survey, points, time, POSITION_IN(&times, time) + 1);
    KEYED_DEINIT(&times);
}
