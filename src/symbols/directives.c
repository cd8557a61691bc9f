#include "symbols/directives.h"

#include "base/text.h"
#include "symbols/source_text.h"

// In fixed form, a mark in the column after the label or the sentinel continues the line before.
enum { MARK_COLUMN = 5 };

static enum source_form form_of(const char *path, const char *text)
{
    const char *dot = strrchr(path_file_name(path), '.'), *suffix = dot ? dot + 1 : "";
    if (code_has_word("f for ftn f77 fpp", suffix))
        return FORM_FIXED_FORTRAN;
    if (tolower((unsigned char)*suffix) == 'f')
        return FORM_FREE_FORTRAN;
    // Fortran's include files have any name.
    if (strcasestr(text, "\nc$omp") || strcasestr(text, "\n*$omp"))
        return FORM_FIXED_FORTRAN;
    for (const char *line = text; line; line = strchr(line, '\n'))
        if (after_prefix(line = after_blanks(line), "!$omp"))
            return FORM_FREE_FORTRAN;
    return FORM_C;
}

static enum directive_kind kind_of(const char *words, bool *is_parallel)
{
    static const struct {
        const char *word;
        enum directive_kind kind;
    } kinds[] = {
        {"for", DIRECTIVE_LOOP},          {"do", DIRECTIVE_LOOP},
        {"loop", DIRECTIVE_LOOP},         {"workshare", DIRECTIVE_WORKSHARE},
        {"sections", DIRECTIVE_SECTIONS}, {"single", DIRECTIVE_SINGLE},
        {"master", DIRECTIVE_MASKED},     {"masked", DIRECTIVE_MASKED},
        {"barrier", DIRECTIVE_BARRIER},   {"critical", DIRECTIVE_CRITICAL},
        {"ordered", DIRECTIVE_ORDERED},   {"taskgroup", DIRECTIVE_TASKGROUP},
    };
    // Fortran needs no blank between the words of a directive's name.
    const char *combined = after_prefix(words, "parallel");
    *is_parallel = combined != NULL;
    for (size_t at = 0; at < COUNT_OF(kinds); at++)
        if (after_word(combined ? combined : words, kinds[at].word))
            return kinds[at].kind;
    return combined ? DIRECTIVE_PARALLEL : DIRECTIVE_NONE;
}

// Adds a logical line, if it is a directive.
static void add_directive(struct outline *outline, struct line_range lines, const char *line)
{
    const char *text = copy_trimmed(&outline->pool, line, line + strlen(line));
    const char *words = outline->form == FORM_C
                            ? after_word(after_word(after_prefix(text, "#"), "pragma"), "omp")
                            : after_prefix(text + 1, "$omp");
    if (!words)
        return;
    struct directive directive = {.lines = lines, .text = text, .words = words};
    const char *ended = after_prefix(words, "end");
    if (ended)
        directive.ends = kind_of(ended, &directive.is_parallel);
    else
        directive.kind = kind_of(words, &directive.is_parallel);
    VECTOR_PUSH(&outline->directives, directive);
}

static bool is_spliced(const char *text, const char *newline)
{
    const char *last = newline - (newline > text && newline[-1] == '\r');
    return last > text && last[-1] == '\\';
}

// The end of the comment or literal that starts here; `at` itself if none does.
static const char *after_c_comment_or_literal(const char *text, const char *at)
{
    const char *end = at;
    if (text_starts_with(at, "/*"))
        return (end = strstr(at + 2, "*/")) ? end + 2 : at + strlen(at);
    if (text_starts_with(at, "//")) {
        while (*end && (*end != '\n' || is_spliced(text, end)))
            end++;
        return end;
    }
    // An apostrophe after a digit separates the digits of a number.
    if (*at != '"' && (*at != '\'' || (at > text && isxdigit((unsigned char)at[-1]))))
        return at;
    for (end++; *end && *end != *at && *end != '\n'; end++)
        end += *end == '\\' && end[1];
    return end + (*end == *at);
}

static void add_code_line(struct outline *outline, const char *start, size_t length)
{
    char *line = pool_copy(&outline->pool, start, length);
    VECTOR_PUSH(&outline->code, line);
}

// Reads one logical line, which splices and comments may carry over several of the file's.
static const char *read_c_line(struct outline *outline, const char *start, char *scratch)
{
    struct line_range lines = {.first = (int32_t)outline->code.count + 1};
    const char *at = start;
    bool is_preprocessor = false, has_code = false;
    while (*at && (*at != '\n' || is_spliced(start, at))) {
        const char *end = after_c_comment_or_literal(start, at);
        bool is_hidden = end > at && (*at == '/' || !is_preprocessor);
        if (end == at && !isspace((unsigned char)*at)) {
            is_preprocessor |= *at == '#' && !has_code;
            has_code = true;
        }
        for (end += end == at; at < end; at++)
            scratch[at - start] = (char)(*at != '\n' && (is_hidden || *at == '\\') ? ' ' : *at);
    }
    scratch[at - start] = '\0';
    for (char *line = scratch, *end; line; line = end ? end + 1 : NULL) {
        add_code_line(outline, line, is_preprocessor ? 0 : strcspn(line, "\n"));
        if ((end = strchr(line, '\n')))
            *end = ' ';
    }
    lines.last = (int32_t)outline->code.count;
    if (is_preprocessor)
        add_directive(outline, lines, scratch);
    return at + (*at == '\n');
}

// Cuts off the comment, and blanks the strings.
static void clean_fortran(char *code)
{
    for (char quote = 0; *code; code++) {
        if (!quote && *code == '!') {
            *code = '\0';
            return;
        }
        bool is_text = quote || *code == '"' || *code == '\'';
        if (is_text)
            quote = (char)(!quote ? *code : *code == quote ? 0 : quote);
        if (is_text || *code == '\r')
            *code = ' ';
    }
}

struct open_directive {
    struct line_range lines;
    const char *text;
    bool goes_on; // Its last line ended with an ampersand.
};

static void close_directive(struct outline *outline, struct open_directive *open)
{
    if (open->text)
        add_directive(outline, open->lines, open->text);
    *open = (struct open_directive){0};
}

static void read_fortran_directive(struct outline *outline, char *sentinel,
                                   struct open_directive *open)
{
    enum { MOST_CONTINUATIONS = 255 };
    char *rest = sentinel + MARK_COLUMN;
    bool is_marked = !strchr(" \t\r0", *rest);
    bool continues = open->text && (open->goes_on || is_marked) &&
                     open->lines.last - open->lines.first < MOST_CONTINUATIONS;
    if (outline->form == FORM_FIXED_FORTRAN && *rest)
        *rest = ' ';
    clean_fortran(rest);
    bool goes_on = false;
    for (char *mark = rest; (mark = strchr(mark, '&'));) {
        *mark = ' ';
        goes_on = !*after_blanks(mark);
    }
    int32_t line = (int32_t)outline->code.count + 1;
    if (!continues) {
        close_directive(outline, open);
        open->lines.first = line;
    }
    open->text = continues ? pool_format(&outline->pool, "%s %s", open->text, rest)
                           : pool_string(&outline->pool, sentinel);
    open->lines.last = line;
    open->goes_on = goes_on;
}

static void read_fortran_line(struct outline *outline, char *line, struct open_directive *open)
{
    bool is_fixed = outline->form == FORM_FIXED_FORTRAN;
    char *start = line + strspn(line, " \t");
    bool is_comment = *start == '!' || (is_fixed && *line && strchr("cC*", *line));
    if (is_comment && after_prefix(start + 1, "$omp")) {
        read_fortran_directive(outline, start, open);
    } else if (is_comment && text_starts_with(start + 1, "$ ")) {
        // Such a line is code whenever OpenMP is on.
        start[0] = start[1] = ' ';
        is_comment = false;
    }
    if (is_comment || *line == '#')
        *line = '\0';
    clean_fortran(line);
    add_code_line(outline, line, strlen(line));
}

void outline_init(struct outline *outline, const char *path, const char *text)
{
    *outline = (struct outline){0};
    // Python has no directives, and its loops would be misread as C's.
    const char *suffix = strrchr(path, '.');
    if (!text || (suffix && strcmp(suffix, ".py") == 0))
        return;
    if (text_starts_with(text, "\xef\xbb\xbf"))
        text += 3;
    outline->form = form_of(path, text);
    SCOPED(free_pointer) char *scratch = memory_zeroed(strlen(text) + 1, 1);
    while (*text && outline->form == FORM_C)
        text = read_c_line(outline, text, scratch);
    struct open_directive open = {0};
    while (*text) {
        size_t length = strcspn(text, "\n");
        memcpy(scratch, text, length);
        scratch[length] = '\0';
        read_fortran_line(outline, scratch, &open);
        text += length + (text[length] == '\n');
    }
    close_directive(outline, &open);
    outline_find_loops(outline);
}

void outline_deinit(struct outline *outline)
{
    vector_deinit(&outline->directives);
    vector_deinit(&outline->loops);
    vector_deinit(&outline->code);
    pool_deinit(&outline->pool);
}

const struct directive *outline_construct_around(const struct outline *outline, int32_t line)
{
    const struct directive *innermost = NULL;
    VECTOR_EACH (directive, &outline->directives)
        if (line_range_has(directive->block, line))
            innermost = directive;
    return innermost;
}

bool outline_has_barrier(const struct outline *outline, const struct directive *directive)
{
    if (!directive_shares_work(directive) || directive->kind == DIRECTIVE_MASKED ||
        directive_has(directive, "nowait"))
        return false;
    // Fortran has `nowait` on the directive that ends the construct, which a loop may go without.
    VECTOR_EACH (next, &outline->directives)
        if (next->lines.last >= directive->block.last)
            return next->ends != directive->kind || !directive_has(next, "nowait");
    return true;
}

const struct directive *outline_directive_at(const struct outline *outline, int32_t line)
{
    VECTOR_EACH (directive, &outline->directives)
        if (line_range_has(directive->lines, line))
            return directive;
    return NULL;
}

bool code_has_word(const char *code, const char *word)
{
    for (const char *at = code; *word && (at = strcasestr(at, word)); at++)
        if ((at == code || !is_word_character(at[-1])) && after_word(at, word))
            return true;
    return false;
}

// Words in parentheses are the program's own names, so they are passed over.
static const char *find_clause(const char *words, const char *name)
{
    for (const char *at = words; *at; at = *at == '(' ? after_brackets(at) : at + 1)
        if ((at == words || !is_word_character(at[-1])) && after_word(at, name))
            return at;
    return NULL;
}

static const char *after_clause(const char *clause, const char *name)
{
    const char *rest = after_blanks(clause + strlen(name));
    return *rest == '(' ? after_brackets(rest) : clause + strlen(name);
}

static const char *argument_of(const char *clause, const char *name, struct pool *pool)
{
    const char *rest = after_blanks(clause + strlen(name));
    return *rest == '(' && rest[1] ? copy_trimmed(pool, rest + 1, after_brackets(rest) - 1) : "";
}

bool directive_has(const struct directive *directive, const char *word)
{
    return directive && find_clause(directive->words, word);
}

const char *directive_argument(const struct directive *directive, const char *clause,
                               struct pool *pool)
{
    const char *found = directive ? find_clause(directive->words, clause) : NULL;
    return found ? argument_of(found, clause, pool) : "";
}

bool directive_clause_has(const struct directive *directive, const char *clause, const char *word)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    for (const char *at = directive ? directive->words : ""; (at = find_clause(at, clause));
         at = after_clause(at, clause))
        if (code_has_word(argument_of(at, clause, &pool), word))
            return true;
    return false;
}

const char *directive_with_clause(const struct directive *directive, const char *clause,
                                  struct pool *pool)
{
    const char *name = pool_copy(pool, clause, strcspn(clause, "("));
    const char *text = directive->text, *old = find_clause(directive->words, name);
    if (!old)
        return pool_format(pool, "%s %s", text, clause);
    return pool_format(pool, "%.*s%s%s", (int)(old - text), text, clause, after_clause(old, name));
}
