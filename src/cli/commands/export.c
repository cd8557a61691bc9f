// `ompscope export`
#include "cli/code_view.h"
#include "cli/console.h"
#include "report/export/stack_formats.h"
#include "report/json.h"
#include "report/profile_json.h"

#include <errno.h>
#include <string.h>

static struct error *write_csv(struct invocation *call, const struct view *view, FILE *file)
{
    SCOPED(code_view_deinit) struct code_view code = {0};
    TRY(code_view_init_whole_stacks(&code, call, view, CODE_BY_LINE));
    export_csv(file, code.weights, view->filter, code.grouping);
    return NULL;
}

static struct error *write_dot(struct invocation *call, const struct view *view, FILE *file)
{
    return graph_write_dot(call, view, GRAPH_CUTOFF, file);
}

static struct error *write_folded(struct invocation *call, const struct view *view, FILE *file)
{
    SCOPED(code_view_deinit) struct code_view code = {0};
    TRY(code_view_init_whole_stacks(&code, call, view, CODE_BY_LINE));
    export_folded(file, code.weights, code.grouping);
    return NULL;
}

static struct error *write_json(struct invocation *call, const struct view *view, FILE *file)
{
    TRY(options_refuse(
        call, "by|clock",
        "does not apply to json, which has every clock and blame, by function and by line"));
    SCOPED(summary_deinit) struct summary summary;
    summary_init(&summary, view->filter, (struct bands){0});
    json_write(json_from_profile(&summary), file);
    return NULL;
}

static struct error *write_perfetto(struct invocation *call, const struct view *view, FILE *file)
{
    SCOPED(code_view_deinit) struct code_view code = {0};
    TRY(code_view_init_whole_stacks(&code, call, view, CODE_BY_CONSTRUCT));
    export_perfetto(file, code.weights, view->filter, code.grouping);
    return NULL;
}

static struct error *write_pprof(struct invocation *call, const struct view *view, FILE *file)
{
    SCOPED(code_view_deinit) struct code_view code = {0};
    TRY(code_view_init_whole_stacks(&code, call, view, CODE_BY_LINE));
    return export_pprof(file, code.weights, view->filter, code.grouping);
}

// Each format's name, the frames that it keeps without --frames, and whether it is binary.
#define EXPORTS(X)                  \
    X(csv, FRAMES_USER, false)      \
    X(dot, FRAMES_USER, false)      \
    X(folded, FRAMES_USER, false)   \
    X(json, FRAMES_SYSTEM, false)   \
    X(perfetto, FRAMES_USER, false) \
    X(pprof, FRAMES_USER, true)

struct export_format {
    const char *name;
    enum frame_mode frames;
    bool binary;
    struct error *(*write)(struct invocation *call, const struct view *view, FILE *file);
};

#define AS_FORMAT(name, frames, binary) {#name, frames, binary, write_##name},
static const struct export_format formats[] = {EXPORTS(AS_FORMAT)};

#define AS_WORD(name, ...) " " #name

static const struct export_format *find_format(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (strcmp(formats[i].name, name) == 0)
            return &formats[i];
    return NULL;
}

// The output is made in memory first, so that a failure leaves an existing file as it was.
static struct error *render(const struct export_format *format, struct invocation *call,
                            const struct view *view, char **bytes, size_t *size)
{
    SCOPED(close_file) FILE *memory = open_memstream(bytes, size);
    if (!memory)
        return error_from_errno(errno, "cannot export");
    return format->write(call, view, memory);
}

static struct error *run(struct invocation *call)
{
    const struct export_format *format = find_format(call->operands[0]);
    if (!format)
        return usage_error(call, "'%s' is no format; there are" EXPORTS(AS_WORD),
                           call->operands[0]);
    const char *path = option_text(call, "output");
    if (format->binary && !path && isatty(STDOUT_FILENO))
        return usage_error(call, "%s is a binary format; name a file with -o", format->name);
    SCOPED(view_deinit) struct view view = {0};
    TRY(view_open(&view, call, 1, PROFILE_BASIC, format->frames));
    SCOPED(free_pointer) char *bytes = NULL;
    size_t size = 0;
    TRY(render(format, call, &view, &bytes, &size));
    FILE *file;
    TRY(console_open(path, view.profile->readers, &file));
    fwrite(bytes, 1, size, file);
    return console_close(path, file);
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
    .first_words = EXPORTS(AS_WORD),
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
