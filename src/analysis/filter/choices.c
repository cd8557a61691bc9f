#include "analysis/filter/choices.h"

#include "analysis/filter/terms.h"
#include "analysis/places.h"
#include "base/index.h"
#include "protocol/sites.h"

#include <string.h>
#include <strings.h>

struct error *choose_rank(struct filter *filter, const char *term)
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

struct error *choose_thread(struct filter *filter, const char *term)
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

struct error *choose_state(struct filter *filter, const char *term)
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

struct error *choose_region(struct filter *filter, const char *term)
{
    bool found = false;
    for (size_t id = 0; id < filter->profile->sites.count; id++)
        if (region_matches(filter->profile, id, term))
            found = filter->sites[id] = true;
    return found ? NULL : no_such_region(filter, term);
}

void choose_nested_sites(struct filter *filter)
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
