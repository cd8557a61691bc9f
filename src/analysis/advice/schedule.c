#include "analysis/advice/schedule.h"

#include "analysis/advice/loop_body.h"
#include "base/text.h"

#include <ctype.h>

enum { FIXED_FORM_COLUMNS = 72, FREE_FORM_COLUMNS = 132 };

// A loop directive in its file, and the region that ran it.
struct loop_source {
    struct advisor *advisor;
    const struct outline *outline;
    const struct directive *directive;
    const struct directive *region; // NULL if its source is missing.
    const struct outline *region_outline;
};

// Evaluating such a bound once more changes nothing: it has no call but `size`, and no increment.
static bool is_plain_bound(const char *bound, enum source_form form)
{
    if (!*bound || strstr(bound, "++") || strstr(bound, "--"))
        return false;
    char before = '+';
    for (const char *at = bound; *at; at++) {
        if (text_starts_with(at, ".size()"))
            at += strlen(".size()") - 1;
        if (form != FORM_C && strncasecmp(at, "size(", strlen("size(")) == 0 &&
            strchr("+-*/(", before)) {
            at += strlen("size(") + strcspn(at + strlen("size("), "()");
            if (*at != ')')
                return false;
        }
        bool follows_name = isalnum((unsigned char)before) || strchr("_)]", before);
        bool is_arrow = *at == '>' && before == '-';
        if (*at == '(' ? follows_name
                       : !isalnum((unsigned char)*at) && !strchr(" _+-*/%.)[]", *at) && !is_arrow)
            return false;
        if (*at != ' ')
            before = *at;
    }
    return true;
}

// Clang takes a real number as a loop's bound, but no compiler takes one as a chunk size.
static bool may_be_real(const struct outline *outline, const struct source_loop *loop,
                        struct pool *pool)
{
    for (const char *at = loop->upper; *at;) {
        size_t length = 0;
        while (isalnum((unsigned char)at[length]) || at[length] == '_')
            length++;
        const char *word = pool_copy(pool, at, length);
        if (isdigit((unsigned char)*at)
                ? at[length] == '.' || (strpbrk(word, "eE") && !strpbrk(word, "xX"))
                : length && *real_declaration_of(outline, word, loop->lines.first))
            return true;
        at += GREATER(length, 1);
    }
    return false;
}

static bool read_number(const char *text, double *ret)
{
    char *end;
    *ret = (double)strtoll(text, &end, 0);
    return end > text && !*end;
}

// The loop under the directive, if its bounds give its count and can be repeated; else NULL.
static const struct source_loop *plain_loop_at(struct advisor *advisor,
                                               const struct source_location *place)
{
    const struct outline *outline = source_outline(&advisor->source, place->file_id);
    const struct directive *directive = outline_directive_at(outline, place->line);
    const struct source_loop *loop =
        directive ? outline_loop_after(outline, directive->lines.last) : NULL;
    if (!loop || !loop->lower || directive_has(directive, "collapse") ||
        !is_plain_bound(loop->lower, outline->form) || !is_plain_bound(loop->upper, outline->form))
        return NULL;
    return may_be_real(outline, loop, advisor->pool) ? NULL : loop;
}

double iterations_from_bounds(struct advisor *advisor, const struct source_location *place)
{
    const struct source_loop *loop = plain_loop_at(advisor, place);
    double lower, upper;
    return loop && read_number(loop->lower, &lower) && read_number(loop->upper, &upper)
               ? upper - lower + loop->includes_upper
               : NAN;
}

const char *chunk_from_bounds(struct advisor *advisor, const struct source_location *place,
                              double chunks)
{
    const struct source_loop *loop = plain_loop_at(advisor, place);
    if (!loop)
        return NULL;
    struct pool *pool = advisor->pool;
    double lower, iterations = iterations_from_bounds(advisor, place);
    if (!isnan(iterations))
        return pool_format(pool, "%.0f", fmax(ceil(iterations / chunks), 1));
    // The parentheses are needed even around one name, which may be a macro.
    if (read_number(loop->lower, &lower) && (lower == 0 || lower == 1))
        return pool_format(pool, "1 + (%s) / %.0f", loop->upper, chunks);
    return pool_format(pool, "1 + ((%s) - (%s)) / %.0f", loop->upper, loop->lower, chunks);
}

// Whether no loop that `collapse` joins has bounds that depend on another's variable.
static bool is_rectangular(const struct loop_source *source)
{
    double depth = 1;
    const char *argument = directive_argument(source->directive, "collapse", source->advisor->pool);
    if (*argument && !read_number(argument, &depth))
        return false;
    const struct outline *outline = source->outline;
    const struct source_loop *first = outline_loop_after(outline, source->directive->lines.last);
    if (depth <= 1)
        return true;
    if (!first || depth > (double)(outline->loops.items + outline->loops.count - first))
        return false;
    for (const struct source_loop *inner = first; inner < first + (int)depth; inner++) {
        if (!*inner->variable)
            return false;
        for (const struct source_loop *outer = first; outer < inner; outer++)
            if (code_has_word(inner->header, outer->variable))
                return false;
    }
    return true;
}

// Why a schedule clause would not compile here, or could make the iterations queue; else NULL.
static const char *form_obstacle(const struct loop_source *source)
{
    const struct directive *directive = source->directive;
    if (directive_has(directive, "loop"))
        return "a `loop` directive takes no schedule unless it becomes `for` or `do`";
    if (directive_clause_has(directive, "reduction", "inscan"))
        return "a loop with an `inscan` reduction takes no schedule";
    if (directive_has(directive, "ordered") || directive_has(directive, "order"))
        return "the order of the iterations matters here";
    if (!is_rectangular(source))
        return "a collapsed nest takes no schedule unless it is rectangular";
    return NULL;
}

// A region runs its own text, and may call whatever lies outside the other regions.
static bool region_may_run(const struct loop_source *source, const struct outline *outline,
                           int32_t line)
{
    if (outline == source->region_outline && line_range_has(source->region->block, line))
        return true;
    if (outline == source->outline && line_range_has(source->directive->block, line))
        return true;
    VECTOR_EACH (directive, &outline->directives)
        if (directive->is_parallel && line_range_has(directive->block, line))
            return false;
    return true;
}

static bool names_thread(const char *code)
{
    static const char *const words[] = {"omp_get_thread_num", "thread_local", "_Thread_local",
                                        "__thread", "pthread_getspecific"};
    for (size_t at = 0; at < COUNT_OF(words); at++)
        if (code_has_word(code, words[at]))
            return true;
    return false;
}

static const char *file_obstacle(const struct loop_source *source, row_id file)
{
    struct advisor *advisor = source->advisor;
    const struct outline *outline = source_outline(&advisor->source, file);
    const char *name = path_file_name(advisor->query->profile->files.items[file].path);
    VECTOR_EACH (other, &outline->directives) {
        int32_t line = other->lines.first;
        bool is_loop = other->kind == DIRECTIVE_LOOP || other->ends == DIRECTIVE_LOOP;
        if (is_loop && !source->directive->is_parallel && directive_has(other, "nowait") &&
            region_may_run(source, outline, line))
            return pool_format(advisor->pool,
                               "with `nowait` at %s:%d, loops may rely on equal static schedules",
                               name, line);
        if (directive_has(other, "threadprivate"))
            return pool_format(advisor->pool,
                               "the result may depend on the `threadprivate` data at %s:%d", name,
                               line);
    }
    for (int32_t line = 1; (size_t)line <= outline->code.count; line++)
        if (names_thread(outline_code(outline, line)) && region_may_run(source, outline, line))
            return pool_format(advisor->pool, "the result may depend on which thread runs %s:%d",
                               name, line);
    return NULL;
}

// Whether each thread runs statements of its own before the loop, which may set up private data.
static bool has_private_prologue(const struct loop_source *source)
{
    const struct outline *outline = source->outline;
    if (outline != source->region_outline ||
        !line_range_has(source->region->block, source->directive->lines.first))
        return true;
    for (int32_t line = source->region->lines.last + 1; line < source->directive->lines.first;
         line++) {
        const struct directive *directive = outline_directive_at(outline, line);
        const struct source_loop *loop = outline_loop_around(outline, line);
        const char *code = outline_code(outline, line);
        if (directive && directive->kind == DIRECTIVE_LOOP)
            line = GREATER(line, directive->block.last);
        else if (code[strspn(code, " \t\r{}")] && !(loop && loop->lines.first == line))
            return true;
    }
    return false;
}

// Whether the directive's code may change a thread's copy of a variable.
static bool changes_copies(const struct outline *outline, const struct directive *directive)
{
    if (!directive_has(directive, "firstprivate"))
        return false;
    SCOPED(pool_deinit) struct pool pool = {0};
    SCOPED(vector_deinit) name_uses uses = {0};
    name_uses_read(outline, directive->block, &pool, &uses);
    VECTOR_EACH (use, &uses)
        if (directive_clause_has(directive, "firstprivate", use->name) &&
            !name_is_constant_in(outline, directive->block, use->name))
            return true;
    return false;
}

// Why the result may depend on which thread runs an iteration; NULL if nothing suggests that.
static const char *result_obstacle(const struct loop_source *source)
{
    const struct profile *profile = source->advisor->query->profile;
    VECTOR_EACH (file, &profile->files) {
        const char *obstacle = path_is_system(file->path)
                                   ? NULL
                                   : file_obstacle(source, (row_id)(file - profile->files.items));
        if (obstacle)
            return obstacle;
    }
    if (changes_copies(source->outline, source->directive) ||
        (!source->directive->is_parallel &&
         (has_private_prologue(source) || changes_copies(source->outline, source->region))))
        return "a thread may carry private data from one iteration to the next";
    return NULL;
}

static struct loop_source read_loop(struct advisor *advisor, const struct schedule_change *change)
{
    struct source_location region = advisor_place(advisor, change->cost->region->site);
    struct loop_source source = {.advisor = advisor,
                                 .outline = source_outline(&advisor->source, change->place.file_id),
                                 .directive = advisor_directive(advisor, &change->place),
                                 .region = advisor_directive(advisor, &region)};
    if (source.region)
        source.region_outline = source_outline(&advisor->source, region.file_id);
    if (source.directive && source.directive->kind != DIRECTIVE_LOOP)
        source.directive = NULL;
    return source;
}

bool schedule_is_free(struct advisor *advisor, const struct region_cost *cost,
                      struct source_location place)
{
    struct loop_source source =
        read_loop(advisor, &(struct schedule_change){.cost = cost, .place = place});
    return source.directive && !form_obstacle(&source) &&
           (directive_clause_has(source.directive, "schedule", "dynamic") ||
            !result_obstacle(&source));
}

// OMP_SCHEDULE changes every loop that reads it, so it is the remedy only for the one such loop.
static bool alone_reads_schedule(const struct loop_source *source)
{
    struct source_files *files = &source->advisor->source;
    for (size_t file = 0; file < files->profile->files.count; file++)
        VECTOR_EACH (other, &source_outline(files, (row_id)file)->directives)
            if (other != source->directive && directive_clause_has(other, "schedule", "runtime"))
                return false;
    return directive_clause_has(source->directive, "schedule", "runtime");
}

// "" unless the directive is one line, and still fits on one.
static const char *rewrite(const struct loop_source *source, row_id file, const char *clause)
{
    struct line_range lines = source->directive->lines;
    const char *old = source_files_line(&source->advisor->source, file, lines.first);
    if (!old || lines.last > lines.first)
        return "";
    const char *line = directive_with_clause(source->directive, clause, source->advisor->pool);
    enum source_form form = source->outline->form;
    size_t columns = form == FORM_FIXED_FORTRAN ? FIXED_FORM_COLUMNS : FREE_FORM_COLUMNS;
    return form == FORM_C || strspn(old, " ") + strlen(line) <= columns ? line : "";
}

static void offer(const struct loop_source *source, const struct schedule_change *change,
                  struct finding *finding)
{
    struct pool *pool = source->advisor->pool;
    const struct directive *directive = source->directive;
    const char *action;
    if (alone_reads_schedule(source) && !change->chunk[strspn(change->chunk, "0123456789")]) {
        finding->setting = pool_format(pool, "OMP_SCHEDULE=dynamic,%s", change->chunk);
        action = pool_format(pool, "Set %s.", finding->setting);
    } else {
        // A modifier such as `monotonic` is a promise that the program may need.
        bool is_monotonic = directive_clause_has(directive, "schedule", "monotonic");
        const char *clause = pool_format(pool, "schedule(%sdynamic, %s)",
                                         is_monotonic ? "monotonic: " : "", change->chunk);
        finding->clause = clause;
        finding->rewritten = rewrite(source, change->place.file_id, clause);
        bool needs_line = !*finding->rewritten && source->outline->form != FORM_C;
        action = pool_format(pool, "%s `%s`%s.",
                             directive_has(directive, "schedule") ? "Change the loop's schedule to"
                                                                  : "Give the loop",
                             clause, needs_line ? ", on a continuation line" : "");
    }
    finding->basis = BASIS_ESTIMATE;
    finding->remedy = pool_format(pool, "%s %s%s", action, change->reason,
                                  directive_has(directive, "reduction")
                                      ? " A floating-point reduction may round differently."
                                      : "");
}

// How the user can find out what another schedule does.
static const char *trial_for(const struct loop_source *source, const struct schedule_change *change,
                             bool in_doubt)
{
    struct pool *pool = source->advisor->pool;
    bool at_run_time = directive_clause_has(source->directive, "schedule", "runtime") ||
                       (change->loop && change->loop->runtime_schedule);
    if (in_doubt)
        return at_run_time ? "run `ompscope tune`" : "run `ompscope tune --build`";
    return at_run_time && change->loop
               ? pool_format(pool, "time a run with OMP_SCHEDULE=dynamic,%s", change->chunk)
               : pool_format(pool, "time a copy with `schedule(dynamic, %s)`", change->chunk);
}

void prescribe_schedule(struct advisor *advisor, const struct schedule_change *change,
                        struct finding *finding)
{
    struct pool *pool = advisor->pool;
    struct loop_source source = read_loop(advisor, change);
    const char *obstacle = source.directive ? form_obstacle(&source) : NULL;
    if (obstacle) {
        finding->remedy = pool_format(pool,
                                      "No schedule is offered, since %s. Even out the work in the "
                                      "loop itself; `ompscope annotate` shows where it lies.",
                                      obstacle);
        return;
    }
    // A schedule that is dynamic already ties no iteration to a thread.
    if (!source.directive)
        obstacle = source.outline->code.count ? "the source has no loop directive here"
                                              : "the profile lacks the source as it was compiled";
    else if (!directive_clause_has(source.directive, "schedule", "dynamic"))
        obstacle = result_obstacle(&source);
    const char *doubt = change->doubt || change->chunk
                            ? change->doubt
                            : "the number of iterations, and so a cheap chunk size, is unknown";
    if (!obstacle && !doubt) {
        offer(&source, change, finding);
        return;
    }
    const char *trial = trial_for(&source, change, doubt != NULL);
    finding->remedy =
        obstacle
            ? pool_format(pool,
                          "No schedule is offered, since %s. Only if any thread may run any "
                          "iteration, %s and compare the results.",
                          obstacle, trial)
            : pool_format(pool, "Another schedule may not be faster, since %s. To find out, %s.",
                          doubt, trial);
}
