#include "analysis/advice/source.h"

#include "base/source_file.h"
#include "base/text.h"

#include <ctype.h>
#include <limits.h>
#include <strings.h>

struct spot spot_of_site(const struct profile *profile, struct pool *pool, row_id site)
{
    return (struct spot){profile->sites.items[site].file, place_of_site(profile, pool, site)};
}

struct spot spot_at(const struct profile *profile, struct pool *pool, const char *function,
                    row_id file, int32_t line)
{
    if (file == NO_ID || line <= 0)
        return (struct spot){NO_ID, {.function = function, .where = "", .name = function}};
    const char *path = profile->files.items[file].path;
    const char *where = pool_format(pool, "%s:%d", path_file_name(path), line);
    return (struct spot){
        file, {function, path, line, where, pool_format(pool, "%s %s", function, where)}};
}

bool spot_is_fortran(const struct spot *spot)
{
    const char *suffix = spot->place.file ? strrchr(spot->place.file, '.') : NULL;
    return suffix && tolower((unsigned char)suffix[1]) == 'f';
}

bool path_is_system(const char *path)
{
    return text_starts_with(path, "/usr/include/") || source_file_is_system(path);
}

static const char *raw_line(struct source_files *files, row_id file, int32_t line)
{
    if (file == NO_ID || line <= 0 || files->profile->files.items[file].changed)
        return NULL;
    return source_files_line(files, file, line);
}

static const char *after_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

const char *source_text(struct source_files *files, row_id file, int32_t line)
{
    const char *text = raw_line(files, file, line);
    return text ? after_blanks(text) : "";
}

static bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

// What follows the word if the text starts with it; else NULL. Passes NULL through.
static const char *after_word(const char *text, const char *word)
{
    size_t length = strlen(word);
    if (!text || strncasecmp(text, word, length) != 0 || is_word_character(text[length]))
        return NULL;
    return after_blanks(text + length);
}

static const char *directive_body(const char *text)
{
    if (*text == '#')
        return after_word(after_word(after_blanks(text + 1), "pragma"), "omp");
    return *text && strchr("!cC*", *text) ? after_word(text + 1, "$omp") : NULL;
}

// Words in parentheses are the program's own names.
static const char *find_word(const char *text, const char *word)
{
    int depth = 0;
    for (const char *at = directive_body(text); at && *at; at++) {
        depth += (*at == '(') - (*at == ')');
        if (depth == 0 && !is_word_character(at[-1]) && after_word(at, word))
            return at;
    }
    return NULL;
}

bool directive_has(const char *text, const char *word)
{
    return find_word(text, word) != NULL;
}

static bool schedule_has(const char *text, const char *part)
{
    const char *clause = find_word(text, "schedule");
    const char *found = clause ? strcasestr(clause, part) : NULL;
    return found && found < clause + strcspn(clause, ")");
}

bool directive_reads_schedule(const char *text)
{
    return schedule_has(text, "runtime");
}

bool directive_deals_in_turn(const char *text)
{
    return schedule_has(text, "static") && schedule_has(text, ",");
}

enum directive_kind directive_kind_of(const char *text)
{
    static const struct {
        const char *word;
        enum directive_kind kind;
    } words[] = {
        {"end", DIRECTIVE_NONE},          {"for", DIRECTIVE_LOOP},
        {"do", DIRECTIVE_LOOP},           {"loop", DIRECTIVE_LOOP},
        {"single", DIRECTIVE_SINGLE},     {"master", DIRECTIVE_SINGLE},
        {"sections", DIRECTIVE_SECTIONS}, {"masked", DIRECTIVE_SINGLE},
        {"barrier", DIRECTIVE_BARRIER},   {"parallel", DIRECTIVE_PARALLEL},
    };
    const char *body = directive_body(text);
    const char *combined = after_word(body, "parallel");
    for (size_t at = 0; at < COUNT_OF(words); at++)
        if (after_word(combined, words[at].word) || after_word(body, words[at].word))
            return words[at].kind;
    return DIRECTIVE_NONE;
}

static int trimmed_length(const char *text, size_t length)
{
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    return (int)length;
}

const char *directive_with_clause(struct pool *pool, const char *text, const char *clause)
{
    if (directive_kind_of(text) != DIRECTIVE_LOOP)
        return "";
    size_t length = *text == '#' ? strlen(text) : 1 + strcspn(text + 1, "!");
    const char *comments[] = {strstr(text, "//"), strstr(text, "/*")};
    for (size_t at = 0; at < COUNT_OF(comments); at++)
        length = comments[at] ? LESSER(length, (size_t)(comments[at] - text)) : length;
    text = pool_copy(pool, text, trimmed_length(text, length));
    if (strchr("\\&", text[strlen(text) - 1]))
        return "";
    const char *old = find_word(text, pool_copy(pool, clause, strcspn(clause, "(")));
    if (!old)
        return pool_format(pool, "%s %s", text, clause);
    const char *end = old + strcspn(old, "(");
    for (int depth = 0; *end && (depth += (*end == '(') - (*end == ')')) > 0;)
        end++;
    return pool_format(pool, "%.*s%s%s", (int)(old - text), text, clause, *end ? end + 1 : "");
}

int32_t source_directive_above(struct source_files *files, row_id file, int32_t line, int32_t least)
{
    for (; line >= least && raw_line(files, file, line); line--)
        if (directive_kind_of(source_text(files, file, line)) != DIRECTIVE_NONE)
            return line;
    return 0;
}

// INT_MAX for what has no say in the nesting: blank lines, comments, directives and lone braces.
static int indentation(const char *line)
{
    const char *text = after_blanks(line);
    bool neutral = !*text || strchr("#!/{\r", *text) || directive_body(line);
    return neutral ? INT_MAX : (int)(text - line);
}

static bool is_loop(const char *text)
{
    // Fortran's loops may have a name.
    const char *colon = text + strcspn(text, ": (");
    return after_word(text, "for") || after_word(text, "while") || after_word(text, "do") ||
           (*colon == ':' && after_word(after_blanks(colon + 1), "do"));
}

static struct line_range loop_at(struct source_files *files, row_id file, int32_t first)
{
    int depth = indentation(raw_line(files, file, first));
    int32_t last = first;
    for (const char *line; (line = raw_line(files, file, last + 1)) && indentation(line) > depth;)
        last++;
    return (struct line_range){first, last};
}

static struct line_range loop_from(struct source_files *files, row_id file, int32_t line, int depth)
{
    for (const char *text; depth > 0 && (text = raw_line(files, file, line)); line--) {
        if (indentation(text) >= depth)
            continue;
        if (is_loop(after_blanks(text)))
            return loop_at(files, file, line);
        depth = indentation(text);
    }
    return (struct line_range){0};
}

struct line_range source_loop_around(struct source_files *files, row_id file, int32_t line)
{
    return loop_from(files, file, line, INT_MAX);
}

struct line_range source_outer_loop(struct source_files *files, row_id file, struct line_range loop)
{
    return loop_from(files, file, loop.first - 1, indentation(raw_line(files, file, loop.first)));
}

static int32_t next_statement(struct source_files *files, row_id file, int32_t line)
{
    const char *text;
    while ((text = raw_line(files, file, ++line)) && indentation(text) == INT_MAX)
        continue;
    return line;
}

bool source_has_loop_nest(struct source_files *files, row_id file, int32_t directive)
{
    int32_t outer = next_statement(files, file, directive);
    return is_loop(source_text(files, file, outer)) &&
           is_loop(source_text(files, file, next_statement(files, file, outer)));
}

struct line_range source_loop_around_directive(struct source_files *files, row_id file,
                                               int32_t directive)
{
    const char *statement = raw_line(files, file, next_statement(files, file, directive));
    return loop_from(files, file, directive, statement ? indentation(statement) : 0);
}

// Parentheses may be a call or Fortran's subscripts.
static bool may_touch_memory(const char *line)
{
    const char *text = after_blanks(line);
    return indentation(line) != INT_MAX && !is_loop(text) &&
           (strpbrk(text, "[(") || strstr(text, "->") || *text == '*');
}

int32_t source_access_before(struct source_files *files, row_id file, int32_t line)
{
    struct line_range loop = source_loop_around(files, file, line);
    int32_t length = loop.last - loop.first + 1;
    for (int32_t back = 0; loop.first && line <= loop.last && back < length; back++) {
        int32_t earlier = line - back < loop.first ? line - back + length : line - back;
        if (may_touch_memory(raw_line(files, file, earlier)))
            return earlier;
    }
    return line;
}
