#include "outside/accounts.h"

#include <assert.h>

// Workers are observed a little later than their opener, so now and then one seems to be inside a
// region that has none. A region has workers if they are inside for one part in this many of its
// time.
enum { LEAST_INSIDE_SHARE = 4 };

static int32_t add_cell(struct sampled_thread *thread, struct sampled_site_counters wanted)
{
    size_t known = thread->cells.count;
    struct sampled_site_counters *cell = KEYED_AT(&thread->cells, wanted.region, wanted.position,
                                                  wanted.team_size, wanted.site, wanted.call);
    int32_t at = POSITION_IN(&thread->cells, cell);
    if (thread->cells.count > known) {
        *cell = wanted;
        cell->region_cell = wanted.site == SITE_REGION ? at : wanted.region_cell;
    }
    return at;
}

void accounts_open(struct sampled_thread *thread)
{
    add_cell(thread, (struct sampled_site_counters){.region = NO_REGION, .site = SITE_SERIAL});
}

int32_t accounts_region_cell(struct sampled_thread *thread, int32_t region)
{
    if (region == NO_REGION)
        return SERIAL_CELL;
    return add_cell(thread, (struct sampled_site_counters){.region = region,
                                                           .position = thread->position,
                                                           .team_size = thread->team_size,
                                                           .site = SITE_REGION});
}

int32_t accounts_cell(struct sampled_thread *thread, int32_t region,
                      const struct stack_reading *reading)
{
    int32_t around = accounts_region_cell(thread, region);
    if (reading->site == SITE_SERIAL)
        return around;
    const struct sampled_site_counters *outer = &thread->cells.items[around];
    return add_cell(thread, (struct sampled_site_counters){.region = region,
                                                           .region_cell = around,
                                                           .position = outer->position,
                                                           .team_size = outer->team_size,
                                                           .site = reading->site,
                                                           .call = reading->call,
                                                           .label = reading->label});
}

void accounts_add_time(struct sampled_thread *thread, struct sampled_target target, uint64_t ticks)
{
    assert(target.state < STATE_COUNT && (size_t)target.cell < thread->cells.count);
    struct sampled_site_counters *cell = &thread->cells.items[target.cell];
    struct sampled_site_counters *around = &thread->cells.items[cell->region_cell];
    cell->time[target.state] += ticks;
    around->seen += ticks;
    around->changed = true;
}

void accounts_add_presence(struct sampled_thread *thread, int32_t region, uint64_t ticks,
                           uint64_t share)
{
    int32_t at = accounts_region_cell(thread, region);
    struct sampled_site_counters *cell = &thread->cells.items[at];
    cell->presence += ticks;
    cell->share += share;
    cell->changed = true;
}

unsigned accounts_team_size_limit(const struct sampled_region *region)
{
    if (region->team_rule == TEAM_AS_SEEN)
        return region->highest_position + 1U;
    bool has_workers = region->team_rule == TEAM_WHOLE_POOL || region->worker_seen ||
                       region->inside * LEAST_INSIDE_SHARE > region->elapsed;
    return has_workers ? GREATER(region->largest_usual_size, 1) : 1;
}

static unsigned size_limit(const struct sampled_process *process,
                           const struct sampled_site_counters *cell)
{
    return cell->region == NO_REGION
               ? 1
               : accounts_team_size_limit(&process->regions.items[cell->region]);
}

// How long the thread was in the region, as a member of its team.
static uint64_t length_of(const struct sampled_process *process,
                          const struct sampled_site_counters *region_cell)
{
    return region_cell->position < size_limit(process, region_cell) ? region_cell->presence : 0;
}

// By chance, a worker's samples may put it in a body for longer than the region was open. Its time
// is then scaled down to fit. Otherwise the worker waited for the remainder.
static void fit_time(const struct sampled_site_counters *cell,
                     const struct sampled_site_counters *around, uint64_t length,
                     struct arena_site_counters *account)
{
    double scale = around->seen > length ? (double)length / (double)around->seen : 1;
    for (int state = 0; state < STATE_COUNT; state++)
        account->time[state] = (uint64_t)((double)cell->time[state] * scale);
    if (cell == around && length > around->seen)
        account->time[cell->region == NO_REGION ? STATE_IDLE : STATE_IMBALANCE] +=
            length - around->seen;
}

static void send_cell(const struct sampled_process *process, const struct sampled_thread *thread,
                      const struct sampled_site_counters *cell, uint64_t length)
{
    struct record record = thread_record_of(RECORD_CELL, process, thread);
    struct arena_site_counters *account = &record.cell.cell;
    record.strings[0] = cell->label ? cell->label : "";
    record.cell.ref = ref_at(POSITION_IN(&thread->cells, cell));
    *account = (struct arena_site_counters){.code = cell->call,
                                            .position = cell->position,
                                            .team_size =
                                                LESSER(cell->team_size, size_limit(process, cell)),
                                            .level = cell->region != NO_REGION,
                                            .kind = cell->site};
    if (cell->site == SITE_REGION) {
        const struct sampled_region *region = &process->regions.items[cell->region];
        account->outlined = region->body != 0;
        account->code = region->body ? region->body : region->fork;
        account->caller = region->body ? region->fork : 0;
    } else if (cell->region != NO_REGION) {
        account->region = ref_at(cell->region_cell);
    }
    fit_time(cell, &thread->cells.items[cell->region_cell], length, account);
    stream_emit(process->log->stream, &record);
}

static void send_region_stats(const struct sampled_process *process,
                              const struct sampled_thread *thread,
                              const struct sampled_site_counters *cell)
{
    struct record record = thread_record_of(RECORD_REGION_STATS, process, thread);
    arena_ref ref = ref_at(POSITION_IN(&thread->cells, cell));
    record.stats = (struct region_stats_record){
        {.elapsed = cell->presence, .share = cell->share, .cell = ref, .from = ref_at(SERIAL_CELL)},
        ref};
    stream_emit(process->log->stream, &record);
}

void accounts_report(const struct sampled_process *process, struct sampled_thread *thread, bool all)
{
    uint64_t outside = thread->until - thread->began;
    VECTOR_EACH (cell, &thread->cells)
        if (cell->site == SITE_REGION)
            outside -= LESSER(length_of(process, cell), outside);
    VECTOR_EACH (cell, &thread->cells) {
        const struct sampled_site_counters *around = &thread->cells.items[cell->region_cell];
        if (cell->region == NO_REGION)
            send_cell(process, thread, cell, outside);
        else if (all || around->changed)
            send_cell(process, thread, cell, length_of(process, around));
        if (cell->site == SITE_REGION && cell->share > 0 && (all || cell->changed))
            send_region_stats(process, thread, cell);
    }
    VECTOR_EACH (cell, &thread->cells)
        cell->changed = false;
}
