#include "agent/ledger/constructs.h"

struct task_construct task_constructs[MOST_TASK_CONSTRUCTS];

const struct task_construct *construct_add(const void *address, const void *caller,
                                           const char *label, bool outlined)
{
    size_t first = construct_first_slot(address);
    for (size_t step = 0; step < MOST_TASK_CONSTRUCTS; step++) {
        struct task_construct *construct = &task_constructs[(first + step) % MOST_TASK_CONSTRUCTS];
        const void *held = construct->address;
        if (!held && atomic_compare_exchange_strong(&construct->address, &held, address))
            held = address;
        if (held != address)
            continue;
        // The label lies in the construct's library, which another may have replaced.
        uint32_t generation = modules_generation + 1;
        if (construct->generation != generation) {
            construct->caller = caller;
            construct->label = label;
            construct->outlined = outlined;
            construct->generation = generation;
        }
        return construct;
    }
    agent_count_trouble(TROUBLE_TOO_MANY_TASKS);
    return NULL;
}

struct site_counters *construct_find_cell(struct agent_thread *self,
                                          const struct task_construct *construct)
{
    struct site_counters *cell = cell_of_site(self, SITE_TASK,
                                              (struct site){.address = construct->address,
                                                            .label = construct->label,
                                                            .caller = construct->caller,
                                                            .outlined = construct->outlined});
    // With a full arena this is the region's.
    if (cell->shared.kind == SITE_TASK)
        cell->construct = construct;
    return cell;
}
