#include "agent/offload/memory.h"

#include "base/hash.h"

enum { WAYS = 4 };

// The loser of a race leaves untouched pages behind.
struct device_memory *device_memory_get(void)
{
    arena_ref none = 0;
    if (!agent.process->devices)
        atomic_compare_exchange_strong(&agent.process->devices, &none,
                                       agent_ref(agent_allocate(sizeof(struct device_memory))));
    return device_memory_if_any();
}

static uint64_t hash_of(struct buffer_key key)
{
    return hash_mix(key.address + hash_mix(key.bytes * MOST_DEVICES + (uint64_t)key.device));
}

static struct mapped_buffer *ways_of(struct device_memory *memory, struct buffer_key key)
{
    return &memory->buffers[hash_of(key) % (REMEMBERED_BUFFERS / WAYS) * WAYS];
}

struct mapped_buffer *buffer_find(struct device_memory *memory, struct buffer_key key)
{
    struct mapped_buffer *ways = ways_of(memory, key);
    for (struct mapped_buffer *buffer = ways; buffer < ways + WAYS; buffer++)
        if (buffer->key.address == key.address && buffer->key.bytes == key.bytes &&
            buffer->key.device == key.device)
            return buffer;
    return NULL;
}

struct mapped_buffer *buffer_add(struct device_memory *memory, struct buffer_key key)
{
    struct mapped_buffer *buffer = buffer_find(memory, key), *ways = ways_of(memory, key);
    if (buffer)
        return buffer;
    buffer = ways;
    while (buffer < ways + WAYS && buffer->key.address)
        buffer++;
    if (buffer == ways + WAYS)
        buffer = &ways[hash_mix(agent_now()) % WAYS];
    *buffer = (struct mapped_buffer){.key = key};
    return buffer;
}

static struct held_object **bucket_of(struct device_memory *memory, const void *handle)
{
    return &memory->held[hash_mix((uintptr_t)handle) % HELD_BUCKETS];
}

void held_add(struct device_memory *memory, struct held_object held)
{
    struct held_object *slot = memory->spare, **bucket = bucket_of(memory, held.handle);
    if (slot)
        memory->spare = slot->next;
    else if (!(slot = agent_allocate(sizeof *slot)))
        return;
    *slot = held;
    slot->next = *bucket;
    *bucket = slot;
}

bool held_take(struct device_memory *memory, const void *handle, int device,
               struct held_object *ret)
{
    for (struct held_object **link = bucket_of(memory, handle); *link; link = &(*link)->next) {
        struct held_object *slot = *link;
        if (slot->handle != handle || slot->device != device)
            continue;
        *ret = *slot;
        *link = slot->next;
        slot->next = memory->spare;
        memory->spare = slot;
        return true;
    }
    return false;
}
