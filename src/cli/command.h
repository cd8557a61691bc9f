// A command is one constant description, from which its parsing, help, manual page and completion
// are all made. commands/NAME.c defines `const struct command NAME_command`, and the build finds
// it.
//
// An invocation is one call of a command: the parsed options and operands, and a pool that lives
// until the command ends. A command returns its error to main.c, which prints it.
#pragma once

#include "base/error.h"
#include "base/pool.h"
#include "base/vector.h"

#include <stdbool.h>

enum { EXIT_USAGE = 2 };

// Lists of options end with a zeroed one.
struct option_spec {
    const char *name;
    const char *value; // Such as "FILE". NULL for a flag; "a|b" lists the only values allowed.
    const char *help;
    char letter;
};

struct option_group {
    const char *title;
    const struct option_spec *options;
};

// In the order of the help.
enum command_topic { TOPIC_RECORD, TOPIC_TIME, TOPIC_CODE, TOPIC_ADVICE, TOPIC_DATA, TOPIC_COUNT };

enum { COMMAND_GROUPS_MOST = 6 };

struct invocation;

struct command {
    const char *name;
    enum command_topic topic;
    bool leads;              // It comes first in its topic.
    const char *purpose;     // One short line, in lower case.
    const char *operands;    // Such as "FUNCTION [PROFILE]"; may be NULL.
    const char *description; // Paragraphs, parted by blank lines; the help wraps them.
    const char *examples;    // One command a line.
    const char
        *first_words; // What its first operand may be, parted by blanks, if that is a choice.
    int operands_least, operands_most;
    bool runs_program; // Options end at the first operand, and any number of operands may follow.
    const struct option_spec *options;                      // Its own; may be NULL.
    const struct option_group *groups[COMMAND_GROUPS_MOST]; // Shared with other commands.
    // An error is printed, and the exit status is then 1 unless the command has set another.
    struct error *(*run)(struct invocation *call);
};

struct given_option {
    const struct option_spec *spec;
    const char *value; // "" for a flag.
};

struct invocation {
    const struct command *command;
    VECTOR(struct given_option) options; // In the order given.
    char **operands;                     // Ends with NULL.
    int operand_count;
    int exit_status;
    struct pool pool; // Lives until the command ends.
};

// Ends with NULL.
extern const struct command *const commands[];

// Steps through the commands by topic and name, from NULL until it gives NULL.
const struct command *command_after(const struct command *previous);
