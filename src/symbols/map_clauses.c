#include "symbols/map_clauses.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

// The first of these characters that is outside all brackets, or else the end of the text.
// Two colons together are C++'s scope, and no separator.
static const char *find_outside_brackets(const char *text, const char *wanted)
{
    for (int depth = 0; *text; text++) {
        if (text[0] == ':' && text[1] == ':')
            text++;
        else if (depth == 0 && strchr(wanted, *text))
            break;
        else
            depth += (strchr("([", *text) != NULL) - (strchr(")]", *text) != NULL);
    }
    return text;
}

static char *trimmed(struct pool *pool, const char *from, const char *to)
{
    while (from < to && isspace((unsigned char)*from))
        from++;
    while (to > from && isspace((unsigned char)to[-1]))
        to--;
    return pool_copy(pool, from, (size_t)(to - from));
}

const char *section_variable(const char *section, struct pool *pool)
{
    const char *end = section + strlen(section);
    for (int depth = 0; end > section && (depth > 0 || strchr(")] ", end[-1])); end--)
        depth += (strchr(")]", end[-1]) != NULL) - (strchr("([", end[-1]) != NULL);
    return end > section ? trimmed(pool, section, end) : pool_string(pool, section);
}

static enum map_type type_in(const char *modifiers)
{
    if (code_has_word(modifiers, "to"))
        return MAP_TYPE_TO;
    if (code_has_word(modifiers, "from"))
        return MAP_TYPE_FROM;
    bool moves_nothing = code_has_word(modifiers, "alloc") || code_has_word(modifiers, "release") ||
                         code_has_word(modifiers, "delete") || code_has_word(modifiers, "storage");
    return moves_nothing ? MAP_TYPE_ALLOC : MAP_TYPE_TOFROM;
}

static void add_items(const char *clause, const char *argument, struct pool *pool,
                      clause_items *ret)
{
    const char *colon = find_outside_brackets(argument, ":");
    const char *modifiers = *colon ? trimmed(pool, argument, colon) : "";
    struct clause_item item = {.type = type_in(strcasecmp(clause, "map") == 0 ? modifiers : clause),
                               .is_always = code_has_word(modifiers, "always")};
    for (const char *at = *colon ? colon + 1 : argument, *end; *at; at = end + (*end == ',')) {
        end = find_outside_brackets(at, ",");
        item.section = trimmed(pool, at, end);
        item.variable = section_variable(item.section, pool);
        if (*item.section)
            VECTOR_PUSH(ret, item);
    }
}

void directive_list_mapped(const struct directive *directive, struct pool *pool, clause_items *ret)
{
    for (const char *at = directive ? directive->words : ""; *at;) {
        const char *open = strchr(at, '(');
        if (!open)
            break;
        const char *close = find_outside_brackets(open + 1, ")");
        char *before = trimmed(pool, at, open), *clause = before + strlen(before);
        while (clause > before && (isalnum((unsigned char)clause[-1]) || clause[-1] == '_'))
            clause--;
        if (!strcasecmp(clause, "map") || !strcasecmp(clause, "to") || !strcasecmp(clause, "from"))
            add_items(clause, trimmed(pool, open + 1, close), pool, ret);
        at = close + (*close == ')');
    }
}
