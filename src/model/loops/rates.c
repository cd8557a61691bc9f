// Works out a loop's steps, trips and speed from the registers of its samples.
#include "model/loops/estimates.h"
#include "model/loops/survey.h"
#include "model/naming/rows.h"
#include "symbols/loops/trips.h"

#include <math.h>

enum {
    MOST_SOLVED = 128, // Single samples of one copy, and pairs likewise.
    FEWEST_PAIRS = 5,
    FEWEST_TIMED = 20, // Samples whose time is divided by a count of iterations,
    WELL_TIMED = 100,  // and those that make this a better figure than pairs give.
};

// Of the pairs that begin in a loop, this many must end in the same run of it. Where fewer do, they
// are its slowest runs.
static const double LEAST_STAYING = 0.4;
// A loop that is short against a pair goes backwards in half of them.
static const double MOST_BACKWARDS = 0.3;
static const double DOMINANT_SHARE = 0.8;
static const double LARGEST_ERROR = 0.1; // The standard error of a speed, as a part of it.
// A pair runs in the wake of an interrupt, with cold caches, and can take this much too long.
static const double MOST_PAIR_SLOWDOWN = 1.4;

static void solve(const struct loop_survey *survey, int32_t number, struct solver *ret)
{
    const struct register_sample *sample = &survey->samples.items[number];
    struct sample_point point = survey->points[number];
    solver_init(ret, survey->functions.items[point.function].code, point.position,
                sample->registers, sample->bias);
}

// Whether an item is among those that are taken, evenly spread, from a list of this length.
static bool is_taken(size_t at, size_t count)
{
    return count <= MOST_SOLVED || at * MOST_SOLVED / count != (at + 1) * MOST_SOLVED / count;
}

// A formula that the samples are asked for, such as a step.
struct sampled_formula {
    struct formula formula;
    measurements seen;
};

static double typical_value(struct sampled_formula *sampled)
{
    double value = formula_is_constant(sampled->formula) ? (double)sampled->formula.constant
                                                         : median_of(&sampled->seen);
    vector_deinit(&sampled->seen);
    return value;
}

static struct formula outer_step_of(const struct loop_course *course,
                                    const struct access_stream *stream)
{
    int32_t outer = course->code->graph.loops.items[course->loop].outer;
    if (outer == FLOW_NONE || stream->motion > MOTION_STEADY)
        return FORMULA_UNKNOWN;
    struct formula start = course_start(course, stream->address);
    return evolution_in(course->code, outer, start).step;
}

static void read_single_samples(const struct loop_survey *survey, struct loop_copy *copy,
                                const struct loop_course *course)
{
    struct copy_rates *rates = &copy->rates;
    size_t count = rates->body.streams.count;
    SCOPED(free_pointer) struct sampled_formula *steps = memory_zeroed(2 * count, sizeof *steps);
    for (size_t at = 0; at < count; at++) {
        steps[2 * at].formula = rates->body.streams.items[at].step;
        steps[2 * at + 1].formula = outer_step_of(course, &rates->body.streams.items[at]);
    }
    SCOPED(vector_deinit) measurements passes = {0}, distances = {0};
    SCOPED(free_pointer) measurements *leads = memory_zeroed(count, sizeof *leads);
    SCOPED(free_pointer) measurements *addresses = memory_zeroed(count, sizeof *addresses);
    SCOPED(free_pointer) thread_addresses *visits = memory_zeroed(count, sizeof *visits);
    SCOPED(free_pointer) struct stream_place *places = memory_zeroed(count, sizeof *places);
    VECTOR_EACH (number, &copy->register_samples) {
        if (!is_taken(number - copy->register_samples.items, copy->register_samples.count))
            continue;
        SCOPED(solver_deinit) struct solver solver;
        solve(survey, *number, &solver);
        add_if_known(&passes, course_passes(course, &solver));
        add_if_known(&distances, course_passes_to_an_end(course, &solver));
        int64_t step;
        for (size_t at = 0; at < 2 * count; at++)
            if (steps[at].formula.count > 0 && solver_evaluate(&solver, steps[at].formula, &step))
                VECTOR_PUSH(&steps[at].seen, (double)step);
        streams_locate(&rates->body, &solver, places);
        for (size_t at = 0; at < count; at++) {
            add_if_known(&leads[at], places[at].lead);
            add_if_known(&addresses[at], places[at].address);
            VECTOR_PUSH(&visits[at], (struct thread_address){survey->samples.items[*number].thread,
                                                             places[at].address});
        }
    }
    // A bound that is a constant needs no sample.
    if (!passes.count)
        add_if_known(&passes,
                     course_passes(course, &(struct solver){.values = course->code->values}));
    rates->has_even_passes = passes.count > 0;
    rates->passes =
        passes.count ? mean_passes(&passes) : estimate_passes(&distances, &rates->has_even_passes);
    // The shortest runs never enter an unrolled loop, and among such uneven ones they are many.
    if (course->unroll > 1 && has_far_longer_runs(&passes))
        rates->passes = NAN;
    VECTOR_EACH (seen, &passes) {
        rates->has_even_passes &= *seen <= MOST_EVEN_SPREAD * rates->passes;
        *seen = floor(*seen);
    }
    rates->whole_passes = passes.count ? mean_passes(&passes) : rates->passes;
    rates->steps = memory_zeroed(count, sizeof *rates->steps);
    for (size_t at = 0; at < count; at++) {
        rates->steps[at] = (struct stream_steps){
            typical_value(&steps[2 * at]), typical_value(&steps[2 * at + 1]), median_of(&leads[at]),
            estimate_span(&addresses[at]), estimate_range(&visits[at])};
        vector_deinit(&visits[at]);
        vector_deinit(&leads[at]);
        vector_deinit(&addresses[at]);
    }
}

// The mean of speeds in passes a second; NAN if they scatter too much for their number.
static double steady_speed(const measurements *speeds)
{
    double count = (double)speeds->count, sum = 0, squares = 0;
    VECTOR_EACH (speed, speeds)
        sum += *speed;
    VECTOR_EACH (speed, speeds)
        squares += pow(*speed - sum / count, 2);
    double error = sqrt(squares / (count - 1) / count);
    return count >= FEWEST_PAIRS && error < LARGEST_ERROR * sum / count ? sum / count : NAN;
}

// The inner loop that has nearly all of the copy's time; NULL if there is none.
static const struct loop_copy *dominant_inner_loop(const struct loop_survey *survey,
                                                   const struct loop_copy *copy)
{
    VECTOR_EACH (inner, &survey->copies)
        if (inner->outer == POSITION_IN(&survey->copies, copy) &&
            inner->total_s > DOMINANT_SHARE * copy->total_s)
            return inner;
    return NULL;
}

// The share of the inner loop's passes that are still to come at a sample; NAN if unknown.
static double share_left(const struct loop_course *inner, struct sample_point point,
                         struct solver *sample)
{
    if (!inner->has_bound || !flow_loop_holds(&inner->code->graph, inner->loop,
                                              inner->code->graph.block_of[point.position]))
        return NAN;
    return course_passes_left(inner, sample) / course_passes(inner, sample);
}

static void read_pairs(const struct loop_survey *survey, struct loop_copy *copy,
                       const struct loop_course *course)
{
    SCOPED(vector_deinit) flow_list firsts = {0};
    VECTOR_EACH (number, &copy->register_samples)
        if (survey->samples.items[*number].partner >= 0)
            VECTOR_PUSH(&firsts, *number);
    const struct flow_graph *graph = &course->code->graph;
    SCOPED(vector_deinit) measurements speeds = {0};
    const struct loop_copy *dominant = dominant_inner_loop(survey, copy);
    SCOPED(loop_course_deinit) struct loop_course inner = {0};
    if (dominant)
        loop_course_init(&inner, course->code, dominant->loop, 1);
    double tried = 0, backwards = 0;
    VECTOR_EACH (number, &firsts) {
        const struct register_sample *first = &survey->samples.items[*number];
        struct sample_point end = survey->points[first->partner];
        bool is_elsewhere = end.function != copy->function;
        // A pair that ends in a function that the loop calls says nothing either way.
        if (!is_taken(number - firsts.items, firsts.count) ||
            (is_elsewhere && copy->rates.body.first_call != FLOW_NONE))
            continue;
        tried++;
        if (is_elsewhere || !flow_loop_holds(graph, copy->loop, graph->block_of[end.position]))
            continue;
        SCOPED(solver_deinit) struct solver before = {0}, after = {0};
        solve(survey, *number, &before);
        solve(survey, first->partner, &after);
        double advance = course_advance(course, &before, &after);
        // Where a pass takes about as long as a pair, its count alone is too coarse.
        double part =
            share_left(&inner, survey->points[*number], &before) - share_left(&inner, end, &after);
        backwards += advance < 0;
        if (advance >= 0)
            add_if_known(&speeds, (advance + (fabs(part) <= 1 ? part : 0)) / first->pair_run_s);
    }
    double stayed = (double)speeds.count;
    if (stayed >= LEAST_STAYING * tried && backwards <= MOST_BACKWARDS * (stayed + backwards))
        copy->rates.pass_s = 1 / steady_speed(&speeds);
    copy->rates.pairs = isnan(copy->rates.pass_s) ? 0 : (int32_t)speeds.count;
}

// The ledger's count of the iterations of the OpenMP loop that this is; 0 if it has none.
static double counted_iterations(const struct loop_survey *survey, const struct loop_row *row)
{
    const struct profile *profile = survey->build->profile;
    const struct outline *outline = naming_outline(survey->build->naming, row->file);
    const struct directive *directive = outline_construct_around(outline, row->line);
    const struct source_loop *loop =
        directive ? outline_loop_after(outline, directive->lines.last) : NULL;
    if (!loop || loop->lines.first != row->line || directive_has(directive, "collapse"))
        return 0;
    double iterations = 0;
    VECTOR_EACH (entry, &profile->ledger) {
        const struct site_row *site = &profile->sites.items[entry->site];
        if (site->region == row->site && site->file == row->file &&
            line_range_has(directive->lines, site->line) && entry->iterations > 0)
            iterations += (double)entry->iterations;
    }
    return iterations;
}

// How often threads have called the function, if it is the region's own; else NAN.
static double counted_calls(const struct loop_survey *survey, const struct loop_copy *copy,
                            row_id region)
{
    const struct profile *profile = survey->build->profile;
    const struct site_row *site = &profile->sites.items[region];
    if (site->kind != SITE_REGION || site->location == NO_ID)
        return NAN;
    const struct location_row *body = &profile->locations.items[site->location];
    struct sample_point point =
        survey_point(survey, (struct naming_address){body->module, body->address});
    if (point.function != copy->function || point.position != 0)
        return NAN;
    double calls = 0;
    VECTOR_EACH (entry, &profile->ledger)
        if (entry->site == region)
            calls += entry->count < 0 ? NAN : (double)entry->count;
    return calls;
}

static bool are_copies(const struct surveyed_function *function, int32_t a, int32_t b)
{
    const struct flow_loop *loops = function->code->graph.loops.items;
    int32_t line = function->places[a].lines.first;
    return a == b ||
           (line && function->places[b].lines.first == line && loops[a].outer == loops[b].outer);
}

static double size_of(const struct flow_graph *graph, int32_t loop)
{
    double instructions = 0;
    VECTOR_EACH (block, &graph->loops.items[loop].blocks)
        instructions += graph->blocks.items[*block].count;
    return instructions;
}

// Where an outer loop is unrolled, like copies of its inner loop run one after another. This counts
// them, with the given one.
static int32_t copies_in_series(const struct surveyed_function *function, int32_t loop)
{
    const struct flow_graph *graph = &function->code->graph;
    int32_t count = 0, header = graph->loops.items[loop].header;
    for (int32_t other = 0; (size_t)other < graph->loops.count; other++) {
        int32_t others = graph->loops.items[other].header;
        count +=
            are_copies(function, loop, other) &&
            fabs(size_of(graph, other) / size_of(graph, loop) - 1) < 0.15 &&
            loop_vector_bits(function->code, other) == loop_vector_bits(function->code, loop) &&
            (flow_leads_to(graph, header, others) || flow_leads_to(graph, others, header));
    }
    return count;
}

static int32_t unroll_of_outer_loop(const struct loop_survey *survey, int32_t id)
{
    const struct loop_copy *heaviest = NULL;
    VECTOR_EACH (inner, &survey->copies)
        if (inner->outer == id && (!heaviest || inner->total_s > heaviest->total_s))
            heaviest = inner;
    if (!heaviest)
        return 1;
    // Copies in series also come from a loop between the two that is unrolled whole.
    const struct loop_row *row = &survey->joined.items[heaviest->joined].row;
    const struct outline *outline = naming_outline(survey->build->naming, row->file);
    const struct source_loop *inner = outline_loop_around(outline, row->line);
    const struct source_loop *outer = inner ? outline_outer_loop(outline, inner) : NULL;
    if (!outer ||
        outer->lines.first != survey->joined.items[survey->copies.items[id].joined].row.line)
        return 1;
    return copies_in_series(&survey->functions.items[heaviest->function], heaviest->loop);
}

// Whether a much smaller copy beside this one has run too.
static bool has_remainder_loop(const struct loop_survey *survey, const struct loop_copy *copy)
{
    const struct flow_graph *graph = &survey_code(survey, copy)->graph;
    VECTOR_EACH (other, &survey->copies)
        if (other != copy && other->joined == copy->joined && other->outer == copy->outer &&
            2 * size_of(graph, other->loop) <= size_of(graph, copy->loop) + 4)
            return true;
    return false;
}

// Where the samples show only whole passes of an unrolled loop, but its remainder has run too, that
// is taken to do half of one.
static void add_remainder(const struct loop_survey *survey, struct loop_copy *copy)
{
    struct copy_rates *rates = &copy->rates;
    double unroll = rates->body.unroll;
    if (unroll > 1 && rates->passes == rates->whole_passes && has_remainder_loop(survey, copy))
        rates->passes += (unroll - 1) / 2 / unroll;
}

// How often the loop, or a copy that stands in for it, has been entered; NAN if unknown.
static double count_entries(const struct loop_survey *survey, const struct loop_copy *copy,
                            const struct loop_course *course)
{
    const struct surveyed_function *function = &survey->functions.items[copy->function];
    const struct flow_graph *graph = &function->code->graph;
    SCOPED(free_pointer) bool *copies = memory_zeroed(graph->loops.count, sizeof *copies);
    for (int32_t loop = 0; (size_t)loop < graph->loops.count; loop++) {
        int32_t outer = graph->loops.items[loop].outer;
        copies[loop] =
            are_copies(function, copy->loop, loop) || (outer != FLOW_NONE && copies[outer]);
    }
    if (!course_is_always_entered(course, copies))
        return NAN;
    if (copy->outer == NO_ID)
        return counted_calls(survey, copy, survey->joined.items[copy->joined].row.site) *
               copies_in_series(function, copy->loop);
    const struct loop_copy *outer = &survey->copies.items[copy->outer];
    return outer->total_s / outer->rates.pass_s * copies_in_series(function, copy->loop);
}

// The time of the iterations that are peeled off, which are straight code in the loop around it.
static double peeled_s(const struct loop_survey *survey, const struct loop_copy *copy)
{
    if (copy->outer == NO_ID || copy->rates.body.unroll < 2)
        return 0;
    const struct loop_copy *outer = &survey->copies.items[copy->outer];
    const struct loop_row *row = &survey->joined.items[copy->joined].row;
    const struct build *build = survey->build;
    double all_s = 0, in_lines_s = 0;
    VECTOR_EACH (number, &outer->register_samples) {
        const struct register_sample *sample = &survey->samples.items[*number];
        all_s += sample->weight_s;
        if (outer->joined == copy->joined ||
            flow_loop_at(&survey_code(survey, copy)->graph, survey->points[*number].position) !=
                outer->loop)
            continue;
        int32_t line =
            loop_line_of(build->naming, row, build_address(build, sample->process, sample->code));
        in_lines_s += line_range_has((struct line_range){row->line, row->last_line}, line)
                          ? sample->weight_s
                          : 0;
    }
    return all_s > 0 ? outer->total_s * in_lines_s / all_s : 0;
}

// Takes a time that rests on counts, unless pairs know better. If they are slower than an interrupt
// explains, the counts include runs that no sample has seen.
static void offer_pass_time(struct copy_rates *rates, double pass_s, bool is_firm, int32_t pairs)
{
    if (isnan(rates->pass_s) || (is_firm && rates->pass_s < MOST_PAIR_SLOWDOWN * pass_s &&
                                 rates->pass_s > (1 - 2 * LARGEST_ERROR) * pass_s)) {
        rates->pass_s = pass_s;
        rates->pairs = pairs;
    }
}

// A loop's time is its entries, times its passes, times the time of one. So either of the last two
// gives the other: a loop may be too short for pairs, or keep its bound where no sample shows it.
static void apply_counts(struct loop_survey *survey, struct loop_copy *copy,
                         const struct loop_course *course)
{
    struct copy_rates *rates = &copy->rates;
    double total_s = 0, samples = 0;
    VECTOR_EACH (other, &survey->copies)
        if (other->joined == copy->joined && other->outer == copy->outer) {
            total_s += other->total_s;
            samples += (double)other->total_samples;
        }
    if (samples < FEWEST_TIMED)
        return;
    const struct loop_row *row = &survey->joined.items[copy->joined].row;
    // Around an OpenMP loop, only the loop that calls for its chunks can have the same lines.
    const struct loop_copy *outer =
        copy->outer == NO_ID ? NULL : &survey->copies.items[copy->outer];
    bool is_nested =
        outer && outer->joined == copy->joined && outer->rates.body.first_call == FLOW_NONE;
    double iterations = is_nested || !course->unroll ? 0 : counted_iterations(survey, row);
    if (iterations > 0)
        offer_pass_time(rates, row->total_s / iterations * course->unroll, samples >= WELL_TIMED,
                        0);
    double straight_s = peeled_s(survey, copy);
    double entry_s = (total_s + straight_s) / count_entries(survey, copy, course);
    if (!isfinite(entry_s))
        return;
    if (isnan(rates->passes) && course->has_bound) {
        rates->passes = entry_s / rates->pass_s;
    } else if (iterations == 0 && rates->passes > 0) {
        // Outside any other loop, the time of a remainder that is no loop is not known.
        bool has_rest = has_remainder_loop(survey, copy) || straight_s > 0;
        int32_t pairs = outer ? outer->rates.pairs : 0;
        offer_pass_time(rates, entry_s / (has_rest ? rates->passes : rates->whole_passes),
                        samples >= WELL_TIMED && rates->has_even_passes && pairs == 0, pairs);
    }
}

const struct copy_rates *survey_measure(struct loop_survey *survey, int32_t id)
{
    struct loop_copy *copy = &survey->copies.items[id];
    if (copy->rates.is_measured)
        return &copy->rates;
    if (copy->outer != NO_ID)
        survey_measure(survey, copy->outer);
    const struct surveyed_function *function = &survey->functions.items[copy->function];
    copy->rates = (struct copy_rates){.is_measured = true, .pass_s = NAN};
    loop_body_init(&copy->rates.body, binary_of(survey->build->naming, function->module),
                   function->code, copy->loop);
    copy->rates.body.unroll *= unroll_of_outer_loop(survey, id);
    SCOPED(loop_course_deinit) struct loop_course course;
    loop_course_init(&course, function->code, copy->loop, copy->rates.body.unroll);
    read_single_samples(survey, copy, &course);
    read_pairs(survey, copy, &course);
    add_remainder(survey, copy);
    apply_counts(survey, copy, &course);
    return &copy->rates;
}
