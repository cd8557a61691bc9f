#include "analysis/filter.h"

#include "analysis/filter/choices.h"
#include "base/units.h"

#include <math.h>
#include <regex.h>
#include <string.h>

struct stack_pattern {
    regex_t expression;
    const char *text;
};

struct birth {
    row_id process, thread;
    double began_s;
};

static int by_birth(const void *left, const void *right)
{
    const struct birth *a = left, *b = right;
    if (a->process != b->process)
        return ORDER(a->process, b->process);
    return a->began_s != b->began_s ? ORDER(a->began_s, b->began_s) : ORDER(a->thread, b->thread);
}

static void number_threads(struct filter *filter)
{
    const struct profile *profile = filter->profile;
    SCOPED(vector_deinit) VECTOR(struct birth) births = {0};
    VECTOR_EACH (thread, &profile->threads)
        VECTOR_PUSH(&births, (struct birth){thread->process, thread - profile->threads.items,
                                            thread->began_s});
    VECTOR_SORT(&births, by_birth);
    filter->thread_numbers = pool_zeroed(&filter->pool, births.count, sizeof(int32_t));
    int32_t number = 0;
    VECTOR_EACH (birth, &births) {
        number = birth > births.items && birth[-1].process == birth->process ? number + 1 : 0;
        filter->thread_numbers[birth->thread] = number;
    }
}

static void note_option(struct filter *filter, enum filter_parts part, const char *option,
                        const char *value)
{
    filter->description = pool_format(&filter->pool, "%s%s%s %s", filter->description,
                                      filter->parts ? " " : "", option, value);
    filter->parts |= part;
}

// Commas inside a C++ template's brackets separate nothing.
static size_t term_length(const char *list)
{
    size_t length = 0;
    for (int depth = 0; list[length] && (list[length] != ',' || depth > 0); length++)
        depth += (list[length] == '<') - (list[length] == '>');
    return length;
}

struct list_option {
    const char *name, *list;
    enum filter_parts part;
    struct error *(*choose)(struct filter *filter, const char *term);
    bool *chosen;
    size_t count;
};

static struct error *apply_list(struct filter *filter, const struct list_option *option)
{
    if (!option->list) {
        memset(option->chosen, true, option->count);
        return NULL;
    }
    note_option(filter, option->part, option->name, option->list);
    for (const char *rest = option->list;; rest++) {
        size_t length = term_length(rest);
        if (length == 0)
            return error_format("%s has an empty value in '%s'", option->name, option->list);
        const char *term = pool_copy(&filter->pool, rest, length);
        TRY(error_add_context(option->choose(filter, term), "%s", option->name));
        rest += length;
        if (!*rest)
            return NULL;
    }
}

static struct error *apply_lists(struct filter *filter, const struct filter_options *options)
{
    const struct profile *profile = filter->profile;
    size_t processes = profile->processes.count, threads = profile->threads.count;
    filter->processes = pool_zeroed(&filter->pool, processes, sizeof(bool));
    filter->threads = pool_zeroed(&filter->pool, threads, sizeof(bool));
    filter->sites = pool_zeroed(&filter->pool, profile->sites.count, sizeof(bool));
    const struct list_option lists[] = {
        {"--rank", options->rank, FILTER_THREADS, choose_rank, filter->processes, processes},
        {"--thread", options->thread, FILTER_THREADS, choose_thread, filter->threads, threads},
        {"--region", options->region, FILTER_SITES, choose_region, filter->sites,
         profile->sites.count},
        {"--state", options->state, FILTER_STATES, choose_state, filter->states, STATE_COUNT},
    };
    for (size_t at = 0; at < COUNT_OF(lists); at++)
        TRY(apply_list(filter, &lists[at]));
    choose_nested_sites(filter);
    for (size_t id = 0; id < threads; id++)
        filter->threads[id] &= filter->processes[profile->threads.items[id].process];
    return NULL;
}

static struct error *apply_instant(struct filter *filter, const char *option, const char *text,
                                   double *ret)
{
    if (!text)
        return NULL;
    note_option(filter, FILTER_TIME, option, text);
    const char *rest = seconds_parse(text, ret);
    if (rest && !*rest)
        return NULL;
    return error_format("%s: '%s' is no time; give seconds from the start, such as 2.5 or 300ms",
                        option, text);
}

static struct error *apply_phase(struct filter *filter, const struct filter_options *options)
{
    if (options->from || options->to)
        return error_format("--phase stands for --from and --to; give one or the other");
    TRY(error_add_context(choose_phase(filter, options->phase), "--phase"));
    note_option(filter, FILTER_TIME, "--phase",
                pool_format(&filter->pool, "%s (%s to %s)", options->phase,
                            SECONDS_TEXT(filter->from_s), SECONDS_TEXT(filter->to_s)));
    return NULL;
}

static struct error *apply_time(struct filter *filter, const struct filter_options *options)
{
    if (options->phase)
        return apply_phase(filter, options);
    filter->to_s = INFINITY;
    TRY(apply_instant(filter, "--from", options->from, &filter->from_s));
    TRY(apply_instant(filter, "--to", options->to, &filter->to_s));
    if (filter->to_s <= filter->from_s)
        return error_format("--to must be later than %s", options->from ? "--from" : "the start");
    double elapsed_s = 0;
    VECTOR_EACH (run, &filter->profile->runs)
        elapsed_s = fmax(elapsed_s, run->elapsed_s);
    if (filter->from_s > elapsed_s)
        return error_format("--from %s is after the end: the run took %.3g s", options->from,
                            elapsed_s);
    return NULL;
}

static struct error *apply_pattern(struct filter *filter, const char *option, const char *text,
                                   struct stack_pattern **ret)
{
    if (!text)
        return NULL;
    note_option(filter, FILTER_STACKS, option, text);
    struct stack_pattern *pattern = pool_zeroed(&filter->pool, 1, sizeof *pattern);
    pattern->text = pool_string(&filter->pool, text);
    // "[kernel]" means that frame, not any name with a k, e, r, n or l in it.
    size_t length = strlen(text);
    bool is_label = length > 2 && text[0] == '[' &&
                    strpbrk(text + 1, "[]-^") == text + length - 1 && text[length - 1] == ']';
    const char *source = is_label ? pool_format(&filter->pool, "\\%s", text) : text;
    int failure = regcomp(&pattern->expression, source, REG_EXTENDED | REG_NOSUB);
    if (failure) {
        char reason[128];
        regerror(failure, &pattern->expression, reason, sizeof reason);
        return error_format("%s: '%s' is no regular expression (%s); put \\ before a character "
                            "that is meant literally",
                            option, text, reason);
    }
    *ret = pattern;
    return NULL;
}

static struct error *apply_frames(struct filter *filter, const char *text)
{
    static const char *const names[] = {
        [FRAMES_USER] = "user", [FRAMES_SYSTEM] = "system", [FRAMES_ALL] = "all"};
    for (size_t mode = 0; mode < COUNT_OF(names); mode++) {
        if (strcmp(text ? text : "user", names[mode]) == 0) {
            filter->frames = (enum frame_mode)mode;
            return NULL;
        }
    }
    return error_format("--frames: '%s' is unknown; choose user, system or all", text);
}

static struct error *apply_options(struct filter *filter, const struct filter_options *options)
{
    TRY(apply_pattern(filter, "--focus", options->focus, &filter->focus));
    TRY(apply_pattern(filter, "--ignore", options->ignore, &filter->ignore));
    TRY(apply_lists(filter, options));
    TRY(apply_time(filter, options));
    return apply_frames(filter, options->frames);
}

struct error *filter_create(const struct profile *profile, const struct filter_options *options,
                            struct filter **ret)
{
    static const struct filter_options none;
    SCOPED(filter_release) struct filter *filter = memory_zeroed(1, sizeof *filter);
    filter->profile = profile;
    filter->description = "";
    number_threads(filter);
    TRY(apply_options(filter, options ? options : &none));
    *ret = filter;
    filter = NULL;
    return NULL;
}

void filter_destroy(struct filter *filter)
{
    if (!filter)
        return;
    if (filter->focus)
        regfree(&filter->focus->expression);
    if (filter->ignore)
        regfree(&filter->ignore->expression);
    pool_deinit(&filter->pool);
    free(filter);
}

void filter_release(struct filter **filter)
{
    filter_destroy(*filter);
}

struct filter filter_with_all_threads(const struct filter *filter, struct pool *pool)
{
    size_t count = GREATER(filter->profile->processes.count, filter->profile->threads.count);
    struct filter wider = *filter;
    wider.parts &= ~FILTER_THREADS;
    wider.processes = wider.threads = memset(pool_zeroed(pool, count, sizeof(bool)), true, count);
    return wider;
}

bool filter_keeps(const struct filter *filter, row_id thread, row_id site, enum thread_state state)
{
    return filter->threads[thread] && filter->states[state] &&
           (site == NO_ID ? !(filter->parts & FILTER_SITES) : filter->sites[site]);
}

double filter_time_share(const struct filter *filter, double from_s, double to_s)
{
    if (!(filter->parts & FILTER_TIME))
        return 1;
    if (!(to_s > from_s))
        return from_s >= filter->from_s && from_s < filter->to_s;
    return fmax(fmin(to_s, filter->to_s) - fmax(from_s, filter->from_s), 0) / (to_s - from_s);
}

double filter_sample_share(const struct filter *filter, const struct sample_row *sample)
{
    if (!filter_keeps(filter, sample->thread, sample->site, sample->state))
        return 0;
    if (!(filter->parts & FILTER_TIME))
        return 1;
    const struct profile *profile = filter->profile;
    const struct thread_row *thread = &profile->threads.items[sample->thread];
    double width_s = profile->runs.items[profile->processes.items[thread->process].run].bucket_s;
    double from_s = sample->bucket * width_s;
    return filter_time_share(filter, fmax(from_s, thread->began_s),
                             fmin(from_s + width_s, thread->ended_s));
}

// A name that is pasted in matches itself, though "libgomp.so.1+0x1c2a0" is no such expression.
bool stack_pattern_matches(const struct stack_pattern *pattern, const char *name)
{
    return stack_pattern_is(pattern, name) || regexec(&pattern->expression, name, 0, NULL, 0) == 0;
}

bool stack_pattern_is(const struct stack_pattern *pattern, const char *name)
{
    return strcmp(pattern->text, name) == 0;
}
