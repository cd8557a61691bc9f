#include "host/command_line.h"

#include "base/pool.h"
#include "base/vector.h"
#include "host/secrets.h"

#include <stdbool.h>
#include <string.h>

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
