#include "analysis/annotate/annotation.h"

#include "analysis/annotate/steps.h"

#include <string.h>

// Finds the samples that probably belong to the instruction before the one they landed on.
// A timer's interrupt is taken when the slow instruction retires, and reports the next one.

// An instruction's samples count as skid if there are at least LEAST_SAMPLES of them, and they
// exceed an even share of its block by a factor. The factor is lower after an instruction that is
// known to be slow, such as a load.
static const double LEAST_SAMPLES = 3, LEAST_EXCESS_AFTER_SLOW = 1.5, LEAST_EXCESS = 2;
// A line is marked where skid is this much of its own time, and this much of the subject's.
static const double LEAST_OF_LINE = 0.25, LEAST_OF_SUBJECT = 0.03;

const char *skid_cause_name(const struct instruction_row *instruction)
{
    if (instruction->traits & INSTRUCTION_ATOMIC)
        return "atomic operation";
    if (instruction->traits & INSTRUCTION_DIVIDES)
        return strstr(instruction->text, "sqrt") ? "square root" : "division";
    return instruction->traits & INSTRUCTION_LOADS ? "load" : "instruction";
}

static int32_t instruction_before(const struct annotation *annotation,
                                  const struct flow_graph *graph, int32_t position)
{
    int32_t id = annotation->instructions.items[position].block;
    if (position > annotation->blocks.items[id].first)
        return position - 1;
    int32_t from = flow_usual_entry(graph, id);
    if (from == NO_ID)
        return NO_ID;
    const struct basic_block *block = &annotation->blocks.items[from];
    int32_t last = block->first + block->count - 1;
    // A comparison and its branch retire as one.
    bool branches = annotation->instructions.items[last].row->traits & INSTRUCTION_CONDITIONAL;
    return branches && block->count > 1 ? last - 1 : last;
}

static void mark_instructions(struct annotation *annotation, const struct flow_graph *graph)
{
    VECTOR_EACH (sampled_at, &annotation->instructions) {
        if (sampled_at->self.samples < LEAST_SAMPLES)
            continue;
        int32_t cause = instruction_before(annotation, graph,
                                           (int32_t)(sampled_at - annotation->instructions.items));
        int32_t traits = cause == NO_ID ? 0 : annotation->instructions.items[cause].row->traits;
        if (cause == NO_ID || traits & (INSTRUCTION_CALLS | INSTRUCTION_JUMPS))
            continue;
        const struct basic_block *block = &annotation->blocks.items[sampled_at->block];
        double excess = sampled_at->self.value * block->count / block->self.value;
        bool is_slow = traits & (INSTRUCTION_LOADS | INSTRUCTION_DIVIDES | INSTRUCTION_ATOMIC);
        if (is_slow ? excess >= LEAST_EXCESS_AFTER_SLOW || block->count == 1
                    : excess >= LEAST_EXCESS)
            sampled_at->skid = (struct skid){sampled_at->self.value, cause};
    }
}

static bool same_line(const struct frame_row *a, const struct frame_row *b)
{
    return a->file == b->file && a->line == b->line;
}

// The listing's line for a frame: under the right call, if the code was inlined.
static struct annotated_line *line_of(struct annotation *annotation, const struct frame_row *frame)
{
    const struct call_tree *tree = annotation->weights->tree;
    struct annotated_line *first = annotation->lines.items, *end = first + annotation->lines.count;
    int32_t depth = 0;
    if (!subject_has(annotation->subject, tree, frame->function, frame->file)) {
        first = frame->inlined_into == NO_ID
                    ? NULL
                    : line_of(annotation, &tree->profile->frames.items[frame->inlined_into]);
        if (!first)
            return NULL;
        depth = first++->depth + 1;
    }
    for (struct annotated_line *line = first; line < end && line->depth >= depth; line++)
        if (line->depth == depth && line->file == frame->file && line->line == frame->line &&
            (depth == 0 || line->function == frame->function))
            return line;
    return NULL;
}

// An unrolled loop has many copies of one pair of lines.
static double skid_between(const struct annotation *annotation, const struct frame_row *sampled_at,
                           const struct frame_row *cause)
{
    double value = 0;
    VECTOR_EACH (other, &annotation->instructions)
        if (other->skid.value > 0 &&
            &profile_of(annotation)->frames.items[other->row->frame] == sampled_at &&
            same_line(annotation_frame(annotation, other->skid.cause), cause))
            value += other->skid.value;
    return value;
}

static void mark_lines(struct annotation *annotation)
{
    VECTOR_EACH (instruction, &annotation->instructions) {
        if (instruction->skid.value == 0)
            continue;
        const struct frame_row *sampled_at =
            &profile_of(annotation)->frames.items[instruction->row->frame];
        const struct frame_row *cause = annotation_frame(annotation, instruction->skid.cause);
        struct annotated_line *line = line_of(annotation, sampled_at);
        if (!line || cause->line == 0 || same_line(sampled_at, cause))
            continue;
        double value = skid_between(annotation, sampled_at, cause);
        if (value > line->skid.value && value >= LEAST_OF_LINE * line->self.value &&
            value >= LEAST_OF_SUBJECT * annotation->with_inlined.value)
            line->skid = (struct skid){value, instruction->skid.cause};
    }
    VECTOR_EACH (line, &annotation->lines) {
        struct annotated_line *causing_line =
            line->skid.value > 0
                ? line_of(annotation, annotation_frame(annotation, line->skid.cause))
                : NULL;
        if (causing_line)
            causing_line->skidded_away += line->skid.value;
    }
}

static void annotate_skid(struct annotation *annotation, const struct flow_graph *graph)
{
    struct measure measure = annotation->weights->measure;
    if (measure.kind == MEASURE_BLOCKED ||
        (measure.kind == MEASURE_EVENT &&
         profile_of(annotation)->events.items[measure.event].precise))
        return;
    mark_instructions(annotation, graph);
    mark_lines(annotation);
}

void annotation_init(struct annotation *annotation, const struct weights *weights,
                     const struct subject *subject, struct source_files *sources)
{
    *annotation = (struct annotation){.weights = weights, .subject = subject, .sources = sources};
    annotate_lines(annotation);
    annotate_unsampled_lines(annotation);
    annotate_instructions(annotation);
    SCOPED(flow_graph_deinit) struct flow_graph graph;
    annotate_blocks(annotation, &graph);
    annotate_loops(annotation, &graph);
    annotate_instruction_samples(annotation);
    annotate_skid(annotation, &graph);
}

void annotation_deinit(struct annotation *annotation)
{
    vector_deinit(&annotation->lines);
    vector_deinit(&annotation->instructions);
    vector_deinit(&annotation->blocks);
    vector_deinit(&annotation->loops);
}
