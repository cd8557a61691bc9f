// `ompscope annotate`
#include "report/annotate/annotate.h"
#include "cli/code_view.h"
#include "report/call_tree/common.h"

#include <string.h>

static struct error *read_moves(struct invocation *call, struct source_files *sources)
{
    struct source_move *moves = pool_zeroed(&call->pool, call->options.count, sizeof *moves);
    sources->moves = moves;
    VECTOR_EACH (option, &call->options) {
        if (strcmp(option->spec->name, "source-map") != 0)
            continue;
        char *to = pool_string(&call->pool, option->value), *from = strsep(&to, "=");
        if (!to || !*from || !*to)
            return usage_error(call, "--source-map takes two folders as OLD=NEW, not '%s'",
                               option->value);
        moves[sources->move_count++] = (struct source_move){from, to};
    }
    return NULL;
}

static struct error *find_subject(struct invocation *call, struct view *view,
                                  struct code_view *code, struct subject *subject)
{
    const char *name = call->operands[0];
    bool is_location;
    TRY(code_view_init_ungrouped(code, call, view));
    TRY(as_usage_error(call,
                       subject_find_location(subject, code->weights->tree, name, &is_location)));
    if (is_location)
        return NULL;
    code_view_deinit(code);
    TRY(code_view_init_for(code, call, view, name, &subject->functions));
    subject_of_functions(subject, code->weights->tree);
    if (code->weights->tree->functions.items[subject->functions.functions.items[0]].kind ==
        CODE_LABEL)
        return usage_error(
            call, "%s is not code; `ompscope callers '%s'` shows the lines that lead to it",
            subject->title, subject->title);
    return NULL;
}

static struct error *run(struct invocation *call)
{
    struct cutoff cutoff = {.threshold = 0.01};
    TRY(cutoff_read(call, "threshold", &cutoff));
    SCOPED(view_deinit) struct view view = {0};
    SCOPED(source_files_deinit) struct source_files sources = {0};
    TRY(read_moves(call, &sources));
    TRY(view_open(&view, call, 1, PROFILE_INSTRUCTIONS, FRAMES_USER));
    sources.profile = view.profile;
    SCOPED(code_view_deinit) struct code_view code = {0};
    SCOPED(subject_deinit) struct subject subject = {0};
    TRY(find_subject(call, &view, &code, &subject));

    SCOPED(annotation_deinit) struct annotation annotation;
    annotation_init(&annotation, code.weights, &subject, &sources);
    SCOPED(query_deinit) struct query query;
    query_init(&query, view.filter);
    SCOPED(hot_loops_deinit) struct hot_loops loops;
    hot_loops_init(&loops, &query);
    struct annotate_options options = {.instructions = option_given(call, "asm"),
                                       .for_reading = wants_text(call),
                                       .threshold = cutoff.threshold,
                                       .loops = &loops};
    code_headline(&view.document, code.weights, view.filter);
    report_annotation(&view.document, &annotation, &options);
    return view_print(call, &view.document);
}

const struct command annotate_command = {
    .name = "annotate",
    .topic = TOPIC_CODE,
    .purpose = "show the time on each line or instruction of a function, region or file",
    .operands = "FUNCTION [PROFILE]",
    .description =
        "Lists source with self and total time. A call's line carries its callee's time, and "
        "inlined code stands under its call, after a >. In place of FUNCTION give FILE for a whole "
        "file, or FILE:LINE for the region or task whose directive is there.\n\n"
        "A sample lands just after the instruction that was slow, which may be another line's. "
        "Such lines are marked as skid, with the line to blame. The totals of loops and basic "
        "blocks do not suffer from this.\n\n" PROFILE_HELP,
    .examples = "ompscope annotate stencil\n"
                "ompscope annotate heat.c:88 --asm\n"
                "ompscope annotate heat.c --by idle-blame\n"
                "ompscope annotate relax --source-map /build/heat=src",
    .operands_least = 1,
    .operands_most = 2,
    .options =
        (const struct option_spec[]){
            {"asm", NULL, "show instructions, in basic blocks and loops, between the lines", 0},
            {"source-map", "OLD=NEW",
             "read source that the profile lacks from NEW instead of the folder OLD; may be "
             "repeated",
             0},
            {"threshold", "PERCENT",
             "in long listings leave out code with less of its self and total (default: 1)", 0},
            ALL_OPTION,
            {0},
        },
    .groups = {&measure_group, &filter_group, &format_group},
    .run = run,
};
