#include "cli/command.h"

#include "command_list.h"

#include <string.h>

#define AS_DECLARATION(name) extern const struct command name##_command;
COMMANDS(AS_DECLARATION)

#define AS_ADDRESS(name) &name##_command,
const struct command *const commands[] = {COMMANDS(AS_ADDRESS) NULL};

static bool comes_before(const struct command *a, const struct command *b)
{
    if (a->topic != b->topic)
        return a->topic < b->topic;
    return a->leads != b->leads ? a->leads : strcmp(a->name, b->name) < 0;
}

const struct command *command_after(const struct command *previous)
{
    const struct command *next = NULL;
    for (const struct command *const *command = commands; *command; command++)
        if ((!previous || comes_before(previous, *command)) &&
            (!next || comes_before(*command, next)))
            next = *command;
    return next;
}
