// Scalar loops in which nothing that can be seen stands in the way of vectors.
#include "analysis/advice/loop_advice.h"

// Every processor that ompscope runs on has vectors of this width.
enum { LEAST_VECTOR_BITS = 128 };
// A shorter loop would spend its time in the remainder.
enum { LEAST_TRIPS = 16 };

struct access_mix {
    bool is_contiguous; // Every stream moves from one element to the next, or stays.
    bool writes, streams;
    const struct loop_access_row *reloaded; // One that reads the same place in every iteration.
};

static struct access_mix read_accesses(const struct hot_loop *loop)
{
    struct access_mix mix = {.is_contiguous = true};
    for (size_t at = 0; at < loop->access_count; at++) {
        const struct loop_access_row *access = &loop->accesses[at];
        mix.writes |= access->writes;
        if (access->pattern == ACCESS_INVARIANT) {
            mix.is_contiguous &= !access->writes;
            mix.reloaded = mix.reloaded ? mix.reloaded : access;
        } else {
            mix.streams = true;
            mix.is_contiguous &= access->pattern == ACCESS_STRIDED && !access->is_atomic &&
                                 fabs(access->stride_bytes) <= access->bytes;
        }
    }
    return mix;
}

static bool reduces(const struct loop_row *row)
{
    return row->dependence == DEPENDENCE_REDUCTION ||
           row->dependence == DEPENDENCE_SCALAR_REDUCTION;
}

static bool could_use_vectors(const struct hot_loop *loop, struct access_mix mix)
{
    const struct loop_row *row = loop->row;
    return loop->limit == LIMIT_SCALAR && !*row->callee && !row->has_branches &&
           !(row->trips < LEAST_TRIPS) && mix.is_contiguous && (mix.streams || row->flops > 0) &&
           (row->dependence == DEPENDENCE_NONE_SEEN || reduces(row));
}

// A search leaves its loop by the data, and compilers do not vectorise that.
static bool may_leave_early(struct advisor *advisor, const struct loop_row *row)
{
    static const char *const jumps[] = {"break", "goto", "go", "exit", "return", "while"};
    const struct outline *outline = source_outline(&advisor->source, row->file);
    for (int32_t line = row->line; line <= row->last_line && (size_t)line <= outline->code.count;
         line++)
        for (size_t at = 0; at < COUNT_OF(jumps); at++)
            if (code_has_word(outline_code(outline, line), jumps[at]))
                return true;
    return false;
}

static double lanes_for(const struct hot_loop *loop)
{
    int bytes = 0;
    for (size_t at = 0; at < loop->access_count; at++)
        if (loop->accesses[at].pattern == ACCESS_STRIDED)
            bytes = GREATER(bytes, loop->accesses[at].element_bytes);
    bytes = bytes ? bytes : loop->row->element_bytes;
    return GREATER(loop->roofs.vector_bits, LEAST_VECTOR_BITS) / 8.0 / (bytes ? bytes : 8);
}

static void prescribe(struct advisor *advisor, const struct hot_loop *loop, struct access_mix mix,
                      struct finding *finding)
{
    struct pool *pool = advisor->pool;
    const char *simd = directive_in_language(pool, &loop->place, "simd");
    if (reduces(loop->row) && loop->row->is_floating) {
        finding->cause = "reduction";
        finding->remedy = pool_format(
            pool,
            "Let the compiler reorder the reduction, with %s and a `reduction` clause on this "
            "loop. That changes the rounding of the result.",
            simd);
    } else if (mix.reloaded && mix.writes) {
        finding->cause = "aliasing";
        finding->variable = mix.reloaded->variable;
        finding->evidence = pool_format(
            pool, "It reads %s again in every iteration, as if a store might have changed it.",
            *finding->variable ? pool_format(pool, "`%s`", finding->variable) : "one value");
        finding->remedy = "Copy the bounds, pointers and factors that the loop reads into local "
                          "variables before it, or make them `firstprivate` in the region. Then "
                          "the compiler can see that the loop's stores leave them alone.";
    } else if (loop_was_built_with(loop, "-O2") || loop_was_built_with(loop, "-O1") ||
               loop_was_built_with(loop, "-Os") || loop_was_built_with(loop, "-Og")) {
        finding->cause = "optimisation_level";
        finding->setting = "-O3";
        finding->remedy = pool_format(pool,
                                      "Build with -O3: below that, GCC vectorises few loops. Or "
                                      "put %s on this one, if its iterations are independent.",
                                      simd);
    } else {
        finding->cause = "not_vectorised";
        finding->remedy = pool_format(
            pool,
            "If its iterations are independent and its arrays do not overlap, say so with %s. %s "
            "gives the compiler's reason.",
            simd,
            loop_was_built_by_clang(loop) ? "-Rpass-analysis=loop-vectorize"
                                          : "-fopt-info-vec-missed");
    }
}

void advise_on_scalar_loop(struct advisor *advisor)
{
    VECTOR_EACH (loop, &advisor->loops.rows) {
        struct access_mix mix = read_accesses(loop);
        if (!could_use_vectors(loop, mix) || may_leave_early(advisor, loop->row))
            continue;
        struct finding finding = {.kind = FINDING_SCALAR_LOOP,
                                  .headline = "The loop is not vectorised.",
                                  .is_tentative = true};
        prescribe(advisor, loop, mix, &finding);
        advisor_report_loop(advisor, loop, fmin(1 - 1 / lanes_for(loop), loop_headroom(loop)),
                            finding);
    }
}
