// Gives the work between two barriers to the constructs that did it.
//
// The agent books a loop's work to the loop only if the runtime is called for it. Of all other code
// it measures how much lay before each barrier (agent/ledger/segments.h). That work goes to the
// construct that the barrier closes, as the source tells, and is exact. If samples find part of it
// in other constructs, as after `nowait`, it is divided in proportion to each thread's samples, and
// the sites are marked as estimated. Work that is in no construct goes to the barrier if that
// belongs to no construct either, and otherwise stays the region's own.
#include "model/rows/barriers.h"
#include "model/rows/construct_sites.h"

#include <math.h>

// Less than this, of the samples before a barrier, may be stray code that bears a construct's line.
static const double LEAST_SHARE = 0.02;
enum { LEAST_SAMPLES = 2 };

// Code in which samples fell before one barrier.
struct sampled_code {
    struct construct_name name;
    double weight, count;
    row_id site; // Where its work goes.
};

// One thread's segments that end at one barrier.
struct thread_segments {
    row_id barrier;
    row_id arrival; // The counters of the barrier itself.
    row_id cell;    // Those that hold the segments' work.
    VECTOR(struct located_sample {
        struct sample_sum *sum;
        int32_t code; // Among the barrier's sampled code.
    }) samples;
};

// What is known of the code before one barrier.
struct barrier_code {
    VECTOR(int32_t) segments;
    KEYED(struct sampled_code) sampled;
    row_id closed_site; // Takes the work that samples do not place elsewhere.
};

struct segment_divider {
    struct build *build;
    KEYED(struct barrier) barriers;         // By site and team size.
    VECTOR(struct barrier_code) codes;      // Beside the barriers.
    KEYED(struct thread_segments) segments; // By the counters that hold their work.
    struct construct_sites constructs;
    KEYED(struct construct_name) located; // By raw stack and region.
    struct pool pool;
};

static void segment_divider_deinit(struct segment_divider *divider)
{
    VECTOR_EACH (barrier, &divider->barriers) {
        vector_deinit(&barrier->arrivals);
        vector_deinit(&barrier->work);
    }
    VECTOR_EACH (code, &divider->codes) {
        vector_deinit(&code->segments);
        KEYED_DEINIT(&code->sampled);
    }
    VECTOR_EACH (segments, &divider->segments)
        vector_deinit(&segments->samples);
    KEYED_DEINIT(&divider->barriers);
    vector_deinit(&divider->codes);
    KEYED_DEINIT(&divider->segments);
    construct_sites_deinit(&divider->constructs);
    KEYED_DEINIT(&divider->located);
    pool_deinit(&divider->pool);
}

static struct site_row *site_of_cell(const struct build *build, row_id cell)
{
    return &build->profile->sites.items[build->cell_sites[cell]];
}

// The thread's counters for the region in which it passed this barrier; NO_ID if it is none.
static row_id region_of_barrier(const struct build *build, row_id id)
{
    const struct model_site_counters *cells = build->model->cells.items, *cell = &cells[id];
    bool is_barrier = cell->account.work_before || cell->account.nested_before ||
                      cell->account.time[STATE_IMBALANCE];
    row_id region = cell->account.kind == SITE_REGION ? id : cell->region;
    if (region == NO_ID || cells[region].account.kind != SITE_REGION ||
        cell->account.position >= cell->account.team_size || site_of_cell(build, id)->level == 0 ||
        build_is_sampled(build, build->cell_sites[id]))
        return NO_ID;
    return is_barrier || (region == id && model_cell_is_used(cell)) ? region : NO_ID;
}

// Makes counters for the segments before each barrier, which get their work from the region's.
// The segments before the closing barrier are what the region's counters keep.
static void find_barriers(struct segment_divider *divider)
{
    struct build *build = divider->build;
    struct model *model = build->model;
    row_id agent_cells = (row_id)model->cells.count;
    for (row_id id = 0; id < agent_cells; id++) {
        row_id region = region_of_barrier(build, id), site = build->cell_sites[id];
        if (region == NO_ID)
            continue;
        int32_t team_size = model->cells.items[id].account.team_size;
        struct barrier *barrier = KEYED_AT(&divider->barriers, site, team_size);
        build->profile->sites.items[site].has_barrier = true;
        barrier->site = site;
        barrier->team_size = team_size;
        VECTOR_PUSH(&barrier->arrivals, id);

        int32_t number = POSITION_IN(&divider->barriers, barrier);
        if ((size_t)number == divider->codes.count)
            (void)VECTOR_ADD(&divider->codes);
        row_id cell = id == region ? id : model_segments_before(model, id);
        VECTOR_PUSH(&divider->codes.items[number].segments, (int32_t)divider->segments.count);
        *KEYED_AT(&divider->segments, cell) =
            (struct thread_segments){.barrier = number, .arrival = id, .cell = cell};
    }
    build->cell_sites = memory_resize(build->cell_sites, model->cells.count, sizeof(row_id));
    VECTOR_EACH (cell, &model->cells)
        if (cell->part_of != NO_ID)
            build->cell_sites[POSITION_IN(&model->cells, cell)] =
                site_of_cell(build, cell->part_of)->region;
}

// The throttle's estimates can leave the barriers with a claim to more work than the region has.
static void take_work_from_regions(struct segment_divider *divider)
{
    struct model_site_counters *cells = divider->build->model->cells.items;
    SCOPED(free_pointer)
    double *claimed = memory_zeroed(divider->build->model->cells.count, sizeof *claimed);
    VECTOR_EACH (segments, &divider->segments)
        if (segments->cell != segments->arrival)
            claimed[cells[segments->arrival].region] +=
                fmax((double)cells[segments->arrival].account.work_before, 0);
    VECTOR_EACH (segments, &divider->segments) {
        if (segments->cell == segments->arrival)
            continue;
        const struct model_site_counters *arrival = &cells[segments->arrival];
        struct model_site_counters *region = &cells[arrival->region], *own = &cells[segments->cell];
        uint64_t *left = &region->account.time[STATE_WORK];
        double claim = fmax((double)arrival->account.work_before, 0);
        double granted = claim * fmin((double)*left / fmax(claimed[arrival->region], 1), 1);
        claimed[arrival->region] -= claim;
        *left -= own->account.time[STATE_WORK] = LESSER((uint64_t)granted, *left);
        region->nested -= own->nested = LESSER(arrival->account.nested_before, region->nested);
    }
}

// A construct that ends right at a barrier is entered as often as the barrier is.
static void count_entries(struct segment_divider *divider, const struct barrier_code *code)
{
    struct build *build = divider->build;
    VECTOR_EACH (number, &code->segments) {
        row_id arrival = divider->segments.items[*number].arrival;
        row_id part = division_part_at(build, arrival, code->closed_site);
        struct model_site_counters *cells = build->model->cells.items;
        cells[part].account.count = cells[arrival].account.count;
        VECTOR_EACH (interval, &cells[arrival].activity)
            activity_append(&cells[part].activity, *interval);
    }
}

// Sites from `first_new_site` on were added for constructs that the agent did not count.
static void find_closed_site(struct segment_divider *divider, const struct barrier *barrier,
                             struct barrier_code *code, row_id first_new_site)
{
    struct build *build = divider->build;
    struct site_row site = build->profile->sites.items[barrier->site];
    struct construct_name name = site_shares_work(site.kind)
                                     ? naming_construct_of(build->naming, &site)
                                     : naming_construct_closed_by(build->naming, &site);
    const struct construct_site *known =
        construct_sites_find(&divider->constructs, site.region, name);
    code->closed_site = barrier_own_site(build, barrier);
    if (!site_shares_work(name.kind) || (known && known->is_timed))
        return;
    if (site_shares_work(site.kind))
        code->closed_site = barrier->site;
    else if (known)
        code->closed_site = known->site;
    else
        code->closed_site = construct_sites_add(&divider->constructs, site.region, name, false);
    if (code->closed_site >= first_new_site)
        count_entries(divider, code);
    struct site_row *closed = &build->profile->sites.items[code->closed_site];
    closed->estimated |= naming_follows_nowait(build->naming, closed);
}

// Follows a sample's stack outward, as far as the body of its region.
static struct construct_name locate_stack(const struct build *build, row_id stack, row_id region)
{
    const struct profile *profile = build->profile;
    const struct raw_frame *frames = build->model->samples.stacks.frames.items;
    struct construct_name found = NO_CONSTRUCT;
    bool is_in_program = false;
    for (; stack != NO_ID; stack = frames[stack].caller) {
        struct naming_address code =
            build_address(build, frames[stack].process, frames[stack].code);
        if (code.module == NO_ID)
            continue;
        row_id location = naming_location(build->naming, code);
        struct function_row function = *function_at(profile, location);
        if (function.in_runtime && is_in_program)
            break;
        if (function.in_runtime || profile->modules.items[code.module].kind != MODULE_USER)
            continue;
        is_in_program = true;
        struct construct_name name =
            naming_construct_around(build->naming, location, &profile->sites.items[region]);
        found = name.kind == SITE_SERIAL ? found : name;
        if (site_shares_work(found.kind) || function.kind == FUNCTION_REGION)
            break;
    }
    return found;
}

static bool is_of_time(const struct sample_sum *sum)
{
    return sum->key.kind != SAMPLE_EVENT;
}

static void locate_samples(struct segment_divider *divider)
{
    VECTOR_EACH (sum, &divider->build->model->samples.settled) {
        int32_t at = KEYED_FIND(&divider->segments, sum->key.cell);
        if (sum->key.state != STATE_WORK || at == INDEX_ABSENT)
            continue;
        row_id region = site_of_cell(divider->build, sum->key.cell)->region;
        size_t known = divider->located.count;
        struct construct_name *name = KEYED_AT(&divider->located, sum->key.stack, region);
        if (divider->located.count > known)
            *name = locate_stack(divider->build, sum->key.stack, region);

        struct thread_segments *segments = &divider->segments.items[at];
        struct barrier_code *code = &divider->codes.items[segments->barrier];
        struct sampled_code *sampled =
            KEYED_AT(&code->sampled, name->kind, name->at.file, name->at.line);
        sampled->name = *name;
        sampled->weight += is_of_time(sum) ? sum->weight : 0;
        sampled->count += is_of_time(sum) ? (double)sum->count : 0;
        VECTOR_PUSH(&segments->samples,
                    (struct located_sample){sum, POSITION_IN(&code->sampled, sampled)});
    }
}

static row_id site_for_samples(struct segment_divider *divider, const struct barrier *barrier,
                               const struct barrier_code *code, struct construct_name name)
{
    if (name.kind == SITE_REGION)
        return barrier_own_site(divider->build, barrier);
    row_id region = divider->build->profile->sites.items[barrier->site].region;
    const struct construct_site *known = construct_sites_find(&divider->constructs, region, name);
    if (name.kind == SITE_SERIAL || (known && known->is_timed))
        return code->closed_site;
    return known ? known->site : construct_sites_add(&divider->constructs, region, name, true);
}

// Decides where the samples' work goes. Returns whether any goes elsewhere than to the closed site.
static bool choose_sites(struct segment_divider *divider, const struct barrier *barrier,
                         const struct barrier_code *code)
{
    double weight = 0;
    VECTOR_EACH (sampled, &code->sampled)
        weight += sampled->weight;
    bool is_divided = false;
    VECTOR_EACH (sampled, &code->sampled) {
        sampled->site = code->closed_site;
        if (sampled->count >= LEAST_SAMPLES && sampled->weight > LEAST_SHARE * weight)
            sampled->site = site_for_samples(divider, barrier, code, sampled->name);
        is_divided |= sampled->site != code->closed_site;
    }
    return is_divided;
}

static struct barrier_work *work_of_site(struct segment_divider *divider, struct barrier *barrier,
                                         row_id site)
{
    VECTOR_EACH (work, &barrier->work)
        if (work->site == site)
            return work;
    struct barrier_work *work = VECTOR_ADD(&barrier->work);
    work->site = site;
    work->ticks = pool_zeroed(&divider->pool, barrier->team_size, sizeof *work->ticks);
    return work;
}

static double all_work_of(const struct model_site_counters *cell)
{
    return (double)cell->account.time[STATE_WORK] + (double)cell->nested;
}

// A thread that has no sample of its own takes the proportions of the whole team.
static struct division division_by_samples(const struct barrier_code *code,
                                           const struct thread_segments *segments)
{
    struct division division = {0};
    VECTOR_EACH (sample, &segments->samples)
        if (is_of_time(sample->sum))
            division_add(&division, code->sampled.items[sample->code].site, sample->sum->weight);
    bool has_own_samples = division.portions.count > 0;
    VECTOR_EACH (sampled, &code->sampled)
        if (!has_own_samples)
            division_add(&division, sampled->site, sampled->weight);
    if (division.portions.count == 0)
        division_add(&division, code->closed_site, 1);
    division_normalise(&division);
    return division;
}

static void divide_work(struct segment_divider *divider, struct barrier *barrier,
                        const struct barrier_code *code, const struct thread_segments *segments)
{
    struct build *build = divider->build;
    struct division division = division_by_samples(code, segments);
    const struct model_site_counters *cell = &build->model->cells.items[segments->cell];
    int32_t position = build->model->cells.items[segments->arrival].account.position;
    VECTOR_EACH (portion, &division.portions)
        work_of_site(divider, barrier, portion->site)->ticks[position] +=
            portion->share * all_work_of(cell);
    division_make(build, segments->cell, STATE_WORK, division);
    VECTOR_EACH (sample, &segments->samples)
        sample->sum->key.cell =
            division_part_at(build, segments->cell, code->sampled.items[sample->code].site);
}

// Two standard errors of the share of one thread's samples that fell into each site.
static void mark_as_estimated(struct build *build, const struct barrier *barrier,
                              const struct barrier_code *code)
{
    build->profile->sites.items[code->closed_site].estimated = true;
    VECTOR_EACH (work, &barrier->work) {
        double inside = 1, all = 2; // Laplace's rule, so that few samples never look certain.
        VECTOR_EACH (sampled, &code->sampled) {
            inside += sampled->site == work->site ? sampled->count : 0;
            all += sampled->count;
        }
        work->margin = 2 * sqrt(inside / all * (1 - inside / all) * barrier->team_size / all);
        build->profile->sites.items[work->site].estimated = true;
    }
}

// Adds the loops and sections that the agent timed itself to the barriers that close them.
static void add_timed_work(struct segment_divider *divider)
{
    const struct build *build = divider->build;
    const struct model_site_counters *cells = build->model->cells.items;
    VECTOR_EACH (cell, &build->model->cells) {
        if (cell->closed_by == NO_ID)
            continue;
        int32_t at = KEYED_FIND(&divider->barriers, build->cell_sites[cell->closed_by],
                                cell->account.team_size);
        if (at != INDEX_ABSENT && cell->account.position < cell->account.team_size)
            work_of_site(divider, &divider->barriers.items[at], build->cell_sites[cell - cells])
                ->ticks[cell->account.position] += all_work_of(cell);
    }
}

static void divide_waits(const struct segment_divider *divider)
{
    struct build *build = divider->build;
    // Where there are tasks, threads at a barrier wait for those and not for the code before it.
    SCOPED(free_pointer)
    bool *has_tasks = memory_zeroed(build->profile->sites.count, sizeof *has_tasks);
    VECTOR_EACH (site, &build->profile->sites)
        has_tasks[site->region] |= site->kind == SITE_TASK;
    VECTOR_EACH (barrier, &divider->barriers)
        if (!has_tasks[build->profile->sites.items[barrier->site].region])
            barrier_divide_wait(build, barrier);
    VECTOR_EACH (sum, &build->model->samples.settled)
        if (sum->key.state == STATE_IMBALANCE)
            divisions_deal_sample(build, sum);
}

void build_segments(struct build *build)
{
    SCOPED(segment_divider_deinit) struct segment_divider divider = {.build = build};
    find_barriers(&divider);
    take_work_from_regions(&divider);
    construct_sites_init(&divider.constructs, build);
    row_id first_new_site = (row_id)build->profile->sites.count;
    for (size_t at = 0; at < divider.barriers.count; at++)
        find_closed_site(&divider, &divider.barriers.items[at], &divider.codes.items[at],
                         first_new_site);

    locate_samples(&divider);
    for (size_t at = 0; at < divider.barriers.count; at++) {
        struct barrier *barrier = &divider.barriers.items[at];
        const struct barrier_code *code = &divider.codes.items[at];
        bool is_divided = choose_sites(&divider, barrier, code);
        VECTOR_EACH (number, &code->segments)
            divide_work(&divider, barrier, code, &divider.segments.items[*number]);
        if (is_divided)
            mark_as_estimated(build, barrier, code);
    }
    add_timed_work(&divider);
    divide_waits(&divider);
    construct_sites_mark_uncounted(&divider.constructs);
}
