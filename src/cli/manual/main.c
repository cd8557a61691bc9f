// Run by the build: writes the manual and the completions into a folder laid out like share/.
#include "cli/console.h"
#include "cli/manual/manual.h"

struct document_job {
    const char *path;
    void (*write)(FILE *file);
    const struct command *command; // Its page is written if `write` is NULL.
};

static struct error *write_file(const char *folder, struct document_job job)
{
    SCOPED(free_pointer) char *path = string_format("%s/%s", folder, job.path);
    FILE *file;
    TRY(console_open(path, (struct readers){0}, &file));
    if (job.write)
        job.write(file);
    else
        manual_write_command_page(file, job.command);
    return console_close(path, file);
}

static struct error *write_all(const char *folder)
{
    static const struct document_job jobs[] = {
        {"man/man1/ompscope.1", .write = manual_write_overview_page},
        {"bash-completion/completions/ompscope", .write = completion_write_bash},
        {"zsh/site-functions/_ompscope", .write = completion_write_zsh},
        {"commands.md", .write = manual_write_markdown},
        {"warnings.md", .write = manual_write_warnings},
    };
    for (const struct command *const *command = commands; *command; command++) {
        SCOPED(free_pointer) char *path = string_format("man/man1/ompscope-%s.1", (*command)->name);
        TRY(write_file(folder, (struct document_job){path, .command = *command}));
    }
    for (size_t i = 0; i < COUNT_OF(jobs); i++)
        TRY(write_file(folder, jobs[i]));
    return NULL;
}

int main(int count, char **arguments)
{
    struct error *error =
        count == 2 ? write_all(arguments[1]) : error_format("usage: %s FOLDER", arguments[0]);
    int status = error ? EXIT_FAILURE : EXIT_SUCCESS;
    if (error)
        console_message("%s", error->message);
    error_destroy(error);
    return status;
}
