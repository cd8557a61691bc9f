// The command reference, docs/commands.md.
#include "base/index.h"
#include "cli/help.h"
#include "cli/manual/manual.h"

#include <ctype.h>
#include <string.h>

static void write_text(FILE *file, const char *text, const char *special)
{
    bool in_code = false;
    for (; *text; text++) {
        in_code ^= *text == '`';
        if (!in_code && strchr(special, *text))
            fputc('\\', file);
        fputc(*text, file);
    }
}

static void write_options(FILE *file, const struct option_spec *options)
{
    fputs("\n| Option | Meaning |\n| --- | --- |\n", file);
    for (const struct option_spec *spec = options; spec->name; spec++) {
        fputs("| ", file);
        if (spec->letter)
            fprintf(file, "`-%c`, ", spec->letter);
        fprintf(file, "`--%s%s", spec->name, spec->value ? " " : "");
        write_text(file, spec->value ? spec->value : "", "|");
        fputs("` | ", file);
        write_text(file, spec->help, "|*<");
        fputs(" |\n", file);
    }
}

static void write_anchor(FILE *file, const char *title)
{
    fprintf(file, "[%s](#", title);
    for (; *title; title++)
        fputc(*title == ' ' ? '-' : tolower((unsigned char)*title), file);
    fputc(')', file);
}

static void write_command(FILE *file, const struct command *command)
{
    fprintf(file, "\n## %s\n\n    ompscope %s [OPTION...]%s%s\n\n", command->name, command->name,
            command->operands ? " " : "", command->operands ? command->operands : "");
    write_text(file, command->description, "*<");
    fputc('\n', file);
    if (command->options)
        write_options(file, command->options);
    for (size_t i = 0; i < COMMAND_GROUPS_MOST && command->groups[i]; i++) {
        fputs(i ? ", " : "\nShared options: ", file);
        write_anchor(file, command->groups[i]->title);
    }
    fprintf(file, "%s\n```sh\n%s\n```\n", command->groups[0] ? ".\n" : "", command->examples);
}

static void write_shared_options(FILE *file)
{
    SCOPED(index_deinit) struct index titles = {0};
    fputs("\n## Shared options\n", file);
    for (const struct command *command = NULL; (command = command_after(command));) {
        for (size_t i = 0; i < COMMAND_GROUPS_MOST && command->groups[i]; i++) {
            bool added;
            index_add_string(&titles, command->groups[i]->title, &added);
            if (!added)
                continue;
            fprintf(file, "\n### %s\n", command->groups[i]->title);
            write_options(file, command->groups[i]->options);
        }
    }
}

void manual_write_markdown(FILE *file)
{
    fputs(
        "# Commands\n\n"
        "<!-- Made by the build as build/share/commands.md: edit src/cli/commands instead. -->\n\n"
        "`ompscope COMMAND --help` and `man ompscope-COMMAND` give the same "
        "text.\n\n" EXIT_STATUS_HELP "\n\n" ENVIRONMENT_HELP
        "\n\n| Command | Purpose |\n| --- | --- |\n",
        file);
    for (const struct command *command = NULL; (command = command_after(command));) {
        fputs("| ", file);
        write_anchor(file, command->name);
        fprintf(file, " | %s |\n", command->purpose);
    }
    for (const struct command *command = NULL; (command = command_after(command));)
        write_command(file, command);
    write_shared_options(file);
}
