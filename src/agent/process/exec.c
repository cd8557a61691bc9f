// Wraps the calls that run another program, which must inherit the signal mask that this one
// believes it has, and none of the agent's signals.
#include "agent/process/libc.h"
#include "agent/process/lifetime.h"
#include "agent/signals/actions.h"
#include "agent/signals/masks.h"

#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void before_exec(void)
{
    if (agent_runs_here()) {
        threads_note_last_usage();
        agent.process->exec_began = agent_now();
    }
    masks_give_way();
    actions_before_exec();
}

static int after_failed_exec(int result)
{
    if (agent_runs_here())
        agent.process->exec_began = 0;
    actions_after_failed_exec();
    masks_take_back();
    return result;
}

static int exec_path(const char *path, char *const arguments[], char *const environment[])
{
    before_exec();
    return after_failed_exec(REAL(execve)(path, arguments, environment));
}

static int exec_search(const char *name, char *const arguments[], char *const environment[])
{
    before_exec();
    return after_failed_exec(REAL(execvpe)(name, arguments, environment));
}

EXPORTED int WRAPPER(execve)(const char *path, char *const arguments[], char *const environment[])
{
    return exec_path(path, arguments, environment);
}

EXPORTED int WRAPPER(execvpe)(const char *name, char *const arguments[], char *const environment[])
{
    return exec_search(name, arguments, environment);
}

EXPORTED int WRAPPER(execv)(const char *path, char *const arguments[])
{
    return exec_path(path, arguments, environ);
}

EXPORTED int WRAPPER(execvp)(const char *name, char *const arguments[])
{
    return exec_search(name, arguments, environ);
}

EXPORTED int WRAPPER(fexecve)(int file, char *const arguments[], char *const environment[])
{
    before_exec();
    return after_failed_exec(REAL(fexecve)(file, arguments, environment));
}

static int exec_list(__typeof__(&exec_path) exec, bool with_environment, const char *program,
                     const char *first, va_list rest)
{
    size_t count = 0;
    va_list counted;
    va_copy(counted, rest);
    for (const char *argument = first; argument; argument = va_arg(counted, const char *))
        count++;
    va_end(counted);

    char *arguments[count + 1];
    arguments[0] = (char *)first;
    for (size_t at = 1; at <= count; at++)
        arguments[at] = va_arg(rest, char *);
    return exec(program, arguments, with_environment ? va_arg(rest, char **) : environ);
}

#define WRAP_EXEC_LIST(name, exec, with_environment)                          \
    EXPORTED int WRAPPER(name)(const char *program, const char *first, ...)   \
    {                                                                         \
        va_list rest;                                                         \
        va_start(rest, first);                                                \
        int result = exec_list(exec, with_environment, program, first, rest); \
        va_end(rest);                                                         \
        return result;                                                        \
    }

WRAP_EXEC_LIST(execl, exec_path, false)
WRAP_EXEC_LIST(execle, exec_path, true)
WRAP_EXEC_LIST(execlp, exec_search, false)

#define WITH_PROGRAMS_MASK(call)          \
    __extension__({                       \
        masks_give_way_if_pretending();   \
        __typeof__(call) result = (call); \
        masks_take_back();                \
        result;                           \
    })

#define WRAP_SPAWN(name)                                                                         \
    EXPORTED int WRAPPER(name)(                                                                  \
        pid_t * child, const char *program, const posix_spawn_file_actions_t *actions,           \
        const posix_spawnattr_t *attributes, char *const arguments[], char *const environment[]) \
    {                                                                                            \
        return WITH_PROGRAMS_MASK(                                                               \
            REAL(name)(child, program, actions, attributes, arguments, environment));            \
    }

WRAP_SPAWN(posix_spawn)
WRAP_SPAWN(posix_spawnp)

EXPORTED int WRAPPER(system)(const char *command)
{
    return WITH_PROGRAMS_MASK(REAL(system)(command));
}

EXPORTED FILE *WRAPPER(popen)(const char *command, const char *mode)
{
    return WITH_PROGRAMS_MASK(REAL(popen)(command, mode));
}
