#include "outside/reading/reading.h"

#include "protocol/stack_roots.h"

enum { NO_CALLBACK = -1 };

// A stay in the runtime: from the frame that entered it, through the library functions that it
// uses, to the innermost frame or to where it calls the program back.
struct runtime_visit {
    int outer, inner; // Positions of the runtime's frames.
    int callback;     // Of the frame that it called.
};

struct stack_reader {
    struct code_reader *code;
    struct stack_view stack;
};

static struct frame_facts frame_at(const struct stack_reader *reader, int at)
{
    return code_frame(reader->code, reader->stack.frames[at]);
}

// Nothing is known of a call beyond either end of the stack.
static struct call_facts call_at(const struct stack_reader *reader, int at)
{
    if (at <= 0 || at >= (int)reader->stack.count)
        return (struct call_facts){0};
    return *code_call(reader->code, reader->stack.frames[at]);
}

// Pthreads and MPI use function pointers of their own.
static bool is_foreign(struct meaning meaning)
{
    return site_is_in_libc(meaning.site) || meaning.site == SITE_MPI;
}

static bool calls_program(const struct stack_reader *reader, const struct runtime_visit *visit,
                          int at)
{
    struct frame_facts facts = frame_at(reader, at);
    return facts.outlined || facts.meaning.role == FUNCTION_OF_PROGRAM ||
           (visit->inner == at + 1 && !is_foreign(frame_at(reader, visit->inner).meaning) &&
            call_at(reader, visit->inner).by_pointer);
}

// Finds the outermost visit from position `from` inward.
static bool next_visit(const struct stack_reader *reader, int from, struct runtime_visit *visit)
{
    while (from >= 0 && !frame_at(reader, from).in_runtime)
        from--;
    *visit = (struct runtime_visit){from, from, NO_CALLBACK};
    for (int at = from - 1; at >= 0 && visit->callback == NO_CALLBACK; at--) {
        if (frame_at(reader, at).in_runtime)
            visit->inner = at;
        else if (calls_program(reader, visit, at))
            visit->callback = at;
    }
    return from >= 0;
}

static struct meaning entry_of(const struct stack_reader *reader, const struct runtime_visit *visit)
{
    struct meaning own = frame_at(reader, visit->outer).meaning;
    struct meaning called = call_at(reader, visit->outer + 1).callee;
    return meaning_is_definite(called) && own.role != FUNCTION_FORKS ? called : own;
}

// By the innermost function whose name tells one.
static bool find_named_state(const struct stack_reader *reader, const struct runtime_visit *visit,
                             struct meaning *ret)
{
    for (int at = visit->inner; at <= visit->outer; at++) {
        *ret = frame_at(reader, at).meaning;
        if (ret->role == FUNCTION_WITH_STATE && !is_foreign(*ret))
            return true;
    }
    return false;
}

// libgomp's thread function and its fork call the body by pointer, and the closing barrier next.
// A body may also have ended in a jump to a barrier.
static bool is_at_end_of_body(const struct stack_reader *reader, const struct runtime_visit *visit)
{
    struct call_facts call = call_at(reader, visit->outer);
    return call.by_pointer || call.after_by_pointer;
}

static enum thread_state state_in_fork(const struct stack_reader *reader,
                                       const struct runtime_visit *visit)
{
    struct meaning named;
    if (find_named_state(reader, visit, &named))
        return named.state;
    struct frame_facts outer = frame_at(reader, visit->outer);
    if (outer.meaning.role != FUNCTION_FORKS)
        return STATE_IMBALANCE; // The fork has jumped to the region's end.
    if (outer.in_libgomp)
        return is_at_end_of_body(reader, visit) ? STATE_IMBALANCE : STATE_CREATION;
    // libomp's own fork has a name, and all that follows it is the join.
    return visit->inner == visit->outer ? STATE_OTHER : STATE_IMBALANCE;
}

// GCC's names do not tell a task from a region's body, but libgomp calls only the body straight
// from its outermost function.
static bool calls_region_body(const struct stack_reader *reader, const struct runtime_visit *visit)
{
    struct frame_facts runtime = frame_at(reader, visit->outer);
    bool may_be_task = runtime.in_libgomp && visit->inner != visit->outer;
    return !runtime.is_openmp || (frame_at(reader, visit->callback).is_region_body && !may_be_task);
}

// The instructions may not show that a call forks, or which body it passes. The frames that are
// seen running under that call then supply both.
static void learn_from_body(const struct stack_reader *reader, const struct runtime_visit *visit,
                            const struct stack_reading *reading)
{
    struct meaning fork = frame_at(reader, visit->outer).meaning;
    if (fork.role != FUNCTION_FORKS || !reading->fork)
        return;
    struct call_facts *call = code_call(reader->code, reading->fork);
    call->callee = fork;
    if (!call->body_is_certain && calls_region_body(reader, visit))
        call->body = frame_at(reader, visit->callback).function;
}

static void read_fork(const struct stack_reader *reader, const struct runtime_visit *visit,
                      struct stack_reading *reading)
{
    reading->where = WHERE_OPENER;
    reading->fork_depth = visit->outer;
    if (visit->outer + 1 < (int)reader->stack.count)
        reading->fork = reader->stack.frames[visit->outer + 1];
    if (frame_at(reader, visit->outer).in_libgomp)
        reading->team_rule = TEAM_WHOLE_POOL_OR_NONE;
    else if (call_at(reader, visit->outer + 1).limits_team)
        reading->team_rule = TEAM_AS_SEEN;
    if (visit->callback == NO_CALLBACK)
        reading->state = state_in_fork(reader, visit);
    else
        learn_from_body(reader, visit, reading);
}

static void read_pool(const struct stack_reader *reader, const struct runtime_visit *visit,
                      struct stack_reading *reading)
{
    reading->where = WHERE_MEMBER;
    struct meaning named;
    if (visit->callback != NO_CALLBACK)
        return;
    if (find_named_state(reader, visit, &named) && named.state != STATE_IDLE) {
        reading->state = named.state;
    } else if (frame_at(reader, visit->outer).in_libgomp && is_at_end_of_body(reader, visit)) {
        reading->state = STATE_IMBALANCE;
    } else {
        reading->where = WHERE_POOL;
        reading->state = STATE_IDLE;
    }
}

static void read_entry(const struct stack_reader *reader, const struct runtime_visit *visit,
                       struct meaning entry, struct stack_reading *reading)
{
    struct meaning named;
    // A user's runtime map may give an inner function a state of its own. For libgomp and libomp,
    // the entry point alone decides.
    bool is_mapped = !frame_at(reader, visit->outer).is_openmp && !is_foreign(entry);
    if ((is_mapped || entry.role != FUNCTION_WITH_STATE) && find_named_state(reader, visit, &named))
        entry = named;
    reading->state = entry.role == FUNCTION_WITH_STATE ? entry.state : STATE_OTHER;
    if (reading->state == STATE_IDLE)
        reading->where = WHERE_POOL;
    if (entry.role != FUNCTION_WITH_STATE || visit->outer + 1 == (int)reader->stack.count)
        return;
    reading->site = entry.site;
    reading->call = reader->stack.frames[visit->outer + 1];
    if (entry.site == SITE_MPI)
        reading->label = call_at(reader, visit->outer + 1).callee_name;
}

static bool starts_worker(const struct stack_reader *reader, const struct runtime_visit *visit)
{
    const struct stack_view *stack = &reader->stack;
    return stack->complete && !stack->of_first_thread &&
           frame_is_thread_function(stack->count - 1 - (size_t)visit->outer) &&
           !is_foreign(frame_at(reader, visit->outer).meaning);
}

static void note_body(const struct stack_reader *reader, const struct runtime_visit *visit,
                      struct stack_reading *reading)
{
    struct frame_facts caller = frame_at(reader, visit->inner);
    bool is_direct = !caller.is_openmp || (caller.in_libgomp && visit->inner == visit->outer);
    reading->body = frame_at(reader, visit->callback).function;
    reading->body_is_regions = calls_region_body(reader, visit);
    reading->body_caller = is_direct ? 0 : caller.function;
}

struct stack_reading reading_of(struct code_reader *code, struct stack_view stack)
{
    const struct stack_reader reader = {code, stack};
    struct stack_reading reading = {.where = stack.complete ? WHERE_OUTSIDE : WHERE_UNKNOWN};
    struct runtime_visit visit = {.callback = (int)stack.count - 1};
    while (next_visit(&reader, visit.callback, &visit)) {
        struct meaning entry = entry_of(&reader, &visit);
        bool is_inside = reading.where == WHERE_OPENER || reading.where == WHERE_MEMBER;
        reading.in_runtime |= !is_foreign(entry) && entry.state != STATE_WORK;
        if (entry.role == FUNCTION_FORKS && is_inside) {
            reading.nests = true;
            break;
        }
        if (entry.role == FUNCTION_FORKS)
            read_fork(&reader, &visit, &reading);
        else if (starts_worker(&reader, &visit))
            read_pool(&reader, &visit, &reading);
        else if (visit.callback == NO_CALLBACK)
            read_entry(&reader, &visit, entry, &reading);
        if (!is_inside && visit.callback != NO_CALLBACK)
            note_body(&reader, &visit, &reading);
    }
    return reading;
}
