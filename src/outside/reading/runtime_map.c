#include "outside/reading/runtime_map.h"

#include "base/pool.h"
#include "base/text.h"
#include "base/vector.h"
#include "symbols/spelling.h"

#include <errno.h>
#include <fnmatch.h>

#define REGION_WORD "region"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t\r\n"

struct map_line {
    const char *pattern;
    struct meaning meaning;
};

struct runtime_map {
    VECTOR(struct map_line) lines;
    struct pool patterns;
};

static bool meaning_from_word(const char *word, struct meaning *ret)
{
    enum thread_state state;
    if (strcasecmp(word, REGION_WORD) == 0)
        *ret = (struct meaning){FUNCTION_FORKS, STATE_CREATION, SITE_REGION};
    else if (state_from_name(word, &state))
        *ret = (struct meaning){state == STATE_WORK ? FUNCTION_OF_PROGRAM : FUNCTION_WITH_STATE,
                                state, state == STATE_LOCK ? SITE_LOCK : SITE_SERIAL};
    else
        return false;
    return true;
}

static struct error *unknown_state(const char *word)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    const char *names = "";
    for (int state = 0; state < STATE_COUNT; state++)
        names = pool_format(&pool, "%s%s, ", names, thread_states[state].name);
    return error_format(
        "\"%.60s\" is no state; a line is STATE PATTERN, and the states are %sor %s", word, names,
        REGION_WORD);
}

// No symbol holds such a byte, so the pattern would silently match nothing.
static bool is_plain_ascii(const char *text)
{
    for (; *text; text++)
        if (*text <= ' ' || *text > '~' || *text == '"' || *text == '\'')
            return false;
    return true;
}

static struct error *read_line(struct runtime_map *map, char *line)
{
    line[strcspn(line, "#")] = '\0';
    char *rest;
    const char *word = strtok_r(line, BLANKS, &rest);
    if (!word)
        return NULL;
    struct meaning meaning;
    if (!meaning_from_word(word, &meaning))
        return unknown_state(word);
    const char *pattern = strtok_r(NULL, BLANKS, &rest), *extra = strtok_r(NULL, BLANKS, &rest);
    if (!pattern)
        return error_format("\"%s\" needs a function's name or a pattern after it", word);
    if (extra)
        return error_format("\"%.60s\" is one word too many; give each pattern its own line, and "
                            "write ? for a space in a name",
                            extra);
    if (!is_plain_ascii(pattern))
        return error_format("the pattern \"%.60s\" holds quotes or characters outside ASCII; write "
                            "the bare name, with * for any part of it",
                            pattern);
    VECTOR_PUSH(&map->lines, (struct map_line){pool_string(&map->patterns, pattern), meaning});
    return NULL;
}

static struct error *read_lines(struct runtime_map *map, FILE *file)
{
    SCOPED(free_pointer) char *line = NULL;
    size_t capacity = 0;
    ssize_t length;
    for (unsigned number = 1; (length = getline(&line, &capacity, file)) > 0; number++) {
        if (strlen(line) != (size_t)length)
            return error_format("line %u is not plain text; save the file as UTF-8", number);
        if (strcspn(line, "\r") + strlen("\r\r\n") < (size_t)length)
            return error_format("line %u has a carriage return inside it; save the file with LF or "
                                "CRLF line ends",
                                number);
        char *text = line + (text_starts_with(line, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
        TRY(error_add_context(read_line(map, text), "line %u", number));
    }
    if (ferror(file))
        return error_from_errno(errno, "it cannot be read");
    return map->lines.count ? NULL : error_format("it has no line of the form STATE PATTERN");
}

struct error *runtime_map_read(const char *path, struct runtime_map **ret)
{
    SCOPED(close_file) FILE *file = fopen(path, "re");
    if (!file)
        return error_from_errno(errno, "cannot open the runtime map %s", path);
    struct runtime_map *map = memory_zeroed(1, sizeof *map);
    struct error *error = error_add_context(read_lines(map, file), "runtime map %s", path);
    if (error)
        runtime_map_destroy(map);
    else
        *ret = map;
    return error;
}

void runtime_map_destroy(struct runtime_map *map)
{
    if (!map)
        return;
    vector_deinit(&map->lines);
    pool_deinit(&map->patterns);
    free(map);
}

bool runtime_map_find(const struct runtime_map *map, const char *symbol, struct meaning *ret)
{
    SCOPED(free_pointer) char *readable = symbol_readable(symbol);
    VECTOR_EACH (line, &map->lines) {
        if (fnmatch(line->pattern, symbol, 0) == 0 || fnmatch(line->pattern, readable, 0) == 0) {
            *ret = line->meaning;
            return true;
        }
    }
    return false;
}
