// The manual pages, in roff.
#include "cli/help.h"

#include "cli/manual/manual.h"
#include "cli/options.h"

#include <ctype.h>
#include <string.h>

static void write_text(FILE *file, const char *text)
{
    for (const char *next = text; *next; next++) {
        bool starts_line = next == text || next[-1] == '\n';
        if (starts_line && *next == '\n')
            fputs(".PP", file);
        else if (starts_line && *next == '.')
            fputs("\\&", file);
        const char *escape = *next == '\\'   ? "\\e"
                             : *next == '-'  ? "\\-"
                             : *next == '\'' ? "\\(aq"
                             : *next == '`'  ? "\\(ga"
                                             : NULL;
        if (escape)
            fputs(escape, file);
        else
            fputc(*next, file);
    }
}

static void write_line(FILE *file, const char *text)
{
    write_text(file, text);
    fputc('\n', file);
}

static void write_upper(FILE *file, const char *text)
{
    for (; *text; text++)
        fputc(toupper((unsigned char)*text), file);
}

static void write_head(FILE *file, const char *name, const char *purpose)
{
    fputs(".\\\" -*- coding: UTF-8 -*-\n.TH ", file);
    write_upper(file, name);
    fputs(" 1 \"\" \"ompscope " OMPSCOPE_VERSION "\" \"ompscope manual\"\n.SH NAME\n", file);
    fprintf(file, "%s \\- ", name);
    write_line(file, purpose);
}

static void write_group(FILE *file, const struct option_group *group)
{
    fputs(".SH ", file);
    write_upper(file, group->title);
    fputc('\n', file);
    for (const struct option_spec *spec = group->options; spec->name; spec++) {
        fputs(".TP\n", file);
        if (spec->letter)
            fprintf(file, "\\fB\\-%c\\fR, ", spec->letter);
        fputs("\\fB\\-\\-", file);
        write_text(file, spec->name);
        fputs(spec->value ? "\\fR \\fI" : "", file);
        write_text(file, spec->value ? spec->value : "");
        fputs("\\fR\n", file);
        write_line(file, spec->help);
    }
}

void manual_write_command_page(FILE *file, const struct command *command)
{
    SCOPED(free_pointer) char *name = string_format("ompscope-%s", command->name);
    write_head(file, name, command->purpose);
    fprintf(file, ".SH SYNOPSIS\n\\fBompscope %s\\fR [OPTION...] ", command->name);
    write_line(file, command->operands ? command->operands : "");
    fputs(".SH DESCRIPTION\n", file);
    write_line(file, command->description);

    struct option_group groups[COMMAND_GROUPS_MOST + 1];
    size_t group_count = command_groups(command, groups);
    for (size_t i = 0; i < group_count; i++)
        write_group(file, &groups[i]);

    fputs(".SH EXAMPLES\n.EX\n", file);
    write_line(file, command->examples);
    fputs(".EE\n.SH SEE ALSO\n.BR ompscope (1)\n", file);
}

void manual_write_overview_page(FILE *file)
{
    write_head(file, "ompscope", PRODUCT_PURPOSE);
    fputs(".SH SYNOPSIS\n\\fBompscope\\fR COMMAND [OPTION...] [ARGUMENT...]\n.SH DESCRIPTION\n",
          file);
    write_line(file, PRODUCT_DESCRIPTION);
    fputs(".SH COMMANDS\n", file);
    const struct command *previous = NULL;
    for (const struct command *command; (command = command_after(previous)); previous = command) {
        if (!previous || previous->topic != command->topic)
            fprintf(file, ".SS %s\n", topic_titles[command->topic]);
        fprintf(file, ".TP\n.BR ompscope\\-%s (1)\n", command->name);
        write_line(file, command->purpose);
    }
    fputs(".SH EXIT STATUS\n", file);
    write_line(file, EXIT_STATUS_HELP);
    fputs(".SH ENVIRONMENT\n", file);
    write_line(file, ENVIRONMENT_HELP);
}
