#include "symbols/loops/evolution.h"

// Formulas nest without limit in code that hashes, say; addresses are far shallower.
enum { DEEPEST_FORMULA = 48, DEEPEST_START = 4 };
static const int64_t LARGEST_STEP = 1LL << 40;

struct loop_context {
    struct machine_code *code;
    struct values *values;
    int32_t loop;
    int depth;
};

static struct loop_context context_of(struct machine_code *code, int32_t loop)
{
    return (struct loop_context){code, machine_code_values(code), loop, 0};
}

static struct evolution moving(enum motion motion)
{
    return (struct evolution){motion, motion == MOTION_INVARIANT ? formula_of_constant(0)
                                                                 : FORMULA_UNKNOWN};
}

static struct evolution stepping(struct formula step)
{
    if (!formula_is_known(step))
        return moving(MOTION_UNKNOWN);
    return (struct evolution){formula_is_zero(step) ? MOTION_INVARIANT : MOTION_STEADY, step};
}

static struct evolution evolve(struct loop_context context, struct formula formula);

static struct evolution evolve_value(struct loop_context context, value_id value)
{
    return evolve(context, values_formula(context.values, value));
}

static bool is_carried_by(struct loop_context context, const struct atom *atom)
{
    return atom->kind == ATOM_CARRIED &&
           atom->block == context.code->graph.loops.items[context.loop].header;
}

static struct evolution evolve_carried(struct loop_context context, int64_t id, value_id repeated)
{
    struct formula next = values_formula(context.values, repeated);
    // It trails another value by one pass, or is computed from itself in some other way.
    if (formula_factor_of(&next, id) != 1)
        return evolve(context, next);
    struct formula step = formula_add(next, formula_of_atom(id), -1);
    enum motion motion = evolve(context, step).motion;
    return motion == MOTION_INVARIANT ? stepping(step) : moving(GREATER(motion, MOTION_UNKNOWN));
}

static bool stores_to(struct loop_context context, value_id address)
{
    const struct flow_graph *graph = &context.code->graph;
    VECTOR_EACH (id, &graph->loops.items[context.loop].blocks) {
        const struct flow_block *block = &graph->blocks.items[*id];
        for (int32_t at = block->first; at <= flow_last_of(block); at++)
            if (context.code->instructions.items[at].memory[0].writes &&
                context.values->of_instruction[at].addresses[0] == address)
                return true;
    }
    return false;
}

static struct evolution evolve_loaded(struct loop_context context, const struct atom *atom)
{
    if (evolve_value(context, atom->inputs[0]).motion != MOTION_INVARIANT)
        return moving(MOTION_IRREGULAR);
    bool is_fixed = evolve_value(context, atom->inputs[1]).motion == MOTION_INVARIANT ||
                    !stores_to(context, atom->inputs[0]);
    return moving(is_fixed ? MOTION_INVARIANT : MOTION_UNKNOWN);
}

static struct evolution evolve_product(struct loop_context context, const struct atom *atom)
{
    struct evolution sides[] = {evolve_value(context, atom->inputs[0]),
                                evolve_value(context, atom->inputs[1])};
    for (int side = 0; side < 2; side++)
        if (sides[side].motion == MOTION_INVARIANT && sides[!side].motion <= MOTION_STEADY)
            return stepping(values_product(context.values, sides[!side].step,
                                           values_formula(context.values, atom->inputs[side])));
    return moving(GREATER(MOTION_UNKNOWN, GREATER(sides[0].motion, sides[1].motion)));
}

static struct evolution evolve_computed(struct loop_context context, const struct atom *atom)
{
    enum motion motion = MOTION_INVARIANT;
    for (int at = 0; at < MOST_ATOM_INPUTS && atom->inputs[at] != NO_VALUE; at++) {
        enum motion of_input = evolve_value(context, atom->inputs[at]).motion;
        motion = GREATER(motion, of_input);
    }
    return moving(motion == MOTION_STEADY ? MOTION_UNKNOWN : motion);
}

// Whether some path makes the atom from data that the same pass has loaded. A counter that only
// some paths advance is not.
static bool takes_loaded_data(struct loop_context context, const struct atom *atom, int depth)
{
    for (int at = 0; depth > 0 && at < MOST_ATOM_INPUTS; at++) {
        struct formula input = values_formula(context.values, atom->inputs[at]);
        FORMULA_EACH (term, &input) {
            struct atom source = context.values->atoms.items[term->atom];
            bool is_outside = source.block != FLOW_NONE &&
                              !flow_loop_holds(&context.code->graph, context.loop, source.block);
            if (is_outside || source.kind == ATOM_CARRIED)
                continue;
            if (source.kind == ATOM_LOADED
                    ? evolve_loaded(context, &source).motion == MOTION_IRREGULAR
                    : takes_loaded_data(context, &source, depth - 1))
                return true;
        }
    }
    return false;
}

static struct evolution work_out_atom(struct loop_context context, int64_t id)
{
    struct atom atom = context.values->atoms.items[id];
    if (atom.block != FLOW_NONE && !flow_loop_holds(&context.code->graph, context.loop, atom.block))
        return moving(MOTION_INVARIANT);
    switch (atom.kind) {
    case ATOM_BIAS:
    case ATOM_THREAD_POINTER:
        return moving(MOTION_INVARIANT);
    case ATOM_MERGED: // At the loop's header, the paths that join are those that enter it.
        if (atom.block == context.code->graph.loops.items[context.loop].header)
            return moving(MOTION_INVARIANT);
        return moving(takes_loaded_data(context, &atom, DEEPEST_START) ? MOTION_IRREGULAR
                                                                       : MOTION_UNKNOWN);
    case ATOM_CARRIED:
        return is_carried_by(context, &atom) ? evolve_carried(context, id, atom.inputs[1])
                                             : moving(MOTION_UNKNOWN);
    case ATOM_LOADED:
        return evolve_loaded(context, &atom);
    case ATOM_PRODUCT:
        return evolve_product(context, &atom);
    case ATOM_QUOTIENT: {
        struct evolution dividend = evolve_value(context, atom.inputs[0]);
        return dividend.motion == MOTION_STEADY
                   ? stepping(formula_divide(dividend.step, (int64_t)1 << atom.bits))
                   : dividend;
    }
    case ATOM_COMPUTED:
        return evolve_computed(context, &atom);
    default:
        return moving(MOTION_IRREGULAR);
    }
}

static struct evolution evolve_atom(struct loop_context context, int64_t id)
{
    struct machine_code *code = context.code;
    int32_t known = KEYED_FIND(&code->motions, context.loop, id);
    if (known != INDEX_ABSENT) {
        struct atom_motion found = code->motions.items[known];
        return (struct evolution){found.motion, values_formula(context.values, found.step)};
    }
    if (++context.depth > DEEPEST_FORMULA)
        return moving(MOTION_UNKNOWN);
    // An atom that is met again while it is being worked out depends on itself, as a pointer that
    // runs through a list does.
    *KEYED_AT(&code->motions, context.loop, id) = (struct atom_motion){MOTION_IRREGULAR, NO_VALUE};
    struct evolution evolution = work_out_atom(context, id);
    *KEYED_AT(&code->motions, context.loop, id) =
        (struct atom_motion){evolution.motion, values_store(context.values, evolution.step)};
    return evolution;
}

static struct evolution evolve(struct loop_context context, struct formula formula)
{
    enum motion motion = formula_is_known(formula) ? MOTION_INVARIANT : MOTION_UNKNOWN;
    struct formula step = formula_of_constant(0);
    FORMULA_EACH (term, &formula) {
        struct evolution part = evolve_atom(context, term->atom);
        motion = GREATER(motion, part.motion);
        step = formula_add(step, part.step, term->factor);
    }
    return motion <= MOTION_STEADY ? stepping(step) : moving(motion);
}

struct evolution evolution_in(struct machine_code *code, int32_t loop, struct formula formula)
{
    return evolve(context_of(code, loop), formula);
}

static struct formula start_of(struct loop_context context, struct formula formula);

static struct formula start_of_atom(struct loop_context context, int64_t id)
{
    struct values *values = context.values;
    struct atom atom = values->atoms.items[id];
    struct formula first = values_formula(values, atom.inputs[0]);
    if (is_carried_by(context, &atom))
        return first;
    if (evolve_atom(context, id).motion == MOTION_INVARIANT)
        return formula_of_atom(id);
    if (++context.depth > DEEPEST_START)
        return FORMULA_UNKNOWN;
    if (atom.kind == ATOM_PRODUCT)
        return values_product(values, start_of(context, first),
                              start_of(context, values_formula(values, atom.inputs[1])));
    return atom.kind == ATOM_QUOTIENT ? values_quotient(values, start_of(context, first), atom.bits)
                                      : FORMULA_UNKNOWN;
}

static struct formula start_of(struct loop_context context, struct formula formula)
{
    struct formula start =
        formula_is_known(formula) ? formula_of_constant(formula.constant) : formula;
    FORMULA_EACH (term, &formula)
        start = formula_add(start, start_of_atom(context, term->atom), term->factor);
    return start;
}

struct formula evolution_start(struct machine_code *code, int32_t loop, struct formula formula)
{
    return start_of(context_of(code, loop), formula);
}

struct formula evolution_distance(struct machine_code *code, int32_t loop, struct formula a,
                                  struct formula b)
{
    struct formula distance = formula_add(a, b, -1);
    for (; loop != FLOW_NONE && distance.count > 0; loop = code->graph.loops.items[loop].outer) {
        struct formula start = evolution_start(code, loop, distance);
        if (evolution_in(code, loop, distance).motion != MOTION_INVARIANT ||
            !formula_is_known(start))
            break;
        distance = start;
    }
    return distance;
}

// Only a hash has a larger step, and it wraps around.
static bool can_count(struct evolution evolution)
{
    return evolution.motion == MOTION_STEADY && evolution.step.constant <= LARGEST_STEP &&
           evolution.step.constant >= -LARGEST_STEP;
}

void evolution_counters(struct machine_code *code, int32_t loop, loop_counters *ret)
{
    struct loop_context context = context_of(code, loop);
    const value_id *holders = values_at_entry(context.values, code->graph.loops.items[loop].header);
    for (int32_t holder = 0; (size_t)holder < context.values->holder_count; holder++) {
        struct formula value = values_formula(context.values, holders[holder]);
        struct evolution evolution = evolve(context, value);
        if (!can_count(evolution))
            continue;
        // A scratch register that merely ends each pass with a counter's value is not one.
        const struct formula_term *term = &value.terms[0];
        struct formula next =
            values_formula(context.values, context.values->atoms.items[term->atom].inputs[1]);
        if (formula_factor_of(&next, term->atom) == 1)
            VECTOR_PUSH(ret, (struct loop_counter){holder, value, evolution.step});
    }
}

static enum jump_condition opposite_of(enum jump_condition condition)
{
    // The conditions come in pairs of opposites.
    return condition == JUMP_IF_OTHER ? condition : ((condition - 1) ^ 1) + 1;
}

// Whether control leaves the loop from this block, other than to report a fatal error.
static bool leaves(const struct machine_code *code, int32_t loop, const struct flow_block *block)
{
    const struct flow_graph *graph = &code->graph;
    VECTOR_EACH (exit, &block->exits)
        if (!flow_loop_holds(graph, loop, *exit) &&
            !code->instructions.items[flow_last_of(&graph->blocks.items[*exit])].effects.traps)
            return true;
    return false;
}

bool evolution_bound(struct machine_code *code, int32_t loop, struct loop_bound *ret)
{
    struct loop_context context = context_of(code, loop);
    const struct flow_graph *graph = &code->graph;
    int32_t before = 0, all = 0;
    VECTOR_EACH (id, &graph->loops.items[loop].blocks) {
        const struct flow_block *block = &graph->blocks.items[*id];
        all += block->count;
        if (!leaves(code, loop, block))
            continue;
        int32_t jump = flow_last_of(block);
        enum jump_condition taken = code->instructions.items[jump].condition;
        struct formula tested =
            values_formula(context.values, context.values->of_instruction[jump].tested);
        struct evolution evolution = evolve(context, tested);
        if (!can_count(evolution) || taken == JUMP_IF_OTHER)
            return false;
        // Compilers copy the test to the ends of the body's branches.
        if (before && !formula_is_zero(formula_add(tested, ret->tested, -1)))
            return false;
        bool falls_out = !flow_loop_holds(graph, loop, block->exits.items[0]);
        *ret = (struct loop_bound){tested, evolution.step, falls_out ? opposite_of(taken) : taken,
                                   false};
        before = all;
    }
    ret->is_tested_first = 2 * before < all;
    return before > 0;
}
