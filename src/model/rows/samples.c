// Rows for samples and their stacks, with a worker's stack under the one that opened its region.
#include "model/rows/build.h"
#include "protocol/stack_roots.h"

#include <math.h>

enum { MOST_LEVELS = 256 };

struct stitcher {
    struct build *build;
    row_id *locations;    // Of each raw frame, once it is needed.
    row_id *region_cells; // For each site, an opener's cell that has a stack.
    KEYED(row_id) grafted;
};

struct location_path {
    row_id locations[RAW_STACK_MOST_FRAMES]; // Innermost first.
    size_t depth;
    bool partial;
};

static row_id name_frame(const struct build *build, const struct raw_frame *frame)
{
    if (frame->code == CODE_REF_PARTIAL)
        return naming_marker(build->naming, MARKER_PARTIAL_STACK);
    if (frame->code == CODE_REF_GAP)
        return naming_marker(build->naming, MARKER_FRAMES_LEFT_OUT);
    return naming_location(build->naming, build_address(build, frame->process, frame->code));
}

static void read_path(struct stitcher *stitcher, row_id stack, struct location_path *path)
{
    const struct raw_frame *frames = stitcher->build->model->samples.stacks.frames.items;
    path->partial = false;
    for (path->depth = 0; stack != NO_ID; stack = frames[stack].caller) {
        row_id *location = &stitcher->locations[stack];
        if (*location == NO_ID)
            *location = name_frame(stitcher->build, &frames[stack]);
        path->locations[path->depth++] = *location;
        path->partial = frames[stack].code == CODE_REF_PARTIAL;
    }
}

static bool in_runtime(const struct profile *profile, row_id location)
{
    row_id frame = profile->locations.items[location].frame;
    return profile->functions.items[profile->frames.items[frame].function].in_runtime;
}

static bool in_system(const struct profile *profile, row_id location)
{
    row_id module = profile->locations.items[location].module;
    return module != NO_ID && profile->modules.items[module].kind == MODULE_SYSTEM;
}

// How many frames are left without those that started a worker. If it has not left the runtime for
// the program's code, one of the runtime's frames stays to show that.
static size_t depth_without_start(const struct profile *profile, const struct location_path *path)
{
    size_t depth = path->depth;
    while (depth > 0 && !in_runtime(profile, path->locations[depth - 1]))
        depth--;
    if (path->partial || depth == 0 || !frame_may_be_thread_function(path->depth - depth))
        return path->depth;
    while (depth > 0 && in_runtime(profile, path->locations[depth - 1]))
        depth--;
    return depth == 0 || in_system(profile, path->locations[depth - 1]) ? depth + 1 : depth;
}

// How many innermost frames of an opener only show how its stack was taken: all within the entry
// point that the program called.
static size_t frames_within_entry(const struct profile *profile, const struct location_path *path,
                                  size_t depth)
{
    size_t count = 0;
    while (count + 1 < depth && in_runtime(profile, path->locations[count]) &&
           in_runtime(profile, path->locations[count + 1]))
        count++;
    return count;
}

// Gives the row of a raw stack that goes on under `trunk`, or stands alone if that is NO_ID.
static row_id graft(struct stitcher *stitcher, row_id trunk, row_id stack, bool of_opener)
{
    size_t known = stitcher->grafted.count;
    row_id *grafted = KEYED_AT(&stitcher->grafted, trunk, stack, of_opener);
    if (stitcher->grafted.count == known)
        return *grafted;
    struct profile *profile = stitcher->build->profile;
    struct location_path path;
    read_path(stitcher, stack, &path);
    size_t depth = trunk == NO_ID ? path.depth : depth_without_start(profile, &path);
    size_t skipped = of_opener ? frames_within_entry(profile, &path, depth) : 0;
    for (; depth > skipped; depth--)
        trunk = build_stack(stitcher->build, trunk, path.locations[depth - 1]);
    return *grafted = trunk;
}

// For a thread in an instance whose own fork was never reported: the stacks that opened other
// instances of the regions around it.
static row_id usual_trunk(struct stitcher *stitcher, row_id cell)
{
    const struct build *build = stitcher->build;
    const struct model_site_counters *cells = build->model->cells.items;
    row_id openers[MOST_LEVELS];
    int count = 0;
    for (int step = 0; cell != NO_ID && step < MOST_LEVELS; step++) {
        if (cells[cell].account.kind != SITE_REGION) {
            cell = cells[cell].region;
        } else if (cells[cell].account.position == 0) {
            cell = cells[cell].opened_from;
        } else {
            cell = stitcher->region_cells[build->cell_sites[cell]];
            if (cell != NO_ID)
                openers[count++] = cells[cell].opener_stack;
        }
    }
    row_id trunk = NO_ID;
    while (count > 0)
        trunk = graft(stitcher, trunk, openers[--count], true);
    return trunk;
}

// Time in the kernel that has no stack of its own stands under the calls that opened its region.
static row_id unplaced_stack(struct stitcher *stitcher, row_id cell)
{
    struct build *build = stitcher->build;
    const struct model_site_counters *cells = build->model->cells.items;
    while (cells[cell].part_of != NO_ID)
        cell = cells[cell].part_of;
    row_id region = cells[cell].account.kind == SITE_REGION ? cell : cells[cell].region;
    row_id trunk = usual_trunk(stitcher, region);
    if (region != NO_ID && cells[region].account.position == 0 &&
        cells[region].opener_stack != NO_ID)
        trunk = graft(stitcher, trunk, cells[region].opener_stack, true);
    return build_stack(build, trunk, naming_marker(build->naming, MARKER_UNPLACED));
}

static row_id stack_of(struct stitcher *stitcher, const struct sample_sum_key *key)
{
    if (stitcher->build->model->samples.stacks.frames.items[key->stack].code == CODE_REF_UNPLACED)
        return unplaced_stack(stitcher, key->cell);
    const struct stack_chain *chains = stitcher->build->model->samples.chains.items;
    row_id trunk = usual_trunk(stitcher, key->outer_cell);
    for (row_id chain = key->chain; chain != NO_ID; chain = chains[chain].inner)
        trunk = graft(stitcher, trunk, chains[chain].stack, true);
    return graft(stitcher, trunk, key->stack, false);
}

static double middle_of_bucket(const struct build *build, int32_t bucket)
{
    if (bucket < 0)
        return NAN;
    return (build_seconds(build, duration_bucket_start((unsigned)bucket)) +
            build_seconds(build, duration_bucket_start((unsigned)bucket + 1))) /
           2;
}

static void add_sample(struct stitcher *stitcher, const struct sample_sum *tally,
                       uint64_t last_bucket)
{
    const struct build *build = stitcher->build;
    const struct sample_sum_key *key = &tally->key;
    bool is_event = key->kind == SAMPLE_EVENT;
    bool held = key->held_cell != NO_ID;
    bool blameless = held && build->model->cells.items[key->held_cell].runtimes_own;
    VECTOR_PUSH(&build->profile->samples,
                (struct sample_row){
                    .thread = key->thread,
                    .stack = stack_of(stitcher, key),
                    .kind = key->kind,
                    .event = is_event ? key->event : NO_ID,
                    .state = build_state(build, key->cell, key->state),
                    .site = build->cell_sites[key->cell],
                    .labels = key->labels,
                    .held_site = held && !blameless ? build->cell_sites[key->held_cell] : NO_ID,
                    .bucket = (int32_t)LESSER((uint64_t)key->bucket, last_bucket),
                    .instance_s = middle_of_bucket(build, key->duration),
                    .complete = key->complete,
                    .count = tally->count,
                    .weight = is_event ? tally->weight : tally->weight * 1e-9,
                    .idle_blame_s = tally->idle_blame * 1e-9,
                    .lock_blame_s = blameless ? 0 : tally->lock_blame * 1e-9,
                });
}

static void find_openers(struct stitcher *stitcher)
{
    const struct build *build = stitcher->build;
    stitcher->region_cells = build_no_ids(build->profile->sites.count);
    VECTOR_EACH (cell, &build->model->cells) {
        row_id id = POSITION_IN(&build->model->cells, cell);
        if (cell->opener_stack != NO_ID && cell->account.kind == SITE_REGION &&
            cell->account.position == 0)
            stitcher->region_cells[build->cell_sites[id]] = id;
    }
}

void build_samples(struct build *build)
{
    struct model *model = build->model;
    struct stitcher stitcher = {.build = build};
    stitcher.locations = build_no_ids(model->samples.stacks.frames.count);
    find_openers(&stitcher);

    uint64_t last_bucket = (build->end - build->origin) / samples_bucket_ticks(model);
    build->profile->runs.items[0].bucket_s = build_seconds(build, samples_bucket_ticks(model));
    VECTOR_EACH (tally, &model->samples.settled)
        add_sample(&stitcher, tally, last_bucket);

    free(stitcher.locations);
    free(stitcher.region_cells);
    KEYED_DEINIT(&stitcher.grafted);
}
