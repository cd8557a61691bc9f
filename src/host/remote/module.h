// A module of another process, with its unwind tables copied out of that process's memory: the
// file may have been deleted or replaced since it was loaded.
#pragma once

#include "protocol/arena.h"
#include "unwind/tables.h"

#include <sys/types.h>

enum { MODULE_HEAD_BYTES = 1024 };

struct remote_module {
    struct arena_module load;
    char *path;
    struct unwind_tables tables; // Without `code`.
    // Its ELF and program headers and, as a rule, its build id: what tells it from a successor.
    uint64_t head_address;
    uint8_t head[MODULE_HEAD_BYTES];
};

// NULL if `pc` is in no module. The number is left 0.
struct remote_module *remote_module_create(pid_t tid, uint64_t pc);
void remote_module_destroy(struct remote_module *module);
bool remote_module_is_loaded(const struct remote_module *module, pid_t tid);
