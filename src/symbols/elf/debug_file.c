#include "symbols/elf/debug_file.h"

#include "base/memory.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <zlib.h>

struct debug_link {
    Dwfl_Module *module;
    const char *name;
    GElf_Word checksum;
};

// Colon-separated, as libdwfl wants it.
static char *debug_folders;

static bool belongs_to(const struct debug_link *link, Elf *candidate)
{
    const unsigned char *wanted;
    const void *found;
    GElf_Addr unused;
    int wanted_size = dwfl_module_build_id(link->module, &wanted, &unused);
    if (wanted_size > 0)
        return dwelf_elf_gnu_build_id(candidate, &found) == wanted_size &&
               memcmp(wanted, found, wanted_size) == 0;
    size_t size;
    const char *bytes = elf_rawfile(candidate, &size);
    return bytes && crc32_z(0, (const Bytef *)bytes, size) == link->checksum;
}

static int open_linked(const struct debug_link *link, const char *outer, const char *inner,
                       char **path_ret)
{
    SCOPED(free_pointer) char *path = string_format("%s%s/%s", outer, inner, link->name);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return -1;
    Elf *candidate = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    // A link may have the stripped file's own name, and so its build id.
    bool matches = candidate && belongs_to(link, candidate) &&
                   dwelf_elf_gnu_debuglink(candidate, &(GElf_Word){0}) == NULL;
    elf_end(candidate);
    if (!matches) {
        close(descriptor);
        return -1;
    }
    *path_ret = string_copy(path);
    return descriptor;
}

static int follow_link(const struct debug_link *link, const char *binary, char **path_ret)
{
    char resolved[PATH_MAX];
    SCOPED(free_pointer) char *folder = string_copy(realpath(binary, resolved) ? resolved : binary);
    char *slash = strrchr(folder, '/');
    if (!slash)
        return -1;
    *slash = '\0';
    int descriptor = open_linked(link, folder, "", path_ret);
    if (descriptor < 0)
        descriptor = open_linked(link, folder, "/.debug", path_ret);
    SCOPED(free_pointer) char *roots = string_copy(debug_folders);
    for (char *rest = roots, *root; descriptor < 0 && (root = strsep(&rest, ":"));) {
        descriptor = open_linked(link, root, folder, path_ret);
        if (descriptor < 0)
            descriptor = open_linked(link, root, "", path_ret);
    }
    return descriptor;
}

// libdwfl's own search does the same, but cannot be kept from asking servers.
static int find_locally(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                        const char *binary, const char *link_name, GElf_Word checksum,
                        char **path_ret)
{
    int descriptor = dwfl_build_id_find_debuginfo(module, data, name, base, binary, link_name,
                                                  checksum, path_ret);
    if (descriptor >= 0 || !link_name || !binary)
        return descriptor;
    return follow_link(&(struct debug_link){module, link_name, checksum}, binary, path_ret);
}

const Dwfl_Callbacks *debug_file_callbacks(bool debuginfod)
{
    static const Dwfl_Callbacks local = {.find_debuginfo = find_locally,
                                         .debuginfo_path = &debug_folders};
    static const Dwfl_Callbacks remote = {.find_debuginfo = dwfl_standard_find_debuginfo,
                                          .debuginfo_path = &debug_folders};
    const char *extra = getenv("OMPSCOPE_DEBUG_PATH");
    free(debug_folders);
    debug_folders = string_format("%s%s%s/usr/lib/debug", debuginfod ? ":.debug:" : "",
                                  extra ? extra : "", extra && *extra ? ":" : "");
    // The default would wait 90 s for each file on a node without a network.
    if (debuginfod)
        setenv("DEBUGINFOD_TIMEOUT", "5", false);
    return debuginfod ? &remote : &local;
}
