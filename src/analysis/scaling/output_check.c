#include "analysis/scaling/output_check.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <string.h>

enum { TABLE_ROWS_LEAST = 3, TABLE_COLUMNS_LEAST = 4, SHORT_NUMBER_DIGITS = 4 };
static const char GAPS[] = " \t\r,;=|";
static const char TIMING_UNIT[] = "?([[(])@(?(m|u|n|µ)s?(ec?(ond)?(s))|?(milli|micro|nano)seconds|"
                                  "min|*/s?(ec)|*flop?(s))*([]).:])";
static const char TIMING_LABEL[] = "*@(time|elapsed|took|speed?(-)up|flops)?([[(]*)?(:)";

void output_check_deinit(struct output_check *check)
{
    vector_deinit(&check->lines);
    pool_deinit(&check->pool);
}

// Reads one line, and moves `*text` past it.
static struct output_line read_line(struct pool *pool, const char **text)
{
    size_t length = strcspn(*text, "\n");
    struct output_line line = {.text = pool_copy(pool, *text, length)};
    *text += length + ((*text)[length] == '\n');
    SCOPED(vector_deinit) VECTOR(const char *) words = {0};
    char *rest = NULL;
    for (char *word = strtok_r(pool_string(pool, line.text), GAPS, &rest); word;
         word = strtok_r(NULL, GAPS, &rest))
        VECTOR_PUSH(&words, word);
    line.count = words.count;
    line.words = words.count ? pool_copy(pool, words.items, words.count * sizeof(char *)) : NULL;
    line.varies = pool_zeroed(pool, words.count + 1, sizeof(bool));
    return line;
}

// Moves `*text` past a decimal number, and tells whether that has a fraction or an exponent. Digits
// alone are left to be compared as text, since a count or a checksum must be exact.
static bool read_real(const char **text, double *ret)
{
    char *end = NULL;
    const char *digits = *text + (**text == '-');
    if (isdigit((unsigned char)*digits) && tolower((unsigned char)digits[1]) != 'x')
        *ret = strtod(*text, &end);
    bool is_real = end && end > digits + strspn(digits, "0123456789");
    *text = end ? end : *text;
    return is_real;
}

static bool words_agree(const char *a, const char *b, const struct output_check *check)
{
    while (*a && *b) {
        const char *after_a = a, *after_b = b;
        double x = NAN, y = NAN;
        bool a_is_real = read_real(&after_a, &x), b_is_real = read_real(&after_b, &y);
        if ((a_is_real || b_is_real) && isfinite(x) && isfinite(y)) {
            if (fabs(x - y) >
                fmax(check->tolerance * fmax(fabs(x), fabs(y)), check->absolute_tolerance))
                return false;
            a = after_a;
            b = after_b;
        } else if (*a++ != *b++) {
            return false;
        }
    }
    return *a == *b;
}

// In a table of timings, a small figure may print the same in every run of the baseline. So a
// column varies as a whole if most of its rows do.
static void mark_varying_columns(struct output_line *rows, size_t count)
{
    for (size_t column = 0; column < rows->count; column++) {
        size_t varying = 0;
        for (size_t row = 0; row < count; row++)
            varying += rows[row].varies[column];
        for (size_t row = 0; varying >= TABLE_ROWS_LEAST && 2 * varying > count && row < count;
             row++)
            rows[row].varies[column] = true;
    }
}

static bool word_matches(const char *pattern, const char *word)
{
    return fnmatch(pattern, word, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static bool follows_timing_label(const struct output_line *line, size_t at)
{
    while (
        at > 0 &&
        (strcmp(line->words[at - 1], ":") == 0 || word_matches(TIMING_UNIT, line->words[at - 1])) &&
        !word_matches(TIMING_LABEL, line->words[at - 1]))
        at--;
    return at > 0 && word_matches(TIMING_LABEL, line->words[at - 1]);
}

// Whether the number at this place in a word is short, and has a timing's unit or label.
static bool is_short_timing(const struct output_line *line, size_t at, const char *number)
{
    const char *word = line->words[at], *unit = number;
    bool is_real = read_real(&unit, &(double){0});
    size_t digits = 0;
    for (const char *digit = number + strspn(number, "0.");
         digit < unit && !isalpha((unsigned char)*digit); digit++)
        digits += *digit != '.';
    if (digits > SHORT_NUMBER_DIGITS)
        return false;
    if (!*unit && at + 1 < line->count)
        unit = line->words[at + 1];
    SCOPED(free_pointer) char *label = string_format("%.*s", (int)(number - word), word);
    return word_matches(TIMING_UNIT, unit) ||
           (is_real &&
            (*label ? word_matches(TIMING_LABEL, label) : follows_timing_label(line, at)));
}

// A timing with few digits may print the same in every run of the baseline, and would then rule out
// just the candidates that are faster. Text may stand right before it, as in "solving...0.2s".
static void mark_short_timings(struct output_line *line)
{
    for (size_t at = 0; at < line->count; at++) {
        const char *word = line->words[at], *number = strpbrk(word, "0123456789");
        line->varies[at] = number && (number == word || strchr(".:([", number[-1])) &&
                           is_short_timing(line, at, number);
    }
}

bool output_check_learn(struct output_check *check, const char *output)
{
    if (check->outputs++ == 0) {
        while (*output)
            VECTOR_PUSH(&check->lines, read_line(&check->pool, &output));
        VECTOR_EACH (line, &check->lines)
            mark_short_timings(line);
        return true;
    }
    SCOPED(pool_deinit) struct pool pool = {0};
    VECTOR_EACH (known, &check->lines) {
        if (!*output)
            return false;
        struct output_line line = read_line(&pool, &output);
        known->length_varies |= line.count != known->count;
        for (size_t at = 0; !known->length_varies && at < line.count; at++)
            known->varies[at] |= !words_agree(known->words[at], line.words[at], check);
    }
    struct output_line *lines = check->lines.items;
    for (size_t first = 0, end = 0; first < check->lines.count; first = end) {
        while (end < check->lines.count && lines[end].count == lines[first].count)
            end++;
        if (lines[first].count >= TABLE_COLUMNS_LEAST)
            mark_varying_columns(lines + first, end - first);
    }
    return !*output;
}

static bool is_thread_count(const struct output_line *line, const char *word, long threads)
{
    const char *digits = strpbrk(word, "0123456789");
    return threads && digits && strcasestr(line->text, "thread") &&
           strtod(digits, NULL) == (double)threads;
}

const char *output_check_difference(const struct output_check *check, const char *output,
                                    long threads, struct pool *pool)
{
    static const struct output_check for_residuals = {.absolute_tolerance = 1e-6};
    SCOPED(pool_deinit) struct pool scratch = {0};
    VECTOR_EACH (known, &check->lines) {
        size_t number = (size_t)(known - check->lines.items) + 1;
        if (!*output)
            return pool_format(pool, "the output ends before line %zu", number);
        struct output_line line = read_line(&scratch, &output);
        if (known->length_varies)
            continue;
        if (line.count != known->count)
            return pool_format(pool, "line %zu of the output is `%.80s` and not `%.80s`", number,
                               line.text, known->text);
        for (size_t at = 0; at < line.count; at++)
            if (!known->varies[at] && !is_thread_count(&line, line.words[at], threads) &&
                !words_agree(known->words[at], line.words[at], check))
                return pool_format(pool, "line %zu of the output has %.40s in place of %.40s%s",
                                   number, line.words[at], known->words[at],
                                   words_agree(known->words[at], line.words[at], &for_residuals)
                                       ? "; if that is rounding, give --absolute-tolerance"
                                       : "");
    }
    return *output ? pool_format(pool, "the output has more than %zu lines", check->lines.count)
                   : NULL;
}

bool output_check_has_numbers(const struct output_check *check)
{
    VECTOR_EACH (line, &check->lines)
        for (size_t at = 0; !line->length_varies && at < line->count; at++)
            if (!line->varies[at] && strpbrk(line->words[at], "0123456789"))
                return true;
    return false;
}
