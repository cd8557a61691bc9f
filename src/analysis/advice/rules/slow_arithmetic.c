// Loops that spend their time on subnormal numbers, on divisions or in the math library.
#include "analysis/advice/loop_advice.h"

#include "base/text.h"

#include <ctype.h>

// A multiplication, or a vector version of a function, takes about a quarter of the time.
static const double SAVED_SHARE = 0.75;
// A thread with less of its time on subnormal numbers shows how fast the loop is without them.
static const double CLEAN_SHARE = 0.1;

struct subnormal_threads {
    int affected, clean;
    double affected_s, clean_s; // The mean time of each in the loop.
};

static struct subnormal_threads compare_threads(const struct profile *profile,
                                                const struct hot_loop *loop)
{
    struct subnormal_threads threads = {0};
    VECTOR_EACH (part, &profile->loop_threads) {
        if (&profile->loops.items[part->loop] != loop->row)
            continue;
        bool is_clean = part->subnormal_s < CLEAN_SHARE * part->self_s;
        *(is_clean ? &threads.clean : &threads.affected) += 1;
        *(is_clean ? &threads.clean_s : &threads.affected_s) += part->self_s;
    }
    threads.affected_s /= threads.affected;
    threads.clean_s /= threads.clean;
    return threads;
}

// libgomp's threads keep their own mode. LLVM's take that of the opener at each fork, and the
// opener gets its old one back at the join.
static void advise_on_subnormals(struct advisor *advisor, const struct hot_loop *loop)
{
    struct finding finding = {
        .kind = FINDING_SLOW_ARITHMETIC,
        .cause = "subnormal",
        .headline = "The loop computes on subnormal numbers, which the processor handles slowly.",
        .remedy = pool_format(
            advisor->pool,
            "Flush them to zero in every thread, if numbers so close to zero do not matter: that "
            "changes results. Each thread has its own mode, and runtimes differ in passing it on. "
            "So set it both before the parallel region and inside it, with %s.",
            source_is_fortran(&loop->place)
                ? "ieee_set_underflow_mode(.false.)"
                : "_MM_SET_FLUSH_ZERO_MODE and _MM_SET_DENORMALS_ZERO_MODE on x86-64")};
    double share = fmin(loop->row->subnormal_s / loop->row->self_s, loop_excess_share(loop));
    struct subnormal_threads threads = compare_threads(advisor->query->profile, loop);
    if (threads.affected && threads.clean) {
        finding.evidence =
            pool_format(advisor->pool,
                        "Only %d of %d threads meet them: each spends %s here, and the others %s.",
                        threads.affected, threads.affected + threads.clean,
                        SECONDS_TEXT(threads.affected_s), SECONDS_TEXT(threads.clean_s));
        // The team waits for the affected threads, so all of their excess is wall time.
        if (threads.affected_s > threads.clean_s)
            share = (threads.affected_s - threads.clean_s) * loop->threads / loop->row->self_s;
    }
    advisor_report_loop(advisor, loop, share, finding);
}

static size_t name_length(const char *code)
{
    size_t length = 0;
    while (isalpha((unsigned char)code[length]) || code[length] == '_' ||
           (length && isdigit((unsigned char)code[length])))
        length++;
    return length;
}

// Whether the loop names it only as a divisor, and so cannot change it.
static bool only_divides(const struct outline *outline, const struct loop_row *row,
                         const char *name)
{
    for (int32_t line = row->line; line <= row->last_line && (size_t)line <= outline->code.count;
         line++) {
        char before = ' ';
        for (const char *at = outline_code(outline, line); *at;) {
            size_t length = name_length(at);
            if (length == strlen(name) && strncasecmp(at, name, length) == 0 && before != '/')
                return false;
            before = *at == ' ' || (*at == '=' && before == '/') ? before : *at;
            at += GREATER(length, 1);
        }
    }
    return true;
}

static bool follows_number(const char *line, const char *at)
{
    while (at > line && at[-1] == ' ')
        at--;
    const char *end = at;
    while (at > line && (isalnum((unsigned char)at[-1]) || at[-1] == '.' || at[-1] == '_'))
        at--;
    return at < end && isdigit((unsigned char)*at);
}

// The compiler divides one number by another itself, and multiplies in place of dividing by a
// power of two.
static bool needs_division(const char *line, const char *slash, const char *number)
{
    int exponent;
    return !follows_number(line, slash) && frexp(strtod(number, NULL), &exponent) > 0.5;
}

// A plain variable or number that the loop's source divides by in every iteration; else NULL.
static const char *find_fixed_divisor(struct advisor *advisor, const struct loop_row *row)
{
    const struct outline *outline = source_outline(&advisor->source, row->file);
    for (int32_t line = row->line; line <= row->last_line && (size_t)line <= outline->code.count;
         line++)
        for (const char *at = outline_code(outline, line); (at = strchr(at, '/'));) {
            const char *slash = at;
            at += 1 + strspn(at + 1, "= ");
            size_t length = name_length(at), digits = strspn(at, "0123456789.");
            if (digits && needs_division(outline_code(outline, line), slash, at))
                return pool_copy(advisor->pool, at, digits);
            const char *name = pool_copy(advisor->pool, at, length);
            const char *next = at + length + strspn(at + length, " ");
            bool is_plain = !(*next && strchr("[(.%:", *next)) && !text_starts_with(next, "->");
            if (length && is_plain && only_divides(outline, row, name))
                return name;
        }
    return NULL;
}

static void advise_on_division(struct advisor *advisor, const struct hot_loop *loop)
{
    const char *divisor = loop->row->is_floating ? find_fixed_divisor(advisor, loop->row) : NULL;
    // A vectorised loop that needs each of its divisions is as good as it can be.
    if (loop->row->vector_bits && !divisor)
        return;
    struct finding finding = {.kind = FINDING_SLOW_ARITHMETIC,
                              .cause = "division",
                              .headline = "The loop waits for divisions or square roots.",
                              .is_tentative = true};
    if (divisor) {
        finding.variable = name_length(divisor) ? divisor : "";
        finding.remedy = pool_format(advisor->pool,
                                     "Divide by %s once before the loop, and multiply by the "
                                     "reciprocal in it. That changes the last bit of some results.",
                                     divisor);
    } else if (loop->row->is_floating) {
        finding.remedy = pool_format(
            advisor->pool,
            "Divide less often, or in vectors: reuse one reciprocal, and put %s on the loop if its "
            "iterations are independent. In C and C++, a square root also needs -fno-math-errno "
            "for that. A reciprocal or a reordered sum changes the rounding.",
            directive_in_language(advisor->pool, &loop->place, "simd"));
    } else {
        finding.remedy = "Avoid the integer division or remainder: make the divisor a constant or "
                         "a power of two, or keep a counter that wraps round.";
    }
    advisor_report_loop(
        advisor, loop, fmin(SAVED_SHARE * loop_division_share(loop), loop_headroom(loop)), finding);
}

// The math library has no vector versions of these, so no flag would help.
static bool takes_complex_numbers(const char *function)
{
    static const char *const stems[] = {"cabs", "cacos", "carg", "casin", "catan", "ccos",
                                        "cexp", "clog",  "cpow", "csin",  "csqrt", "ctan"};
    for (size_t at = 0; at < COUNT_OF(stems); at++)
        if (text_starts_with(function + strspn(function, "_"), stems[at]))
            return true;
    return false;
}

static void advise_on_library_math(struct advisor *advisor, const struct hot_loop *loop)
{
    const struct loop_row *row = loop->row;
    // The vector versions have names such as _ZGVdN4v_exp.
    if (row->vector_bits || text_starts_with(row->callee, "_ZGV") ||
        takes_complex_numbers(row->callee))
        return;
    const char *flags =
        loop_was_built_by_clang(loop) ? "-O3 -ffast-math -fveclib=libmvec" : "-O3 -ffast-math";
    struct finding finding = {
        .kind = FINDING_SLOW_ARITHMETIC,
        .cause = "library_math",
        .headline =
            pool_format(advisor->pool, "The loop calls %s for one number at a time.", row->callee),
        .remedy = pool_format(advisor->pool, "Call %s less often: %s. ", row->callee,
                              strstr(row->callee, "pow") ? "write small whole powers as products"
                                                         : "move what does not change out of the "
                                                           "loop, or keep its values in a table"),
        .is_tentative = true};
    finding.remedy = pool_format(advisor->pool,
                                 "%sIf the iterations are independent, %s lets the compiler call "
                                 "vector versions. That changes results, and assumes that there "
                                 "are no infinities or NaNs.",
                                 finding.remedy, flags);
    finding.setting = row->has_branches || loop_was_built_with(loop, "-ffast-math") ? "" : flags;
    advisor_report_loop(advisor, loop,
                        SAVED_SHARE * row->math_call_s / (row->self_s + row->math_call_s), finding);
}

void advise_on_slow_arithmetic(struct advisor *advisor)
{
    VECTOR_EACH (loop, &advisor->loops.rows) {
        if (loop->limit == LIMIT_SUBNORMAL)
            advise_on_subnormals(advisor, loop);
        else if (loop->limit == LIMIT_DIVISION)
            advise_on_division(advisor, loop);
        else if (loop->limit == LIMIT_LIBRARY_MATH)
            advise_on_library_math(advisor, loop);
    }
}
