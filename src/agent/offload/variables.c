#include "agent/offload/variables.h"

#include "agent/process/list.h"

#include <string.h>

enum { MOST_ITEMS = 1024 };

// From GCC's gomp-constants.h, which is part of libgomp's ABI.
enum {
    GCC_KIND = 0xff,
    GCC_NOT_DATA = 0x0c,
    GCC_POINTER = 4,
    GCC_DESCRIPTOR = 5,
    GCC_ALWAYS_POINTER = 29,
    GCC_FLAGS = 0x70,
    GCC_ATTACHES = 0x50,
    GCC_IMPLICIT = 0x60,
};

// From LLVM's omptarget.h.
enum { LLVM_PRIVATE = 0x80, LLVM_LITERAL = 0x100, LLVM_IMPLICIT = 0x200 };

static bool maps_data(const struct map_list *list, size_t at)
{
    if (list->llvm_types)
        return !(list->llvm_types[at] & (LLVM_PRIVATE | LLVM_LITERAL));
    return !(list->gcc_kinds[at] & GCC_NOT_DATA) &&
           (list->gcc_kinds[at] & GCC_FLAGS) != GCC_ATTACHES;
}

struct map_item map_item_at(const struct map_list *list, size_t at)
{
    // GCC marks the item of an iterator by the largest size.
    bool is_data = maps_data(list, at) && list->sizes[at] <= PTRDIFF_MAX;
    return (struct map_item){(uintptr_t)list->addresses[at], is_data ? list->sizes[at] : 0};
}

int map_item_around(const struct map_list *list, const void *address, size_t bytes)
{
    int found = NO_MAP_ITEM;
    size_t least = SIZE_MAX;
    for (size_t at = 0; at < LESSER(list->count, MOST_ITEMS); at++) {
        struct map_item item = map_item_at(list, at);
        size_t offset = (uintptr_t)address - item.address;
        if (offset < item.bytes && bytes <= item.bytes - offset && item.bytes < least) {
            found = (int)at;
            least = item.bytes;
        }
    }
    return found;
}

int map_item_fitting(const struct map_list *list, size_t bytes)
{
    int found = NO_MAP_ITEM;
    size_t most = 0;
    for (size_t at = 0; at < LESSER(list->count, MOST_ITEMS); at++) {
        size_t own = map_item_at(list, at).bytes;
        if (own <= bytes && own > most) {
            found = (int)at;
            most = own;
        }
    }
    return found;
}

// GCC puts the pointer or the descriptor that leads to some data right after them.
static uintptr_t holder_of(const struct map_list *list, size_t at)
{
    unsigned kind = at + 1 < list->count ? list->gcc_kinds[at + 1] & GCC_KIND : 0;
    bool holds = kind == GCC_POINTER || kind == GCC_DESCRIPTOR || kind == GCC_ALWAYS_POINTER ||
                 (kind & GCC_FLAGS) == GCC_ATTACHES;
    return holds ? (uintptr_t)list->addresses[at + 1] : 0;
}

// The agent's own frames lie below the caller's, so the memory there can be read.
static arena_ref keep_registers(const struct agent_thread *self, const struct map_caller *caller)
{
    struct arch_registers *registers = agent_allocate(sizeof *registers);
    if (!registers)
        return 0;
    memcpy(registers->general, caller->registers, sizeof registers->general);
    uint64_t pointer = registers->general[ARCH_SP], first = pointer - ARCH_FRAME_BELOW_BYTES;
    if (pointer >= self->shared.stack_low && pointer < self->shared.stack_high)
        registers->frame_end = LESSER(self->shared.stack_high - first, sizeof registers->frame);
    memcpy(registers->frame, (const void *)first, registers->frame_end);
    return agent_ref(registers);
}

static void describe_item(struct arena_mapped_variable *variable, const struct map_list *list,
                          size_t at, const struct arena_variable_clue *call)
{
    if (list->llvm_types) {
        variable->map_type = list->llvm_types[at] & MAP_TYPE_TOFROM;
        variable->is_explicit = !(list->llvm_types[at] & LLVM_IMPLICIT);
        variable->name = list->names && list->names[at] ? agent_copy_string(list->names[at]) : 0;
        return;
    }
    variable->map_type = list->gcc_kinds[at] & MAP_TYPE_TOFROM;
    variable->is_explicit = (list->gcc_kinds[at] & GCC_IMPLICIT) != GCC_IMPLICIT;
    struct arena_variable_clue *clue = call->caller ? agent_allocate(sizeof *clue) : NULL;
    if (!clue)
        return;
    *clue = *call;
    clue->address = (uintptr_t)list->addresses[at];
    clue->holder = holder_of(list, at);
    variable->clue = agent_ref(clue);
}

struct arena_mapped_variable *variables_of(struct agent_thread *self, struct site_counters *cell,
                                           const struct map_list *list,
                                           const struct map_caller *caller, bool is_nowait)
{
    // With a full arena the cell is the region's.
    if (cell->shared.variables || !site_is_offload(cell->shared.kind))
        return agent_record(cell->shared.variables);
    size_t count = LESSER(list->count, MOST_ITEMS);
    struct arena_mapped_variable *construct = agent_allocate((count + 1) * sizeof *construct);
    if (!construct)
        return NULL;
    struct arena_variable_clue call = {0};
    if (caller && count > 0) {
        call.call = modules_code_ref((const char *)caller->return_address - 1);
        call.caller = keep_registers(self, caller);
    }
    construct->item = NO_MAP_ITEM;
    construct->is_nowait = is_nowait;
    for (size_t at = 0; at < count; at++) {
        struct arena_mapped_variable *variable = &construct[at + 1];
        construct[at].next = agent_ref(variable);
        variable->item = (int16_t)at;
        variable->is_nowait = is_nowait;
        if (maps_data(list, at))
            describe_item(variable, list, at, &call);
    }
    cell->shared.variables = agent_ref(construct);
    return construct;
}

// Without debug information, constructs whose calls the compiler has merged share a cell, and a
// later one may have more items than the first.
struct arena_mapped_variable *variable_at(struct arena_mapped_variable *construct, int item)
{
    struct arena_mapped_variable *variable = construct;
    while (variable->item < item && variable->next)
        variable++;
    return variable->item == item ? variable : construct;
}

struct arena_device_counters *variable_counters(struct arena_mapped_variable *variable, int device,
                                                enum device_operation operation,
                                                enum device_remark remark)
{
    struct arena_device_counters *counters = agent_record(variable->counters);
    for (; counters; counters = agent_record(counters->next))
        if (counters->operation == operation && counters->remark == remark &&
            counters->device == device)
            return counters;
    counters = agent_allocate(sizeof *counters);
    if (!counters)
        return NULL;
    counters->device = (int16_t)device;
    counters->operation = operation;
    counters->remark = remark;
    list_push(&variable->counters, counters, &counters->next);
    return counters;
}
