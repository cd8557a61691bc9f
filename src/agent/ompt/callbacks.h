// The agent's OMPT callbacks, and what they share.
#pragma once

#include "agent/ledger/cells.h"
#include "agent/ompt/interface.h"

// Parameters that the standard prescribes and the agent does not need.
#define IGNORED __attribute__((unused))

void on_thread_begin(int type, ompt_data *thread);
void on_parallel_begin(ompt_data *task, const void *frame, ompt_data *parallel, unsigned requested,
                       int flags, const void *code);
void on_parallel_end(ompt_data *parallel, ompt_data *task, int flags, const void *code);
void on_implicit_task(int endpoint, ompt_data *parallel, ompt_data *task, unsigned size,
                      unsigned position, int flags);
void on_work(int type, int endpoint, ompt_data *parallel, ompt_data *task, uint64_t count,
             const void *code);
void on_sync_region(int kind, int endpoint, ompt_data *parallel, ompt_data *task, const void *code);
void on_sync_region_wait(int kind, int endpoint, ompt_data *parallel, ompt_data *task,
                         const void *code);
void on_reduction(int kind, int endpoint, ompt_data *parallel, ompt_data *task, const void *code);
void on_mutex_acquire(int kind, unsigned hint, unsigned implementation, uint64_t lock,
                      const void *code);
void on_mutex_acquired(int kind, uint64_t lock, const void *code);
void on_mutex_released(int kind, uint64_t lock, const void *code);
void on_nest_lock(int endpoint, uint64_t lock, const void *code);
void on_task_create(ompt_data *parent, const void *frame, ompt_data *task, int flags,
                    int has_dependences, const void *code);
void on_dependences(ompt_data *task, const struct ompt_dependence *dependences, int count);
void on_task_schedule(ompt_data *prior, int status, ompt_data *next);
void on_target(int kind, int endpoint, int device, ompt_data *task, ompt_data *target_task,
               ompt_data *target, const void *code);
void on_target_data_op(int endpoint, ompt_data *target_task, ompt_data *target, uint64_t *id,
                       int type, void *source, int source_device, void *destination,
                       int destination_device, size_t bytes, const void *code);
void on_target_submit(int endpoint, ompt_data *target, uint64_t *id, unsigned teams);

extern INTERNAL _Atomic bool ompt_is_active;

// The agent first, then each runtime that it is the tool of.
enum { MOST_OMPT_MODULES = 5 };
extern INTERNAL struct module_extent {
    uintptr_t start, size;
} ompt_modules[MOST_OMPT_MODULES];

// False for NULL and for an address in the agent or a runtime.
static ALWAYS_INLINE bool ompt_is_program_code(const void *code)
{
    for (const struct module_extent *module = ompt_modules;
         module < ompt_modules + MOST_OMPT_MODULES && module->size; module++)
        if ((uintptr_t)code - module->start < module->size)
            return false;
    return code != NULL;
}

// The site of an event whose code pointer may be useless.
static ALWAYS_INLINE struct site ompt_site(const struct agent_thread *self, const void *code)
{
    const struct ompt_notes *notes = &self->ledger.ompt;
    bool has_code = ompt_is_program_code(code);
    // A call that ends a region's body returns into the runtime; its label still tells it apart.
    bool by_label = !has_code && notes->label && !ompt_is_program_code(notes->from);
    const void *address = by_label                   ? notes->label + 1
                          : has_code || !notes->from ? code
                                                     : notes->from;
    return (struct site){.address = address,
                         .route = tail_calls_function(&self->ledger.tail_calls, address),
                         .label = !has_code || code == notes->from ? notes->label : NULL};
}
