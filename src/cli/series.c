#include "cli/series.h"

#include "cli/console.h"
#include "cli/progress.h"
#include "report/advice.h"

#include <ctype.h>
#include <string.h>

bool profiles_in_folder(const char *folder, glob_t *ret)
{
    SCOPED(vector_deinit) VECTOR(char) escaped = {0};
    for (; *folder; folder++) {
        if (strchr("*?[\\", *folder))
            VECTOR_PUSH(&escaped, '\\');
        VECTOR_PUSH(&escaped, *folder);
    }
    VECTOR_PUSH(&escaped, '\0');
    SCOPED(free_pointer) char *pattern = string_format("%s/*.ompscope", escaped.items);
    return glob(pattern, 0, NULL, ret) == 0;
}

const char *series_name(struct pool *pool, int threads, int round)
{
    return pool_format(pool, "threads-%d-run-%d", threads, round);
}

struct error *series_read(const struct job_list *list, struct scaling_runs *runs)
{
    view_warn_of_files(list);
    SCOPED(pool_deinit) struct pool pool = {0};
    VECTOR_EACH (job, &list->jobs) {
        progress_show("reading profiles", (size_t)(job - list->jobs.items), list->jobs.count);
        SCOPED(profile_release) struct profile *profile = NULL;
        struct error *error = view_read_job(list, job, PROFILE_BASIC, &profile);
        if (!error)
            error =
                error_add_context(scaling_runs_add(runs, profile), "%s", view_job_path(&pool, job));
        progress_clear();
        TRY(error);
    }
    return NULL;
}

struct error *print_with_findings(struct invocation *call, struct document *document,
                                  const struct findings *findings, bool findings_first)
{
    if (option_choice(call, "format", FORMAT_TEXT) != FORMAT_TEXT || option_given(call, "table")) {
        struct table *table = report_findings(document, findings);
        for (size_t at = document->tables.count - 1; findings_first && at > 0; at--) {
            document->tables.items[at] = document->tables.items[at - 1];
            document->tables.items[at - 1] = table;
        }
        return view_print(call, document);
    }
    struct output out = console_output(stdout);
    if (findings_first)
        findings_write_text(findings, &out);
    else
        TRY(view_print(call, document));
    if (document->tables.count)
        fputc('\n', stdout);
    if (findings_first)
        return view_print(call, document);
    findings_write_text(findings, &out);
    return console_close(NULL, stdout);
}

void thread_counts_add(struct thread_counts *counts, int threads)
{
    VECTOR_EACH (known, &counts->rows)
        if (*known == threads)
            return;
    int *slot = VECTOR_ADD(&counts->rows);
    for (; slot > counts->rows.items && slot[-1] > threads; slot--)
        *slot = slot[-1];
    *slot = threads;
}

struct error *thread_counts_read(struct invocation *call, struct thread_counts *ret)
{
    enum { MOST_THREADS = 8192 };
    const char *list = option_text(call, "threads");
    for (const char *at = list; at;) {
        char *end;
        long first = strtol(at, &end, 10), last = first;
        if (*end == '-' && isdigit((unsigned char)end[1]))
            last = strtol(end + 1, &end, 10);
        if (first < 1 || last < first || last > MOST_THREADS || (*end && *end != ','))
            return usage_error(call,
                               "--threads takes counts from 1 to %d, such as 1,2,4-6, and not '%s'",
                               MOST_THREADS, list);
        while (first <= last)
            thread_counts_add(ret, (int)first++);
        at = *end ? end + 1 : NULL;
    }
    return NULL;
}
