// A module (an executable or a shared library) that is loaded in another process. It is found
// through /proc/PID/maps, and its unwind tables are copied out of the process's memory, because the
// file may have been deleted or replaced since it was loaded. The module owns those copies.
#pragma once

#include "protocol/arena.h"
#include "unwind/tables.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

// /proc marks the paths of files that have been deleted.
void path_drop_deletion_mark(char *path);

enum { MODULE_HEAD_BYTES = 1024 };

struct remote_module {
    struct arena_module load;
    char *path;
    struct unwind_tables tables; // Without `code`.
    // The module's first bytes hold its ELF headers and usually its build id. They tell it from
    // another module that is later loaded at the same address.
    uint64_t head_address;
    uint8_t head[MODULE_HEAD_BYTES];
};

// NULL if `pc` is in no module. The number is left 0.
struct remote_module *remote_module_create(pid_t tid, uint64_t pc);
void remote_module_destroy(struct remote_module *module);
bool remote_module_is_loaded(const struct remote_module *module, pid_t tid);
