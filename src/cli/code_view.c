#include "cli/code_view.h"

#include "report/export/stack_formats.h"

#include <string.h>

// In the order of enum code_grouping.
#define GROUPINGS "function|construct|line|file|module"

const struct option_group measure_group = {
    "Measure",
    (const struct option_spec[]){
        {"clock", "CLOCK", "cpu (the default), wall, blocked, or an event that was sampled", 0},
        {"by", "LIST",
         "idle-blame or lock-blame in place of a clock; and in `top`, `graph` and `export` what "
         "makes a row: function (the default), construct, line, or in `top` file or module",
         0},
        {0},
    },
};

static struct error *choose_measure(const char **chosen, const char *name)
{
    if (*chosen && strcmp(*chosen, name) != 0)
        return error_format("'%s' and '%s' are two measures; choose one", *chosen, name);
    *chosen = name;
    return NULL;
}

static struct error *read_by(struct code_view *code, const struct profile *profile, char *list,
                             const char **measure)
{
    for (char *term; (term = strsep(&list, ","));) {
        int grouping = choice_position(GROUPINGS, term);
        if (grouping >= 0) {
            if (code->grouping_given && (int)code->grouping != grouping)
                return error_format("--by takes one of function, construct, line, file and module");
            code->grouping = grouping;
            code->grouping_given = true;
            continue;
        }
        struct measure known;
        struct error *unknown = measure_from_name(profile, term, &known);
        if (unknown) {
            error_destroy(unknown);
            return error_format("--by: '%s' is unknown; choose from function, construct, line, "
                                "file, module, idle-blame and lock-blame",
                                term);
        }
        TRY(choose_measure(measure, term));
    }
    return NULL;
}

static struct error *read_measure(struct code_view *code, struct invocation *call,
                                  const struct profile *profile, struct measure *ret)
{
    const char *name = option_text(call, "clock");
    VECTOR_EACH (option, &call->options)
        if (strcmp(option->spec->name, "by") == 0)
            TRY(read_by(code, profile, pool_string(&call->pool, option->value), &name));
    return measure_from_name(profile, name ? name : "cpu", ret);
}

struct error *code_view_init(struct code_view *code, struct invocation *call,
                             const struct view *view)
{
    struct measure measure = {0};
    TRY(as_usage_error(call, read_measure(code, call, view->profile, &measure)));
    // Folding libraries into their callers would hide the very rows that were asked for.
    if (code->grouping == CODE_BY_MODULE && !option_given(call, "frames"))
        view->filter->frames = GREATER(view->filter->frames, FRAMES_SYSTEM);
    query_init(&code->query, view->filter);
    code->weights = query_code_weights(&code->query, measure);
    return NULL;
}

static struct error *refuse_grouping(struct invocation *call)
{
    return usage_error(call, "--by %s does not apply to this output; `top` takes it",
                       option_text(call, "by"));
}

struct error *code_view_init_whole_stacks(struct code_view *code, struct invocation *call,
                                          const struct view *view, enum code_grouping last)
{
    TRY(code_view_init(code, call, view));
    return code->grouping > last ? refuse_grouping(call) : NULL;
}

struct error *code_view_init_ungrouped(struct code_view *code, struct invocation *call,
                                       const struct view *view)
{
    TRY(code_view_init(code, call, view));
    return code->grouping_given ? refuse_grouping(call) : NULL;
}

struct error *code_view_init_for(struct code_view *code, struct invocation *call, struct view *view,
                                 const char *function, struct function_choice *choice)
{
    struct error *failure = NULL;
    enum name_match nearest = NAME_UNKNOWN;
    for (;; view->filter->frames++) {
        code_view_deinit(code);
        // The options are the same each time, so only the first round can fail here.
        TRY(code_view_init_ungrouped(code, call, view));
        struct error *latest = function_choice_init(choice, code->weights, function);
        bool is_nearer = !failure || choice->match > nearest;
        error_destroy(is_nearer ? failure : latest);
        if (is_nearer) {
            failure = latest;
            nearest = choice->match;
        }
        if (nearest >= NAME_AMBIGUOUS || option_given(call, "frames") ||
            view->filter->frames == FRAMES_ALL)
            return as_usage_error(call, failure);
    }
}

void code_view_deinit(struct code_view *code)
{
    query_deinit(&code->query);
    *code = (struct code_view){0};
}

bool wants_text(const struct invocation *call)
{
    return option_choice(call, "format", FORMAT_TEXT) == FORMAT_TEXT;
}

struct error *cutoff_read(struct invocation *call, const char *limit, struct cutoff *cutoff)
{
    if (!wants_text(call) || option_given(call, "all"))
        *cutoff = (struct cutoff){0};
    double percent = 100 * cutoff->threshold;
    TRY(option_number(call, "threshold", 0, 100, &percent));
    cutoff->threshold = percent / 100;
    return option_integer(call, limit, 0, INT32_MAX, &cutoff->limit);
}

// What `graph` and `export dot` share.

void graph_write_dot(FILE *file, const struct view *view, const struct code_view *code,
                     struct cutoff cutoff)
{
    SCOPED(call_graph_deinit) struct call_graph graph;
    call_graph_init(&graph, code->weights, code->grouping, cutoff.limit, cutoff.threshold);
    export_dot(file, &graph, code->weights, view->filter);
}
