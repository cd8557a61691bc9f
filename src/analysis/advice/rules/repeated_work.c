// A loop that every thread of a region runs in full, because its `for` directive is missing.
//
// The samples show that all threads spend their time in the loop. The source shows that nothing in
// it depends on the thread, and that its iterations fill shared data. Threads that run the same
// loop on purpose, as for random trials, fail one of those two tests. A loop in a function that the
// region calls counts if every call on the way to it passes the first test too.
#include "analysis/advice/sampled_loss.h"
#include "base/keyed.h"
#include "protocol/runtime_symbols.h"
#include "symbols/source_references.h"

#include <string.h>

// Each thread must have this much of the mean thread's time in the loop.
static const double LEAST_SHARE_OF_MEAN = 0.5;
enum { DEEPEST_CALL = 4, LONGEST_STATEMENT_LINES = 20 };

// A sampled line in its scope, which is a region's block or a function that the region calls.
struct repeated_loop {
    const struct region_cost *cost;
    struct source_location place;   // Of the region.
    int32_t entry_line;             // The region's own line that leads here.
    const struct directive *region; // NULL if the scope is a function.
    row_id file;
    const struct outline *outline;
    struct line_range head;         // The directive, or the function's name and parameters.
    const struct source_loop *loop; // The scope's outermost one around the line; may be NULL.
    struct line_range lines;        // Those of `loop`, or else of the line's statement.
    bool is_undivided;              // The machine code that holds the line shares out no loop.
    struct pool *pool;
};

static int open_parentheses(const struct outline *outline, int32_t line)
{
    int open = 0;
    for (const char *at = outline_code(outline, line); *at; at++)
        open += (*at == '(') - (*at == ')');
    return open;
}

// A compiler gives a call or a function the first or the last line of its list in parentheses.
static struct line_range statement_at(const struct outline *outline, int32_t line)
{
    struct line_range lines = {line, line};
    int open = open_parentheses(outline, line);
    while (open && lines.first > 1 && lines.last - lines.first < LONGEST_STATEMENT_LINES)
        open += open_parentheses(outline, open > 0 ? ++lines.last : --lines.first);
    return lines;
}

static bool mentions(const struct repeated_loop *repeated, struct line_range lines,
                     const char *name)
{
    for (int32_t line = lines.first; line <= lines.last; line++)
        if (code_has_word(outline_code(repeated->outline, line), name))
            return true;
    return false;
}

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
    return repeated->region && (directive_clause_has(repeated->region, "private", name) ||
                                directive_clause_has(repeated->region, "firstprivate", name));
}

// What a header or another file's module declares may be `threadprivate` unseen. In C, a name in
// capitals is taken for a constant.
static bool is_declared_above(const struct repeated_loop *repeated, const char *name)
{
    for (int32_t line = 1; line < repeated->head.first; line++) {
        const char *code = outline_code(repeated->outline, line);
        if (code_has_word(code, name) && !code_has_word(code, "use"))
            return true;
    }
    return repeated->outline->form == FORM_C && !strpbrk(name, "abcdefghijklmnopqrstuvwxyz");
}

// Whether the scope may have declared the name or set it before the loop. Fortran declares a
// function's parameters there too, but their values are the caller's.
static bool is_prepared(const struct repeated_loop *repeated, const char *name)
{
    struct line_range before = {repeated->head.last + 1, repeated->lines.first - 1};
    if (repeated->region)
        return mentions(repeated, before, name);
    if (mentions(repeated, repeated->head, name))
        return assigns(repeated, before, name);
    return mentions(repeated, before, name) || !is_declared_above(repeated, name);
}

// Whether the name stands for the same value in every thread, at that line of the loop.
static bool is_common(const struct repeated_loop *repeated, int32_t line, const char *name)
{
    return is_loop_variable(repeated, line, name) ||
           !(is_private(repeated, name) || is_prepared(repeated, name) ||
             assigns(repeated, repeated->lines, name));
}

// Whether every thread runs the same iterations of the scope's loops around the line.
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

// A macro may stand for a directive, as `OMP(for)` does.
static bool may_hide_directive(const struct repeated_loop *repeated)
{
    const char *before = outline_code(repeated->outline, repeated->lines.first - 1);
    return repeated->loop && !repeated->is_undivided &&
           (!repeated->region || strcasestr(before, "omp") || strcasestr(before, "pragma"));
}

// The source may have a directive in an `#if` that was not compiled, so the machine code decides.
static bool has_dividing_directive(const struct repeated_loop *repeated)
{
    struct line_range lines = repeated->lines;
    VECTOR_EACH (directive, &repeated->outline->directives)
        if (directive->lines.first > repeated->head.last &&
            !(directive->kind == DIRECTIVE_LOOP && !directive->is_parallel &&
              repeated->is_undivided) &&
            (line_range_has(directive->block, lines.first) ||
             line_range_has(lines, directive->lines.first)) &&
            (directive_shares_work(directive) || directive->is_parallel ||
             directive_has(directive, "task")))
            return true;
    return may_hide_directive(repeated);
}

// Whether the loop reads anything that may differ between threads.
static bool depends_on_thread(const struct repeated_loop *repeated)
{
    struct line_range lines = repeated->lines;
    VECTOR_EACH (directive, &repeated->outline->directives)
        if (line_range_has(lines, directive->lines.first) && directive_has(directive, "capture"))
            return true;
    SCOPED(vector_deinit) source_references references = {0};
    struct line_range before = {repeated->head.last + 1, lines.first - 1};
    for (int32_t line = lines.first; line <= lines.last; line++) {
        outline_references(repeated->outline, line, repeated->pool, &references);
        VECTOR_EACH (reference, &references)
            if (strcasecmp(reference->root, SYMBOL_OF_OMP_API) == 0 ||
                (!is_loop_variable(repeated, line, reference->root) &&
                 (reference->is_read && !reference->is_written) &&
                 assigns(repeated, before, reference->root)) ||
                (!repeated->region && code_has_word(outline_code(repeated->outline, line), "if") &&
                 !reference->is_call && !assigns(repeated, lines, reference->root) &&
                 !is_common(repeated, line, reference->root)))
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
    if (repeated->region && directive_clause_has(repeated->region, "reduction", target->root)) {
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

// Whether every thread makes the line's call, and with the same arguments.
static bool is_common_call(const struct repeated_loop *repeated, int32_t line)
{
    if (depends_on_thread(repeated) || has_dividing_directive(repeated) ||
        (repeated->loop && !has_common_bounds(repeated, line)))
        return false;
    SCOPED(vector_deinit) source_references references = {0};
    struct line_range statement = statement_at(repeated->outline, line);
    bool is_first = true;
    for (int32_t at = statement.first; at <= statement.last; at++) {
        outline_references(repeated->outline, at, repeated->pool, &references);
        VECTOR_EACH (reference, &references) {
            bool is_callee = is_first && (reference->is_call || repeated->outline->form != FORM_C);
            if (!is_callee &&
                (reference->is_call || !is_common(repeated, at, reference->root) ||
                 (repeated->region &&
                  directive_clause_has(repeated->region, "reduction", reference->root))))
                return false;
            is_first = false;
        }
    }
    return !is_first;
}

static bool has_frame_in(const struct profile *profile, row_id stack, row_id file,
                         struct line_range lines)
{
    for (; stack != NO_ID; stack = profile->stacks.items[stack].caller) {
        row_id id = profile->locations.items[profile->stacks.items[stack].location].frame;
        for (; id != NO_ID; id = profile->frames.items[id].inlined_into)
            if (profile->frames.items[id].file == file &&
                line_range_has(lines, profile->frames.items[id].line))
                return true;
    }
    return false;
}

static bool is_regions_work(const struct advisor *advisor, const struct weight *weight,
                            const struct region_cost *cost)
{
    return weight_is_work(weight) && costs_find(&advisor->costs, weight->site) == cost;
}

static bool is_in_loop(const struct advisor *advisor, const struct weight *weight,
                       const void *context)
{
    const struct repeated_loop *repeated = context;
    const struct profile *profile = advisor->query->profile;
    struct line_range entry = {repeated->entry_line, repeated->entry_line};
    return is_regions_work(advisor, weight, repeated->cost) &&
           has_frame_in(profile, weight->sample->stack, repeated->file, repeated->lines) &&
           (repeated->region ||
            has_frame_in(profile, weight->sample->stack, repeated->place.file_id, entry));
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

// Gives whether the loop is a finding.
static bool advise_on_loop(struct advisor *advisor, const struct repeated_loop *repeated)
{
    const struct profile *profile = advisor->query->profile;
    const char *result = repeated_result(repeated);
    if (!result || depends_on_thread(repeated) || has_dividing_directive(repeated))
        return false;
    SCOPED(sampled_loss_deinit)
    struct sampled_loss loss = {advisor, MEASURE_CPU, is_in_loop, .context = repeated};
    int threads = sampled_loss_measure(&loss) ? threads_in_loop(&loss, repeated) : 0;
    if (threads < 2)
        return false;
    struct pool *pool = advisor->pool;
    const char *line =
        repeated->file == repeated->place.file_id
            ? pool_format(pool, "line %d", repeated->lines.first)
            : source_location_at(profile, pool, "", repeated->file, repeated->lines.first).where;
    advisor_report(
        advisor, repeated->place, NULL,
        (struct finding){
            .kind = FINDING_REPEATED_WORK,
            .cause = "missing_for",
            .headline = "Every thread runs all iterations of the same loop.",
            .evidence = pool_format(pool,
                                    "The loop at %s takes %s on each of %d threads. No "
                                    "directive shares it out, nothing in it depends on the thread, "
                                    "and each thread computes all of `%s`.",
                                    line, SECONDS_TEXT(loss.hot.total_s), threads, result),
            .remedy = pool_format(pool,
                                  "If its iterations are independent, put %s before %s. "
                                  "Compare the results: whatever the loop adds up is now added "
                                  "once by each thread.%s",
                                  directive_in_language(pool, &repeated->place, "for"), line,
                                  repeated->region
                                      ? ""
                                      : " In any region, either all threads or none must then "
                                        "call that function."),
            .variable = result,
            .gain_s = loss.hot.total_s * (1 - 1.0 / threads)});
    return true;
}

struct region_search {
    struct advisor *advisor;
    struct repeated_loop region; // Without a line.
    VECTOR(row_id) path;         // One stack's frames, from its leaf to the region's block.
    struct index stacks;
    KEYED(bool) is_finding; // By entry line, file and loop.
    KEYED(bool) is_common;  // By file and line of a call.
};

static bool find_path(struct region_search *search, row_id stack)
{
    const struct profile *profile = search->advisor->query->profile;
    search->path.count = 0;
    for (; stack != NO_ID; stack = profile->stacks.items[stack].caller) {
        row_id id = profile->locations.items[profile->stacks.items[stack].location].frame;
        for (; id != NO_ID; id = profile->frames.items[id].inlined_into) {
            VECTOR_PUSH(&search->path, id);
            if (profile->frames.items[id].file == search->region.file &&
                line_range_has(search->region.region->block, profile->frames.items[id].line))
                return true;
        }
    }
    return false;
}

// Makes the scope that of a called function. Fails if the source does not show where that begins.
static bool enter_function(struct advisor *advisor, struct repeated_loop *repeated,
                           const struct frame_row *frame)
{
    const struct function_row *function =
        &advisor->query->profile->functions.items[frame->function];
    if (frame->file == NO_ID || function->file != frame->file || !function->line ||
        function->line > frame->line)
        return false;
    repeated->region = NULL;
    repeated->file = frame->file;
    repeated->outline = source_outline(&advisor->source, frame->file);
    repeated->head = statement_at(repeated->outline, function->line);
    return true;
}

static void enter_line(const struct profile *profile, struct repeated_loop *repeated,
                       const struct frame_row *frame)
{
    int32_t line = frame->line;
    while (frame->inlined_into != NO_ID)
        frame = &profile->frames.items[frame->inlined_into];
    repeated->is_undivided = profile->functions.items[frame->function].is_undivided;
    repeated->loop = NULL;
    const struct source_loop *loop = outline_loop_around(repeated->outline, line);
    for (; loop && loop->lines.first > repeated->head.last;
         loop = outline_outer_loop(repeated->outline, loop))
        repeated->loop = loop;
    repeated->lines =
        repeated->loop ? repeated->loop->lines : statement_at(repeated->outline, line);
}

static void follow_path(struct region_search *search)
{
    const struct profile *profile = search->advisor->query->profile;
    struct repeated_loop repeated = search->region;
    for (size_t depth = 0; depth < LESSER(search->path.count, DEEPEST_CALL + 1); depth++) {
        const struct frame_row *frame =
            &profile->frames.items[search->path.items[search->path.count - 1 - depth]];
        if (depth > 0 && !enter_function(search->advisor, &repeated, frame))
            return;
        enter_line(profile, &repeated, frame);
        size_t known = search->is_finding.count;
        bool *is_finding =
            KEYED_AT(&search->is_finding, repeated.entry_line, frame->file, repeated.lines.first);
        if (search->is_finding.count > known && repeated.loop)
            *is_finding = advise_on_loop(search->advisor, &repeated);
        if (*is_finding || depth + 1 == search->path.count)
            return;
        known = search->is_common.count;
        bool *is_common = KEYED_AT(&search->is_common, frame->file, frame->line);
        if (search->is_common.count > known)
            *is_common = is_common_call(&repeated, frame->line);
        if (!*is_common)
            return;
        repeated.entry_line = depth == 0 ? frame->line : repeated.entry_line;
    }
}

static void advise_on_region(struct advisor *advisor, const struct region_cost *cost)
{
    struct source_location place = advisor_place(advisor, cost->region->site);
    const struct directive *directive = advisor_directive(advisor, &place);
    if (!directive || directive->kind != DIRECTIVE_PARALLEL)
        return;
    struct region_search search = {
        advisor, .region = {.cost = cost,
                            .place = place,
                            .region = directive,
                            .file = place.file_id,
                            .outline = source_outline(&advisor->source, place.file_id),
                            .head = directive->lines,
                            .pool = advisor->pool}};
    const struct weights *weights = query_weights_by(advisor->query, MEASURE_CPU);
    VECTOR_EACH (weight, &weights->rows) {
        bool is_new = false;
        if (is_regions_work(advisor, weight, cost))
            index_add(&search.stacks, KEY(weight->sample->stack), &is_new);
        if (is_new && find_path(&search, weight->sample->stack))
            follow_path(&search);
    }
    vector_deinit(&search.path);
    index_deinit(&search.stacks);
    KEYED_DEINIT(&search.is_finding);
    KEYED_DEINIT(&search.is_common);
}

void advise_on_repeated_work(struct advisor *advisor)
{
    VECTOR_EACH (cost, &advisor->costs.rows)
        if (cost->threads >= 2 && advisor_would_show(advisor, cost->shared_s * cost->weight))
            advise_on_region(advisor, cost);
}
