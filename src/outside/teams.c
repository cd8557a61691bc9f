#include "outside/teams.h"

#include "outside/accounts.h"

// When a team shrinks, its spare threads take a moment to end. A team size counts only if it held
// for one part in this many of the region's time.
enum { LEAST_USUAL_SHARE = 8 };

// The body of the region that an opener is in, or 0. If its call can open several regions, and its
// stack does not show which, it is most likely still in the one that it was last seen in.
static code_ref body_opened(struct sampled_process *process, const struct sampled_thread *opener,
                            const struct stack_reading *reading)
{
    const struct call_facts *call = code_call(&process->code, reading->fork);
    if (call->body_varies && reading->body_is_regions)
        return reading->body;
    if (call->body_varies && opener->last_region != NO_REGION &&
        process->regions.items[opener->last_region].fork == reading->fork)
        return process->regions.items[opener->last_region].body;
    return call->body;
}

// A region is known by its body, since inlining gives it several forks.
static int32_t add_region(struct sampled_process *process, const struct sampled_thread *opener,
                          const struct stack_reading *reading)
{
    code_ref body = body_opened(process, opener, reading);
    struct sampled_region *region = KEYED_AT(&process->regions, body ? body : reading->fork);
    region->body = body;
    region->fork = region->fork ? region->fork : reading->fork;
    region->opener = POSITION_IN(&process->threads, opener);
    if (region->team_rule == TEAM_WHOLE_POOL)
        region->team_rule = reading->team_rule;
    int32_t at = POSITION_IN(&process->regions, region);
    // A task is a sign of its region only if that region is certain.
    if (reading->body && !code_call(&process->code, reading->fork)->body_varies) {
        index_add(&process->callbacks, KEY(reading->body, reading->body_caller, at), NULL);
        *KEYED_AT(&process->callback_regions, reading->body, reading->body_caller) = at;
    }
    return at;
}

int32_t teams_region_of_body(const struct sampled_process *process,
                             const struct stack_reading *reading, int32_t likely)
{
    if (!reading->body)
        return NO_REGION;
    if (index_find(&process->callbacks, KEY(reading->body, reading->body_caller, likely)) !=
        INDEX_ABSENT)
        return likely;
    int32_t found = KEYED_FIND(&process->regions, reading->body);
    if (found != INDEX_ABSENT)
        return found;
    found = KEYED_FIND(&process->callback_regions, reading->body, reading->body_caller);
    return found == INDEX_ABSENT ? NO_REGION : process->callback_regions.items[found];
}

void teams_note_reading(struct sampled_process *process, struct sampled_thread *thread,
                        const struct stack_reading *reading)
{
    process->nests |= reading->nests;
    thread->in_runtime |= reading->in_runtime;
    thread->in_pool |= reading->where == WHERE_MEMBER || reading->where == WHERE_POOL;
    process->has_pool |= thread->in_pool;
    int32_t shown = teams_region_of_body(process, reading, NO_REGION);
    thread->in_top_level |= reading->nests || shown != NO_REGION;
    if (shown != NO_REGION && thread->opener == NO_THREAD)
        thread->opener = process->regions.items[shown].opener;
    if (reading->where != WHERE_OPENER)
        return;
    thread->opens = true;
    add_region(process, thread, reading);
    if (process->first_opener == NO_THREAD)
        process->first_opener = POSITION_IN(&process->threads, thread);
    process->several_openers |= process->first_opener != POSITION_IN(&process->threads, thread);
}

int32_t teams_opened_region(struct sampled_process *process, const struct sampled_thread *opener,
                            const struct stack_reading *reading)
{
    if (reading->where == WHERE_OPENER)
        return add_region(process, opener, reading);
    if (reading->where == WHERE_OUTSIDE)
        return NO_REGION;
    // The opener is waiting for its team. If its function ended in a tail call of the fork, its
    // stack even looks like a worker's.
    if (reading->where != WHERE_UNKNOWN)
        return opener->last_region;
    int32_t region = teams_region_of_body(process, reading, opener->region);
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

static struct sampled_target place_waiting_worker(const struct sampled_process *process,
                                                  struct sampled_thread *worker, int32_t region)
{
    if (region == NO_REGION ||
        worker->position >= accounts_team_size_limit(&process->regions.items[region]))
        return (struct sampled_target){SERIAL_CELL, STATE_IDLE};
    return (struct sampled_target){accounts_region_cell(worker, region), STATE_IMBALANCE};
}

struct sampled_target teams_place(struct sampled_process *process, struct sampled_thread *thread,
                                  const struct stack_reading *reading)
{
    int32_t region = NO_REGION;
    enum thread_state state = reading->state;
    if (thread->opens) {
        region = teams_opened_region(process, thread, reading);
        state = state == STATE_IDLE ? STATE_IMBALANCE : state;
    } else if (thread->opener != NO_THREAD) {
        const struct sampled_thread *opener = &process->threads.items[thread->opener];
        if (reading->where == WHERE_POOL || reading->where == WHERE_YIELDING)
            return place_waiting_worker(process, thread, opener->region);
        region = teams_region_of_body(process, reading, opener->last_region);
        region = region == NO_REGION ? opener->last_region : region;
    }
    return (struct sampled_target){accounts_cell(thread, region, reading), state};
}
