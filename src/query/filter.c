#include "query/filter.h"

#include "base/index.h"
#include "base/memory.h"
#include "base/units.h"
#include "protocol/sites.h"
#include "query/places.h"
#include "query/thread_numbers.h"

#include <ctype.h>
#include <math.h>
#include <regex.h>
#include <string.h>
#include <strings.h>

// A message names so many of the values that a term could have had.
enum { MOST_LISTED = 8 };

struct range {
    long low, high;
};

// Takes "3" or "2-5".
static bool parse_range(const char *text, struct range *ret)
{
    char *end = NULL;
    if (!isdigit((unsigned char)*text))
        return false;
    ret->low = ret->high = strtol(text, &end, 10);
    if (end[0] == '-' && isdigit((unsigned char)end[1]))
        ret->high = strtol(end + 1, &end, 10);
    return *end == '\0';
}

static bool in_range(struct range range, long value)
{
    return value >= range.low && value <= range.high;
}

// Each choose_ function marks what one term of its option's list names, and fails if that is
// nothing.
static struct error *choose_rank(struct filter *filter, const char *term)
{
    const struct profile *profile = filter->profile;
    struct range range, present = {INT32_MAX, -1};
    if (!parse_range(term, &range))
        return error_format("'%s' is neither a rank nor a range such as 0-3", term);
    bool found = false;
    for (size_t id = 0; id < profile->processes.count; id++) {
        int32_t rank = profile->runs.items[profile->processes.items[id].run].rank;
        if (rank >= 0)
            present = (struct range){LESSER(present.low, rank), GREATER(present.high, rank)};
        if (in_range(range, rank))
            found = filter->processes[id] = true;
    }
    if (found)
        return NULL;
    if (present.high < 0)
        return error_format("this profile has no ranks: it was not recorded under an MPI launcher");
    return error_format("there is no rank %s; this profile has ranks %ld to %ld", term, present.low,
                        present.high);
}

enum thread_key { BY_NUMBER, BY_TID, BY_NAME, THREAD_KEY_COUNT };

static bool thread_matches(const struct filter *filter, size_t id, enum thread_key key,
                           const char *term)
{
    const struct thread_row *thread = &filter->profile->threads.items[id];
    struct range range;
    if (key == BY_NAME)
        return strcmp(thread->name, term) == 0;
    return parse_range(term, &range) &&
           in_range(range, key == BY_TID ? thread->tid : filter->thread_numbers[id]);
}

static struct error *choose_thread(struct filter *filter, const char *term)
{
    bool found = false;
    int32_t highest = 0;
    for (int key = 0; key < THREAD_KEY_COUNT && !found; key++) {
        for (size_t id = 0; id < filter->profile->threads.count; id++) {
            highest = GREATER(highest, filter->thread_numbers[id]);
            if (thread_matches(filter, id, key, term))
                found = filter->threads[id] = true;
        }
    }
    if (found)
        return NULL;
    return error_format("there is no thread '%s'; give a number from 0 to %d, or an id or name "
                        "that `ompscope threads` lists",
                        term, highest);
}

static struct error *choose_state(struct filter *filter, const char *term)
{
    bool found = false;
    const char *names = "";
    for (int state = 0; state < STATE_COUNT; state++) {
        const struct state_info *info = &thread_states[state];
        if (strcasecmp(term, info->name) == 0 ||
            (info->group == GROUP_WAIT && strcasecmp(term, "wait") == 0) ||
            (info->group == GROUP_OVERHEAD && strcasecmp(term, "overhead") == 0))
            found = filter->states[state] = true;
        names = pool_format(&filter->pool, "%s%s, ", names, info->name);
    }
    if (found)
        return NULL;
    return error_format("'%s' is no state; choose from %sor the groups wait and overhead", term,
                        names);
}

// Whether `text` is `tail`, or ends in it after one of the separators.
static bool ends_in(const char *text, const char *tail, const char *separators)
{
    size_t length = strlen(text), tail_length = strlen(tail);
    if (tail_length > length || strcmp(text + length - tail_length, tail) != 0)
        return false;
    return tail_length == length || strchr(separators, text[length - tail_length - 1]);
}

static bool region_matches(const struct profile *profile, row_id site, const char *term)
{
    enum site_kind kind = profile->sites.items[site].kind;
    if (kind == SITE_SERIAL)
        return strcmp(term, "serial") == 0 || strcmp(term, "[serial]") == 0;
    if (kind != SITE_REGION)
        return false;
    SCOPED(pool_deinit) struct pool pool = {0};
    struct source_location place = source_location_of_site(profile, &pool, site);
    if (place.file && (ends_in(place.file, term, "/") ||
                       ends_in(pool_format(&pool, "%s:%d", place.file, place.line), term, "/")))
        return true;
    return ends_in(place.function, term, ":") || strcmp(place.name, term) == 0 ||
           strcmp(place.where, term) == 0;
}

static struct error *no_such_region(struct filter *filter, const char *term)
{
    const struct profile *profile = filter->profile;
    SCOPED(index_deinit) struct index seen = {0};
    const char *names = "serial";
    for (size_t id = 0; id < profile->sites.count && seen.keys.count <= MOST_LISTED; id++) {
        if (profile->sites.items[id].kind != SITE_REGION)
            continue;
        const char *name = source_location_of_site(profile, &filter->pool, id).name;
        bool added;
        if (index_add_string(&seen, name, &added) == MOST_LISTED)
            name = "and more, which `ompscope regions` lists";
        if (added)
            names = pool_format(&filter->pool, "%s, %s", names, name);
    }
    return error_format("there is no region '%s'; give a function or FILE:LINE from: %s", term,
                        names);
}

static struct error *choose_region(struct filter *filter, const char *term)
{
    bool found = false;
    for (size_t id = 0; id < filter->profile->sites.count; id++)
        if (region_matches(filter->profile, id, term))
            found = filter->sites[id] = true;
    return found ? NULL : no_such_region(filter, term);
}

// Adds what lies inside the chosen regions.
static void choose_nested_sites(struct filter *filter)
{
    const struct profile *profile = filter->profile;
    for (bool grew = true; grew;) {
        grew = false;
        VECTOR_EACH (stats, &profile->region_stats) {
            if (stats->outer != NO_ID && filter->sites[stats->outer] &&
                !filter->sites[stats->site] &&
                profile->sites.items[stats->outer].kind != SITE_SERIAL)
                grew = filter->sites[stats->site] = true;
        }
    }
    for (size_t id = 0; id < profile->sites.count; id++)
        filter->sites[id] = filter->sites[profile->sites.items[id].region];
}

static bool is_kept(const struct filter *filter, const struct phase_row *phase)
{
    return !phase->paused && filter->processes[phase->process];
}

static int by_beginning(const void *left, const void *right)
{
    const struct phase_row *a = left, *b = right;
    return a->process != b->process ? ORDER(a->process, b->process) : ORDER(a->from_s, b->from_s);
}

// Sets the stretch to span some turns of a phase, which each process counts from 1. Returns the
// most turns that any process had.
static long span_turns(struct filter *filter, const char *name, struct range wanted)
{
    SCOPED(vector_deinit) VECTOR(struct phase_row) turns = {0};
    VECTOR_EACH (phase, &filter->profile->phases)
        if (is_kept(filter, phase) && strcmp(phase->name, name) == 0)
            VECTOR_PUSH(&turns, *phase);
    VECTOR_SORT(&turns, by_beginning);
    filter->from_s = INFINITY;
    filter->to_s = 0;
    long number = 0, most = 0;
    VECTOR_EACH (turn, &turns) {
        number = turn > turns.items && turn[-1].process == turn->process ? number + 1 : 1;
        most = GREATER(most, number);
        if (!in_range(wanted, number))
            continue;
        filter->from_s = fmin(filter->from_s, turn->from_s);
        filter->to_s = fmax(filter->to_s, turn->to_s);
    }
    return most;
}

static struct error *no_such_phase(struct filter *filter, const char *term)
{
    SCOPED(index_deinit) struct index seen = {0};
    const char *names = NULL;
    VECTOR_EACH (phase, &filter->profile->phases) {
        bool added = false;
        if (is_kept(filter, phase) && seen.keys.count <= MOST_LISTED)
            index_add_string(&seen, phase->name, &added);
        if (!added)
            continue;
        const char *name = seen.keys.count > MOST_LISTED ? "and more" : phase->name;
        names = names ? pool_format(&filter->pool, "%s, %s", names, name) : name;
    }
    if (!names)
        return error_format("the program named no phase; ompscope.h has the calls for that");
    return error_format("there is no phase '%s'; choose from: %s", term, names);
}

static struct error *choose_phase(struct filter *filter, const char *term)
{
    struct range wanted = {1, 1};
    long turns = span_turns(filter, term, wanted);
    if (turns == 1)
        return NULL;
    // Samples are kept in buckets of time, which cannot tell brief turns from what lies between.
    if (turns > 1)
        return error_format("'%s' ran %ld times; choose one turn as '%s:1', or all the time from "
                            "one to another as '%s:1-%ld'",
                            term, turns, term, term, turns);
    const char *colon = strrchr(term, ':');
    if (!colon || !parse_range(colon + 1, &wanted))
        return no_such_phase(filter, term);
    const char *name = pool_copy(&filter->pool, term, colon - term);
    turns = span_turns(filter, name, wanted);
    if (!turns)
        return no_such_phase(filter, name);
    if (wanted.low < 1 || wanted.low > wanted.high || wanted.high > turns)
        return error_format("'%s' has the turns 1 to %ld, not %s", name, turns, colon + 1);
    return NULL;
}

struct stack_pattern {
    regex_t expression;
    const char *text;
};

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
    filter->names_threads = options->thread != NULL;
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
    filter->thread_numbers = thread_numbers_of(profile, &filter->pool);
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
    return filter->threads[thread] && filter->states[state] && filter->sites[site];
}

double filter_time_share(const struct filter *filter, double from_s, double to_s)
{
    if (!(filter->parts & FILTER_TIME))
        return 1;
    if (!(to_s > from_s))
        return from_s >= filter->from_s && from_s < filter->to_s;
    return fmax(fmin(to_s, filter->to_s) - fmax(from_s, filter->from_s), 0) / (to_s - from_s);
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
