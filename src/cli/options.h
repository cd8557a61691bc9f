// Parses a command's arguments and reads the values of its options.
// Where an option is repeated the last one counts; `call->options` has them all.
#pragma once

#include "cli/command.h"

// Gives a command's own options and then its groups, and returns how many that makes.
size_t command_groups(const struct command *command,
                      struct option_group ret[COMMAND_GROUPS_MOST + 1]);

// `arguments[0]` is the command's name. Every command takes --help, which skips the other checks.
struct error *options_parse(struct invocation *call, int count, char **arguments);

// Sets the exit status for wrong usage, and points to the command's help.
struct error *usage_error(struct invocation *call, const char *format, ...) PRINTF_LIKE(2)
    __attribute__((returns_nonnull));
// Turns another layer's error into one of usage. Passes NULL through.
struct error *as_usage_error(struct invocation *call, struct error *error);

bool option_given(const struct invocation *call, const char *name);
// A usage error, "--NAME REASON", if any option of "a|b|c" was given.
struct error *options_refuse(struct invocation *call, const char *names, const char *reason);
const char *option_text(const struct invocation *call, const char *name); // NULL if not given.
// The position of the value in the option's "a|b|c".
int option_choice(const struct invocation *call, const char *name, int fallback);
// The position of `word` in "a|b|c", or -1.
int choice_position(const char *choices, const char *word);

// These leave `*value` as it is if the option was not given.
struct error *option_number(struct invocation *call, const char *name, double least, double most,
                            double *value);
struct error *option_integer(struct invocation *call, const char *name, int least, int most,
                             int *value);
// Takes a number of seconds, or one with a unit: ns, us, ms, s, min or h.
struct error *option_seconds(struct invocation *call, const char *name, double *value);
