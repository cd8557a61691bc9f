#include "synthetic.h"

#include "base/hash.h"
#include "base/index.h"
#include "profile/thin.h"
#include "protocol/arena.h"

#include <math.h>

// The run is STEPS rounds of serial code and then every region, each as long as the others.
enum {
    STEPS = 100,
    SNAPSHOTS = 6000,
    BUCKETS = 1000,
    RATE_HZ = 200,
    LINES_IN_A_FUNCTION = 8,
    FUNCTIONS_IN_A_FILE = 50
};
#define ELAPSED_S 60.0
#define SERIAL_SHARE 0.1

struct maker {
    struct profile *profile;
    struct synthetic_shape shape;
    double region_s;
};

static double fraction(uint64_t a, uint64_t b)
{
    return (double)(hash_mix(hash_mix(a + 1) + b) % 1024) / 1024;
}

static double work_share(const struct maker *maker, int thread, int region)
{
    return 0.6 + 0.4 * fraction((uint64_t)maker->shape.rank << 20 | (uint64_t)thread, region);
}

static void add_run(const struct maker *maker)
{
    struct profile *profile = maker->profile;
    const struct synthetic_shape *shape = &maker->shape;
    *VECTOR_ADD(&profile->runs) =
        (struct run_row){.command = "./synthetic",
                         .host = pool_format(&profile->pool, "node%d", shape->rank + 1),
                         .job = shape->rank < 0 ? "" : "synthetic",
                         .rank = shape->rank,
                         .rank_count = shape->rank_count,
                         .started_at = 1.7e9,
                         .elapsed_s = ELAPSED_S,
                         .complete = true,
                         .rate_hz = RATE_HZ,
                         .allowed_cpus = shape->threads,
                         .quota_cpus = NAN,
                         .bucket_s = ELAPSED_S / BUCKETS,
                         .snapshot_s = ELAPSED_S / SNAPSHOTS};
    *VECTOR_ADD(&profile->facts) = (struct fact_row){0, FACT_ENVIRONMENT, "OMP_PROC_BIND", "true"};
    *VECTOR_ADD(&profile->processes) = (struct process_row){.parent = NO_ID,
                                                            .pid = 1000,
                                                            .command = "./synthetic",
                                                            .executable = "/opt/synthetic",
                                                            .runtime = "libgomp",
                                                            .method = PROCESS_INTERPOSED,
                                                            .ended_s = ELAPSED_S,
                                                            .complete = true};
    for (int thread = 0; thread < shape->threads; thread++) {
        *VECTOR_ADD(&profile->cpus) = (struct cpu_row){0, thread, thread, 0, 0, true, ELAPSED_S, 0};
        *VECTOR_ADD(&profile->placements) = (struct placement_row){thread, thread, ELAPSED_S};
        *VECTOR_ADD(&profile->threads) =
            (struct thread_row){.tid = 1000 + thread,
                                .name = "synthetic",
                                .start_function = NO_ID,
                                .in_team = true,
                                .trigger = TRIGGER_PERF,
                                .ended_s = ELAPSED_S,
                                .cpu_s = ELAPSED_S,
                                .affinity = pool_format(&profile->pool, "%d", thread)};
    }
}

static void add_function(struct profile *profile, const char *name, enum function_kind kind)
{
    row_id id = (row_id)profile->functions.count, file = id / FUNCTIONS_IN_A_FILE;
    int32_t line = 1 + id % FUNCTIONS_IN_A_FILE * LINES_IN_A_FUNCTION;
    if (file == (row_id)profile->files.count)
        *VECTOR_ADD(&profile->files) =
            (struct file_row){.path = pool_format(&profile->pool, "src/part%d.c", file)};
    *VECTOR_ADD(&profile->functions) =
        (struct function_row){0, name, name, kind, file, line, false, false, false};
    for (int at = 0; at < LINES_IN_A_FUNCTION; at++) {
        row_id frame = (row_id)profile->frames.count;
        *VECTOR_ADD(&profile->frames) = (struct frame_row){id, file, line + at, NO_ID};
        *VECTOR_ADD(&profile->locations) = (struct location_row){0, 0x1000 + 4 * frame, frame};
    }
}

// Stack 0 is in main, the next ones are the regions' bodies, and stack n lies in region
// (n - 1) % regions.
static void add_code(const struct maker *maker)
{
    struct profile *profile = maker->profile;
    int regions = maker->shape.regions, kernels = 50 + maker->shape.stacks / 50;
    *VECTOR_ADD(&profile->modules) = (struct module_row){
        "/opt/synthetic", "synthetic", "5e", "GNU C17 -O2", MODULE_USER, true, true};
    *VECTOR_ADD(&profile->loads) = (struct load_row){0};
    add_function(profile, "main", FUNCTION_NAMED);
    *VECTOR_ADD(&profile->stacks) = (struct stack_row){NO_ID, 0};
    for (int region = 0; region < regions; region++) {
        add_function(profile, pool_format(&profile->pool, "phase%d", region), FUNCTION_REGION);
        *VECTOR_ADD(&profile->stacks) = (struct stack_row){0, (region + 1) * LINES_IN_A_FUNCTION};
    }
    for (int kernel = 0; kernel < kernels; kernel++)
        add_function(profile, pool_format(&profile->pool, "kernel%d", kernel), FUNCTION_NAMED);

    SCOPED(index_deinit) struct index known = {0};
    for (uint64_t draw = 0; (int)profile->stacks.count < maker->shape.stacks; draw++) {
        int earlier = (int)profile->stacks.count - 1;
        int generation = (int)(fraction(draw, 0) * (int)(earlier / regions));
        struct stack_row stack = {
            1 + generation * regions + earlier % regions,
            (regions + 1) * LINES_IN_A_FUNCTION +
                (row_id)(hash_mix(draw) % (uint64_t)(kernels * LINES_IN_A_FUNCTION))};
        bool added;
        index_add(&known, &stack, sizeof stack, &added);
        if (added)
            VECTOR_PUSH(&profile->stacks, stack);
    }
}

static void add_region(const struct maker *maker, row_id site)
{
    struct profile *profile = maker->profile;
    const struct function_row *body = &profile->functions.items[site];
    int team = maker->shape.threads;
    double instance_s = maker->region_s / STEPS;
    *VECTOR_ADD(&profile->sites) = (struct site_row){.kind = SITE_REGION,
                                                     .region = site,
                                                     .level = 1,
                                                     .function = body->name,
                                                     .file = body->file,
                                                     .line = body->line,
                                                     .location = site * LINES_IN_A_FUNCTION,
                                                     .label = "",
                                                     .context = NO_ID,
                                                     .same_as = NO_ID};
    *VECTOR_ADD(&profile->region_stats) = (struct region_stats_row){
        site,       0,          0,   team, STEPS, maker->region_s, maker->region_s,
        instance_s, instance_s, NAN, NAN};
    *VECTOR_ADD(&profile->durations) =
        (struct duration_row){site, instance_s * 0.9, instance_s * 1.1, STEPS, maker->region_s};
    for (int thread = 0; thread < team; thread++) {
        double work_s = maker->region_s * work_share(maker, thread, site);
        *VECTOR_ADD(&profile->ledger) = (struct ledger_row){
            .thread = thread,
            .site = site,
            .position = thread,
            .team_size = team,
            .count = STEPS,
            .time_s = {[STATE_WORK] = work_s, [STATE_IMBALANCE] = maker->region_s - work_s}};
    }
}

static void add_ledger(const struct maker *maker)
{
    struct profile *profile = maker->profile;
    *VECTOR_ADD(&profile->sites) = (struct site_row){.function = "",
                                                     .file = NO_ID,
                                                     .location = NO_ID,
                                                     .label = "",
                                                     .context = NO_ID,
                                                     .same_as = NO_ID};
    for (int thread = 0; thread < maker->shape.threads; thread++) {
        struct ledger_row *row = VECTOR_ADD(&profile->ledger);
        *row = (struct ledger_row){.thread = thread,
                                   .team_size = 1,
                                   .nested_s = thread ? 0 : ELAPSED_S * (1 - SERIAL_SHARE)};
        row->time_s[thread ? STATE_IDLE : STATE_WORK] = ELAPSED_S * SERIAL_SHARE;
    }
    for (row_id site = 1; site <= maker->shape.regions; site++)
        add_region(maker, site);
}

static void add_snapshots(const struct maker *maker, row_id thread)
{
    for (int32_t snapshot = 0; snapshot < SNAPSHOTS; snapshot++) {
        double progress = fmod((snapshot + fraction(snapshot, 0)) * STEPS / SNAPSHOTS, 1);
        double parallel = (progress - SERIAL_SHARE) / (1 - SERIAL_SHARE) * maker->shape.regions;
        row_id site = parallel < 0 ? 0 : 1 + (row_id)parallel;
        bool working = site ? fmod(parallel, 1) < work_share(maker, thread, site) : thread == 0;
        uint8_t waiting = site ? STATE_IMBALANCE : STATE_IDLE;
        profile_add_snapshots(maker->profile, (struct snapshot_row){thread, snapshot, 1, site, 0,
                                                                    working ? STATE_WORK : waiting,
                                                                    SNAPSHOT_WHOLE, 0});
    }
}

static void add_sample(const struct maker *maker, const struct ledger_row *account,
                       enum thread_state state, row_id stack, int pieces)
{
    double weight = account->time_s[state] / pieces;
    if (weight <= 0)
        return;
    VECTOR_PUSH(&maker->profile->samples,
                (struct sample_row){.thread = account->thread,
                                    .stack = stack,
                                    .event = NO_ID,
                                    .state = state,
                                    .site = account->site,
                                    .labels = NO_ID,
                                    .held_site = NO_ID,
                                    .bucket = (int32_t)(fraction(stack, account->thread) * BUCKETS),
                                    .instance_s = account->site ? maker->region_s / STEPS : NAN,
                                    .complete = true,
                                    .count = GREATER(llround(weight * RATE_HZ), 1),
                                    .weight = weight,
                                    .idle_blame_s = state == STATE_WORK ? weight / 4 : 0});
}

// Two threads are seen in each stack.
static void add_samples(const struct maker *maker, const struct ledger_row *account)
{
    int regions = maker->shape.regions, groups = GREATER(maker->shape.threads / 2, 1);
    int stacks = (int)maker->profile->stacks.count;
    int first = account->site + account->thread % groups * regions, stride = groups * regions;
    int pieces = account->site && first < stacks ? (stacks - 1 - first) / stride + 1 : 0;
    for (int piece = 0; piece < pieces; piece++)
        add_sample(maker, account, STATE_WORK, first + piece * stride, pieces);
    for (enum thread_state state = pieces > 0; state < STATE_COUNT; state++)
        add_sample(maker, account, state, account->site, 1);
}

struct profile *synthetic_profile(struct synthetic_shape shape)
{
    struct maker maker = {profile_create(), shape, ELAPSED_S * (1 - SERIAL_SHARE) / shape.regions};
    add_run(&maker);
    add_code(&maker);
    add_ledger(&maker);
    for (row_id thread = 0; thread < shape.threads; thread++)
        add_snapshots(&maker, thread);
    VECTOR_EACH (account, &maker.profile->ledger)
        add_samples(&maker, account);
    profile_thin(maker.profile, thin_run_budget(maker.profile->threads.count));
    return maker.profile;
}
