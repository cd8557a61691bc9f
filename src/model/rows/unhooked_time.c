#include "model/rows/unhooked_time.h"

#include "model/rows/unhooked_calls.h"
#include "profile/library_threads.h"

#include <math.h>

// One sample on a CPU may have hit a call that took no time to speak of, and would move a whole
// period of exact work.
enum { LEAST_SAMPLES = 2 };

// Where some of an entry's time goes. An entry's first part is what it keeps.
struct entry_part {
    row_id cell;
    enum thread_state state;
    double running, blocked; // The ticks that its samples weigh.
    double ticks;
    double due_snapshots;
};

struct part_sample {
    int32_t bucket, part;
    double weight;
};

struct divided_entry {
    VECTOR(struct entry_part) parts;
    VECTOR(struct part_sample) samples; // In order of bucket.
    double running, blocked, running_count;
    double ticks;
};

struct time_mover {
    struct build *build;
    struct unhooked_call_finder finder;
    KEYED(int64_t) samples_in_call; // By process and name.
    KEYED(row_id) sites_by_code, sites_by_source, first_sites;
};

static void time_mover_deinit(struct time_mover *mover)
{
    unhooked_call_finder_deinit(&mover->finder);
    KEYED_DEINIT(&mover->samples_in_call);
    KEYED_DEINIT(&mover->sites_by_code);
    KEYED_DEINIT(&mover->sites_by_source);
    KEYED_DEINIT(&mover->first_sites);
}

static struct site_row *site_of_cell(const struct build *build, row_id cell)
{
    return &build->profile->sites.items[build->cell_sites[cell]];
}

static int32_t number_of(const struct build *build, const char *text)
{
    return index_add_string(&build->model->strings, text, NULL);
}

// A library's own thread is inside that library all its life, without any call of the program's.
static struct unhooked_call call_of(struct time_mover *mover, const struct sample_sum_key *key)
{
    const struct build *build = mover->build;
    bool is_work = key->state == STATE_WORK;
    bool is_in_libc = site_is_in_libc(build->model->cells.items[key->cell].account.kind);
    if ((!is_work && !is_in_libc) || build_is_sampled(build, build->cell_sites[key->cell]))
        return (struct unhooked_call){0};
    struct unhooked_call call =
        unhooked_call_find(&mover->finder, key->stack, site_of_cell(build, key->cell)->region);
    bool moves = call.name && (is_work || call.state == STATE_MPI) &&
                 !thread_is_librarys(build->profile, key->thread);
    return moves ? call : (struct unhooked_call){0};
}

static int64_t *samples_in_call(struct time_mover *mover, row_id thread, struct unhooked_call call)
{
    return KEYED_AT(&mover->samples_in_call, mover->build->model->threads.items[thread].process,
                    number_of(mover->build, call.name));
}

static row_id add_mpi_site(struct time_mover *mover, row_id region, struct unhooked_call call)
{
    struct build *build = mover->build;
    struct profile *profile = build->profile;
    struct site_clues clues = {.kind = SITE_MPI,
                               .code = call.caller,
                               .caller = NAMING_NOWHERE,
                               .callee = NAMING_NOWHERE,
                               .region = call.body};
    struct site_name name = naming_site(build->naming, &clues);
    // Without a line, every call is taken for a site of its own.
    int32_t line = name.line > 0 ? name.line : -1 - name.location;
    int32_t label = number_of(build, call.name);
    size_t known = mover->sites_by_source.count;
    row_id *site = KEYED_AT(&mover->sites_by_source, region, name.file, line, label);
    if (mover->sites_by_source.count == known)
        return *site;
    *site = (row_id)profile->sites.count;

    const struct site_row around = profile->sites.items[region];
    known = mover->first_sites.count;
    row_id *first = KEYED_AT(&mover->first_sites, around.same_as == NO_ID ? region : around.same_as,
                             name.file, line, label);
    if (mover->first_sites.count > known)
        *first = *site;
    VECTOR_PUSH(&profile->sites, (struct site_row){.process = around.process,
                                                   .kind = SITE_MPI,
                                                   .region = region,
                                                   .level = around.level,
                                                   .function = name.function,
                                                   .file = name.file,
                                                   .line = name.line,
                                                   .location = name.location,
                                                   .label = pool_string(&profile->pool, call.name),
                                                   .context = NO_ID,
                                                   .same_as = *first == *site ? NO_ID : *first,
                                                   .estimated = true});
    return *site;
}

static row_id cell_for_call(struct time_mover *mover, row_id cell, struct unhooked_call call)
{
    if (call.state != STATE_MPI)
        return cell;
    struct build *build = mover->build;
    row_id region = site_of_cell(build, cell)->region;
    size_t known = mover->sites_by_code.count;
    row_id *site = KEYED_AT(&mover->sites_by_code, region, call.caller.module, call.caller.address,
                            number_of(build, call.name));
    if (mover->sites_by_code.count > known)
        *site = add_mpi_site(mover, region, call);
    row_id part = division_part_at(build, cell, *site);
    build->model->cells.items[part].is_uncounted = true;
    return part;
}

static int32_t part_for(struct divided_entry *entry, row_id cell, enum thread_state state)
{
    VECTOR_EACH (part, &entry->parts)
        if (part->cell == cell && part->state == state)
            return POSITION_IN(&entry->parts, part);
    VECTOR_PUSH(&entry->parts, (struct entry_part){.cell = cell, .state = state});
    return (int32_t)entry->parts.count - 1;
}

// Gives the part of its entry that a sample belongs to, and adds both if they are new.
static int32_t choose_part(struct time_mover *mover, const struct sample_sum_key *key)
{
    struct unhooked_call call = call_of(mover, key);
    if (!call.name || *samples_in_call(mover, key->thread, call) < LEAST_SAMPLES)
        return 0;
    struct divided_entry *entry = KEYED_AT(&mover->build->unhooked, key->cell, key->state);
    part_for(entry, key->cell, key->state);
    return part_for(entry, cell_for_call(mover, key->cell, call), call.state);
}

static void move_sample(struct build *build, struct sample_sum *sum, int32_t number)
{
    int32_t at = KEYED_FIND(&build->unhooked, sum->key.cell, sum->key.state);
    if (at == INDEX_ABSENT)
        return;
    struct divided_entry *entry = &build->unhooked.items[at];
    struct entry_part *part = &entry->parts.items[number];
    sum->key.cell = part->cell;
    sum->key.state = part->state;
    // The agent took the thread to be working, and blamed it for the others' waits.
    if (number > 0 && !state_is_working(part->state))
        sum->idle_blame = 0;
    if (sum->key.kind == SAMPLE_EVENT || !(sum->weight > 0))
        return;
    double ticks = sum->weight * 1e-9 / build->tick_s;
    if (sum->key.kind == SAMPLE_BLOCKED) {
        part->blocked += ticks;
        entry->blocked += ticks;
    } else {
        part->running += ticks;
        entry->running += ticks;
        entry->running_count += (double)sum->count;
    }
    VECTOR_PUSH(&entry->samples, (struct part_sample){sum->key.bucket, number, ticks});
}

static double share_of(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

// Samples on a CPU also stand for the time in which the thread was preempted. They are stretched no
// further than their margin allows, since a pause may have kept them from seeing the rest.
static double most_running_time(const struct build *build, const struct divided_entry *entry)
{
    row_id id = build->model->cells.items[entry->parts.items->cell].thread;
    const struct thread_row *thread = &build->profile->threads.items[id];
    return entry->running * (1 + share_of(thread->preempted_s, thread->cpu_s)) *
           (1 + 2 / sqrt(fmax(entry->running_count, 1)));
}

static int earlier_first(const void *left, const void *right)
{
    const struct part_sample *a = left, *b = right;
    return ORDER(a->bucket, b->bucket);
}

static void move_time(struct build *build, struct divided_entry *entry)
{
    struct model_site_counters *cells = build->model->cells.items;
    struct entry_part *kept = entry->parts.items;
    uint64_t *left = &cells[kept->cell].account.time[kept->state];
    entry->ticks = (double)*left;
    double blocked = fmin(entry->blocked, entry->ticks);
    double running = fmin(entry->ticks - blocked, most_running_time(build, entry));
    for (struct entry_part *part = kept + 1; part < kept + entry->parts.count; part++) {
        double ticks = running * share_of(part->running, entry->running) +
                       blocked * share_of(part->blocked, entry->blocked);
        uint64_t moved = LESSER((uint64_t)fmin(fmax(ticks, 0), (double)INT64_MAX), *left);
        *left -= moved;
        cells[part->cell].account.time[part->state] += moved;
        part->ticks = (double)moved;
    }
    kept->ticks = (double)*left;
    struct site_row *site = site_of_cell(build, kept->cell);
    site->estimated |= site->kind != SITE_SERIAL;
    VECTOR_SORT(&entry->samples, earlier_first);
}

void build_unhooked_time(struct build *build)
{
    SCOPED(time_mover_deinit) struct time_mover mover = {.build = build};
    unhooked_call_finder_init(&mover.finder, build);
    tallies *sums = &build->model->samples.settled;
    VECTOR_EACH (sum, sums) {
        struct unhooked_call call = call_of(&mover, &sum->key);
        if (call.name && sum->key.kind != SAMPLE_EVENT)
            model_add_count(samples_in_call(&mover, sum->key.thread, call),
                            sum->key.kind == SAMPLE_BLOCKED ? LEAST_SAMPLES : (uint64_t)sum->count);
    }
    if (mover.samples_in_call.count == 0)
        return;
    SCOPED(free_pointer) int32_t *parts = memory_zeroed(sums->count, sizeof *parts);
    for (size_t at = 0; at < sums->count; at++)
        parts[at] = choose_part(&mover, &sums->items[at].key);
    for (size_t at = 0; at < sums->count; at++)
        move_sample(build, &sums->items[at], parts[at]);
    VECTOR_EACH (entry, &build->unhooked)
        move_time(build, entry);
}

// The snapshots of a time bucket go where its samples went, or else where the entry's time did.
static void add_due_snapshots(struct divided_entry *entry, uint64_t bucket, double count)
{
    const struct part_sample *samples = entry->samples.items;
    size_t first = 0;
    for (size_t above = entry->samples.count; first < above;) {
        size_t middle = (first + above) / 2;
        if ((uint64_t)samples[middle].bucket < bucket)
            first = middle + 1;
        else
            above = middle;
    }
    size_t end = first;
    double weight = 0;
    for (; end < entry->samples.count && (uint64_t)samples[end].bucket == bucket; end++)
        weight += samples[end].weight;
    for (size_t at = first; at < end; at++)
        entry->parts.items[samples[at].part].due_snapshots += count * samples[at].weight / weight;
    if (end == first)
        VECTOR_EACH (part, &entry->parts)
            part->due_snapshots += count * share_of(part->ticks, entry->ticks);
}

static void deal_due_snapshots(struct model *model, row_id thread, struct divided_entry *entry,
                               struct snapshot_run run)
{
    uint64_t end = run.end;
    for (size_t at = entry->parts.count; at-- > 0;) {
        struct entry_part *part = &entry->parts.items[at];
        uint64_t due = (uint64_t)fmax(round(part->due_snapshots), 0);
        run.end = at == 0 ? end : LESSER(run.first + due, end);
        run.cell = part->cell;
        run.state = part->state;
        intervals_add_run(model, thread, run);
        part->due_snapshots -= (double)(run.end - run.first);
        run.first = run.end;
    }
}

static void deal_run(struct model *model, row_id thread, struct divided_entry *entry,
                     struct snapshot_run run)
{
    const struct snapshot_grid *grid = &model->run.snapshots;
    unsigned level = model->intervals.level;
    uint64_t width = samples_bucket_ticks(model);
    // Only a damaged record reaches past the last snapshot.
    for (uint64_t end = LESSER(run.end, SNAPSHOTS_MOST + 1); run.first < end; run.first = run.end) {
        uint64_t bucket =
            ticks_between(grid->origin, snapshot_time(grid, level, run.first)) / width;
        uint64_t next = snapshot_first_from(grid, level, grid->origin + (bucket + 1) * width);
        run.end = LESSER(GREATER(next, run.first + 1), end);
        add_due_snapshots(entry, bucket, (double)(run.end - run.first));
        deal_due_snapshots(model, thread, entry, run);
    }
}

// What the blocked samples do not explain of the time off the CPU is preemption, which strikes
// wherever the thread runs.
static void deal_off_cpu(struct model *model, const struct divided_entry *entry)
{
    const struct entry_part *kept = entry->parts.items;
    struct off_cpu_sum whole = intervals_off_cpu(model, kept->cell, kept->state);
    double blocked = fmin(whole.all - whole.forced, entry->blocked);
    for (const struct entry_part *part = kept + 1; part < kept + entry->parts.count; part++) {
        double running = share_of(part->running, entry->running);
        struct off_cpu_sum moved = {(whole.all - blocked) * running +
                                        blocked * share_of(part->blocked, entry->blocked),
                                    whole.forced * running};
        intervals_add_off_cpu(model, part->cell, part->state, moved);
        intervals_add_off_cpu(model, kept->cell, kept->state,
                              (struct off_cpu_sum){-moved.all, -moved.forced});
    }
}

void unhooked_time_deal_intervals(struct build *build, row_id thread)
{
    struct model *model = build->model;
    if (build->unhooked.count == 0)
        return;
    SCOPED(vector_deinit) snapshot_runs runs = intervals_take_runs(model, thread, 0);
    VECTOR_EACH (run, &runs) {
        int32_t at = KEYED_FIND(&build->unhooked, run->cell, run->state);
        if (at == INDEX_ABSENT)
            intervals_add_run(model, thread, *run);
        else
            deal_run(model, thread, &build->unhooked.items[at], *run);
    }
    VECTOR_EACH (entry, &build->unhooked)
        if (model->cells.items[entry->parts.items->cell].thread == thread)
            deal_off_cpu(model, entry);
}

void unhooked_time_deinit(unhooked_time *entries)
{
    VECTOR_EACH (entry, entries) {
        vector_deinit(&entry->parts);
        vector_deinit(&entry->samples);
    }
    KEYED_DEINIT(entries);
}
