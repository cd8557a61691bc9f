#include "agent/modules/registry.h"

#include "agent/modules/copies.h"
#include "agent/modules/modules.h"
#include "agent/modules/notes.h"
#include "agent/process/kernel.h"
#include "agent/process/list.h"
#include "agent/process/text.h"
#include "base/hash.h"

#include <limits.h>
#include <string.h>
#include <sys/auxv.h>

enum { BUCKETS = 256 };

struct registered_module {
    struct arena_module shared;
    struct unwind_module module;
    uint64_t identity;
    struct registered_module *next;
};

static struct registered_module *_Atomic buckets[BUCKETS];
static _Atomic uint32_t numbers;

// Tells apart the files that take the same addresses in turn, however they were unloaded.
static uint64_t identity_of(const struct loaded_file *file, struct note id)
{
    uint64_t identity = file->start;
    for (const char *at = file->name; *at; at++)
        identity = identity * 131 + (uint8_t)*at;
    for (size_t at = 0; at < id.size; at++)
        identity = identity * 131 + id.bytes[at];
    for (size_t at = 0; at < file->header_count; at++)
        identity = identity * 131 + file->headers[at].p_filesz;
    return hash_mix(identity);
}

// The kernel's path for the file's first segment holds even if the program has changed directory.
static bool read_mapped_path(const struct loaded_file *file, char *path)
{
    const Elf64_Phdr *first = file->headers;
    while (first->p_type != PT_LOAD)
        first++;
    uint64_t page = getauxval(AT_PAGESZ);
    char link[64];
    char *at = text_put_number(text_put(link, "/proc/self/map_files/"), file->start & -page, 16);
    text_put_number(text_put(at, "-"), (file->start + first->p_filesz + page - 1) & -page, 16);
    return kernel_read_link(link, path, PATH_MAX) > 0;
}

static arena_ref path_of(const struct loaded_file *file)
{
    if (file->start == getauxval(AT_SYSINFO_EHDR))
        return agent_copy_string("[vdso]");
    // The agent itself may be loaded through one of the recorder's descriptors.
    if (file->name[0] == '/' && !text_after(file->name, "/proc/"))
        return agent_copy_string(file->name);
    char *path = agent_allocate(PATH_MAX + strlen(file->name) + 1);
    if (!path || read_mapped_path(file, path))
        return agent_ref(path);
    if (!file->name[0])
        return agent.process->executable;
    long length = file->name[0] == '/' ? 0 : KERNEL(getcwd, path, (size_t)PATH_MAX);
    text_put(length > 0 ? text_put(path + length - 1, "/") : path, file->name);
    return agent_ref(path);
}

static struct registered_module *describe(const struct loaded_file *file, struct note id)
{
    uint32_t number = numbers < CODE_MOST_MODULES ? ++numbers : UINT32_MAX;
    if (number > CODE_MOST_MODULES) {
        agent_count_trouble(TROUBLE_TOO_MANY_MODULES);
        return NULL;
    }
    struct registered_module *entry = agent_allocate(sizeof *entry);
    if (!entry)
        return NULL;
    entry->module.number = entry->shared.number = number;
    entry->module.start = entry->shared.start = file->start;
    entry->module.end = entry->shared.end = file->end;
    entry->module.bias = entry->shared.bias = file->bias;
    unwind_tables_of_loaded(&entry->module.tables, file->headers, file->header_count, file->bias);
    entry->shared.path = path_of(file);
    copies_attach(file->name, &entry->shared);
    entry->shared.build_id_bytes = (uint8_t)id.size;
    if (id.size)
        memcpy(entry->shared.build_id, id.bytes, id.size);
    list_push(&agent.process->modules, entry, &entry->shared.next);
    return entry;
}

// The loser of a race leaves an entry in the arena's list to which nothing refers.
const struct unwind_module *registry_find(uintptr_t address)
{
    struct loaded_file file;
    if (!finder_find(address, &file))
        return NULL;
    struct note id = notes_find(&file, "GNU", NT_GNU_BUILD_ID);
    id.size = LESSER(id.size, BUILD_ID_MOST_BYTES);
    uint64_t identity = identity_of(&file, id);
    struct registered_module *_Atomic *bucket = &buckets[identity % BUCKETS];
    struct registered_module *first = *bucket, *added = NULL;
    do {
        for (struct registered_module *entry = first; entry; entry = entry->next)
            if (entry->identity == identity)
                return &entry->module;
        if (!added && !(added = describe(&file, id)))
            return NULL;
        added->identity = identity;
        added->next = first;
    } while (!atomic_compare_exchange_strong(bucket, &first, added));
    return &added->module;
}

code_ref modules_code_ref(const void *address)
{
    const struct unwind_module *module = registry_find((uintptr_t)address);
    return module ? code_ref_make(module->number, (uintptr_t)address - module->bias)
                  : code_ref_make(CODE_NO_MODULE, (uintptr_t)address);
}

void registry_reset_after_fork(void)
{
    memset(buckets, 0, sizeof buckets);
    numbers = 0;
}
