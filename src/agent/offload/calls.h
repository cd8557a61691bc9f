// Follows a thread through one call of the runtime for a target construct, and books the operations
// that the runtime makes on a device meanwhile.
//
// A hook brackets the call, and OMPT or libgomp's plug-in reports each operation. Once the call is
// known to use a device it is *engaged*: the thread is in the state `device` until the call ends,
// and all of that time goes to some operation. A device may work on after an operation has
// returned, so the time between operations goes to the kernel once that has been launched, and in a
// construct without one to the latest transfer.
//
// A deferred construct does its operations after its call, on any thread. They find it again by the
// host addresses that it mapped, and those without an address go to the latest such construct.
#pragma once

#include "agent/offload/memory.h"
#include "agent/offload/variables.h"

struct device_request {
    enum device_operation kind;
    int device;         // NO_DEVICE for that of the call.
    const void *host;   // The host's side of it; NULL if there is none, or it is unknown.
    const void *handle; // The device's memory, when that is allocated or freed.
    size_t bytes;
};

// A transfer that is booked when its call ends, since only then has it surely finished.
struct open_transfer {
    struct arena_mapped_variable *variable;
    struct buffer_key buffer; // Without an address unless it is a mapped variable's.
    uint64_t ticks, unread;
    uint8_t kind, remark;
    bool is_unproved, awaits_comparison;
};

enum { MOST_OPEN_TRANSFERS = 32 };

// It lives on the hook's stack.
struct device_call {
    struct agent_thread *self;
    struct device_memory *memory; // NULL until it is engaged.
    struct device_call *outer;
    struct site_counters *cell;
    struct arena_mapped_variable *construct;
    struct map_list items;
    int device;
    bool is_nowait;
    bool may_end_early; // Its fetches may still be under way when it returns.
    bool has_operations, has_launch, kernel_may_run;
    struct charge_target before;
    uint64_t began, host_time, accounted_until;
    uint64_t runtime_ticks, launch_ticks, compare_ticks;
    unsigned transfer_count;
    struct open_transfer transfers[MOST_OPEN_TRANSFERS];
};

// What a hook knows of its construct.
struct target_construct {
    enum site_kind kind;
    struct site site;
    struct map_list items;
    bool is_nowait;
};

enum { MOST_DATA_REGIONS = 8 };

// One thread's.
struct offload_notes {
    struct device_call *call; // The innermost.
    uint64_t operation_began; // 0 unless an operation is being followed.
    struct charge_target before_operation;
    // For libgomp, which is told nothing at the end of a `target data`.
    struct map_caller caller;
    unsigned data_depth;
    struct target_construct data_regions[MOST_DATA_REGIONS];
};

// NULL when the arena is full. `self` may be NULL, and then so is the result.
struct offload_notes *offload_notes_of(struct agent_thread *self);

// The call that the thread is in, or NULL.
static inline struct device_call *device_call_current(const struct agent_thread *self)
{
    return self && self->ledger.memory.offload ? self->ledger.memory.offload->call : NULL;
}

// False if the call is only to be passed on; nothing else may then be called with it.
bool device_call_begin(struct device_call *call, struct agent_thread *self,
                       const struct target_construct *construct);
void device_call_engage(struct device_call *call);
// Its operations may come after it has returned. `body` is a kernel's host function, or NULL.
void device_call_defer(struct device_call *call, const void *body);
void device_call_end(struct device_call *call);
// In place of that: the region runs on the host, for this reason.
void device_call_end_on_host(struct device_call *call, enum device_remark reason);
// Likewise: the runtime has used the device, but told of no operation.
void device_call_end_unseen(struct device_call *call);

// `self` may be NULL in all of these.
void device_operation_begin(struct agent_thread *self, enum device_operation kind);
void device_operation_end(struct agent_thread *self, struct device_request operation);
// A kernel that nobody waits for. `task` names it until it has finished.
void device_kernel_started(struct agent_thread *self, int device, const void *body,
                           const void *task);
void device_kernel_finished(struct agent_thread *self, const void *task);
