// `ompscope export`
#include "cli/code_view.h"
#include "cli/console.h"
#include "report/export/stack_formats.h"
#include "report/json.h"
#include "report/profile_json.h"

#include <string.h>

static struct error *write_csv(FILE *file, const struct view *view, const struct code_view *code)
{
    export_csv(file, code->weights, view->filter, code->grouping);
    return NULL;
}

static struct error *write_dot(FILE *file, const struct view *view, const struct code_view *code)
{
    graph_write_dot(file, view, code, GRAPH_CUTOFF);
    return NULL;
}

static struct error *write_folded(FILE *file, const struct view *view, const struct code_view *code)
{
    (void)view;
    export_folded(file, code->weights, code->grouping);
    return NULL;
}

static struct error *write_json(FILE *file, const struct view *view, const struct code_view *code)
{
    (void)code;
    SCOPED(summary_deinit) struct summary summary;
    summary_init(&summary, view->filter, (struct bands){0});
    json_write(json_from_profile(&summary), file);
    return NULL;
}

static struct error *write_perfetto(FILE *file, const struct view *view,
                                    const struct code_view *code)
{
    export_perfetto(file, code->weights, view->filter, code->grouping);
    return NULL;
}

static struct error *write_pprof(FILE *file, const struct view *view, const struct code_view *code)
{
    return export_pprof(file, code->weights, view->filter, code->grouping);
}

struct export_format {
    const char *name;
    struct error *(*write)(FILE *file, const struct view *view, const struct code_view *code);
    enum frame_mode frames;           // Stands in for a missing --frames.
    enum code_grouping last_grouping; // Of those that --by may name.
    bool has_every_measure;           // It takes neither --clock nor --by, and gets no code view.
    bool binary;                      // It is not written to a terminal.
};

#define EXPORT_FORMATS(X)                                                  \
    X(csv, .frames = FRAMES_USER, .last_grouping = CODE_BY_LINE)           \
    X(dot, .frames = FRAMES_USER, .last_grouping = CODE_BY_CONSTRUCT)      \
    X(folded, .frames = FRAMES_USER, .last_grouping = CODE_BY_LINE)        \
    X(json, .frames = FRAMES_SYSTEM, .has_every_measure = true)            \
    X(perfetto, .frames = FRAMES_USER, .last_grouping = CODE_BY_CONSTRUCT) \
    X(pprof, .frames = FRAMES_USER, .last_grouping = CODE_BY_LINE, .binary = true)

#define AS_FORMAT(name, ...) {#name, write_##name, __VA_ARGS__},
#define AS_WORD(name, ...) " " #name

static const struct export_format *find_format(const char *name)
{
    static const struct export_format formats[] = {EXPORT_FORMATS(AS_FORMAT)};
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcmp(formats[i].name, name) == 0)
            return &formats[i];
    return NULL;
}

static struct error *read_measure(const struct export_format *format, struct invocation *call,
                                  const struct view *view, struct code_view *code)
{
    if (!format->has_every_measure)
        return code_view_init_whole_stacks(code, call, view, format->last_grouping);
    return options_refuse(
        call, "by|clock",
        "does not apply to json, which has every clock and blame, by function and by line");
}

static struct error *run(struct invocation *call)
{
    const struct export_format *format = find_format(call->operands[0]);
    if (!format)
        return usage_error(call, "'%s' is no format; there are" EXPORT_FORMATS(AS_WORD),
                           call->operands[0]);
    const char *path = option_text(call, "output");
    if (format->binary && !path && isatty(STDOUT_FILENO))
        return usage_error(call, "%s is a binary format; name a file with -o", format->name);
    SCOPED(view_deinit) struct view view = {0};
    TRY(view_open(&view, call, 1, PROFILE_BASIC, format->frames));
    SCOPED(code_view_deinit) struct code_view code = {0};
    TRY(read_measure(format, call, &view, &code));

    // The file is opened last, so that a bad option or profile leaves an existing one as it was.
    FILE *file;
    TRY(console_open(path, view.profile->readers, &file));
    struct error *error = format->write(file, &view, &code);
    struct error *closing = console_close(path, file);
    if (!error)
        return closing;
    error_destroy(closing);
    return error;
}

const struct command export_command = {
    .name = "export",
    .topic = TOPIC_DATA,
    .purpose = "write the profile for scripts and other tools",
    .operands = "FORMAT [PROFILE]",
    .description =
        "FORMAT is json for every figure, in seconds; csv for spreadsheets; pprof for Go's pprof; "
        "folded for flame graphs; dot for a Graphviz call graph; or perfetto for a timeline at "
        "ui.perfetto.dev. The filters apply to all of them, --clock and --by to all but "
        "json.\n\n" PROFILE_HELP,
    .examples = "ompscope export json | jq '.regions[0]'\n"
                "ompscope export pprof -o heat.pb.gz\n"
                "ompscope export folded --by idle-blame",
    .first_words = EXPORT_FORMATS(AS_WORD),
    .operands_least = 1,
    .operands_most = 2,
    .options =
        (const struct option_spec[]){
            {"output", "FILE", "write there instead of to standard output", 'o'},
            {0},
        },
    .groups = {&measure_group, &filter_group},
    .run = run,
};
