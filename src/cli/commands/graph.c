// `ompscope graph`
#include "cli/code_view.h"
#include "cli/console.h"

#include <errno.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>

#define PICTURE_FORMATS "svg|png|pdf|dot"

static struct error *run_graphviz(const char *format, FILE *graph, FILE *picture)
{
    char *arguments[] = {"dot", "-T", (char *)format, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(graph), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(picture), STDOUT_FILENO);
    pid_t pid;
    int failure = posix_spawnp(&pid, arguments[0], &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (failure == ENOENT)
        return error_format("drawing needs Graphviz's `dot`, which is not on the PATH; install the "
                            "graphviz package, or write the graph's text with -o FILE.dot");
    if (failure)
        return error_from_errno(failure, "cannot run Graphviz's `dot`");
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    if (status != 0)
        return error_format("Graphviz's `dot` failed; try fewer functions, with --limit");
    return NULL;
}

static struct error *copy_to(const char *path, struct readers readers, FILE *from)
{
    FILE *to;
    TRY(console_open(path, readers, &to));
    rewind(from);
    char chunk[1 << 14];
    for (size_t size; (size = fread(chunk, 1, sizeof chunk, from)) > 0;)
        fwrite(chunk, 1, size, to);
    return console_close(path, to);
}

// The picture is finished before `path` is opened, so that a failure leaves an older one alone.
static struct error *draw(struct invocation *call, const struct view *view, struct cutoff cutoff,
                          const char *path, const char *format)
{
    SCOPED(close_file) FILE *graph = tmpfile(), *picture = tmpfile();
    if (!graph || !picture)
        return error_from_errno(errno, "cannot make a temporary file");
    SCOPED(code_view_deinit) struct code_view code = {0};
    TRY(code_view_init_whole_stacks(&code, call, view, CODE_BY_CONSTRUCT));
    graph_write_dot(graph, view, &code, cutoff);
    if (fflush(graph) != 0 || fseek(graph, 0, SEEK_SET) != 0)
        return error_from_errno(errno, "cannot write a temporary file");
    if (strcmp(format, "dot") == 0)
        return copy_to(path, view->profile->readers, graph);
    TRY(run_graphviz(format, graph, picture));
    return copy_to(path, view->profile->readers, picture);
}

static struct error *run(struct invocation *call)
{
    const char *path = option_text(call, "output"), *format = option_text(call, "type");
    bool is_stdout = path && strcmp(path, "-") == 0;
    if (!format && path && !is_stdout)
        format = strrchr(path, '.') ? strrchr(path, '.') + 1 : "";
    format = format ? format : "svg";
    if (choice_position(PICTURE_FORMATS, format) < 0)
        return usage_error(call, "'%s' must end in .svg, .png, .pdf or .dot, or else give --type",
                           path);
    path = path ? path : pool_format(&call->pool, "graph.%s", format);
    struct cutoff cutoff = GRAPH_CUTOFF;
    TRY(cutoff_read(call, "limit", &cutoff));
    SCOPED(view_deinit) struct view view = {0};
    TRY(view_open(&view, call, 0, PROFILE_BASIC, FRAMES_USER));
    TRY(draw(call, &view, cutoff, path, format));
    if (!is_stdout)
        console_message("wrote %s", path);
    return NULL;
}

const struct command graph_command = {
    .name = "graph",
    .topic = TOPIC_CODE,
    .purpose = "draw the call graph of the heaviest functions",
    .operands = "[PROFILE]",
    .description =
        "A box is larger with more self, and redder with more total. A dashed call passes "
        "through functions that were left out. Pictures need Graphviz.\n\n" PROFILE_HELP,
    .examples = "ompscope graph -o calls.svg\n"
                "ompscope graph --focus solve --by construct -o solve.png",
    .operands_most = 1,
    .options =
        (const struct option_spec[]){
            {"output", "FILE", "a .svg, .png, .pdf or .dot file (default: graph.svg)", 'o'},
            {"type", PICTURE_FORMATS, "the kind of file, where its name does not say", 'T'},
            {"limit", "N", "draw at most this many functions (default: 60)", 'n'},
            {"threshold", "PERCENT", "leave out functions with a smaller total (default: 0.5)", 0},
            {"all", NULL, "leave out nothing", 'a'},
            {0},
        },
    .groups = {&measure_group, &filter_group},
    .run = run,
};
