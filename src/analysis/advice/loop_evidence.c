#include "analysis/advice/loop_evidence.h"

#include "base/text.h"

#include <ctype.h>

// Rows that hold this much of a loop's work speak for all of it.
static const double MOST_OF_THE_WORK = 0.8;

static bool lies_in(const struct hot_loop *hot, const struct known_loop *loop)
{
    return hot->row->file == loop->file && line_range_has(loop->source->lines, hot->row->line);
}

struct known_loop known_loop_of(struct advisor *advisor, row_id file,
                                const struct source_loop *source)
{
    struct known_loop loop = {file, source_outline(&advisor->source, file), source, NULL};
    VECTOR_EACH (hot, &advisor->loops.rows)
        if (source && !loop.machine && lies_in(hot, &loop) &&
            outline_loop_around(loop.outline, hot->row->line) == source)
            loop.machine = hot->row;
    return loop;
}

struct known_loop known_loop_under(struct advisor *advisor, const struct source_location *place)
{
    const struct outline *outline = source_outline(&advisor->source, place->file_id);
    const struct directive *directive = outline_directive_at(outline, place->line);
    bool shares_loop = directive && directive->kind == DIRECTIVE_LOOP;
    return known_loop_of(advisor, place->file_id,
                         shares_loop ? outline_loop_after(outline, directive->lines.last) : NULL);
}

bool loop_has_recurrence(const struct known_loop *loop)
{
    return loop->machine && (loop->machine->dependence == DEPENDENCE_REGISTER ||
                             loop->machine->dependence == DEPENDENCE_MEMORY);
}

// The text.

// A line's code, less the loop's own header.
static const char *body_at(const struct known_loop *loop, int32_t line)
{
    const char *code = outline_code(loop->outline, line);
    const char *header =
        line == loop->source->lines.first ? strstr(code, loop->source->header) : NULL;
    return header ? header + strlen(loop->source->header) : code;
}

static bool body_has_word(const struct known_loop *loop, const char *word)
{
    for (int32_t line = loop->source->lines.first; line <= loop->source->lines.last; line++)
        if (code_has_word(body_at(loop, line), word))
            return true;
    return false;
}

bool loop_only_repeats(const struct known_loop *loop)
{
    return *loop->source->variable && !body_has_word(loop, loop->source->variable);
}

// Moves `*code` past its next name or number, and copies that. Gives false at the end.
static bool next_word(const char **code, char *word, size_t size)
{
    while (**code && !isalnum((unsigned char)**code) && **code != '_')
        ++*code;
    size_t length = 0;
    for (; isalnum((unsigned char)**code) || **code == '_'; ++*code)
        if (length + 1 < size)
            word[length++] = **code;
    word[length] = '\0';
    *code += strspn(*code, " \t");
    return length > 0;
}

enum { LONGEST_WORD = 64 };

// Whether the loop or its body assigns to a name that the expression uses.
static bool varies_in(const struct known_loop *loop, const char *expression)
{
    char word[LONGEST_WORD];
    for (int32_t line = loop->source->lines.first; line <= loop->source->lines.last; line++) {
        const char *code = outline_code(loop->outline, line);
        while (next_word(&code, word, sizeof word)) {
            bool steps = text_starts_with(code, "++") || text_starts_with(code, "--");
            const char *sign = code + strspn(code, "+-*/");
            if ((steps || (sign[0] == '=' && sign[1] != '=')) && code_has_word(expression, word))
                return true;
        }
    }
    return false;
}

static bool has_fixed_inner_loops(const struct known_loop *loop)
{
    VECTOR_EACH (inner, &loop->outline->loops)
        if (inner > loop->source && line_range_has(loop->source->lines, inner->lines.first) &&
            (!inner->lower || varies_in(loop, inner->lower) || varies_in(loop, inner->upper)))
            return false;
    return true;
}

// In Fortran, a subscript looks like a call.
static bool may_call(const struct known_loop *loop)
{
    char word[LONGEST_WORD];
    for (int32_t line = loop->source->lines.first; line <= loop->source->lines.last; line++) {
        const char *code = body_at(loop, line);
        while (next_word(&code, word, sizeof word))
            if (*code == '(' && strcmp(word, "for") != 0)
                return true;
    }
    return false;
}

bool loop_has_equal_iterations(const struct advisor *advisor, const struct known_loop *loop,
                               double work_s)
{
    static const char *const branches[] = {"if", "switch", "select", "where", "goto", "call"};
    for (size_t at = 0; at < COUNT_OF(branches); at++)
        if (body_has_word(loop, branches[at]))
            return false;
    if (!loop->source->lower || !has_fixed_inner_loops(loop))
        return false;
    double straight_s = 0;
    VECTOR_EACH (hot, &advisor->loops.rows)
        if (lies_in(hot, loop) && hot->row->is_decoded && !hot->row->has_branches &&
            !*hot->row->callee)
            straight_s += hot->self_s / GREATER(advisor->query->rank_count, 1);
    return !may_call(loop) || straight_s > MOST_OF_THE_WORK * work_s;
}

// Gives a directive's fault as the end of a sentence; NULL if it is not meant to share out a loop.
static const char *fault_of_directive(const struct directive *directive)
{
    if (text_starts_with(directive->words, "end") || directive->ends != DIRECTIVE_NONE ||
        directive_has(directive, "target"))
        return NULL;
    if (directive->is_parallel)
        return "opened no region. See that this file is compiled with -fopenmp, and that no `#if` "
               "leaves the line out";
    if (directive->kind == DIRECTIVE_LOOP)
        return "was met outside any region, where one thread runs all of it. It may lack "
               "`parallel`";
    bool names_loop =
        code_has_word(directive->words, "for") || code_has_word(directive->words, "do");
    return names_loop ? "is misspelt, so the compiler has ignored it" : NULL;
}

// Such as `#pragma opm parallel for`, or `! $omp parallel do`.
static bool resembles_directive(const char *text, enum source_form form)
{
    return code_has_word(text, "parallel") &&
           (form == FORM_C ? *text == '#' && code_has_word(text, "pragma")
                           : (strcasestr(text, "omp par") || strchr(text, '$')) &&
                                 !code_has_word(text, "end"));
}

const char *loop_idle_directive(struct advisor *advisor, const struct known_loop *loop)
{
    int32_t line = loop->source->lines.first - 1;
    while (line > 1 && !*source_text(&advisor->source, loop->file, line))
        line--;
    const struct directive *directive = outline_directive_at(loop->outline, line);
    const char *fault = directive ? fault_of_directive(directive) : NULL;
    if (!directive && line > 0 &&
        resembles_directive(source_text(&advisor->source, loop->file, line), loop->outline->form))
        fault = "is not spelt as OpenMP's are, so the compiler has ignored it";
    if (!fault)
        return NULL;
    return pool_format(advisor->pool,
                       "The directive on line %d %s. The loop has not run in parallel here, so "
                       "compare the results once it does.",
                       directive ? directive->lines.first : line, fault);
}

// The memory.

double loop_memory_bound_s(const struct advisor *advisor, const struct known_loop *loop)
{
    double bound_s = 0;
    VECTOR_EACH (hot, &advisor->loops.rows)
        if (lies_in(hot, loop) && loop_waits_for_data(hot))
            bound_s += hot->self_s;
    return bound_s / GREATER(advisor->query->rank_count, 1);
}

double loop_beyond_roof_s(const struct advisor *advisor, const struct known_loop *loop)
{
    double beyond_s = 0;
    VECTOR_EACH (hot, &advisor->loops.rows)
        if (lies_in(hot, loop) && hot->limit == LIMIT_BANDWIDTH)
            beyond_s += hot->self_s * fmax(loop_roof_share(hot) - 1, 0);
    return beyond_s / GREATER(advisor->query->rank_count, 1);
}

// A line from another core's cache comes about as fast as one from memory. By chance, each thread
// still gets its share of its own data. Inner loops overlap in their data, so the largest counts.
double loop_refill_s(const struct advisor *advisor, const struct known_loop *loop)
{
    double refill_s = 0;
    VECTOR_EACH (hot, &advisor->loops.rows)
        if (lies_in(hot, loop) && hot->roofs.level <= ROOF_L2)
            refill_s = fmax(refill_s, hot->footprint_bytes * (1 - 1.0 / hot->threads) /
                                          hot->roofs.bytes_per_s[ROOF_MEMORY]);
    return refill_s;
}
