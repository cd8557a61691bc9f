#include "agent/sampling/stacks.h"

#include "agent/agent.h"
#include "agent/callers/python.h"
#include "agent/modules/finder.h"
#include "agent/modules/modules.h"
#include "agent/modules/registry.h"
#include "protocol/ring.h"

#include <string.h>

static bool find_module(void *context, uint64_t pc, struct unwind_module *module)
{
    struct known_modules *known = context;
    uint32_t generation = modules_generation;
    if (known->generation != generation)
        known->added = 0;
    known->generation = generation;
    for (size_t at = 0; at < LESSER(known->added, COUNT_OF(known->items)); at++) {
        if (pc >= known->items[at].start && pc < known->items[at].end) {
            *module = known->items[at];
            return true;
        }
    }
    const struct unwind_module *found = registry_find(pc);
    if (!found)
        return false;
    *module = *found;
    if (finder_is_original(pc))
        known->items[known->added++ % COUNT_OF(known->items)] = *found;
    return true;
}

void stacks_init(struct stacks *stacks, struct unwind_range bounds, uint64_t first_sp)
{
    stacks->target = (struct unwind_target){.stack = bounds,
                                            .first_sp = first_sp,
                                            .find_module = find_module,
                                            .context = &stacks->modules};
    if (python_is_read()) {
        stacks->python.interpreter = python_interpreter;
        stacks->python.read = python_read_stack;
        stacks->target.interpreted = &stacks->python;
    }
}

void stacks_walk(struct stacks *stacks, struct unwind_registers *registers)
{
    if (stacks->target.interpreted)
        stacks->python.is_read = false;
    struct unwind_result result = unwind_stack(&stacks->target, registers, &stacks->cache,
                                               stacks->walked.frames, STACK_MOST_FRAMES);
    stacks->walked.count = result.count;
    stacks->walked.complete = result.end == UNWIND_COMPLETE;
    if (!stacks->walked.complete)
        stacks->walked.count = unwind_add_interpreted(&stacks->target, stacks->walked.frames,
                                                      result.count, STACK_MOST_FRAMES);
}

static uint32_t count_shared_callers(const struct stack *a, const struct stack *b)
{
    uint32_t count = 0;
    while (count < LESSER(a->count, b->count) &&
           a->frames[a->count - 1 - count] == b->frames[b->count - 1 - count])
        count++;
    return count;
}

void stacks_write(struct stacks *stacks, struct arena_ring *ring, struct arena_sample *sample)
{
    const struct stack *walked = &stacks->walked;
    sample->complete = walked->complete;
    sample->kept_frames = (uint16_t)count_shared_callers(walked, &stacks->written);
    sample->new_frames = (uint16_t)(walked->count - sample->kept_frames);
    if (!ring_write(&agent.arena, ring, sample, sizeof *sample, walked->frames,
                    sample->new_frames * sizeof(code_ref)))
        return;
    stacks->written.count = walked->count;
    memcpy(stacks->written.frames, walked->frames, walked->count * sizeof(code_ref));
}
