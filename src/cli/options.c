#include "cli/options.h"

#include "base/units.h"
#include "record/destination.h"

#include <fnmatch.h>
#include <getopt.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

// getopt_long reports an option without a letter as this plus its position.
enum { FIRST_LONG_CODE = 256 };

static const struct option_spec help_option = {"help", NULL, "", 'h'};

struct parser {
    VECTOR(const struct option_spec *) specs;
    VECTOR(struct option) long_options;
    const char *letters;
};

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

static void parser_deinit(struct parser *parser)
{
    vector_deinit(&parser->specs);
    vector_deinit(&parser->long_options);
}

static void parser_add(struct parser *parser, struct pool *pool, const struct option_spec *spec)
{
    int code = spec->letter ? spec->letter : FIRST_LONG_CODE + (int)parser->specs.count;
    int argument = spec->value ? required_argument : no_argument;
    VECTOR_PUSH(&parser->specs, spec);
    VECTOR_PUSH(&parser->long_options, (struct option){spec->name, argument, NULL, code});
    if (spec->letter)
        parser->letters =
            pool_format(pool, "%s%c%s", parser->letters, spec->letter, spec->value ? ":" : "");
}

static void parser_init(struct parser *parser, struct invocation *call)
{
    parser->letters = call->command->runs_program ? "+:" : ":";
    parser_add(parser, &call->pool, &help_option);
    struct option_group groups[COMMAND_GROUPS_MOST + 1];
    size_t group_count = command_groups(call->command, groups);
    for (size_t i = 0; i < group_count; i++)
        for (const struct option_spec *spec = groups[i].options; spec->name; spec++)
            parser_add(parser, &call->pool, spec);
    VECTOR_PUSH(&parser->long_options, (struct option){0});
}

static const struct option_spec *parser_find(const struct parser *parser, int code)
{
    for (size_t i = 0; i < parser->specs.count; i++)
        if (parser->long_options.items[i].val == code)
            return parser->specs.items[i];
    return NULL;
}

struct error *as_usage_error(struct invocation *call, struct error *error)
{
    if (!error)
        return NULL;
    call->exit_status = EXIT_USAGE;
    struct error *result =
        error_format("%s; see 'ompscope %s --help'", error->message, call->command->name);
    error_destroy(error);
    return result;
}

struct error *usage_error(struct invocation *call, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    SCOPED(free_pointer) char *message = string_vformat(format, arguments);
    va_end(arguments);
    return as_usage_error(call, error_format("%s", message));
}

int choice_position(const char *choices, const char *word)
{
    for (int position = 0;; position++) {
        size_t length = strcspn(choices, "|");
        if (length == strlen(word) && strncmp(choices, word, length) == 0)
            return position;
        if (!choices[length])
            return -1;
        choices += length + 1;
    }
}

static struct error *refuse_option(struct invocation *call, const struct parser *parser,
                                   const char *argument)
{
    const struct option_spec *spec = parser_find(parser, optopt);
    if (spec && spec->value)
        return usage_error(call, "--%s needs a value (%s)", spec->name, spec->value);
    if (spec)
        return usage_error(call, "--%s takes no value", spec->name);
    if (optopt)
        return usage_error(call, "%s has no option -%c", call->command->name, optopt);
    return usage_error(call, "%s has no option %s", call->command->name, argument);
}

// As in `annotate heat.ompscope`, where the function should come first.
static bool profile_comes_too_early(const struct invocation *call)
{
    const char *operands = call->command->operands;
    return call->operand_count > 0 && operands && strstr(operands, " [PROFILE]") &&
           fnmatch("*" PROFILE_SUFFIX, call->operands[0], 0) == 0;
}

static struct error *check_operands(struct invocation *call)
{
    const struct command *command = call->command;
    if (call->operand_count < command->operands_least)
        return usage_error(call, "%s needs %s", command->name, command->operands);
    if (profile_comes_too_early(call))
        return usage_error(call, "%s needs %s, and '%s' is a profile", command->name,
                           command->operands, call->operands[0]);
    // The files of a job's ranks may stand for one PROFILE.
    bool takes_files = command->operands && fnmatch("*\\[PROFILE]", command->operands, 0) == 0;
    for (int at = command->operands_most; !command->runs_program && at < call->operand_count; at++)
        if (!takes_files || access(call->operands[at - 1], F_OK) != 0 ||
            access(call->operands[at], F_OK) != 0)
            return usage_error(call, "'%s' is one argument too many", call->operands[at]);
    return NULL;
}

struct error *options_parse(struct invocation *call, int count, char **arguments)
{
    SCOPED(parser_deinit) struct parser parser = {0};
    parser_init(&parser, call);
    optind = 0;
    for (int code; (code = getopt_long(count, arguments, parser.letters, parser.long_options.items,
                                       NULL)) != -1;) {
        const struct option_spec *spec = parser_find(&parser, code);
        if (!spec)
            return refuse_option(call, &parser, arguments[optind - 1]);
        if (spec->value && strchr(spec->value, '|') && choice_position(spec->value, optarg) < 0)
            return usage_error(call, "--%s takes %s, not '%s'", spec->name, spec->value, optarg);
        VECTOR_PUSH(&call->options, (struct given_option){spec, spec->value ? optarg : ""});
        if (spec == &help_option)
            return NULL;
    }
    call->operands = arguments + optind;
    call->operand_count = count - optind;
    return check_operands(call);
}

static const struct given_option *last_given(const struct invocation *call, const char *name)
{
    const struct given_option *last = NULL;
    VECTOR_EACH (option, &call->options)
        if (strcmp(option->spec->name, name) == 0)
            last = option;
    return last;
}

bool option_given(const struct invocation *call, const char *name)
{
    return last_given(call, name) != NULL;
}

struct error *options_refuse(struct invocation *call, const char *names, const char *reason)
{
    VECTOR_EACH (option, &call->options)
        if (choice_position(names, option->spec->name) >= 0)
            return usage_error(call, "--%s %s", option->spec->name, reason);
    return NULL;
}

const char *option_text(const struct invocation *call, const char *name)
{
    const struct given_option *option = last_given(call, name);
    return option ? option->value : NULL;
}

int option_choice(const struct invocation *call, const char *name, int fallback)
{
    const struct given_option *option = last_given(call, name);
    return option ? choice_position(option->spec->value, option->value) : fallback;
}

struct error *option_number(struct invocation *call, const char *name, double least, double most,
                            double *value)
{
    const char *text = option_text(call, name);
    if (!text)
        return NULL;
    char *end;
    double number = strtod(text, &end);
    if (end == text || *end || !(number >= least && number <= most))
        return usage_error(call, "--%s takes a number from %.10g to %.10g, not '%s'", name, least,
                           most, text);
    *value = number;
    return NULL;
}

struct error *option_integer(struct invocation *call, const char *name, int least, int most,
                             int *value)
{
    double number = *value;
    TRY(option_number(call, name, least, most, &number));
    if (number != floor(number))
        return usage_error(call, "--%s takes a whole number, not '%s'", name,
                           option_text(call, name));
    *value = (int)number;
    return NULL;
}

struct error *option_seconds(struct invocation *call, const char *name, double *value)
{
    const char *text = option_text(call, name);
    if (!text)
        return NULL;
    const char *rest = seconds_parse(text, value);
    if (!rest || *rest)
        return usage_error(call, "--%s takes a time such as 2.5 or 300ms, not '%s'", name, text);
    return NULL;
}
