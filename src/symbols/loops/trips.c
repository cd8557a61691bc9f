#include "symbols/loops/trips.h"

#include <math.h>

// A longer loop loses little to the peeled iterations.
enum { LONGEST_PEELED_PASSES = 64 };
enum { DEEPEST_ORIGIN = 4 };

// Whether the code between a block and its dominator computes data, as peeled iterations do.
static bool follows_iterations(const struct machine_code *code, int32_t id)
{
    const struct flow_graph *graph = &code->graph;
    const struct flow_block *join = &graph->blocks.items[id];
    for (int32_t rank = graph->blocks.items[join->dominator].rank + 1; rank < join->rank; rank++) {
        const struct flow_block *block = &graph->blocks.items[graph->order.items[rank]];
        for (int32_t at = block->first; at <= flow_last_of(block); at++) {
            const struct instruction *instruction = &code->instructions.items[at];
            bool computes =
                instruction->flops ||
                (instruction->effects.stores && !code->values->of_instruction[at].is_in_frame[0]);
            if (computes && flow_leads_to(graph, graph->order.items[rank], id))
                return true;
        }
    }
    return false;
}

// Compilers run the iterations that do not fill a pass before an unrolled loop, or after it. This
// replaces a counter's value after those that come first by the value that it had before them.
static struct formula before_peeled_iterations(struct machine_code *code, struct formula formula)
{
    struct values *values = code->values;
    SCOPED(free_pointer) value_id *holders = memory_zeroed(values->holder_count, sizeof *holders);
    struct formula result = formula;
    FORMULA_EACH (term, &formula) {
        struct atom atom = values->atoms.items[term->atom];
        int32_t dominator =
            atom.kind == ATOM_MERGED ? code->graph.blocks.items[atom.block].dominator : FLOW_NONE;
        if (dominator == FLOW_NONE || !follows_iterations(code, atom.block))
            continue;
        values_before(values, flow_last_of(&code->graph.blocks.items[dominator]), holders);
        struct formula earlier = values_formula(values, holders[atom.holder]);
        result = formula_add(result, formula_add(earlier, formula_of_atom(term->atom), -1),
                             term->factor);
    }
    return result;
}

struct formula course_start(const struct loop_course *course, struct formula formula)
{
    struct formula start = evolution_start(course->code, course->loop, formula);
    return course->unroll > 1 ? before_peeled_iterations(course->code, start) : start;
}

void loop_course_init(struct loop_course *course, struct machine_code *code, int32_t loop,
                      int32_t unroll)
{
    *course = (struct loop_course){.code = code, .loop = loop, .unroll = unroll};
    evolution_counters(code, loop, &course->counters);
    course->has_bound = evolution_bound(code, loop, &course->bound);
    course->first_tested =
        course->has_bound ? evolution_start(code, loop, course->bound.tested) : FORMULA_UNKNOWN;
    course->peeled_tested =
        course->has_bound ? course_start(course, course->bound.tested) : FORMULA_UNKNOWN;
}

void loop_course_deinit(struct loop_course *course)
{
    vector_deinit(&course->counters);
}

static double evaluate(struct solver *sample, struct formula formula)
{
    int64_t number;
    return solver_evaluate(sample, formula, &number) ? (double)number : NAN;
}

// The passes that do work, from one in which the bound's test sees `tested`.
static double passes_from(const struct loop_bound *bound, double tested, double step)
{
    double repeats = NAN;
    if (bound->ends_if == JUMP_IF_ZERO && fmod(tested, step) == 0)
        repeats = -tested / step;
    else if (step > 0 &&
             (bound->ends_if == JUMP_IF_NOT_NEGATIVE || bound->ends_if == JUMP_IF_POSITIVE))
        repeats = ceil(((bound->ends_if == JUMP_IF_POSITIVE) - tested) / step);
    else if (step < 0 &&
             (bound->ends_if == JUMP_IF_NOT_POSITIVE || bound->ends_if == JUMP_IF_NEGATIVE))
        repeats = ceil((-(bound->ends_if == JUMP_IF_NEGATIVE) - tested) / step);
    return repeats >= 0 ? repeats + !bound->is_tested_first : NAN;
}

// An unrolled loop's bound is its iteration count rounded down. This is how much larger the formula
// would be without the rounding.
static double lost_to_rounding(const struct loop_course *course, struct solver *sample,
                               struct formula formula)
{
    const struct values *values = course->code->values;
    double lost = 0;
    FORMULA_EACH (term, &formula) {
        const struct atom *atom = &values->atoms.items[term->atom];
        if (atom->kind != ATOM_QUOTIENT || ldexp(1, atom->bits) > course->unroll)
            continue;
        struct formula dividend = values_formula(values, atom->inputs[0]);
        double whole = evaluate(sample, dividend);
        double exact = ldexp(whole + lost_to_rounding(course, sample, dividend), -atom->bits);
        if (!isnan(exact))
            lost += (double)term->factor * (exact - floor(ldexp(whole, -atom->bits)));
    }
    return lost;
}

double course_passes(const struct loop_course *course, struct solver *sample)
{
    if (!course->has_bound)
        return NAN;
    double step = evaluate(sample, course->bound.step);
    double passes = passes_from(&course->bound, evaluate(sample, course->first_tested), step);
    if (course->bound.ends_if == JUMP_IF_ZERO &&
        !formula_is_zero(formula_add(course->first_tested, course->peeled_tested, -1))) {
        double whole =
            -evaluate(sample, course->peeled_tested) / step + !course->bound.is_tested_first;
        // The loop's own test, where it is known, shows whether that is plausible.
        double left = passes_from(&course->bound, evaluate(sample, course->bound.tested), step);
        if (whole >= fmax(left, 1) && whole < LONGEST_PEELED_PASSES && !(fabs(whole - passes) > 1))
            return whole;
    }
    double remainder = -lost_to_rounding(course, sample, course->first_tested) / step;
    return remainder > 0 && remainder < 1 ? passes + remainder : passes;
}

double course_passes_left(const struct loop_course *course, struct solver *sample)
{
    if (!course->has_bound)
        return NAN;
    return passes_from(&course->bound, evaluate(sample, course->bound.tested),
                       evaluate(sample, course->bound.step));
}

double course_passes_to_an_end(const struct loop_course *course, struct solver *sample)
{
    double left = course_passes_left(course, sample);
    if (!isnan(left))
        return left;
    VECTOR_EACH (counter, &course->counters) {
        struct formula start = evolution_start(course->code, course->loop, counter->value);
        double done = evaluate(sample, formula_add(counter->value, start, -1)) /
                      evaluate(sample, counter->step);
        if (done >= 0 && isfinite(done))
            return done + 1;
    }
    return NAN;
}

// What the loop leaves alone includes the counters of the loops around it, also in its callers.
static bool is_same_entry(const struct loop_course *course, struct solver *first,
                          struct solver *second)
{
    const struct values *values = course->code->values;
    int32_t header = course->code->graph.loops.items[course->loop].header;
    for (size_t holder = 0; holder < values->holder_count; holder++) {
        struct formula value = values_formula(values, values_at_entry(values, header)[holder]);
        const struct atom *atom =
            value.count == 1 ? &values->atoms.items[value.terms[0].atom] : NULL;
        int64_t before, after;
        if (!(atom && atom->kind == ATOM_CARRIED && atom->block == header) &&
            solver_evaluate(first, value, &before) && solver_evaluate(second, value, &after) &&
            before != after)
            return false;
    }
    return true;
}

double course_advance(const struct loop_course *course, struct solver *first, struct solver *second)
{
    if (!is_same_entry(course, first, second))
        return NAN;
    VECTOR_EACH (counter, &course->counters) {
        double moved = evaluate(second, counter->value) - evaluate(first, counter->value);
        double step = evaluate(first, counter->step);
        if (isnan(step))
            step = evaluate(second, counter->step);
        if (isfinite(moved / step))
            return moved / step;
    }
    return NAN;
}

void streams_locate(const struct loop_body *body, struct solver *sample, struct stream_place *ret)
{
    size_t count = body->streams.count;
    for (size_t at = 0; at < count; at++) {
        const struct access_stream *stream = &body->streams.items[at];
        ret[at].address = evaluate(sample, stream->address);
        ret[at].step = stream->motion == MOTION_STEADY ? evaluate(sample, stream->step) : NAN;
    }
    for (size_t at = 0; at < count; at++) {
        ret[at].lead = NAN;
        for (size_t other = 0; other < count; other++) {
            double lead = ret[other].address - ret[at].address;
            if (ret[other].step == ret[at].step && (lead > 0 || (lead == 0 && other < at)))
                ret[at].lead = fmin(ret[at].lead, lead);
        }
    }
}

// Adds the atoms that the formula is computed from, but not those of the addresses that it loads.
static void add_origins(const struct values *values, struct formula formula, int depth,
                        struct index *origins)
{
    FORMULA_EACH (term, &formula) {
        const struct atom *atom = &values->atoms.items[term->atom];
        index_add(origins, KEY(term->atom), NULL);
        if (atom->kind == ATOM_LOADED || atom->kind == ATOM_MERGED || depth == DEEPEST_ORIGIN)
            continue;
        for (int at = 0; at < (atom->kind == ATOM_CARRIED ? 1 : MOST_ATOM_INPUTS); at++)
            add_origins(values, values_formula(values, atom->inputs[at]), depth + 1, origins);
    }
}

// A branch that tests what the loop's bound is made of is taken to skip only an empty loop.
static bool is_guard(const struct loop_course *course, const struct flow_block *block)
{
    const struct values *values = course->code->values;
    SCOPED(index_deinit) struct index of_bound = {0}, of_test = {0};
    add_origins(values, course->first_tested, 0, &of_bound);
    add_origins(values, course->has_bound ? course->bound.tested : FORMULA_UNKNOWN, 0, &of_bound);
    add_origins(values, values_formula(values, values->of_instruction[flow_last_of(block)].tested),
                0, &of_test);
    VECTOR_EACH (key, &of_test.keys)
        if (index_find(&of_bound, key->bytes, key->size) != INDEX_ABSENT)
            return true;
    return false;
}

bool course_is_always_entered(const struct loop_course *course, const bool *copies)
{
    enum { LEADS_TO_COPY = 1, LEADS_TO_LOOP = 2 };
    const struct machine_code *code = course->code;
    const struct flow_graph *graph = &code->graph;
    int32_t outer = graph->loops.items[course->loop].outer;
    SCOPED(free_pointer) uint8_t *leads = memory_zeroed(graph->blocks.count, sizeof *leads);
    for (size_t rank = graph->order.count; rank-- > 0;) {
        int32_t id = graph->order.items[rank];
        const struct flow_block *block = &graph->blocks.items[id];
        if (!flow_loop_holds(graph, outer, id))
            continue;
        if (block->loop != outer && copies[block->loop]) {
            leads[id] = LEADS_TO_COPY | (block->loop == course->loop ? LEADS_TO_LOOP : 0);
            continue;
        }
        bool can_bypass = false;
        VECTOR_EACH (exit, &block->exits) {
            const struct flow_block *next = &graph->blocks.items[*exit];
            bool goes_back = next->rank <= block->rank;
            leads[id] |= goes_back ? 0 : leads[*exit];
            can_bypass |= (goes_back || !leads[*exit]) && flow_loop_holds(graph, outer, *exit) &&
                          (block->loop == outer || next->loop == outer) &&
                          !code->instructions.items[flow_last_of(next)].effects.traps;
        }
        if (leads[id] & LEADS_TO_LOOP && can_bypass && !is_guard(course, block))
            return false;
    }
    return true;
}
