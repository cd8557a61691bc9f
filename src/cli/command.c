#include "cli/command.h"

#include "command_list.h"

#define AS_DECLARATION(name) extern const struct command name##_command;
COMMANDS(AS_DECLARATION)

#define AS_ADDRESS(name) &name##_command,
const struct command *const commands[] = {COMMANDS(AS_ADDRESS) NULL};

size_t command_groups(const struct command *command,
                      struct option_group ret[COMMAND_GROUPS_MOST + 1])
{
    size_t count = 0;
    if (command->options)
        ret[count++] = (struct option_group){"Options", command->options};
    for (size_t i = 0; i < COMMAND_GROUPS_MOST && command->groups[i]; i++)
        ret[count++] = *command->groups[i];
    return count;
}
