#include "agent/modules/finder.h"

#include "agent/modules/modules.h"
#include "agent/process/libc.h"

#include <link.h>
#include <string.h>
#include <sys/auxv.h>

enum { TABLE_MOST_FILES = 2048 };

// glibc's struct dl_find_object, which older headers lack.
struct found_object {
    uint64_t flags;
    void *map_start, *map_end;
    struct link_map *link_map;
    void *eh_frame;
    uint64_t reserved[7];
};

_Atomic uint32_t modules_generation;

static int (*_Atomic find_object)(void *address, struct found_object *found);
static _Atomic bool finder_chosen;
static _Atomic uint32_t closing; // Calls of dlclose under way.

static struct {
    _Atomic uint32_t version; // Odd while it is being written.
    uint64_t loader_changes;
    size_t count;
    size_t lasting; // So many came with the program, and are never unloaded.
    struct loaded_file files[TABLE_MOST_FILES];
} table;

// Where the kernel left holes in a file, the loader reports each segment apart. That can only be
// the program, which is first in the table, or the loader itself.
static bool find_through_loader(uintptr_t address, struct loaded_file *file)
{
    struct found_object found;
    if (find_object((void *)address, &found) != 0)
        return false;
    const Elf64_Ehdr *header = found.map_start;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    *file = loaded_describe(found.link_map->l_name, found.link_map->l_addr,
                            (const Elf64_Phdr *)((const char *)header + header->e_phoff),
                            header->e_phnum);
    return true;
}

static bool find_in_table(uintptr_t address, size_t count, struct loaded_file *file)
{
    uint32_t version = table.version;
    for (size_t at = 0; at < count && version % 2 == 0; at++) {
        if (address >= table.files[at].start && address < table.files[at].end) {
            *file = table.files[at];
            atomic_thread_fence(memory_order_acquire);
            return table.version == version;
        }
    }
    return false;
}

bool finder_find(uintptr_t address, struct loaded_file *file)
{
    if (!find_object)
        return find_in_table(address, closing ? table.lasting : table.count, file);
    return find_in_table(address, 1, file) || find_through_loader(address, file) ||
           (find_in_table(address, table.lasting, file) && file->bias == getauxval(AT_BASE));
}

bool finder_is_original(uintptr_t address)
{
    struct loaded_file file;
    return !closing && find_in_table(address, table.lasting, &file);
}

// glibc unloads its character set converters without calling dlclose.
static bool add_to_table(const struct loaded_file *file, void *unused)
{
    (void)unused;
    if (!strstr(file->name, "/gconv/"))
        table.files[table.count++] = *file;
    return table.count == TABLE_MOST_FILES;
}

// The outer iteration holds the loader's lock, which keeps other writers out.
static int rewrite_table(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    if (table.loader_changes == info->dlpi_adds + info->dlpi_subs && table.count > 0)
        return 1;
    table.version++;
    table.loader_changes = info->dlpi_adds + info->dlpi_subs;
    table.count = 0;
    loaded_each(add_to_table, NULL);
    table.lasting = table.lasting ? LESSER(table.lasting, table.count) : table.count;
    table.version++;
    return 1;
}

static void choose_finder(void)
{
    int (*finder)(void *, struct found_object *) = libc_object_finder();
    struct found_object found;
    if (finder && finder(choose_finder, &found) == 0)
        find_object = finder;
    dl_iterate_phdr(rewrite_table, NULL);
    finder_chosen = true;
}

void finder_refresh(void)
{
    // In a fork child, the loader's lock may be held by a thread that no longer exists.
    bool forked = agent.process && agent.process->forked;
    if (!finder_chosen)
        choose_finder();
    else if (!find_object && !forked)
        dl_iterate_phdr(rewrite_table, NULL);
}

const struct loaded_file *finder_program(void)
{
    return &table.files[0];
}

bool modules_extent(const void *address, uintptr_t *start, uintptr_t *end)
{
    struct loaded_file file;
    finder_refresh();
    if (!finder_find((uintptr_t)address, &file))
        return false;
    *start = file.start;
    *end = file.end;
    return true;
}

EXPORTED int WRAPPER(dlclose)(void *library)
{
    closing++;
    modules_generation++;
    int result = REAL(dlclose)(library);
    if (finder_chosen && !find_object)
        dl_iterate_phdr(rewrite_table, NULL);
    modules_generation++;
    closing--;
    return result;
}
