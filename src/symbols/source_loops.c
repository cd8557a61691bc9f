// The loops of an outline, and the code that each directive governs: by statements and braces in
// C, by labels and END DO in Fortran.
#include "symbols/source_text.h"

// Statements that nest deeper than this without braces are taken to end at the next semicolon.
enum { MOST_NESTING = 100 };

// Splits the text at separators outside brackets, and gives the number of parts, which may exceed
// `most`.
static size_t split_list(struct pool *pool, const char *text, char separator, const char **parts,
                         size_t most)
{
    size_t count = 0;
    for (const char *start = text, *at = text;; at = *at == '(' ? after_brackets(at) : at + 1) {
        if (*at && *at != separator)
            continue;
        if (count < most)
            parts[count] = copy_trimmed(pool, start, at);
        count++;
        if (!*at)
            return count;
        start = at + 1;
    }
}

// Reads "TYPE NAME = VALUE" into the loop's variable, and gives the value; NULL if it is not that.
static const char *read_start(struct pool *pool, const char *text, struct source_loop *loop)
{
    const char *equals = strchr(text, '=');
    if (!equals)
        return NULL;
    const char *left = copy_trimmed(pool, text, equals), *name = left + strlen(left);
    while (name > left && is_word_character(name[-1]))
        name--;
    loop->variable = name;
    return *name ? after_blanks(equals + 1) : NULL;
}

static bool is_end(const char *text)
{
    return text && !*text;
}

static void read_c_header(struct pool *pool, struct source_loop *loop)
{
    const char *parts[3];
    if (split_list(pool, loop->header, ';', parts, COUNT_OF(parts)) != COUNT_OF(parts))
        return;
    const char *lower = read_start(pool, parts[0], loop);
    const char *upper = after_prefix(after_word(parts[1], loop->variable), "<");
    const char *step = after_word(parts[2], loop->variable);
    bool by_one = is_end(after_prefix(step, "++")) ||
                  is_end(after_word(after_prefix(step, "+="), "1")) ||
                  is_end(after_word(after_prefix(parts[2], "++"), loop->variable));
    if (!lower || !upper || !by_one)
        return;
    loop->includes_upper = *upper == '=';
    loop->lower = lower;
    loop->upper = after_blanks(upper + loop->includes_upper);
}

// C's keywords are in lower case, and `If` or `DO` may be a name.
static const char *after_keyword(const char *text, const char *keyword)
{
    return strncmp(text, keyword, strlen(keyword)) == 0 ? after_word(text, keyword) : NULL;
}

static const char *after_simple_statement(const char *at)
{
    while (*at && *at != ';' && *at != '}')
        at = strchr("([{", *at) ? after_brackets(at) : at + 1;
    return at + (*at == ';');
}

static const char *after_statement(const char *at, int depth)
{
    const char *rest;
    at = after_blanks(at);
    if (*at == '{')
        return after_brackets(at);
    if (depth > MOST_NESTING)
        return after_simple_statement(at);
    if ((rest = after_keyword(at, "for")) || (rest = after_keyword(at, "while")) ||
        (rest = after_keyword(at, "switch")))
        return after_statement(after_brackets(rest), depth + 1);
    if ((rest = after_keyword(at, "do")))
        return after_simple_statement(after_statement(rest, depth + 1));
    if (!(rest = after_keyword(at, "if")))
        return after_simple_statement(at);
    at = after_statement(after_brackets(rest + strcspn(rest, "(")), depth + 1);
    rest = after_keyword(after_blanks(at), "else");
    return rest ? after_statement(rest, depth + 1) : at;
}

static int32_t count_newlines(const char *start, const char *end)
{
    int32_t count = 0;
    for (; start < end; start++)
        count += *start == '\n';
    return count;
}

static void add_c_loop(struct outline *outline, const char *at, int32_t line)
{
    const char *counted = after_keyword(at, "for");
    const char *rest = counted ? counted : after_keyword(at, "while");
    if (rest ? *rest != '(' || !rest[1] : !after_keyword(at, "do"))
        return;
    struct source_loop loop = {
        .lines = {line, line + count_newlines(at, after_statement(at, 0))},
        .is_counted = counted != NULL,
        .variable = "",
        .header = rest ? copy_trimmed(&outline->pool, rest + 1, after_brackets(rest) - 1) : ""};
    if (counted)
        read_c_header(&outline->pool, &loop);
    VECTOR_PUSH(&outline->loops, loop);
}

static bool has_block(const struct directive *directive)
{
    return directive->kind == DIRECTIVE_PARALLEL || directive_shares_work(directive);
}

static void find_c_loops(struct outline *outline)
{
    size_t size = 1;
    VECTOR_EACH (line, &outline->code)
        size += strlen(*line) + 1;
    SCOPED(free_pointer) char *code = memory_zeroed(size, 1);
    SCOPED(free_pointer) const char **ends = memory_zeroed(outline->code.count + 1, sizeof *ends);
    char *end = code;
    VECTOR_EACH (line, &outline->code) {
        if (line > outline->code.items)
            *end++ = '\n';
        end = stpcpy(end, *line);
        ends[line - outline->code.items] = end;
    }
    int32_t line = 1;
    for (const char *at = code; *at; at++) {
        line += *at == '\n';
        if (strchr("fwd", *at) && (at == code || !is_word_character(at[-1])))
            add_c_loop(outline, at, line);
    }
    VECTOR_EACH (directive, &outline->directives) {
        const char *start = ends[directive->lines.last - 1];
        if (has_block(directive))
            directive->block = (struct line_range){
                directive->lines.first,
                directive->lines.last + count_newlines(start, after_statement(start, 0))};
    }
}

static bool has_continuation_mark(const struct outline *outline, const char *code)
{
    enum { MARK_COLUMN = 5 };
    return outline->form == FORM_FIXED_FORTRAN && strspn(code, " ") == MARK_COLUMN &&
           !strchr("0\t", code[MARK_COLUMN]);
}

static int32_t next_code_line(const struct outline *outline, int32_t line)
{
    while ((size_t)++line <= outline->code.count && !*after_blanks(outline_code(outline, line)))
        continue;
    return line;
}

static bool is_continued(const struct outline *outline, int32_t line)
{
    return strchr(outline_code(outline, line), '&') ||
           has_continuation_mark(outline, outline_code(outline, next_code_line(outline, line)));
}

static const char *after_label(const char *text, long *label)
{
    char *end = NULL;
    *label = isdigit((unsigned char)*text) ? strtol(text, &end, 10) : 0;
    return end ? after_blanks(end) : text;
}

// What follows `do` and its label, if the statement begins a loop; else NULL.
static const char *fortran_header(const char *statement, long *label)
{
    const char *name_end = statement;
    while (is_word_character(*name_end))
        name_end++;
    const char *named = after_prefix(after_blanks(name_end), ":");
    const char *start = named ? named : statement, *rest = after_word(start, "do");
    // Fixed form needs no blank before the label. Only its comma tells that from an assignment.
    if (!rest && after_prefix(start, "do") && isdigit((unsigned char)start[2]) &&
        strchr(start, ',') && strcspn(start, "=") < strcspn(start, "("))
        rest = start + 2;
    if (!rest || (*rest && strchr("=(%", *rest)))
        return NULL;
    rest = after_label(rest, label);
    return after_blanks(rest + (*rest == ','));
}

static void add_fortran_loop(struct outline *outline, const char *header, int32_t line)
{
    struct source_loop loop = {.lines = {line, line}, .variable = "", .header = header};
    const char *parts[2];
    size_t count = split_list(&outline->pool, header, ',', parts, COUNT_OF(parts));
    loop.is_counted = *header && !after_word(header, "while");
    const char *lower = loop.is_counted ? read_start(&outline->pool, parts[0], &loop) : NULL;
    if (is_continued(outline, line)) {
        loop.variable = "";
    } else if (lower && count == COUNT_OF(parts)) {
        loop.lower = lower;
        loop.upper = parts[1];
        loop.includes_upper = true;
    }
    VECTOR_PUSH(&outline->loops, loop);
}

struct open_loop {
    size_t loop;
    long label; // Of the statement that ends it; 0 if END DO does.
};
typedef VECTOR(struct open_loop) open_loops;

static void read_fortran_statement(struct outline *outline, const char *text, int32_t line,
                                   open_loops *open)
{
    long label, end_label;
    const char *statement = after_label(text, &label);
    const char *header = fortran_header(statement, &end_label);
    if (header) {
        VECTOR_PUSH(open, (struct open_loop){outline->loops.count, end_label});
        add_fortran_loop(outline, header, line);
        return;
    }
    // Several loops may end at one label.
    size_t before = open->count;
    while (label && open->count && open->items[open->count - 1].label == label)
        outline->loops.items[open->items[--open->count].loop].lines.last = line;
    if (open->count && open->count == before && after_word(after_prefix(statement, "end"), "do"))
        outline->loops.items[open->items[--open->count].loop].lines.last = line;
}

static void find_fortran_blocks(struct outline *outline)
{
    SCOPED(vector_deinit) VECTOR(struct directive *) open = {0};
    VECTOR_EACH (directive, &outline->directives) {
        if (directive->kind == DIRECTIVE_LOOP) {
            const struct source_loop *loop = outline_loop_after(outline, directive->lines.last);
            directive->block = directive->lines;
            directive->block.last = loop ? loop->lines.last : directive->lines.last;
        } else if (has_block(directive)) {
            directive->block = directive->lines;
            VECTOR_PUSH(&open, directive);
        } else {
            // Those that are passed over, such as `masked taskloop`, need no end directive.
            size_t depth = open.count;
            while (depth > 0 && open.items[depth - 1]->kind != directive->ends)
                depth--;
            if (depth > 0)
                open.items[open.count = depth - 1]->block.last = directive->lines.last;
        }
    }
}

static void find_fortran_loops(struct outline *outline)
{
    SCOPED(vector_deinit) open_loops open = {0};
    for (int32_t line = 1; (size_t)line <= outline->code.count; line++) {
        const char *code = outline_code(outline, line);
        if (has_continuation_mark(outline, code))
            continue;
        for (const char *end; *code; code = end + (*end == ';')) {
            end = code + strcspn(code, ";");
            read_fortran_statement(outline, copy_trimmed(&outline->pool, code, end), line, &open);
        }
    }
    find_fortran_blocks(outline);
}

void outline_find_loops(struct outline *outline)
{
    if (outline->form == FORM_C)
        find_c_loops(outline);
    else
        find_fortran_loops(outline);
}

const struct source_loop *outline_loop_around(const struct outline *outline, int32_t line)
{
    const struct source_loop *innermost = NULL;
    VECTOR_EACH (loop, &outline->loops)
        if (line_range_has(loop->lines, line))
            innermost = loop;
    return innermost;
}

const struct source_loop *outline_outer_loop(const struct outline *outline,
                                             const struct source_loop *loop)
{
    for (const struct source_loop *outer = loop; outer > outline->loops.items;)
        if ((--outer)->lines.last >= loop->lines.last)
            return outer;
    return NULL;
}

const struct source_loop *outline_loop_after(const struct outline *outline, int32_t line)
{
    int32_t next = next_code_line(outline, line);
    VECTOR_EACH (loop, &outline->loops)
        if (loop->lines.first == next)
            return loop;
    return NULL;
}
