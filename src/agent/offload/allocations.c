#include "agent/offload/allocations.h"

// libgomp allocates a table of arguments for each launch, which no clause avoids.
enum { SMALLEST_REPEATED_BLOCK_BYTES = 4096 };

// LLVM allocates for one item, and says which. libgomp allocates one block for all that are new,
// which repeats if its largest item does. A routine's memory is known by its call and size.
static struct held_object describe_allocation(const struct device_call *call,
                                              struct device_request done)
{
    struct held_object held = {.handle = done.handle,
                               .device = done.device,
                               .amount = done.bytes,
                               .variable = call->construct};
    int item = done.host ? map_item_around(&call->items, done.host, 1)
                         : map_item_fitting(&call->items, done.bytes);
    if (item != NO_MAP_ITEM && (done.host || done.bytes >= SMALLEST_REPEATED_BLOCK_BYTES)) {
        struct map_item mapped = map_item_at(&call->items, (size_t)item);
        held.buffer = (struct buffer_key){mapped.address, mapped.bytes, done.device};
        held.variable = done.host ? variable_at(call->construct, item) : call->construct;
    } else if (call->cell->shared.kind == SITE_DEVICE_MEMORY) {
        held.buffer = (struct buffer_key){(uintptr_t)call->construct, done.bytes, done.device};
    }
    return held;
}

void allocations_add(const struct device_call *call, struct device_request done, uint64_t ticks)
{
    struct device_memory *memory = call->memory;
    struct held_object held = describe_allocation(call, done);
    uint64_t *bytes_held = &memory->bytes_held[(unsigned)done.device % MOST_DEVICES];
    spin_acquire(&memory->lock);
    struct mapped_buffer *buffer = held.buffer.address ? buffer_add(memory, held.buffer) : NULL;
    held.is_repeated = buffer && buffer->was_freed;
    if (buffer)
        buffer->was_freed = false;
    held_add(memory, held);
    *bytes_held += done.bytes;
    struct arena_device_counters *counters = booking_add((struct booking){
        held.variable, done.device, DEVICE_ALLOCATE,
        held.is_repeated ? REMARK_ALLOCATED_AGAIN : REMARK_NONE, 1, done.bytes, ticks});
    counters->peak_bytes = GREATER(counters->peak_bytes, *bytes_held);
    spin_release(&memory->lock);
}

void allocations_free(const struct device_call *call, struct device_request done, uint64_t ticks)
{
    struct device_memory *memory = call->memory;
    struct held_object held = {0};
    spin_acquire(&memory->lock);
    held_take(memory, done.handle, done.device, &held);
    memory->bytes_held[(unsigned)done.device % MOST_DEVICES] -= held.amount;
    if (held.buffer.address)
        buffer_add(memory, held.buffer)->was_freed = true;
    // Freeing counts for the construct that allocated, since mending that one saves both.
    booking_add((struct booking){
        held.variable ? held.variable : call->construct, done.device, DEVICE_FREE,
        held.is_repeated ? REMARK_ALLOCATED_AGAIN : REMARK_NONE, 1, held.amount, ticks});
    spin_release(&memory->lock);
}
