// Finds the command, runs it, and turns its result into a message and an exit status.
#include "cli/console.h"
#include "cli/help.h"
#include "cli/options.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <ucontext.h>

enum { STACK_BYTES = 8 << 20 }; // The usual limit, which libraries such as libdw count on.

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

static int run(int count, char **arguments)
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

// makecontext can pass only integers.
static char **main_arguments;

static void run_and_exit(int count)
{
    exit(run(count, main_arguments));
}

// The stack limit is meant for the program, which inherits it, and `ulimit -s` lowers it for good.
// So ompscope leaves the limit alone and moves to a stack of its own. Returns only on failure.
static void run_on_own_stack(int count, char **arguments)
{
    // With MAP_GROWSDOWN the kernel keeps a guard gap below it, and does not count it as data.
    void *stack = mmap(NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_GROWSDOWN, -1, 0);
    ucontext_t context;
    if (stack == MAP_FAILED || getcontext(&context) != 0)
        return;
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    context.uc_link = NULL;
    main_arguments = arguments;
    makecontext(&context, (void (*)(void))run_and_exit, 1, count);
    setcontext(&context);
}

int main(int count, char **arguments)
{
    struct rlimit stack;
    if (getrlimit(RLIMIT_STACK, &stack) == 0 && stack.rlim_cur < STACK_BYTES)
        run_on_own_stack(count, arguments);
    return run(count, arguments);
}
