#include "outside/teams.h"

#include "outside/accounts.h"

// A worker seems to be inside a region of one thread now and then, since it is seen a little later
// than the opener.
enum { LEAST_INSIDE_SHARE = 4 };
// The threads that a smaller team does not need take a moment to end.
enum { LEAST_USUAL_SHARE = 8 };

// A region is known by its body, since inlining gives it several forks.
static int32_t add_region(struct sampled_image *image, const struct sampled_thread *opener,
                          const struct stack_reading *reading)
{
    code_ref body = code_call(&image->code, reading->fork)->body;
    struct sampled_region *region = KEYED_AT(&image->regions, body ? body : reading->fork);
    region->body = body;
    region->fork = region->fork ? region->fork : reading->fork;
    region->opener = POSITION_IN(&image->threads, opener);
    if (region->team_rule == TEAM_WHOLE_POOL)
        region->team_rule = reading->team_rule;
    int32_t at = POSITION_IN(&image->regions, region);
    if (reading->body) {
        index_add(&image->callbacks, KEY(reading->body, reading->body_caller, at), NULL);
        *KEYED_AT(&image->callback_regions, reading->body, reading->body_caller) = at;
    }
    return at;
}

int32_t teams_region_of_body(const struct sampled_image *image, const struct stack_reading *reading,
                             int32_t likely)
{
    if (!reading->body)
        return NO_REGION;
    if (index_find(&image->callbacks, KEY(reading->body, reading->body_caller, likely)) !=
        INDEX_ABSENT)
        return likely;
    int32_t found = KEYED_FIND(&image->regions, reading->body);
    if (found != INDEX_ABSENT)
        return found;
    found = KEYED_FIND(&image->callback_regions, reading->body, reading->body_caller);
    return found == INDEX_ABSENT ? NO_REGION : image->callback_regions.items[found];
}

void teams_note_reading(struct sampled_image *image, struct sampled_thread *thread,
                        const struct stack_reading *reading)
{
    image->nests |= reading->nests;
    thread->in_runtime |= reading->in_runtime;
    thread->in_pool |= reading->where == WHERE_MEMBER || reading->where == WHERE_POOL;
    image->has_pool |= thread->in_pool;
    int32_t shown = teams_region_of_body(image, reading, NO_REGION);
    thread->in_top_level |= reading->nests || shown != NO_REGION;
    if (shown != NO_REGION && thread->opener == NO_THREAD)
        thread->opener = image->regions.items[shown].opener;
    if (reading->where != WHERE_OPENER)
        return;
    thread->opens = true;
    add_region(image, thread, reading);
    if (image->first_opener == NO_THREAD)
        image->first_opener = POSITION_IN(&image->threads, thread);
    image->several_openers |= image->first_opener != POSITION_IN(&image->threads, thread);
}

int32_t teams_opened_region(struct sampled_image *image, const struct sampled_thread *opener,
                            const struct stack_reading *reading)
{
    if (reading->where == WHERE_OPENER)
        return add_region(image, opener, reading);
    if (reading->where == WHERE_OUTSIDE)
        return NO_REGION;
    // It is waiting for its team. If its function ended in the fork, it even looks like a worker.
    if (reading->where != WHERE_UNKNOWN)
        return opener->last_region;
    int32_t region = teams_region_of_body(image, reading, opener->region);
    return region == NO_REGION ? opener->region : region;
}

void teams_add_elapsed(struct sampled_region *region, uint16_t team_size, uint64_t ticks)
{
    while (region->elapsed_by_size.count <= team_size)
        VECTOR_PUSH(&region->elapsed_by_size, 0);
    region->elapsed_by_size.items[team_size] += ticks;
    region->elapsed += ticks;
    size_t size = region->elapsed_by_size.count - 1;
    for (uint64_t at_least = 0; size > 1; size--) {
        at_least += region->elapsed_by_size.items[size];
        if (at_least * LEAST_USUAL_SHARE >= region->elapsed)
            break;
    }
    region->largest_usual_size = size;
}

unsigned teams_size_limit(const struct sampled_region *region)
{
    if (region->team_rule == TEAM_AS_SEEN)
        return region->highest_position + 1U;
    bool has_workers = region->team_rule == TEAM_WHOLE_POOL || region->worker_seen ||
                       region->inside * LEAST_INSIDE_SHARE > region->elapsed;
    return has_workers ? GREATER(region->largest_usual_size, 1) : 1;
}

static struct sampled_target place_waiting_worker(const struct sampled_image *image,
                                                  struct sampled_thread *worker, int32_t region)
{
    if (region == NO_REGION || worker->position >= teams_size_limit(&image->regions.items[region]))
        return (struct sampled_target){SERIAL_CELL, STATE_IDLE};
    return (struct sampled_target){accounts_region_cell(worker, region), STATE_IMBALANCE};
}

struct sampled_target teams_place(struct sampled_image *image, struct sampled_thread *thread,
                                  const struct stack_reading *reading)
{
    int32_t region = NO_REGION;
    enum thread_state state = reading->state;
    if (thread->opens) {
        region = teams_opened_region(image, thread, reading);
        state = state == STATE_IDLE ? STATE_IMBALANCE : state;
    } else if (thread->opener != NO_THREAD) {
        const struct sampled_thread *opener = &image->threads.items[thread->opener];
        if (reading->where == WHERE_POOL || reading->where == WHERE_YIELDING)
            return place_waiting_worker(image, thread, opener->region);
        region = teams_region_of_body(image, reading, opener->last_region);
        region = region == NO_REGION ? opener->last_region : region;
    }
    return (struct sampled_target){accounts_cell(thread, region, reading), state};
}
