#include "cli/help.h"

#include "cli/options.h"

#include "report/text.h"

#include <string.h>

enum { OPTION_COLUMN = 26, PURPOSE_COLUMN = 14 };

const char *const topic_titles[TOPIC_COUNT] = {
    [TOPIC_RECORD] = "Measure",
    [TOPIC_TIME] = "See where the threads' time went",
    [TOPIC_CODE] = "See which code ran",
    [TOPIC_ADVICE] = "Decide what to change",
    [TOPIC_DATA] = "Take the data elsewhere",
};

static void write_entry(const struct output *out, const char *term, int column, const char *text)
{
    int used = fprintf(out->file, "  %s", term);
    if (used + 2 > column) {
        fputc('\n', out->file);
        used = 0;
    }
    fprintf(out->file, "%*s", column - used, "");
    text_write_wrapped(out, STYLE_PLAIN, column, text);
}

static void write_heading(const struct output *out, const char *title)
{
    fputc('\n', out->file);
    text_write_wrapped(out, STYLE_STRONG, 0, title);
}

void help_write_overview(const struct output *out)
{
    fputs("Usage: ompscope COMMAND [OPTION...] [ARGUMENT...]\n\n", out->file);
    text_write_wrapped(out, STYLE_PLAIN, 0, "ompscope: " PRODUCT_PURPOSE ".");
    const struct command *previous = NULL;
    for (const struct command *command; (command = command_after(previous)); previous = command) {
        if (!previous || previous->topic != command->topic)
            write_heading(out, topic_titles[command->topic]);
        write_entry(out, command->name, PURPOSE_COLUMN, command->purpose);
    }
    write_heading(out, "Start with");
    fputs("  ompscope record -- ./app\n  ompscope COMMAND --help\n  ompscope --version\n",
          out->file);
}

static void write_group(const struct output *out, const struct option_group *group)
{
    write_heading(out, group->title);
    for (const struct option_spec *spec = group->options; spec->name; spec++) {
        char letter[] = {'-', spec->letter, ',', '\0'};
        SCOPED(free_pointer)
        char *term = string_format("%3s --%s%s%s", spec->letter ? letter : "", spec->name,
                                   spec->value ? " " : "", spec->value ? spec->value : "");
        write_entry(out, term, OPTION_COLUMN, spec->help);
    }
}

void help_write_command(const struct output *out, const struct command *command)
{
    fprintf(out->file, "Usage: ompscope %s [OPTION...]%s%s\n\n", command->name,
            command->operands ? " " : "", command->operands ? command->operands : "");
    text_write_wrapped(out, STYLE_PLAIN, 0, command->description);

    struct option_group groups[COMMAND_GROUPS_MOST + 1];
    size_t group_count = command_groups(command, groups);
    for (size_t i = 0; i < group_count; i++)
        write_group(out, &groups[i]);

    write_heading(out, strchr(command->examples, '\n') ? "Examples" : "Example");
    for (const char *line = command->examples; *line;) {
        int length = (int)strcspn(line, "\n");
        fprintf(out->file, "  %.*s\n", length, line);
        line += length + (line[length] == '\n');
    }
}
