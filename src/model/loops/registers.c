// Lays the register samples on the loops, and notes which of them meet subnormal numbers.
#include "model/loops/survey.h"

static bool has_subnormal_operand(const struct instruction *instruction,
                                  const struct arch_registers *registers)
{
    uint32_t subnormal = instruction->element_bytes == sizeof(float) ? registers->subnormal_floats
                                                                     : registers->subnormal_doubles;
    return instruction->flops &&
           subnormal & (instruction->reads.vector | instruction->writes.vector);
}

// A register's unused elements and small integers can look subnormal, so the thread's flags must
// show that some operation has met one.
static bool is_at_subnormal(const struct machine_code *code, int32_t position,
                            const struct arch_registers *registers)
{
    if (!(registers->float_status & ARCH_SUBNORMAL_FLAGS) ||
        registers->float_status & ARCH_FLUSH_FLAGS)
        return false;
    int32_t followed = machine_code_followed(code, position);
    return has_subnormal_operand(&code->instructions.items[position], registers) ||
           (followed != FLOW_NONE &&
            has_subnormal_operand(&code->instructions.items[followed], registers));
}

static void note_subnormals(struct loop_survey *survey, const struct loop_copy *copy,
                            const struct register_sample *sample, int32_t position)
{
    bool is_subnormal = is_at_subnormal(survey_code(survey, copy), position, sample->registers);
    struct joined_loop *joined = &survey->joined.items[copy->joined];
    joined->seen_s += sample->weight_s;
    joined->seen_subnormal_s += is_subnormal * sample->weight_s;
    int32_t part = KEYED_FIND(&survey->threads, copy->joined, sample->thread);
    if (part != INDEX_ABSENT) {
        survey->threads.items[part].seen_s += sample->weight_s;
        survey->threads.items[part].seen_subnormal_s += is_subnormal * sample->weight_s;
    }
}

void survey_registers(struct loop_survey *survey)
{
    const struct build *build = survey->build;
    survey->samples = register_samples_build(build);
    survey->points = memory_zeroed(survey->samples.count, sizeof *survey->points);
    VECTOR_EACH (sample, &survey->samples) {
        int32_t number = POSITION_IN(&survey->samples, sample);
        struct sample_point point =
            survey_point(survey, build_address(build, sample->process, sample->code));
        survey->points[number] = point;
        if (point.function == NO_ID || sample->is_second)
            continue;
        const struct machine_code *code = survey->functions.items[point.function].code;
        int32_t id = KEYED_FIND(&survey->copies, build->profile->sites.items[sample->site].region,
                                point.function, flow_loop_at(&code->graph, point.position));
        if (id != INDEX_ABSENT)
            note_subnormals(survey, &survey->copies.items[id], sample, point.position);
        for (; id != NO_ID; id = survey->copies.items[id].outer)
            VECTOR_PUSH(&survey->copies.items[id].register_samples, number);
    }
}
