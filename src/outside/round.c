#include "outside/round.h"

#include "outside/accounts.h"
#include "outside/lives.h"
#include "outside/samples.h"
#include "outside/teams.h"

// The reading of one of its workers that is inside a region, if possible in its body; or NULL.
static const struct stack_reading *worker_inside(const observations *round, int32_t opener)
{
    const struct stack_reading *found = NULL;
    VECTOR_EACH (observation, round)
        if (observation->thread->opener == opener && !observation->thread->opens &&
            !observation->sighting->is_queued &&
            observation->sighting->reading.where == WHERE_MEMBER && (!found || !found->body))
            found = &observation->sighting->reading;
    return found;
}

// Without a stack of its own, only an opener's workers tell whether a region goes on, and which.
static void follow_workers(struct sampled_thread *opener, bool any_inside, int32_t shown)
{
    if (shown != NO_REGION)
        opener->region = opener->last_region = shown;
    else if (!any_inside)
        opener->region = NO_REGION;
}

// A thread that waits for a CPU is taken to be where its next sample finds it, which may be a
// region or two further on. Where a running team-mate shows that, it was waiting for the team
// instead.
static void doubt_if_queued(struct sighting *sighting, int32_t own_region, int32_t team_region)
{
    if (sighting->is_queued && own_region != team_region)
        sighting->reading = (struct stack_reading){.where = WHERE_YIELDING, .state = STATE_OTHER};
}

// Gives the number of open regions.
static unsigned place_openers(struct sampled_process *process, const observations *round,
                              uint64_t ticks)
{
    unsigned open = 0;
    VECTOR_EACH (observation, round) {
        struct sampled_thread *thread = observation->thread;
        const struct stack_reading *reading = &observation->sighting->reading;
        if (!thread->opens)
            continue;
        thread->opener = POSITION_IN(&process->threads, thread);
        thread->position = 0;
        thread->team_size = 1;
        const struct stack_reading *inside = worker_inside(round, thread->opener);
        int32_t shown =
            inside ? teams_region_of_body(process, inside, thread->last_region) : NO_REGION;
        if (shown != NO_REGION)
            doubt_if_queued(observation->sighting, teams_opened_region(process, thread, reading),
                            shown);
        if (reading->where == WHERE_YIELDING ||
            (reading->where == WHERE_UNKNOWN && reading->state == STATE_OTHER))
            follow_workers(thread, inside, shown);
        thread->region = teams_opened_region(process, thread, reading);
        if (thread->region == NO_REGION)
            continue;
        thread->last_region = thread->region;

        process->regions.items[thread->region].inside += inside ? ticks : 0;
        open++;
    }
    return open;
}

static void join_team(struct sampled_process *process, struct sampled_thread *worker,
                      struct sighting *sighting)
{
    const struct stack_reading *reading = &sighting->reading;
    int32_t likely = worker->opener == NO_THREAD
                         ? NO_REGION
                         : process->threads.items[worker->opener].last_region;
    int32_t shown = teams_region_of_body(process, reading, likely);
    if (shown != NO_REGION)
        worker->opener = process->regions.items[shown].opener;
    else if (worker->opener == NO_THREAD && !process->several_openers)
        worker->opener = process->first_opener;
    if (worker->opener != NO_THREAD &&
        process->threads.items[worker->opener].until != process->until)
        worker->opener = NO_THREAD;
    if (worker->opener == NO_THREAD)
        return;
    struct sampled_thread *opener = &process->threads.items[worker->opener];
    worker->position = opener->team_size;
    opener->team_size += opener->team_size < UINT16_MAX;
    if (shown != NO_REGION)
        doubt_if_queued(sighting, shown, opener->region);
    int32_t inside = shown == NO_REGION && reading->where == WHERE_MEMBER ? opener->region : shown;
    if (inside == NO_REGION)
        return;
    struct sampled_region *region = &process->regions.items[inside];
    region->worker_seen |= shown != NO_REGION;
    region->highest_position = GREATER(region->highest_position, worker->position);
}

static void form_teams(struct sampled_process *process, const observations *round, uint64_t ticks)
{
    VECTOR_EACH (observation, round) {
        if (thread_is_worker(process, observation->thread))
            join_team(process, observation->thread, observation->sighting);
        else if (!observation->thread->opens)
            observation->thread->opener = NO_THREAD;
    }
    VECTOR_EACH (observation, round) {
        struct sampled_thread *thread = observation->thread;
        if (thread->opener != NO_THREAD)
            thread->team_size = process->threads.items[thread->opener].team_size;
        if (thread->region != NO_REGION)
            teams_add_elapsed(&process->regions.items[thread->region], thread->team_size, ticks);
    }
}

static void book(struct sampled_process *process, const struct observation *observation,
                 uint64_t ticks, unsigned open_regions)
{
    struct sampled_thread *thread = observation->thread;
    const struct stack_reading *reading = &observation->sighting->reading;
    bool has_team = thread->opener != NO_THREAD;
    int32_t region = has_team ? process->threads.items[thread->opener].region : NO_REGION;
    if (region != NO_REGION)
        accounts_add_presence(thread, region, ticks,
                              thread->opens ? ticks / GREATER(open_regions, 1U) : 0);
    // Which region a worker's closing barrier belongs to does not show, so that time is what
    // remains of each.
    bool is_closing = has_team && !thread->opens && !reading->call &&
                      observation->target.state == STATE_IMBALANCE;
    if (!is_closing && observation->target.state != STATE_IDLE)
        accounts_add_time(thread, observation->target, ticks);
}

// Without regions, as under a runtime map that names no fork, all are taken for one team.
static void share_out_blame(const struct sampled_process *process, const observations *round,
                            int32_t opener)
{
    unsigned working = 0, waiting = 0;
    VECTOR_EACH (observation, round) {
        enum thread_state state = observation->target.state;
        if (observation->thread->opener != opener || !lives_in_team(process, observation->thread))
            continue;
        working += state_is_working(state);
        waiting += state == STATE_IDLE || state == STATE_IMBALANCE || state == STATE_TASK_WAIT;
    }
    VECTOR_EACH (observation, round)
        if (observation->thread->opener == opener && lives_in_team(process, observation->thread))
            observation->thread->idle_waiters = (float)waiting / (float)GREATER(working, 1U);
}

void round_account(struct sampled_process *process, observations *round, uint64_t time)
{
    uint64_t from = process->until;
    process->until = time = GREATER(time, from);
    VECTOR_EACH (observation, round)
        lives_extend(process, observation->thread, &observation->sighting->event, from);
    lives_end_missing(process);
    unsigned open_regions = place_openers(process, round, time - from);
    form_teams(process, round, time - from);
    VECTOR_EACH (observation, round) {
        observation->target =
            teams_place(process, observation->thread, &observation->sighting->reading);
        book(process, observation, time - from, open_regions);
    }
    if (process->first_opener == NO_THREAD)
        share_out_blame(process, round, NO_THREAD);
    VECTOR_EACH (observation, round)
        if (observation->thread->opens)
            share_out_blame(process, round, observation->thread->opener);
    VECTOR_EACH (observation, round) {
        float waiters =
            state_is_working(observation->target.state) ? observation->thread->idle_waiters : 0;
        samples_add_observation(process, observation->thread, observation->sighting,
                                observation->target, waiters, from);
        observation->thread->times = observation->sighting->event.times;
    }
}

void round_sample(struct sampled_process *process, struct sampled_thread *thread,
                  const struct sighting *sighting)
{
    if (!thread->announced || thread->ended)
        return;
    process->interrupted |= sighting->event.trigger != TRIGGER_PERF;
    struct sampled_target target = teams_place(process, thread, &sighting->reading);
    samples_add_running(process, thread, sighting, target,
                        state_is_working(target.state) ? thread->idle_waiters : 0);
}
