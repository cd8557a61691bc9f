// What the readers of directives and of loops share. Use symbols/directives.h elsewhere.
#pragma once

#include "symbols/directives.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static inline bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

static inline const char *after_blanks(const char *text)
{
    return text + strspn(text, " \t\r\f\n");
}

// What follows the prefix and any blanks, if the text starts with it; else NULL, as for NULL text.
static inline const char *after_prefix(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return text && strncasecmp(text, prefix, length) == 0 ? after_blanks(text + length) : NULL;
}

// The same for a whole word.
static inline const char *after_word(const char *text, const char *word)
{
    const char *rest = after_prefix(text, word);
    return rest && !is_word_character(text[strlen(word)]) ? rest : NULL;
}

// What follows the bracket that closes the one at the start; the text's end if none does.
static inline const char *after_brackets(const char *text)
{
    int depth = 0;
    while (*text) {
        depth += (strchr("([{", *text) != NULL) - (strchr(")]}", *text) != NULL);
        text++;
        if (depth <= 0)
            break;
    }
    return text;
}

static inline char *copy_trimmed(struct pool *pool, const char *start, const char *end)
{
    while (start < end && isspace((unsigned char)*start))
        start++;
    while (end > start && isspace((unsigned char)end[-1]))
        end--;
    return pool_copy(pool, start, end - start);
}

// Fills the loops and the directives' blocks, once the code and the directives are there.
void outline_find_loops(struct outline *outline);
