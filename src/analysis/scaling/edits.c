#include "analysis/scaling/edits.h"

#include "analysis/advice/loop_body.h"
#include "analysis/advice/schedule.h"
#include "analysis/scaling/editor.h"
#include "base/text.h"

#include <ctype.h>

enum { BLIND_CHUNK = 16 };
// The shares of a region's time that changes to its work are guessed to save.
static const double ATOMIC_PROMISE = 0.5, VECTOR_PROMISE = 0.03;

// A clause is added on its own, so that it also suits a continued directive and goes with others.
static void propose_remedy(struct editor *editor, const struct finding *finding)
{
    struct tuning_candidate *candidate = NULL;
    if (finding->clause && editor->directive) {
        candidate = editor_propose_clause(editor, pool_string(editor->pool, finding->clause),
                                          finding->gain_s);
    } else if (*finding->rewritten) {
        struct edit edit = editor_line_replaced(editor, finding->rewritten);
        candidate = editor_propose(editor, edit.text, finding->gain_s, &edit, 1);
    }
    if (candidate)
        candidate->reason = finding_ids[finding->kind];
}

// Loops.

static void propose_schedules(struct editor *editor, const struct region_cost *cost)
{
    const struct directive *directive = editor->directive;
    // OMP_SCHEDULE reaches such a loop with no build, and `monotonic` is a promise to keep.
    if (directive_clause_has(directive, "schedule", "runtime") ||
        directive_clause_has(directive, "schedule", "monotonic"))
        return;
    double waiting_s = gain_from(cost, cost->lost_s[COST_WAITING]),
           scheduling_s = gain_from(cost, cost->lost_s[COST_SCHEDULING]);
    // These come after a finding's own schedule for the same loss.
    double promise_s = fmax(waiting_s, scheduling_s) / 2;
    if (waiting_s < editor->least_s && scheduling_s < editor->least_s)
        return;
    const char *chunk =
        chunk_from_bounds(&editor->advisor, &editor->place, CHUNKS_A_THREAD * cost->threads);
    editor_propose_clause(editor,
                          chunk ? pool_format(editor->pool, "schedule(dynamic, %s)", chunk)
                                : pool_format(editor->pool, "schedule(dynamic, %d)", BLIND_CHUNK),
                          promise_s);
    if (!directive_clause_has(directive, "schedule", "guided"))
        editor_propose_clause(editor, "schedule(guided)", promise_s / 2);
    if (scheduling_s >= editor->least_s)
        editor_propose_clause(editor, "schedule(static)", promise_s);
}

static bool is_only_braces(const struct outline *outline, int32_t first, int32_t last)
{
    for (int32_t line = first; line <= last; line++) {
        const char *code = outline_code(outline, line);
        if (code[strspn(code, " \t\r{}")])
            return false;
    }
    return true;
}

static void propose_collapse(struct editor *editor, const struct source_loop *loop, double loss_s)
{
    const struct outline *outline = editor->outline;
    const struct source_loop *inner = loop + 1;
    if (inner == outline->loops.items + outline->loops.count ||
        outline_outer_loop(outline, inner) != loop || !inner->lower ||
        code_has_word(inner->header, loop->variable))
        return;
    if (is_only_braces(outline, loop->lines.first + 1, inner->lines.first - 1) &&
        is_only_braces(outline, inner->lines.last + 1, loop->lines.last - 1) &&
        iterations_are_independent(outline, editor->directive, loop, 2))
        editor_propose_clause(editor, "collapse(2)", loss_s / 2);
}

static void propose_conditions(struct editor *editor, const struct source_loop *loop, double loss_s)
{
    static const int least_trips[] = {256, 4096};
    // A chunk size is given only for bounds that can be evaluated once more.
    if (!chunk_from_bounds(&editor->advisor, &editor->place, 1))
        return;
    const char *trips = strcmp(loop->lower, "0") == 0 || strcmp(loop->lower, "1") == 0
                            ? pool_format(editor->pool, "(%s)", loop->upper)
                            : pool_format(editor->pool, "(%s) - (%s)", loop->upper, loop->lower);
    for (size_t at = 0; at < COUNT_OF(least_trips); at++)
        if (!(iterations_from_bounds(&editor->advisor, &editor->place) > least_trips[at]))
            editor_propose_clause(
                editor, pool_format(editor->pool, "if(%s > %d)", trips, least_trips[at]), loss_s);
}

static void propose_simd(struct editor *editor, const struct source_loop *loop, double promise_s)
{
    const struct outline *outline = editor->outline;
    bool is_innermost = loop + 1 == outline->loops.items + outline->loops.count ||
                        !line_range_has(loop->lines, loop[1].lines.first);
    struct edit edits[2] = {editor_find_word(editor, outline->form == FORM_C ? "for" : "do")};
    if (!is_innermost || !edits[0].to || directive_has(editor->directive, "simd"))
        return;
    // Fortran's `end` directive must match.
    size_t count = 1;
    struct editor at_end = *editor;
    at_end.directive = outline_directive_at(outline, editor->directive->block.last);
    if (!at_end.directive)
        at_end.directive = outline_directive_at(outline, editor->directive->block.last + 1);
    if (at_end.directive && at_end.directive->ends == DIRECTIVE_LOOP)
        edits[count++] = editor_find_word(&at_end, "do");
    for (size_t at = 0; at < count; at++) {
        edits[at] = (struct edit){edits[at].to, edits[at].to, " simd"};
        if (!edits[at].to || !editor_fits_line(editor, edits[at]))
            return;
    }
    editor_propose(editor, "simd", promise_s, edits, count);
}

// The compiler must load a shared number anew after each store to an array of its type.
static void propose_firstprivate(struct editor *editor, const struct source_loop *loop,
                                 double promise_s)
{
    SCOPED(vector_deinit) name_uses uses = {0};
    name_uses_read(editor->outline, loop->lines, editor->pool, &uses);
    const char *names = "";
    VECTOR_EACH (use, &uses) {
        bool is_constant = !code_has_word(names, use->name) &&
                           !code_has_word(loop->header, use->name) &&
                           !code_has_word(editor->directive->words, use->name);
        VECTOR_EACH (other, &uses)
            is_constant &= strcmp(other->name, use->name) != 0 ||
                           !(other->is_written || other->is_declared || *other->suffix);
        const char *declaration =
            is_constant ? real_declaration_of(editor->outline, use->name, editor->place.line) : "";
        if (*declaration && !code_has_word(declaration, "const") &&
            !code_has_word(declaration, "volatile"))
            names = pool_format(editor->pool, "%s%s%s", names, *names ? ", " : "", use->name);
    }
    if (!*names)
        return;
    const char *clause = pool_format(editor->pool, "firstprivate(%s)", names);
    struct edit edit = editor_clause_added(editor, clause);
    editor_propose(editor, clause, promise_s, &edit, 1);
}

static void propose_for_loop(struct editor *editor, const struct region_cost *cost)
{
    const struct directive *directive = editor->directive;
    const struct source_loop *loop = outline_loop_after(editor->outline, directive->lines.last);
    if (!loop || !schedule_is_free(&editor->advisor, cost, editor->place))
        return;
    propose_schedules(editor, cost);
    if (directive_has(directive, "collapse") || !loop->lower)
        return;
    double waiting_s = gain_from(cost, cost->lost_s[COST_WAITING]),
           forking_s = gain_from(cost, cost->lost_s[COST_FORKING]),
           work_s = cost->shared_s * cost->weight;
    if (waiting_s >= editor->least_s)
        propose_collapse(editor, loop, waiting_s);
    if (forking_s >= editor->least_s && directive->is_parallel && !directive_has(directive, "if"))
        propose_conditions(editor, loop, forking_s / 2);
    if (work_s < editor->least_s ||
        !iterations_are_independent(editor->outline, directive, loop, 1))
        return;
    propose_simd(editor, loop, VECTOR_PROMISE * work_s);
    if (directive->is_parallel && editor->outline->form == FORM_C)
        propose_firstprivate(editor, loop, VECTOR_PROMISE * work_s);
}

// Atomic sums.

// The variable that the statement after a plain `atomic` or `critical` adds to; else NULL.
static const char *summed_variable(struct editor *editor, const struct directive *guard)
{
    const struct outline *outline = editor->outline;
    bool is_c = outline->form == FORM_C;
    int32_t line = guard->lines.last + 1;
    const char *words = guard->words + strspn(guard->words, " ");
    if (strcasecmp(words, "atomic") != 0 && strcasecmp(words, "atomic update") != 0 &&
        !(is_c && strcmp(words, "critical") == 0))
        return NULL;
    SCOPED(vector_deinit) name_uses uses = {0};
    name_uses_read(outline, (struct line_range){line, line}, editor->pool, &uses);
    if (!uses.count)
        return NULL;
    const char *name = uses.items[0].name, *suffix = uses.items[0].suffix;
    size_t mentions = 0;
    VECTOR_EACH (use, &uses) {
        mentions += strcmp(use->name, name) == 0;
        // A critical section also guards what its statement calls or changes on the way.
        if (guard->kind == DIRECTIVE_CRITICAL && use > uses.items &&
            (use->is_written || strchr(use->suffix, '(')))
            return NULL;
    }
    char *statement = pool_string(editor->pool, outline_code(outline, line)), *end = statement;
    for (const char *at = statement; *at; at++)
        if (!isspace((unsigned char)*at))
            *end++ = (char)(is_c ? *at : tolower((unsigned char)*at));
    *end = '\0';
    if (!is_c) {
        bool is_sum = text_starts_with(statement, pool_format(editor->pool, "%s=%s+", name, name));
        return is_sum && mentions == 2 && end[-1] != '&' ? name : NULL;
    }
    const char *target = pool_format(editor->pool, "%s%s", name, suffix);
    if (mentions > 1 || strpbrk(suffix, "(.>") || !text_starts_with(statement, target) ||
        strchr(statement, ';') != end - 1)
        return NULL;
    const char *operation = statement + strlen(target);
    bool adds = strchr("+-", *operation) && (operation[1] == '=' || operation[1] == *operation);
    return adds ? name : NULL;
}

// A reduction gives the same sum only if the region uses the variable for nothing else.
static void propose_reduction(struct editor *editor, const char *name, double promise_s)
{
    const struct outline *outline = editor->outline;
    struct line_range block = editor->directive->block;
    SCOPED(vector_deinit) VECTOR(struct edit) edits = {0};
    if (code_has_word(editor->directive->words, name)) {
        VECTOR_PUSH(&edits, editor_name_unlisted(editor, "shared", name));
        if (!edits.items[0].to)
            return;
    }
    for (int32_t line = editor->directive->lines.last + 1; line <= block.last; line++) {
        const struct directive *here = outline_directive_at(outline, line);
        if (here && (code_has_word(here->words, name) || directive_has(here, "task") ||
                     directive_has(here, "taskloop") || directive_has(here, "target") ||
                     (here->is_parallel && !here->ends)))
            return;
        if (here || !code_has_word(outline_code(outline, line), name))
            continue;
        const struct directive *guard = outline_directive_at(outline, line - 1),
                               *end = outline_directive_at(outline, line + 1);
        const char *summed = guard ? summed_variable(editor, guard) : NULL;
        if (!summed || strcmp(summed, name) != 0)
            return;
        VECTOR_PUSH(&edits, editor_lines_removed(editor, guard->lines));
        if (directive_has(end, "end") && directive_has(end, "atomic"))
            VECTOR_PUSH(&edits, editor_lines_removed(editor, end->lines));
    }
    const char *clause = pool_format(editor->pool, "reduction(+:%s)", name);
    VECTOR_PUSH(&edits, editor_clause_added(editor, clause));
    struct tuning_candidate *candidate =
        editor_propose(editor, clause, promise_s, edits.items, edits.count);
    candidate->group = candidate->title; // Each variable may have its own.
}

static void propose_for_region(struct editor *editor, const struct region_cost *cost)
{
    double elapsed_s = cost->region->elapsed_s * cost->weight;
    if (elapsed_s < editor->least_s)
        return;
    if (editor_move_to(editor, cost->region->place) && editor->directive &&
        editor->directive->is_parallel) {
        VECTOR_EACH (guard, &editor->outline->directives) {
            const char *name = line_range_has(editor->directive->block, guard->lines.first)
                                   ? summed_variable(editor, guard)
                                   : NULL;
            if (name)
                propose_reduction(editor, name, ATOMIC_PROMISE * elapsed_s);
        }
    }
    VECTOR_EACH (construct, &cost->region->constructs)
        if (editor_move_to(editor, construct->place) && editor->directive &&
            editor->directive->kind == DIRECTIVE_LOOP)
            propose_for_loop(editor, cost);
}

void edits_propose(struct summary *summary, const struct costs *costs,
                   const struct findings *findings, const bool *is_editable, struct pool *pool,
                   candidate_list *ret)
{
    struct editor editor = {.advisor = {.summary = summary,
                                        .query = &summary->query,
                                        .source = {.profile = summary->query.profile},
                                        .pool = pool},
                            .is_editable = is_editable,
                            .pool = pool,
                            .candidates = ret,
                            .least_s = FINDING_LEAST_SHARE * costs->elapsed_s};
    VECTOR_EACH (finding, &findings->rows)
        if (editor_move_to(&editor, finding->place))
            propose_remedy(&editor, finding);
    VECTOR_EACH (cost, &costs->rows)
        propose_for_region(&editor, cost);
    source_files_deinit(&editor.advisor.source);
}
