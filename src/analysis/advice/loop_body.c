#include "analysis/advice/loop_body.h"

#include "base/text.h"

#include <ctype.h>

static const char C_HARMLESS_CALLS[] =
    "for if sizeof double float int long abs fabs fabsf fmin fminf fmax fmaxf min max sqrt sqrtf "
    "cbrt exp expf log logf pow powf sin sinf cos cosf tan tanh floor ceil";
static const char DOUBTFUL_WORDS[] =
    "break goto return static while call print read write exit stop go";

static bool is_name_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

static const char *after_blanks(const char *at)
{
    return at + strspn(at, " \t\r\n");
}

static const char *after_name(const char *at)
{
    while (is_name_character(*at))
        at++;
    return at;
}

static const char *after_suffix(const char *at, enum source_form form)
{
    for (;;) {
        const char *next = after_blanks(at);
        if (*next == '[' || *next == '(') {
            int depth = 0;
            do
                depth += (*next == '[' || *next == '(') - (*next == ']' || *next == ')');
            while (*++next && depth > 0);
            at = next;
        } else if (form == FORM_C && text_starts_with(next, "->")) {
            at = after_name(next + 2);
        } else if (*next == (form == FORM_C ? '.' : '%')) {
            at = after_name(next + 1);
        } else {
            return at;
        }
    }
}

static bool is_step(const char *at)
{
    return text_starts_with(at, "++") || text_starts_with(at, "--");
}

static bool is_assignment(const char *at, enum source_form form)
{
    if (form == FORM_C && (text_starts_with(at, "<<") || text_starts_with(at, ">>") || is_step(at)))
        return true; // `<<` and `>>` may be a stream's.
    at += form == FORM_C && *at && strchr("+-*/%&|^", *at);
    return at[0] == '=' && at[1] != '=';
}

static const char *without_blanks(struct pool *pool, const char *from, const char *to)
{
    char *text = pool_zeroed(pool, (size_t)(to - from) + 1, 1);
    for (char *end = text; from < to; from++)
        if (!isspace((unsigned char)*from))
            *end++ = *from;
    return text;
}

// Whether this is a plain assignment, of a value that does not use the name.
static bool is_set_anew(const char *at, const char *name, enum source_form form, struct pool *pool)
{
    if (at[0] != '=' || at[1] == '=')
        return false;
    const char *value = pool_copy(pool, at, strcspn(at, form == FORM_C ? ";" : ";\n"));
    return !code_has_word(value, name) && (form == FORM_C || !strchr(value, '&'));
}

void name_uses_read(const struct outline *outline, struct line_range lines, struct pool *pool,
                    name_uses *ret)
{
    bool is_c = outline->form == FORM_C;
    // Two characters come first, so that there is always something to look back at.
    SCOPED(vector_deinit) VECTOR(char) code = {0};
    VECTOR_PUSH(&code, ';');
    VECTOR_PUSH(&code, ';');
    for (int32_t line = lines.first; line <= lines.last; line++) {
        for (const char *at = outline_code(outline, line); *at; at++)
            VECTOR_PUSH(&code, (char)(is_c ? *at : tolower((unsigned char)*at)));
        VECTOR_PUSH(&code, '\n');
    }
    VECTOR_PUSH(&code, '\0');
    const char *before = code.items + 1, *previous_name = "";
    for (const char *at = before + 1, *end; *(at = after_blanks(at)); before = end - 1, at = end) {
        end = is_name_character(*at) ? after_name(at) : at + 1;
        bool is_member =
            is_c ? *before == '.' || text_starts_with(before - 1, "->") : *before == '%';
        if (!is_name_character(*at) || isdigit((unsigned char)*at) || is_member)
            continue;
        const char *after = after_suffix(end, outline->form);
        struct name_use use = {
            .name = pool_copy(pool, at, (size_t)(end - at)),
            .suffix = without_blanks(pool, end, after),
            .is_written = is_assignment(after_blanks(after), outline->form) ||
                          (is_c && (is_step(before - 1) || (*before == '&' && before[-1] != '&'))),
            .is_declared = is_c && is_name_character(*before) && strcmp(previous_name, "else") != 0,
            .is_dereferenced = *before == '*',
            .is_argument = strchr("(,", *before) && strchr(",)", *after_blanks(after))};
        use.is_set = is_set_anew(after_blanks(after), use.name, outline->form, pool);
        previous_name = use.name;
        VECTOR_PUSH(ret, use);
    }
}

bool name_is_constant_in(const struct outline *outline, struct line_range lines, const char *name)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    SCOPED(vector_deinit) name_uses uses = {0};
    // An array's name is also a pointer, through which it can be written.
    if (outline->form == FORM_C)
        name_uses_read(outline, (struct line_range){1, lines.first - 1}, &pool, &uses);
    size_t earlier = uses.count;
    name_uses_read(outline, lines, &pool, &uses);
    VECTOR_EACH (use, &uses) {
        bool may_change = (size_t)(use - uses.items) < earlier
                              ? *use->suffix == '['
                              : *use->suffix || use->is_written || use->is_argument;
        if (may_change && strcmp(use->name, name) == 0)
            return false;
    }
    return true;
}

// The type that a line declares a scalar of this name with; NULL if it declares none. After a comma
// the type is that of the name before.
static const char *declared_type(const char *code, const char *name)
{
    const char *previous = "", *type = NULL;
    for (const char *at = code, *end; *(at = after_blanks(at)); previous = at, at = end) {
        end = is_name_character(*at) ? after_name(at) : at + 1;
        if (is_name_character(*at) && is_name_character(*previous))
            type = previous;
        if ((size_t)(end - at) == strlen(name) && text_starts_with(at, name) &&
            (is_name_character(*previous) || *previous == ',') &&
            strchr(",;=)", *after_blanks(end)))
            return type;
    }
    return NULL;
}

const char *real_declaration_of(const struct outline *outline, const char *name, int32_t before)
{
    for (int32_t line = before; line > 0 && outline->form == FORM_C; line--) {
        const char *code = outline_code(outline, line), *type = declared_type(code, name);
        if (type)
            return text_starts_with(type, "double ") || text_starts_with(type, "float ") ? code
                                                                                         : "";
    }
    return "";
}

// A private variable that each iteration first sets carries nothing to the next.
static bool is_set_first(const name_uses *uses, const char *name)
{
    VECTOR_EACH (use, uses)
        if (strcmp(use->name, name) == 0)
            return use->is_set;
    return false;
}

static bool is_own_variable(const struct outline *outline, const struct source_loop *loop,
                            const name_uses *uses, const char *name)
{
    VECTOR_EACH (use, uses)
        if (use->is_declared && strcmp(use->name, name) == 0)
            return true;
    VECTOR_EACH (inner, &outline->loops)
        if (line_range_has(loop->lines, inner->lines.first) &&
            strcasecmp(inner->variable, name) == 0)
            return true;
    return false;
}

// Whether the written element differs for each iteration, and no other element is used.
static bool is_own_element(const struct source_loop *loop, int depth, const name_uses *uses,
                           const struct name_use *written)
{
    const char *suffix = written->suffix;
    if (strpbrk(suffix, "/%&?:"))
        return false;
    for (int level = 0; level < depth; level++)
        if (!code_has_word(suffix, loop[level].variable))
            return false;
    // A subscript within a subscript may repeat, and so does a plain sum of two variables.
    int open = 0;
    for (const char *at = suffix; *at; at++)
        if ((open += (*at == '[' || *at == '(') - (*at == ']' || *at == ')')) > 1)
            return false;
    if (depth > 1 && !strpbrk(suffix, "*,") && !strstr(suffix, "]["))
        return false;
    VECTOR_EACH (use, uses)
        if (strcmp(use->name, written->name) == 0 && strcmp(use->suffix, suffix) != 0)
            return false;
    return true;
}

bool iterations_are_independent(const struct outline *outline, const struct directive *directive,
                                const struct source_loop *loop, int depth)
{
    VECTOR_EACH (inner, &outline->directives)
        if (line_range_has(loop->lines, inner->lines.first))
            return false;
    SCOPED(pool_deinit) struct pool pool = {0};
    SCOPED(vector_deinit) name_uses uses = {0};
    name_uses_read(outline, loop->lines, &pool, &uses);
    VECTOR_EACH (use, &uses) {
        bool is_call = outline->form == FORM_C && strchr(use->suffix, '(');
        if (code_has_word(DOUBTFUL_WORDS, use->name) ||
            (is_call && !code_has_word(C_HARMLESS_CALLS, use->name)))
            return false;
        if (!use->is_written || (is_call && !use->is_dereferenced))
            continue;
        bool is_private =
            directive_clause_has(directive, "private", use->name) && is_set_first(&uses, use->name);
        bool is_safe = *use->suffix
                           ? is_own_element(loop, depth, &uses, use)
                           : is_private || is_own_variable(outline, loop, &uses, use->name) ||
                                 directive_clause_has(directive, "reduction", use->name);
        if (!is_safe || use->is_dereferenced)
            return false;
    }
    return true;
}
