#include "analysis/loops/hot_loops.h"

#include "analysis/advice/source.h"
#include "analysis/loops/limits.h"
#include "analysis/loops/loop_samples.h"
#include "base/keyed.h"
#include "profile/loop_teams.h"

#include <math.h>
#include <string.h>

// Data that nearly fill a cache are partly evicted by all else.
static const double USABLE_CAPACITY = 0.8;

// The run's wall time for each second of a thread at this site.
static double wall_weight(const struct query *query, row_id site, int threads)
{
    const struct site_row *sites = query->profile->sites.items;
    row_id region = sites[site].region;
    double weight = sites[region].level == 1 ? query->processes.region_weights[region]
                                             : query_role(query, sites[site].process)->weight;
    return (weight > 0 ? weight : 1) / threads / GREATER(query->rank_count, 1);
}

static void find_accesses(struct hot_loop *loop, const struct profile *profile)
{
    row_id id = POSITION_IN(&profile->loops, loop->row);
    VECTOR_EACH (access, &profile->loop_accesses) {
        if (access->loop == id && loop->access_count++ == 0)
            loop->accesses = access;
        else if (access->loop != id && loop->access_count)
            return;
    }
}

// The last rank to end on a node measures the roofs of all that were there.
static row_id run_with_roofs(const struct profile *profile, row_id own, int threads)
{
    const struct run_row *runs = profile->runs.items;
    row_id found = own;
    VECTOR_EACH (roof, &profile->roofs) {
        if (roof->threads != threads || isnan(roof->per_s))
            continue;
        if (roof->run == own)
            return own;
        if (*runs[own].job && strcmp(runs[roof->run].job, runs[own].job) == 0 &&
            strcmp(runs[roof->run].host, runs[own].host) == 0)
            found = roof->run;
    }
    return found;
}

static struct loop_roofs find_roofs(const struct hot_loop *loop, const struct profile *profile)
{
    row_id run = profile->processes.items[profile->sites.items[loop->row->site].process].run;
    run = run_with_roofs(profile, run, loop->threads);
    struct loop_roofs roofs = {.level = ROOF_KIND_COUNT, .flops_per_s = NAN};
    for (int level = 0; level <= ROOF_MEMORY; level++)
        roofs.bytes_per_s[level] = NAN;
    VECTOR_EACH (roof, &profile->roofs) {
        if (roof->run != run)
            continue;
        roofs.vector_bits = roof->vector_bits;
        if (roof->threads != loop->threads)
            continue;
        if (roof->kind == ROOF_ARITHMETIC) {
            roofs.flops_per_s = roof->per_s * (loop->row->element_bytes == sizeof(float) ? 2 : 1);
            continue;
        }
        roofs.bytes_per_s[roof->kind] = roof->per_s;
        double room = roof->kind == ROOF_MEMORY ? INFINITY : USABLE_CAPACITY * roof->capacity_bytes;
        if (loop->footprint_bytes <= room && roof->kind < (int32_t)roofs.level)
            roofs.level = roof->kind;
        else if (loop->footprint_bytes > room)
            roofs.nearer_bytes = fmax(roofs.nearer_bytes, room);
    }
    return roofs;
}

// What the team passes through between the two uses of an element.
static double reuse_window_bytes(const struct hot_loop *loop, const struct loop_access_row *access)
{
    double bytes = 0;
    for (size_t at = 0; at < loop->access_count; at++)
        if (loop->accesses[at].pattern == ACCESS_STRIDED)
            bytes += fmin(access->reuse_bytes, loop->accesses[at].footprint_bytes);
    return bytes * loop->threads;
}

static double traffic_per_s(const struct hot_loop *loop)
{
    if (loop->roofs.level == ROOF_L1)
        return loop->bytes_per_s;
    // An iteration is unknown only if all streams are contiguous.
    if (isnan(loop->row->bytes))
        return loop->bytes_per_s;
    double bytes = loop->row->line_bytes;
    for (size_t at = 0; at < loop->access_count; at++) {
        const struct loop_access_row *access = &loop->accesses[at];
        // Each run of the loop finds the same small array in a nearer cache.
        if (access->outer_stride_bytes == 0 &&
            2 * access->footprint_bytes * loop->threads < loop->roofs.nearer_bytes)
            bytes -=
                (access->reads + access->writes) * fmin(fabs(access->stride_bytes), LINE_BYTES);
        else if (access->writes && !access->reads)
            bytes += access->bytes;
        else if (access->reuse_bytes > 0 &&
                 reuse_window_bytes(loop, access) > loop->roofs.nearer_bytes)
            bytes += fabs(access->stride_bytes);
    }
    return loop->row->bytes > 0 ? loop->bytes_per_s * fmax(bytes, 0) / loop->row->bytes : NAN;
}

static void describe(struct hot_loop *loop, struct query *query, const struct loop_samples *samples)
{
    const struct profile *profile = query->profile;
    const struct loop_row *row = loop->row;
    loop->place = source_location_at(
        profile, &query->pool, profile->functions.items[row->function].name, row->file, row->line);
    if (row->line == 0)
        loop->place = source_location_of_frame(
            profile, &query->pool, profile->locations.items[row->location].frame, row->location);
    find_accesses(loop, profile);
    loop->bytes_per_s = row->bytes_per_s * loop->threads;
    loop->flops_per_s = row->flops_per_s * loop->threads;
    loop->footprint_bytes = row->footprint_bytes * loop->threads;
    loop->roofs = find_roofs(loop, profile);
    loop->traffic_per_s = traffic_per_s(loop);
    for (int part = 0; part < WORK_PART_COUNT; part++)
        loop->part_shares[part] = samples->part_shares[part];
    loop->instructions_per_cycle = samples->instructions_per_cycle;
    loop_find_limit(loop, profile, &query->pool);
}

static int by_own_time(const void *left, const void *right)
{
    const struct hot_loop *a = left, *b = right;
    return a->own_s != b->own_s ? ORDER(b->own_s, a->own_s) : ORDER(a->row, b->row);
}

static double own_s_of(const struct loop_row *row)
{
    return row->self_s + row->math_call_s;
}

void hot_loops_init(struct hot_loops *loops, struct query *query)
{
    const struct profile *profile = query->profile;
    *loops = (struct hot_loops){.estimated = query->estimated};
    if (!profile->loops.count)
        return;
    SCOPED(free_pointer) struct loop_samples *samples = loop_samples_find(query);
    SCOPED(free_pointer) int32_t *threads = loop_team_sizes(profile);
    SCOPED(index_deinit) struct index places = {0};
    VECTOR_EACH (row, &profile->loops) {
        double kept = samples[POSITION_IN(&profile->loops, row)].kept_share;
        if (!(kept > 0))
            continue;
        // Loops that begin on one line differ in being innermost, and those without a line differ
        // in their address.
        struct hot_loop *loop = UPSERT(&places, &loops->rows,
                                       KEY(row->function, row->file, row->line, row->is_innermost,
                                           row->line ? 0 : row->location));
        if (!loop->row || own_s_of(row) > own_s_of(loop->row)) {
            loop->row = row;
            loop->threads = threads[row->site];
        }
        loop->self_s += kept * row->self_s;
        loop->total_s += kept * row->total_s;
        loop->own_s += kept * own_s_of(row);
        loop->samples += kept * (double)row->samples;
        loop->wall_s += kept * own_s_of(row) * wall_weight(query, row->site, threads[row->site]);
    }
    double cpu_s = query_weights_by(query, MEASURE_CPU)->whole.value;
    VECTOR_EACH (loop, &loops->rows) {
        loop->share = cpu_s > 0 ? fmin(loop->own_s / cpu_s, 1) : NAN;
        describe(loop, query, &samples[POSITION_IN(&profile->loops, loop->row)]);
    }
    VECTOR_SORT(&loops->rows, by_own_time);
}

void hot_loops_deinit(struct hot_loops *loops)
{
    vector_deinit(&loops->rows);
}
