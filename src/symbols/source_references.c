#include "symbols/source_references.h"

#include "base/text.h"

#include <ctype.h>

// Keywords, and the intrinsics that would pass for arrays in Fortran.
static const char C_WORDS[] = "if else for while do return switch case break continue sizeof const "
                              "volatile static auto int long short char unsigned float double bool "
                              "size_t struct true false std";
static const char FORTRAN_WORDS[] =
    "if then else do while end call where and or not eq ne lt le gt "
    "ge true false exit cycle";
static const char FORTRAN_FUNCTIONS[] = "abs sqrt exp log sin cos tan atan min max mod modulo int "
                                        "nint real dble sum size sign merge iand ior ieor ishft";
// The methods of std::atomic that change it.
static const char WRITING_METHODS[] = "store exchange fetch_add fetch_sub fetch_and fetch_or "
                                      "fetch_xor compare_exchange_weak compare_exchange_strong "
                                      "test_and_set";

struct reference_reader {
    const char *code;
    bool is_fortran;
    struct pool *pool;
};

static bool is_in_name(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

static const char *after_blanks(const char *at)
{
    return at + strspn(at, " \t");
}

static const char *after_name(const char *at)
{
    while (is_in_name(*at))
        at++;
    return at;
}

// The end of the line, if the bracket is closed on a later one.
static const char *after_brackets(const char *at)
{
    int depth = 0;
    do {
        depth += (*at == '[' || *at == '(') - (*at == ']' || *at == ')');
    } while (*++at && depth > 0);
    return at;
}

// Whether this text comes right before `at`, but for blanks.
static bool comes_after(const struct reference_reader *reader, const char *at, const char *text)
{
    size_t length = strlen(text);
    while (at > reader->code && isblank((unsigned char)at[-1]))
        at--;
    return (size_t)(at - reader->code) >= length && memcmp(at - length, text, length) == 0;
}

// The length of the operator that selects a member here; 0 if there is none.
static int selector_at(const struct reference_reader *reader, const char *at)
{
    if (reader->is_fortran)
        return *at == '%';
    return text_starts_with(at, "->") ? 2 : *at == '.';
}

static bool is_member(const struct reference_reader *reader, const char *name)
{
    if (reader->is_fortran)
        return comes_after(reader, name, "%");
    return comes_after(reader, name, ".") || comes_after(reader, name, "->");
}

static bool is_assignment(const char *at)
{
    return at[0] == '=' && at[1] != '=' && at[1] != '>';
}

static bool is_update(const struct reference_reader *reader, const char *at)
{
    if (reader->is_fortran || !*at)
        return false;
    return (strchr("+-*/%&|^", at[0]) && at[1] == '=') || text_starts_with(at, "++") ||
           text_starts_with(at, "--") || text_starts_with(at, "<<=") || text_starts_with(at, ">>=");
}

// A star that follows an operand multiplies, and one that follows a type declares.
static bool is_dereferenced(const struct reference_reader *reader, const char *name)
{
    if (reader->is_fortran || name == reader->code || name[-1] != '*')
        return false;
    const char *before = name - 1;
    while (before > reader->code && isblank((unsigned char)before[-1]))
        before--;
    return before == reader->code || !(is_in_name(before[-1]) || strchr(")]", before[-1]));
}

// As in `atomic_fetch_add(&count, 1)`.
static bool is_given_to_atomic(const struct reference_reader *reader, const char *name)
{
    return comes_after(reader, name, "(&") && !strstr(reader->code, "atomic_load") &&
           (strstr(reader->code, "atomic_") || strstr(reader->code, "__sync_"));
}

// Follows the subscripts and members from `at`, and gives the end of the last.
static const char *read_path(const struct reference_reader *reader, const char *at,
                             struct source_reference *reference)
{
    const char *subscripts = "";
    for (;;) {
        const char *next = after_blanks(at);
        int selector = selector_at(reader, next);
        if (selector) {
            const char *member = after_blanks(next + selector), *end = after_name(member);
            const char *name = pool_copy(reader->pool, member, end - member);
            reference->is_indirect = true;
            if (!reader->is_fortran && *after_blanks(end) == '(') {
                reference->is_written = code_has_word(WRITING_METHODS, name);
                return end;
            }
            reference->path = pool_format(reader->pool, "%s%s%.*s%s", reference->path, subscripts,
                                          selector, next, name);
            subscripts = "";
            at = end;
        } else if (*next == '[' || *next == '(') {
            at = after_brackets(next);
            // In C++ an array class may take its subscripts in parentheses.
            bool is_target = is_assignment(after_blanks(at)) || is_update(reader, after_blanks(at));
            reference->is_call =
                *next == '(' && !is_target &&
                (!reader->is_fortran || code_has_word(FORTRAN_FUNCTIONS, reference->root));
            if (reference->is_call)
                return next;
            reference->is_indirect = true;
            subscripts = reader->is_fortran ? "(:)" : "[]";
        } else {
            return at;
        }
    }
}

static struct source_reference read_reference(const struct reference_reader *reader,
                                              const char *start, const char *root)
{
    struct source_reference reference = {.root = root,
                                         .path = root,
                                         .start = (int)(start - reader->code),
                                         .is_indirect = is_dereferenced(reader, start)};
    const char *end = read_path(reader, start + strlen(root), &reference);
    reference.end = (int)(end - reader->code);
    if (comes_after(reader, start, "(*") && *end == ')')
        end++;
    bool is_assigned = is_assignment(after_blanks(end));
    reference.is_read = !is_assigned;
    reference.is_written |= is_assigned || is_update(reader, after_blanks(end)) ||
                            comes_after(reader, start, "++") || comes_after(reader, start, "--") ||
                            is_given_to_atomic(reader, start);
    return reference;
}

void outline_references(const struct outline *outline, int32_t line, struct pool *pool,
                        source_references *ret)
{
    struct reference_reader reader = {outline_code(outline, line), outline->form != FORM_C, pool};
    ret->count = 0;
    for (const char *at = reader.code; *at;) {
        const char *start = at;
        at = is_in_name(*at) ? after_name(at) : at + 1;
        if (!is_in_name(*start) || isdigit((unsigned char)*start) || is_member(&reader, start))
            continue;
        const char *root = pool_copy(pool, start, at - start);
        if (!code_has_word(reader.is_fortran ? FORTRAN_WORDS : C_WORDS, root))
            VECTOR_PUSH(ret, read_reference(&reader, start, root));
    }
}

static int32_t statement_after(const struct outline *outline, const struct directive *directive)
{
    int32_t line = directive->lines.last + 1;
    while ((size_t)line < outline->code.count && !*after_blanks(outline_code(outline, line)))
        line++;
    return line;
}

int32_t outline_atomic_statement(const struct outline *outline, int32_t line)
{
    const struct directive *directive = outline_directive_at(outline, line);
    if (directive_has(directive, "atomic"))
        return statement_after(outline, directive);
    const struct source_loop *loop = outline_loop_around(outline, line);
    if (!loop || loop->lines.first != line)
        return line;
    int32_t found = line, count = 0;
    for (int32_t at = line; at <= loop->lines.last; at++) {
        directive = outline_directive_at(outline, at);
        bool is_directive = directive_has(directive, "atomic");
        if (is_directive || strstr(outline_code(outline, at), "fetch")) {
            found = is_directive ? statement_after(outline, directive) : at;
            count++;
        }
    }
    return count == 1 ? found : line;
}
