// Completion for bash and zsh.
#include "cli/manual/manual.h"
#include "cli/options.h"

#include <string.h>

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
