// A loop that every thread of a region runs in full, because its `for` directive is missing.
//
// The samples show that all threads spend their time in the loop. The source shows that nothing in
// it depends on the thread, and that its iterations fill shared data. Threads that run the same
// loop on purpose, as for random trials, fail one of those two tests.
#include "analysis/advice/sampled_loss.h"
#include "protocol/runtime_symbols.h"
#include "symbols/source_references.h"

#include <string.h>

// Each thread must have this much of the mean thread's time in the loop.
static const double LEAST_SHARE_OF_MEAN = 0.5;

struct repeated_loop {
    const struct region_cost *cost;
    struct source_location place; // Of the region.
    const struct outline *outline;
    const struct directive *region;
    const struct source_loop *loop; // An outermost one of the region.
    struct pool *pool;
};

static bool assigns(const struct repeated_loop *repeated, struct line_range lines, const char *name)
{
    SCOPED(vector_deinit) source_references references = {0};
    for (int32_t line = lines.first; line <= lines.last; line++) {
        outline_references(repeated->outline, line, repeated->pool, &references);
        VECTOR_EACH (reference, &references)
            if (reference->is_written && !reference->is_indirect &&
                strcasecmp(reference->root, name) == 0)
                return true;
    }
    return false;
}

static bool is_loop_variable(const struct repeated_loop *repeated, int32_t line, const char *name)
{
    const struct source_loop *loop = outline_loop_around(repeated->outline, line);
    for (; loop; loop = outline_outer_loop(repeated->outline, loop))
        if (strcasecmp(loop->variable, name) == 0)
            return true;
    return false;
}

static bool is_private(const struct repeated_loop *repeated, const char *name)
{
    VECTOR_EACH (directive, &repeated->outline->directives)
        if (directive_clause_has(directive, "threadprivate", name))
            return true;
    VECTOR_EACH (code, &repeated->outline->code)
        if ((strstr(*code, "thread_local") || strstr(*code, "__thread")) &&
            code_has_word(*code, name))
            return true;
    return directive_clause_has(repeated->region, "private", name) ||
           directive_clause_has(repeated->region, "firstprivate", name);
}

// Whether the region mentions the name before the loop, where it may declare it or set it.
static bool is_prepared(const struct repeated_loop *repeated, const char *name)
{
    for (int32_t line = repeated->region->lines.last + 1; line < repeated->loop->lines.first;
         line++)
        if (code_has_word(outline_code(repeated->outline, line), name))
            return true;
    return false;
}

// Whether the name stands for the same value in every thread, at that line of the loop.
static bool is_common(const struct repeated_loop *repeated, int32_t line, const char *name)
{
    return is_loop_variable(repeated, line, name) ||
           !(is_private(repeated, name) || is_prepared(repeated, name) ||
             assigns(repeated, repeated->loop->lines, name));
}

// Whether every thread runs the same iterations of the region's loops around the line.
static bool has_common_bounds(const struct repeated_loop *repeated, int32_t line)
{
    SCOPED(vector_deinit) source_references references = {0};
    const struct source_loop *loop = outline_loop_around(repeated->outline, line);
    for (; loop && loop >= repeated->loop; loop = outline_outer_loop(repeated->outline, loop)) {
        outline_references(repeated->outline, loop->lines.first, repeated->pool, &references);
        VECTOR_EACH (reference, &references)
            if (reference->is_call || !is_common(repeated, loop->lines.first, reference->root))
                return false;
        if (!loop->lower)
            return false;
    }
    return true;
}

// Whether the region's machine code shows that it shares out no loop. The source may still have
// a directive, in an `#if` that was not compiled.
static bool is_undivided(const struct profile *profile, const struct repeated_loop *repeated)
{
    VECTOR_EACH (function, &profile->functions)
        if (function->is_undivided && function->file == repeated->place.file_id &&
            line_range_has(repeated->region->lines, function->line))
            return true;
    return false;
}

static bool has_dividing_directive(const struct profile *profile,
                                   const struct repeated_loop *repeated)
{
    struct line_range lines = repeated->loop->lines;
    VECTOR_EACH (directive, &repeated->outline->directives)
        if (directive != repeated->region &&
            !(directive->kind == DIRECTIVE_LOOP && !directive->is_parallel &&
              is_undivided(profile, repeated)) &&
            line_range_has(repeated->region->block, directive->lines.first) &&
            (line_range_has(directive->block, lines.first) ||
             line_range_has(lines, directive->lines.first)) &&
            (directive_shares_work(directive) || directive->is_parallel ||
             directive_has(directive, "task")))
            return true;
    return false;
}

// Whether the loop reads anything that may differ between threads.
static bool depends_on_thread(const struct repeated_loop *repeated)
{
    struct line_range lines = repeated->loop->lines;
    VECTOR_EACH (directive, &repeated->outline->directives)
        if (line_range_has(lines, directive->lines.first) && directive_has(directive, "capture"))
            return true;
    SCOPED(vector_deinit) source_references references = {0};
    struct line_range before = {repeated->region->lines.last + 1, lines.first - 1};
    for (int32_t line = lines.first; line <= lines.last; line++) {
        outline_references(repeated->outline, line, repeated->pool, &references);
        VECTOR_EACH (reference, &references)
            if (strcasecmp(reference->root, SYMBOL_OF_OMP_API) == 0 ||
                (!is_loop_variable(repeated, line, reference->root) &&
                 (reference->is_read && !reference->is_written) &&
                 assigns(repeated, before, reference->root)))
                return true;
    }
    return false;
}

// Whether `target`, one of a line's references, is an element of shared data that the loop's
// variable selects, or a reduction to which the iteration's number contributes.
static bool is_shared_result(const struct repeated_loop *repeated, int32_t line,
                             const source_references *references,
                             const struct source_reference *target)
{
    bool is_reduced = directive_clause_has(repeated->region, "reduction", target->root);
    if (is_reduced) {
        for (int32_t at = repeated->loop->lines.first + 1; at <= line; at++)
            if (code_has_word(outline_code(repeated->outline, at), repeated->loop->variable))
                return true;
        return false;
    }
    bool follows_loop = false;
    VECTOR_EACH (part, references) {
        if (part->start < target->start || part->start >= target->end)
            continue;
        if (part->is_call || !is_common(repeated, line, part->root))
            return false;
        follows_loop |= part != target && strcasecmp(part->root, repeated->loop->variable) == 0;
    }
    return follows_loop;
}

// The variable that every thread fills with the same results; NULL if none is certain.
static const char *repeated_result(const struct repeated_loop *repeated)
{
    SCOPED(vector_deinit) source_references references = {0};
    for (int32_t line = repeated->loop->lines.first; line <= repeated->loop->lines.last; line++) {
        outline_references(repeated->outline, line, repeated->pool, &references);
        VECTOR_EACH (reference, &references)
            if (reference->is_written && is_shared_result(repeated, line, &references, reference) &&
                has_common_bounds(repeated, line))
                return reference->root;
    }
    return NULL;
}

static bool is_in_loop(const struct advisor *advisor, const struct weight *weight,
                       const void *context)
{
    const struct repeated_loop *repeated = context;
    const struct profile *profile = advisor->query->profile;
    if (!weight_is_work(weight) || costs_find(&advisor->costs, weight->site) != repeated->cost)
        return false;
    for (row_id at = weight->sample->stack; at != NO_ID; at = profile->stacks.items[at].caller) {
        row_id id = profile->locations.items[profile->stacks.items[at].location].frame;
        for (; id != NO_ID; id = profile->frames.items[id].inlined_into)
            if (profile->frames.items[id].file == repeated->place.file_id &&
                line_range_has(repeated->loop->lines, profile->frames.items[id].line))
                return true;
    }
    return false;
}

// How many threads of a process run the loop; 0 unless all have a like part in it.
static int threads_in_loop(const struct sampled_loss *loss, const struct repeated_loop *repeated)
{
    struct query *query = loss->advisor->query;
    KEYED(double) threads_s = {0};
    const struct weights *weights = query_weights_by(query, loss->measure);
    VECTOR_EACH (weight, &weights->rows) {
        double part_s = sampled_loss_part(loss, weight);
        if (part_s > 0)
            *KEYED_AT(&threads_s, query->filter->thread_numbers[weight->thread]) += part_s;
    }
    int count = 0;
    VECTOR_EACH (part_s, &threads_s)
        count += *part_s >= LEAST_SHARE_OF_MEAN * loss->hot.total_s / repeated->cost->threads;
    KEYED_DEINIT(&threads_s);
    return count >= floor(repeated->cost->threads) ? count : 0;
}

static void advise_on_loop(struct advisor *advisor, const struct repeated_loop *repeated)
{
    const char *result = repeated_result(repeated);
    if (!result || depends_on_thread(repeated) ||
        has_dividing_directive(advisor->query->profile, repeated))
        return;
    SCOPED(sampled_loss_deinit)
    struct sampled_loss loss = {advisor, MEASURE_CPU, is_in_loop, .context = repeated};
    int threads = sampled_loss_measure(&loss) ? threads_in_loop(&loss, repeated) : 0;
    if (threads < 2)
        return;
    struct pool *pool = advisor->pool;
    int32_t line = repeated->loop->lines.first;
    advisor_report(
        advisor, repeated->place, NULL,
        (struct finding){
            .kind = FINDING_REPEATED_WORK,
            .cause = "missing_for",
            .headline = "Every thread runs all iterations of the same loop.",
            .evidence = pool_format(pool,
                                    "The loop at line %d takes %s on each of %d threads. No "
                                    "directive shares it out, nothing in it depends on the thread, "
                                    "and each thread computes all of `%s`.",
                                    line, SECONDS_TEXT(loss.hot.total_s), threads, result),
            .remedy = pool_format(pool,
                                  "If its iterations are independent, put %s before line %d. "
                                  "Compare the results: whatever the loop adds up is now added "
                                  "once by each thread.",
                                  directive_in_language(pool, &repeated->place, "for"), line),
            .variable = result,
            .gain_s = loss.hot.total_s * (1 - 1.0 / threads)});
}

void advise_on_repeated_work(struct advisor *advisor)
{
    VECTOR_EACH (cost, &advisor->costs.rows) {
        struct repeated_loop repeated = {cost, advisor_place(advisor, cost->region->site),
                                         .pool = advisor->pool};
        if (cost->threads < 2 || !advisor_would_show(advisor, cost->shared_s * cost->weight))
            continue;
        repeated.outline = source_outline(&advisor->source, repeated.place.file_id);
        repeated.region = advisor_directive(advisor, &repeated.place);
        if (!repeated.region || repeated.region->kind != DIRECTIVE_PARALLEL)
            continue;
        VECTOR_EACH (loop, &repeated.outline->loops) {
            const struct source_loop *outer = outline_outer_loop(repeated.outline, loop);
            repeated.loop = loop;
            if (line_range_has(repeated.region->block, loop->lines.first) &&
                !(outer && line_range_has(repeated.region->block, outer->lines.first)))
                advise_on_loop(advisor, &repeated);
        }
    }
}
