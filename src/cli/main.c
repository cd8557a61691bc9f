// Finds the command, runs it, and turns its result into a message and an exit status.
#include "cli/console.h"
#include "cli/help.h"
#include "cli/options.h"

#include <string.h>

static const struct command *find_command(const char *name)
{
    const struct command *const *command = commands;
    while (*command && strcmp((*command)->name, name) != 0)
        command++;
    return *command;
}

static struct error *refuse_command(struct invocation *call, const char *name)
{
    call->exit_status = EXIT_USAGE;
    if (strchr(name, '/') && access(name, X_OK) == 0)
        return error_format("'%s' is no command; to profile it, run 'ompscope record -- %s'", name,
                            name);
    return error_format("'%s' is no command; 'ompscope --help' lists them", name);
}

static struct error *dispatch(struct invocation *call, int count, char **arguments)
{
    struct output out = console_output(stdout);
    const char *first = arguments[0];
    if (strcmp(first, "--version") == 0) {
        puts("ompscope " OMPSCOPE_VERSION);
        return NULL;
    }
    bool wants_help = choice_position("help|--help|-h", first) >= 0;
    if (wants_help && count == 1) {
        help_write_overview(&out);
        return NULL;
    }
    const char *name = arguments[wants_help];
    call->command = find_command(name);
    if (!call->command)
        return refuse_command(call, name);
    if (!wants_help)
        TRY(options_parse(call, count, arguments));
    if (!wants_help && !option_given(call, "help"))
        return call->command->run(call);
    help_write_command(&out, call->command);
    return NULL;
}

int main(int count, char **arguments)
{
    console_init();
    if (count < 2) {
        struct output out = console_output(stderr);
        help_write_overview(&out);
        return EXIT_USAGE;
    }
    struct invocation call = {0};
    struct error *error = dispatch(&call, count - 1, arguments + 1);
    if (!error)
        error = console_close(NULL, stdout);
    if (error) {
        console_message("%s", error->message);
        if (call.exit_status == EXIT_SUCCESS)
            call.exit_status = EXIT_FAILURE;
    }
    error_destroy(error);
    vector_deinit(&call.options);
    pool_deinit(&call.pool);
    return call.exit_status;
}
