// `ompscope html`
#include "report/html/html.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/progress.h"
#include "cli/view.h"

#include <errno.h>
#include <limits.h>

// The profile's name without its folder or suffix.
static const char *short_name(struct pool *pool, const char *path)
{
    char *name = pool_string(pool, path);
    for (size_t length = strlen(name); length > 1 && name[length - 1] == '/'; length--)
        name[length - 1] = '\0';
    char *suffix = strstr(path_file_name(name), ".ompscope");
    if (suffix)
        *suffix = '\0';
    return strspn(path_file_name(name), ".") < strlen(path_file_name(name)) ? path_file_name(name)
                                                                            : "report";
}

// Profiles of one name in different folders keep their paths, and jobs in one folder are told apart
// by their first files.
static const char *run_name(struct pool *pool, const struct job_list *list, const struct job *job)
{
    const char *path = view_job_path(pool, job), *name = short_name(pool, path), *choice = name;
    VECTOR_EACH (other, &list->jobs) {
        const char *other_path = view_job_path(pool, other);
        if (other != job && strcmp(other_path, path) == 0)
            return job->members.items[0].path;
        if (other != job && strcmp(short_name(pool, other_path), name) == 0)
            choice = path;
    }
    return choice;
}

static struct error *add_run(struct page *page, struct invocation *call,
                             const struct job_list *list, const struct job *job,
                             struct readers *readers)
{
    progress_show("reading profiles", (size_t)(job - list->jobs.items), list->jobs.count);
    SCOPED(view_deinit) struct view view = {0};
    struct error *error = view_open_job(&view, call, list, job, PROFILE_ALL, FRAMES_USER);
    if (!error) {
        *readers = readers_in_both(*readers, view.profile->readers);
        error = page_add_run(page, run_name(&call->pool, list, job), job->members.items[0].path,
                             view.filter);
    }
    progress_clear();
    // A filter may suit only some of them.
    return view.profile ? error_add_context(error, "%s", view.path) : error;
}

// The page is made in memory first, so that a failure leaves an existing file as it was.
static struct error *render(struct invocation *call, const struct job_list *list, char **bytes,
                            size_t *size, struct readers *readers)
{
    SCOPED(close_file) FILE *memory = open_memstream(bytes, size);
    if (!memory)
        return error_from_errno(errno, "cannot make the page");
    SCOPED(page_deinit) struct page page;
    page_begin(&page, memory, list->jobs.count);
    VECTOR_EACH (job, &list->jobs)
        TRY(add_run(&page, call, list, job, readers));
    return page_finish(&page);
}

static const char *default_name(struct invocation *call, const struct job_list *list)
{
    if (call->operand_count > 1 && list->jobs.count > 1)
        return "report";
    const struct job *job = &list->jobs.items[0];
    return short_name(&call->pool, job->folder ? job->folder : view_job_path(&call->pool, job));
}

static struct error *run(struct invocation *call)
{
    SCOPED(job_list_deinit) struct job_list list = {0};
    TRY(view_list_operands(call, 0, &list));
    view_warn_of_files(&list);
    SCOPED(free_pointer) char *bytes = NULL;
    size_t size = 0;
    struct readers readers = {0};
    TRY(render(call, &list, &bytes, &size, &readers));
    const char *path = option_text(call, "output");
    if (!path)
        path = pool_format(&call->pool, "%s.html", default_name(call, &list));
    FILE *file;
    TRY(console_open(path, readers, &file));
    fwrite(bytes, 1, size, file);
    TRY(console_close(path, file));
    if (strcmp(path, "-") != 0)
        console_message("wrote %s; open it in a browser", path);
    return NULL;
}

const struct command html_command = {
    .name = "html",
    .topic = TOPIC_DATA,
    .leads = true,
    .purpose = "write one page that explains a run, to open in a browser",
    .operands = "[PROFILE...]",
    .description =
        "The page has the summary and findings, a timeline, a grid of thread time, each region, a "
        "flame graph, annotated source, loops on a roofline, shared cache lines, locks, tasks and "
        "the audit. It is one file and makes no "
        "network request, so it can be copied off a cluster or mailed. It holds the source text "
        "that the profile holds.\n\n"
        "Of several runs, or a folder of them, each is compared with the first, and those with "
        "different numbers of "
        "threads give scaling curves. The folder of `ompscope tune` adds the proved "
        "patch.\n\n" PROFILE_HELP,
    .examples = "ompscope html\n"
                "ompscope html before.ompscope after.ompscope -o change.html\n"
                "ompscope html scaling/*.ompscope",
    .operands_most = INT_MAX,
    .options =
        (const struct option_spec[]){
            {"output", "FILE",
             "write there, or with - to standard output (default: NAME.html for NAME.ompscope, "
             "report.html for several)",
             'o'},
            {0},
        },
    .groups = {&filter_group},
    .run = run,
};
