#include "cli/view.h"

#include "base/file_time.h"
#include "cli/console.h"
#include "cli/progress.h"
#include "profile/folder.h"
#include "recorder/recover.h"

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

static struct error *find_newest(struct pool *pool, const char **ret)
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

static struct error *read_folder(const char *path, enum profile_parts parts, struct profile **ret)
{
    struct error *error = folder_read(path, parts, show_progress, ret);
    progress_clear();
    return error;
}

struct error *view_read(const char *path, enum profile_parts parts, struct profile **ret)
{
    SCOPED(free_pointer) char *spool = recover_find_spool(path);
    struct stat status;
    if (!spool && stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return read_folder(path, parts, ret);
    if (!spool)
        return profile_read(path, parts, ret);
    TRY(recover_read(spool, ret));
    console_message("%s is an unfinished recording; 'ompscope recover' makes it a profile", spool);
    return NULL;
}

struct error *view_open(struct view *view, struct invocation *call, int operand,
                        enum profile_parts parts, enum frame_mode frames)
{
    static const char *const frame_names[] = {
        [FRAMES_USER] = "user", [FRAMES_SYSTEM] = "system", [FRAMES_ALL] = "all"};
    if (operand < call->operand_count)
        view->path = call->operands[operand];
    else
        TRY(find_newest(&call->pool, &view->path));
    TRY(view_read(view->path, parts, &view->profile));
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
