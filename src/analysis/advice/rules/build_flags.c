// Hot code that was built without optimisation, for narrow vectors, or without OpenMP. Each is one
// finding for the whole program, at the place where it costs most.
#include "analysis/advice/loop_advice.h"

#include "analysis/advice/sampled_loss.h"
#include "base/text.h"

// Optimised code commonly takes a quarter of the time.
static const double OPTIMISED_SAVES = 0.75;

static bool is_unoptimised(const struct advisor *advisor, const struct weight *weight,
                           const void *context __attribute__((unused)))
{
    const struct profile *profile = advisor->query->profile;
    if (!weight_is_work(weight) || sample_work_part(profile, weight->sample) != PART_COMPUTING)
        return false;
    const struct frame_row *leaf =
        frame_at(profile, profile->stacks.items[weight->sample->stack].location);
    return profile->functions.items[leaf->function].is_unoptimised;
}

// This claims no samples, since serial code and imbalance remain in an optimised build.
static void advise_on_unoptimised(struct advisor *advisor)
{
    SCOPED(sampled_loss_deinit)
    struct sampled_loss loss = {.advisor = advisor, .measure = MEASURE_CPU, .test = is_unoptimised};
    if (!sampled_loss_measure(&loss))
        return;
    advisor_report(
        advisor, loss.place, NULL,
        (struct finding){.kind = FINDING_BUILD_FLAGS,
                         .cause = "unoptimised",
                         .headline = "Hot code was built without optimisation.",
                         .evidence = sampled_loss_describe(&loss, "Code built with -O0"),
                         .remedy = "Build with -O2 or -O3, keep -g, and record again. With CMake, "
                                   "set CMAKE_BUILD_TYPE to RelWithDebInfo.",
                         .setting = "-O2",
                         .gain_s = OPTIMISED_SAVES * loss.hot.total_s});
}

// The compiler may also choose narrow vectors when it could use wide ones, and is then often right.
static bool is_held_to_narrow_vectors(const struct hot_loop *loop)
{
    const struct loop_row *row = loop->row;
    bool gains = (loop->limit == LIMIT_COMPUTE && !isnan(loop_stall_share(loop))) ||
                 loop->limit == LIMIT_DIVISION;
    return gains && row->vector_bits == 128 && row->allowed_vector_bits == 128 &&
           loop->roofs.vector_bits > 128;
}

static void advise_on_narrow_vectors(struct advisor *advisor)
{
    const struct hot_loop *heaviest = NULL;
    struct source_location place, other;
    double gain_s = 0, share = 0;
    VECTOR_EACH (loop, &advisor->loops.rows) {
        if (!is_held_to_narrow_vectors(loop) ||
            !loop_place_in_user_code(advisor, loop, heaviest ? &other : &place))
            continue;
        heaviest = heaviest ? heaviest : loop;
        // Compilers seldom go beyond 256 bits unless they are told to.
        gain_s += loop->wall_s * fmin(0.5, loop_headroom(loop));
        share += loop->share;
    }
    if (!heaviest)
        return;
    advisor_report(
        advisor, place, NULL,
        (struct finding){
            .kind = FINDING_BUILD_FLAGS,
            .cause = "narrow_vectors",
            .headline = "Hot loops were built for narrower vectors than this processor has.",
            .evidence = pool_format(advisor->pool,
                                    "Loops with %s of the CPU time use 128-bit vectors and are not "
                                    "held up by memory. The processor has %d bits.",
                                    SHARE_TEXT(share), heaviest->roofs.vector_bits),
            .remedy = "Build with -march=native, on the kind of machine that runs the program. It "
                      "may then not start on older ones, and fused multiply-adds change the "
                      "rounding unless you add -ffp-contract=off.",
            .setting = "-march=native",
            .gain_s = gain_s,
            .is_tentative = true});
}

static bool file_ran_openmp(const struct profile *profile, row_id file)
{
    VECTOR_EACH (site, &profile->sites)
        if (site->file == file && site->level > 0)
            return true;
    return false;
}

// The outline sees both arms of an #if, so a directive right after one may have been left out on
// purpose.
static bool is_switched_off(struct advisor *advisor, row_id file, const struct directive *directive)
{
    const char *before = source_text(&advisor->source, file, directive->lines.first - 1);
    return (text_starts_with(before, "#if") || text_starts_with(before, "#el")) &&
           !strstr(before, "_OPENMP");
}

// The parallel directive around a loop that ran outside any region; NULL if there is none.
static const struct directive *find_ignored_directive(struct advisor *advisor,
                                                      const struct hot_loop *loop)
{
    const struct profile *profile = advisor->query->profile;
    const struct loop_row *row = loop->row;
    if (profile->sites.items[row->site].level > 0 || loop_was_built_with(loop, "-fopenmp") ||
        file_ran_openmp(profile, row->file))
        return NULL;
    const struct outline *outline = source_outline(&advisor->source, row->file);
    VECTOR_EACH (directive, &outline->directives)
        if (directive->is_parallel && line_range_has(directive->block, row->line) &&
            !is_switched_off(advisor, row->file, directive))
            return directive;
    return NULL;
}

// Whether the loop around this one is inside the directive too, and so has its time already.
static bool is_inner(const struct profile *profile, const struct loop_row *row,
                     const struct directive *directive)
{
    const struct loop_row *outer = row->outer == NO_ID ? NULL : &profile->loops.items[row->outer];
    return outer && outer->file == row->file && line_range_has(directive->block, outer->line);
}

static void advise_on_missing_openmp(struct advisor *advisor)
{
    const struct profile *profile = advisor->query->profile;
    struct source_location place = {0};
    double serial_s = 0, most_s = 0, cpus = advisor->costs.cpus;
    VECTOR_EACH (loop, &advisor->loops.rows) {
        const struct directive *directive = find_ignored_directive(advisor, loop);
        if (!directive || is_inner(profile, loop->row, directive))
            continue;
        serial_s += loop->total_s / GREATER(advisor->query->rank_count, 1);
        if (loop->total_s > most_s)
            place = source_location_at(profile, advisor->pool, loop->place.function,
                                       loop->row->file, directive->lines.first);
        most_s = fmax(most_s, loop->total_s);
    }
    if (!(most_s > 0))
        return;
    advisor->claims.serial_s += serial_s;
    advisor_report(
        advisor, place, NULL,
        (struct finding){
            .kind = FINDING_BUILD_FLAGS,
            .cause = "no_openmp",
            .headline = "This file was built without OpenMP, so its directives do nothing.",
            .evidence = pool_format(advisor->pool,
                                    "Loops under parallel directives ran for %s on one thread of "
                                    "%s CPUs, and no region of the file was opened.",
                                    SECONDS_TEXT(serial_s), NUMBER_TEXT(cpus)),
            .remedy = "Compile the file with -fopenmp, and link with it. Then compare the results, "
                      "since these loops have not run in parallel here.",
            .setting = "-fopenmp",
            .gain_s = serial_s * (1 - 1 / cpus)});
}

void advise_on_build_flags(struct advisor *advisor)
{
    advise_on_unoptimised(advisor);
    advise_on_narrow_vectors(advisor);
    advise_on_missing_openmp(advisor);
}
