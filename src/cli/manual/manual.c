#include "cli/manual/manual.h"

#include "base/index.h"
#include "cli/help.h"
#include "cli/options.h"

#include <ctype.h>
#include <string.h>

// The command reference, docs/commands.md.

static void write_markdown_text(FILE *file, const char *text, const char *special)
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
        write_markdown_text(file, spec->value ? spec->value : "", "|");
        fputs("` | ", file);
        write_markdown_text(file, spec->help, "|*<");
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
    write_markdown_text(file, command->description, "*<");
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

// The manual pages, in roff.

static void write_roff_text(FILE *file, const char *text)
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
    write_roff_text(file, text);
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
        write_roff_text(file, spec->name);
        fputs(spec->value ? "\\fR \\fI" : "", file);
        write_roff_text(file, spec->value ? spec->value : "");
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

// Completion for bash and zsh.

static const char BASH_FUNCTION[] =
    "_ompscope()\n"
    "{\n"
    "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD-1]}\n"
    "    local words= options= first= values=none at\n"
    "    # Bash splits --name=value into three words.\n"
    "    [[ $word == = ]] && word=\n"
    "    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD-2]}\n"
    "    for ((at = 2; at < COMP_CWORD; at++)); do\n"
    "        [[ ${COMP_WORDS[at]} == -- ]] || continue\n"
    "        ((at + 1 == COMP_CWORD)) && mapfile -t COMPREPLY < <(compgen -c -- \"$word\")\n"
    "        return 0\n"
    "    done\n"
    "    _ompscope_describe \"${COMP_WORDS[1]}\" \"$before\"\n"
    "    if ((COMP_CWORD == 1)); then words=\"$_ompscope_commands --help --version\"\n"
    "    elif [[ $values != none ]]; then words=$values\n"
    "    elif [[ $word == -* ]]; then words=\"$options --help\"\n"
    "    elif ((COMP_CWORD == 2)); then words=$first\n"
    "    fi\n"
    "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
    "}\n\n"
    "complete -o default -F _ompscope ompscope\n";

static bool has_choices(const struct option_spec *spec)
{
    return spec->value && strchr(spec->value, '|');
}

// Takes words parted by blanks or by "|".
static void write_words(FILE *file, const char *choices)
{
    for (; *choices; choices++)
        fputc(*choices == '|' ? ' ' : *choices, file);
}

static void each_option(FILE *file, const struct command *command,
                        void (*write)(FILE *file, const struct option_spec *spec))
{
    struct option_group groups[COMMAND_GROUPS_MOST + 1];
    size_t group_count = command_groups(command, groups);
    for (size_t i = 0; i < group_count; i++)
        for (const struct option_spec *spec = groups[i].options; spec->name; spec++)
            write(file, spec);
}

static void write_bash_name(FILE *file, const struct option_spec *spec)
{
    fprintf(file, " --%s", spec->name);
}

static void write_bash_values(FILE *file, const struct option_spec *spec)
{
    if (!spec->value)
        return;
    fprintf(file, "        --%s", spec->name);
    if (spec->letter)
        fprintf(file, " | -%c", spec->letter);
    fputs(") values='", file);
    write_words(file, has_choices(spec) ? spec->value : "");
    fputs("' ;;\n", file);
}

void completion_write_bash(FILE *file)
{
    fputs("# bash completion for ompscope\n\n_ompscope_commands='", file);
    for (const struct command *const *command = commands; *command; command++)
        fprintf(file, " %s", (*command)->name);
    fputs("'\n\n_ompscope_describe()\n{\n    case $1 in\n", file);
    for (const struct command *const *command = commands; *command; command++) {
        fprintf(file, "    %s)\n        first='%s' options='", (*command)->name,
                (*command)->first_words ? (*command)->first_words : "");
        each_option(file, *command, write_bash_name);
        fputs("'\n        case $2 in\n", file);
        each_option(file, *command, write_bash_values);
        fputs("        esac ;;\n", file);
    }
    fprintf(file, "    esac\n}\n\n%s", BASH_FUNCTION);
}

// For the inside of a single-quoted description.
static void write_zsh_text(FILE *file, const char *text)
{
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\''", file);
        else
            fprintf(file, "%s%c", strchr("[]:\\", *text) ? "\\" : "", *text);
    }
}

static void write_zsh_option(FILE *file, const struct option_spec *spec)
{
    fputs(" \\\n        ", file);
    if (spec->letter)
        fprintf(file, "{-%c%s,--%s%s}'[", spec->letter, spec->value ? "+" : "", spec->name,
                spec->value ? "=" : "");
    else
        fprintf(file, "'--%s%s[", spec->name, spec->value ? "=" : "");
    write_zsh_text(file, spec->help);
    fputc(']', file);
    if (has_choices(spec)) {
        fputs(":value:(", file);
        write_words(file, spec->value);
        fputc(')', file);
    } else if (spec->value) {
        bool is_path = choice_position("FILE|PROFILE|FOLDER|DIR", spec->value) >= 0;
        fputc(':', file);
        write_zsh_text(file, spec->value);
        fputs(is_path ? ":_files" : ": ", file);
    }
    fputc('\'', file);
}

void completion_write_zsh(FILE *file)
{
    fputs("#compdef ompscope\n\nif ((CURRENT == 2)); then\n    local -a choices=(\n", file);
    for (const struct command *const *command = commands; *command; command++) {
        fprintf(file, "        '%s:", (*command)->name);
        write_zsh_text(file, (*command)->purpose);
        fputs("'\n", file);
    }
    fputs("    )\n    _describe command choices\n    return\nfi\n\n"
          "shift words\n((CURRENT--))\ncase $words[1] in\n",
          file);
    for (const struct command *const *command = commands; *command; command++) {
        fprintf(file, "%s)\n    _arguments -S '--help[show the help]'", (*command)->name);
        each_option(file, *command, write_zsh_option);
        if ((*command)->first_words)
            fprintf(file, " \\\n        '1:choice:(%s)'", (*command)->first_words);
        fputs((*command)->runs_program
                  ? " \\\n        '(-)1:program:_command_names -e' '*::argument:_normal' ;;\n"
                  : " \\\n        '*:profile:_files' ;;\n",
              file);
    }
    fputs("esac\n", file);
}
