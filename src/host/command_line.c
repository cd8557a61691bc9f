#include "host/command_line.h"

#include "base/pool.h"
#include "base/text.h"
#include "base/vector.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <string.h>

// Masking secrets.

#define BLANKS " \t\r\n"
#define DIGITS "0123456789"

static const char MASK[] = "REDACTED";

// The patterns below match a name in lower case, with a dash before and after each of its words.

// These words name a secret wherever they stand in the name.
static const char SECRET_NAMES[] =
    "*@(@(password|passwd|passphrase|secret|credential)?(s)|authorization"
    "|api?(-)key?(s)|@(access|private)?(-)key|@(api|access|auth)?(-)token)-*";
// These name a secret as the last word, but programs also count passes, keys and tokens.
static const char AMBIGUOUS_NAMES[] = "*@(-pass|-pw|-pwd|-key|token|-auth|-cookie)-";
// These names describe a secret, such as its file, or use one of the words in another sense.
static const char ORDINARY_NAMES[] =
    "@(-@(no|ask|use)-*"
    "|*-@(file|path|dir|stdin|length|len|size|bits|count)-"
    "|*-@(max|min|num|per|first|last|single|multi|sort|primary|public|pad)-@(pass|key|token)-)";

// A number of up to so many digits under an ambiguous name is a count, as in `--pass 2`.
enum { MOST_COUNT_DIGITS = 3, LONGEST_NAME = 128 };

struct text_range {
    const char *from, *to;
};

static bool is_name_character(char character)
{
    return isalnum((unsigned char)character) || (character && strchr("-_.", character));
}

static const char *end_of_name(const char *text)
{
    while (is_name_character(*text))
        text++;
    return text;
}

static bool is_secret(struct text_range name, struct text_range value)
{
    if (value.from == value.to || name.to - name.from > LONGEST_NAME)
        return false;
    char words[2 * LONGEST_NAME + 3] = "-", *end = words + 1;
    for (const char *at = name.from; at <= name.to; at++) {
        bool is_letter = at < name.to && isalpha((unsigned char)*at);
        bool camel_case = is_letter && at > name.from && isupper((unsigned char)*at) &&
                          islower((unsigned char)at[-1]);
        if ((!is_letter || camel_case) && end[-1] != '-')
            *end++ = '-';
        if (is_letter)
            *end++ = (char)tolower((unsigned char)*at);
    }
    if (fnmatch(ORDINARY_NAMES, words, FNM_EXTMATCH) == 0)
        return false;
    size_t length = (size_t)(value.to - value.from);
    bool is_count = length <= MOST_COUNT_DIGITS && strspn(value.from, DIGITS) >= length;
    return fnmatch(SECRET_NAMES, words, FNM_EXTMATCH) == 0 ||
           (!is_count && fnmatch(AMBIGUOUS_NAMES, words, FNM_EXTMATCH) == 0);
}

// The text up to the first of `ends` that a shell would find outside quotes.
static struct text_range shell_word(const char *text, const char *ends)
{
    const char *at = text;
    for (char quote = 0; *at && (quote || !strchr(ends, *at)); at++) {
        if (*at == '\\' && at[1] && quote != '\'')
            at++;
        else if (*at == quote)
            quote = 0;
        else if (!quote && strchr("'\"", *at))
            quote = *at;
    }
    return (struct text_range){text, at};
}

// From the text after "://". The span is empty if the URL has no password.
static struct text_range password_in_url(const char *authority)
{
    const char *colon = authority + strcspn(authority, ":/" BLANKS);
    if (*colon != ':' || colon[1 + strspn(colon + 1, DIGITS)] == '/') // The latter is a port.
        return (struct text_range){0};
    // People do not escape the @ and / in their passwords, so it is the last @ that counts.
    const char *at_sign = memrchr(colon, '@', strcspn(colon, BLANKS));
    return at_sign ? (struct text_range){colon + 1, at_sign} : (struct text_range){0};
}

// The value in `NAME=VALUE`, `--name VALUE`, a header's `Name: VALUE` or JSON's `"name": VALUE`.
static struct text_range value_after(struct text_range name)
{
    const char *at = name.to;
    if (*at == '=')
        return shell_word(at + 1, ";&|" BLANKS);
    if (text_starts_with(at, ": "))
        return (struct text_range){at + 2, at + 2 + strcspn(at + 2, "'\"\n")};
    at += *at && strchr("'\"", *at);
    if (at > name.to && *at == ':')
        return shell_word(at + 1 + strspn(at + 1, BLANKS), ",}" BLANKS);
    const char *next = at;
    while (isblank((unsigned char)*next) || text_starts_with(next, "\\\n"))
        next += *next == '\\' ? 2 : 1;
    if (*name.from == '-' && next > at && !text_starts_with(next, "--"))
        return shell_word(next, ";&|" BLANKS);
    return (struct text_range){0};
}

// Any argument may hold a script, a URL or a list of settings, so each is searched as text.
static char *mask_text(const char *text)
{
    VECTOR(char) masked = {0};
    while (*text) {
        struct text_range name = {text, end_of_name(text)}, secret = {0};
        if (text_starts_with(text, "://"))
            secret = password_in_url(text + strlen("://"));
        else if (name.to > name.from && is_secret(name, value_after(name)))
            secret = value_after(name);
        bool found = secret.from != secret.to;
        for (const char *end = found ? secret.from : GREATER(name.to, text + 1); text < end; text++)
            VECTOR_PUSH(&masked, *text);
        for (const char *letter = MASK; found && *letter; letter++)
            VECTOR_PUSH(&masked, *letter);
        text = found ? secret.to : text;
    }
    VECTOR_PUSH(&masked, '\0');
    return masked.items;
}

char *secrets_mask(const char *previous, const char *word)
{
    const char *end = word + strlen(word);
    struct text_range option = {previous, end_of_name(previous)}, name = {word, end_of_name(word)};
    if (*previous == '-' && !*option.to && !text_starts_with(word, "--") &&
        is_secret(option, (struct text_range){word, end}))
        return string_copy(MASK);
    // A value fills the rest of its argument, blanks and all, unless that is the script of `sh -c`.
    bool is_script = fnmatch("-*([a-z])c", previous, FNM_EXTMATCH) == 0;
    if (!is_script && *name.to == '=' && is_secret(name, (struct text_range){name.to + 1, end}))
        return string_format("%.*s=%s", (int)(name.to - word), word, MASK);
    return mask_text(word);
}

typedef VECTOR(char) characters;

static void append(characters *line, const char *text)
{
    for (; *text; text++)
        VECTOR_PUSH(line, *text);
}

static void append_word(characters *line, const char *word)
{
    bool plain = word[0] && !strpbrk(word, " \t\r\n!\"#$&'()*;<>?[\\]^`{|}~");
    append(line, plain ? "" : "'");
    for (; *word; word++)
        append(line, *word == '\'' ? "'\\''" : (char[]){*word, '\0'});
    append(line, plain ? "" : "'");
}

char *command_line_from_words(char *const *words)
{
    characters line = {0};
    for (char *const *word = words; *word; word++) {
        append(&line, word == words ? "" : " ");
        SCOPED(free_pointer) char *masked = secrets_mask(word == words ? "" : word[-1], *word);
        append_word(&line, masked);
    }
    VECTOR_PUSH(&line, '\0');
    return line.items;
}

char *command_line_from_bytes(const char *bytes, size_t size)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    SCOPED(vector_deinit) VECTOR(char *) words = {0};
    char *copy = pool_copy(&pool, bytes, size);
    for (char *word = copy; word < copy + size; word += strlen(word) + 1)
        VECTOR_PUSH(&words, word);
    VECTOR_PUSH(&words, NULL);
    return command_line_from_words(words.items);
}

char *command_line_program(const char *line)
{
    const char *end = line;
    for (bool quoted = false; *end && (quoted || *end != ' '); end++) {
        if (*end == '\'')
            quoted = !quoted;
        else if (*end == '\\' && !quoted && end[1])
            end++;
    }
    return string_format("%.*s", (int)(end - line), line);
}
