#include "cli/view.h"

#include "base/file_time.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/progress.h"
#include "profile/folder.h"
#include "record/recover.h"

#include <glob.h>
#include <sys/stat.h>

const struct option_group filter_group = {
    "Filters",
    (const struct option_spec[]){
        {"focus", "REGEX", "keep only stacks with a function that matches", 0},
        {"ignore", "REGEX", "leave out stacks with a function that matches", 0},
        {"region", "LIST", "keep these regions: FUNCTION, FILE, FILE:LINE or serial", 0},
        {"thread", "LIST", "keep these threads: numbers, ranges such as 2-5, ids or names", 0},
        {"rank", "LIST", "keep these MPI ranks", 0},
        {"state", "LIST", "keep these states, such as work, imbalance, wait or overhead", 0},
        {"from", "TIME", "start this far into the run, such as 2.5 or 300ms", 0},
        {"to", "TIME", "end this far into the run", 0},
        {"phase", "NAME", "keep the time of a named phase; of a repeated one, NAME:3 or NAME:2-5",
         0},
        {"frames", "user|system|all",
         "which frames stacks keep: the program's, also system libraries', or the runtime's too",
         0},
        {0},
    },
};

const struct option_group format_group = {
    "Output",
    (const struct option_spec[]){
        {"format", OUTPUT_FORMATS, "text to read (the default), or every column for scripts", 0},
        {"table", "NAME", "print only this table; CSV holds one, by default the first", 0},
        {"explain", NULL, "say what each column means and how it is worked out", 0},
        {0},
    },
};

void view_deinit(struct view *view)
{
    document_deinit(&view->document);
    filter_destroy(view->filter);
    profile_destroy(view->profile);
}

static struct error *find_newest(struct pool *pool, char **ret)
{
    SCOPED(globfree) glob_t found = {0};
    if (glob("*.ompscope", 0, NULL, &found) != 0)
        glob("*.ompscope.spool", 0, NULL, &found);
    const char *newest = NULL;
    struct timespec newest_time = {0};
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct stat status;
        if (stat(found.gl_pathv[i], &status) != 0)
            continue;
        if (!newest || file_time_is_later(status.st_mtim, newest_time)) {
            newest = found.gl_pathv[i];
            newest_time = status.st_mtim;
        }
    }
    if (!newest)
        return error_format("this folder has no profile (*.ompscope); name one, or make one with "
                            "'ompscope record -- PROGRAM'");
    *ret = pool_string(pool, newest);
    return NULL;
}

static void show_progress(size_t done, size_t total)
{
    progress_show("reading profiles", done, total);
}

struct error *view_list_jobs(char *const *paths, int count, struct job_list *ret)
{
    for (int at = 0; at < count; at++) {
        SCOPED(free_pointer) char *spool = recover_find_spool(paths[at]);
        if (spool)
            job_list_add_unread(ret, paths[at]);
        else
            TRY(job_list_add(ret, paths[at]));
    }
    job_list_group(ret);
    return NULL;
}

struct error *view_list_operands(struct invocation *call, int first, struct job_list *ret)
{
    if (first < call->operand_count) {
        TRY(view_list_jobs(call->operands + first, call->operand_count - first, ret));
    } else {
        char *newest = NULL;
        TRY(find_newest(&call->pool, &newest));
        TRY(view_list_jobs(&newest, 1, ret));
    }
    job_list_drop_earlier_jobs(ret);
    return NULL;
}

void view_warn_of_files(const struct job_list *list)
{
    VECTOR_EACH (warning, &list->warnings)
        console_message("warning: %s", warning->message);
}

const char *view_job_path(struct pool *pool, const struct job *job)
{
    const char *path = job->members.items[0].path;
    if (job->folder && job_has_ranks(job))
        return job->folder;
    if (job->members.count == 1)
        return pool_string(pool, path);
    int length = (int)(path_file_name(path) - path);
    return length > 0 ? pool_format(pool, "%.*s", length, path) : ".";
}

struct error *view_read_job(const struct job_list *list, const struct job *job,
                            enum profile_parts parts, struct profile **ret)
{
    if (job->folder || job->members.count > 1) {
        struct error *error = job_read(list, job, parts, show_progress, ret);
        progress_clear();
        return error;
    }
    const char *path = job->members.items[0].path;
    SCOPED(free_pointer) char *spool = recover_find_spool(path);
    if (!spool)
        return profile_read(path, parts, ret);
    TRY(recover_read(spool, ret));
    console_message("%s is an unfinished recording; 'ompscope recover' makes it a profile", spool);
    return NULL;
}

struct error *view_open_job(struct view *view, struct invocation *call, const struct job_list *list,
                            const struct job *job, enum profile_parts parts, enum frame_mode frames)
{
    static const char *const frame_names[] = {
        [FRAMES_USER] = "user", [FRAMES_SYSTEM] = "system", [FRAMES_ALL] = "all"};
    view->path = view_job_path(&call->pool, job);
    TRY(view_read_job(list, job, parts, &view->profile));
    struct filter_options options = {
        .focus = option_text(call, "focus"),
        .ignore = option_text(call, "ignore"),
        .region = option_text(call, "region"),
        .thread = option_text(call, "thread"),
        .rank = option_text(call, "rank"),
        .state = option_text(call, "state"),
        .from = option_text(call, "from"),
        .to = option_text(call, "to"),
        .phase = option_text(call, "phase"),
        .frames = frame_names[option_choice(call, "frames", frames)],
    };
    return as_usage_error(call, filter_create(view->profile, &options, &view->filter));
}

struct error *view_open(struct view *view, struct invocation *call, int operand,
                        enum profile_parts parts, enum frame_mode frames)
{
    SCOPED(job_list_deinit) struct job_list list = {0};
    TRY(view_list_operands(call, operand, &list));
    TRY(as_usage_error(call, job_list_check_single(&list)));
    // A folder's warnings become the profile's, which the view shows.
    if (!list.jobs.items[0].folder)
        view_warn_of_files(&list);
    return view_open_job(view, call, &list, &list.jobs.items[0], parts, frames);
}

static struct error *refuse_table(struct invocation *call, const struct document *document,
                                  const char *key)
{
    const char *keys = "";
    VECTOR_EACH (table, &document->tables)
        keys = pool_format(&call->pool, "%s%s%s", keys, *keys ? ", " : "", (*table)->key);
    return usage_error(call, "there is no table '%s' here, only: %s", key, keys);
}

struct error *view_check_format(struct invocation *call)
{
    if (option_choice(call, "format", FORMAT_TEXT) == FORMAT_TEXT)
        return NULL;
    return options_refuse(call, "explain", "needs --format text");
}

struct error *view_print(struct invocation *call, const struct document *document)
{
    TRY(view_check_format(call));
    struct output out = console_output(stdout);
    out.format = option_choice(call, "format", FORMAT_TEXT);
    out.explain = option_given(call, "explain");
    struct document shown = *document;
    const char *key = option_text(call, "table");
    struct table *chosen = key ? document_find_table(document, key) : NULL;
    if (key && !chosen)
        return refuse_table(call, document, key);
    if (chosen) {
        shown.tables.items = &chosen;
        shown.tables.count = 1;
    }
    document_write(&shown, &out);
    return NULL;
}
