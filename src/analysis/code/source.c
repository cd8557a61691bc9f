#include "analysis/code/source.h"

#include <string.h>

static const char *quote(struct pool *pool, const char *text, int32_t line)
{
    for (; text && line > 1; line--) {
        text = strchr(text, '\n');
        text = text ? text + 1 : NULL;
    }
    if (!text)
        return "";
    char *copy = pool_copy(pool, text, strcspn(text, "\n")), *end = copy, *rest = NULL;
    for (char *word = strtok_r(copy, " \t\r\f", &rest); word;
         word = strtok_r(NULL, " \t\r\f", &rest)) {
        size_t length = strlen(word);
        if (end > copy)
            *end++ = ' ';
        memmove(end, word, length);
        end += length;
    }
    *end = '\0';
    return copy;
}

const char *source_quote(struct source_quotes *quotes, row_id file, int32_t line)
{
    if (file == NO_ID || line <= 0)
        return "";
    int32_t key[] = {file, line};
    bool added;
    int32_t at = index_add(&quotes->places, key, sizeof key, &added);
    if (added)
        VECTOR_PUSH(&quotes->lines,
                    quote(&quotes->pool, quotes->profile->files.items[file].text, line));
    return quotes->lines.items[at];
}

void source_quotes_deinit(struct source_quotes *quotes)
{
    index_deinit(&quotes->places);
    vector_deinit(&quotes->lines);
    pool_deinit(&quotes->pool);
}
