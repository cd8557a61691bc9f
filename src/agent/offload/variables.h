// The items of a construct's map clauses: as the runtime is given them, and as records in the
// arena.
//
// A construct's records form an array that its cell points to. The first stands for the construct
// itself, and takes whatever belongs to no item. Item N follows at position N + 1.
#pragma once

#include "agent/ledger/cells.h"

// The arrays that the compiler passes to the runtime. They last as long as the construct.
struct map_list {
    size_t count;
    void *const *addresses;
    const size_t *sizes;
    const uint16_t *gcc_kinds;  // Either these,
    const uint64_t *llvm_types; // or these.
    const char *const *names;   // From Clang with -g; else NULL.
};

// The program's call of the runtime, from which GCC's variables are named.
struct map_caller {
    const void *return_address;
    uint64_t registers[ARCH_GENERAL_REGISTERS];
};

struct map_item {
    uintptr_t address;
    size_t bytes; // 0 unless the item maps data; the others are values, pointers and the like.
};

struct map_item map_item_at(const struct map_list *list, size_t at);
// The position of the smallest item that holds this range, or NO_MAP_ITEM.
int map_item_around(const struct map_list *list, const void *address, size_t bytes);
// That of the largest item of at most this size, or NO_MAP_ITEM.
int map_item_fitting(const struct map_list *list, size_t bytes);

// Gives the first of the cell's records, and makes them if they are new. NULL when the arena is
// full. `caller` may be NULL.
struct arena_mapped_variable *variables_of(struct agent_thread *self, struct site_counters *cell,
                                           const struct map_list *list,
                                           const struct map_caller *caller, bool is_nowait);
// `construct` itself if it has no record for this item.
struct arena_mapped_variable *variable_at(struct arena_mapped_variable *construct, int item);
// The caller holds the lock of memory.h. NULL when the arena is full.
struct arena_device_counters *variable_counters(struct arena_mapped_variable *variable, int device,
                                                enum device_operation operation,
                                                enum device_remark remark);
