#include "symbols/elf/elf_file.h"

#include "base/memory.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <zlib.h>

// Tells libdwfl where separate debug files are: by build id, then by .gnu_debuglink, and only on
// request from a debuginfod server. OMPSCOPE_DEBUG_PATH lists folders to search before
// /usr/lib/debug.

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

static const Dwfl_Callbacks *debug_file_callbacks(bool debuginfod)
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

// libdwfl wants a descriptor. The section headers are the last thing in the vDSO's image.
static int open_own_vdso(void)
{
    const ElfW(Ehdr) *image = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!image) {
        errno = ENOENT;
        return -1;
    }
    ssize_t size = (ssize_t)(image->e_shoff + (size_t)image->e_shnum * image->e_shentsize);
    int descriptor = memfd_create("vdso", MFD_CLOEXEC);
    if (descriptor >= 0 && pwrite(descriptor, image, size, 0) != size) {
        close(descriptor);
        return -1;
    }
    return descriptor;
}

static bool has_build_id(const struct elf_file *file, const struct elf_request *request)
{
    const unsigned char *bytes;
    GElf_Addr unused;
    int size = dwfl_module_build_id(file->module, &bytes, &unused);
    // The agent keeps only the start of a very long id.
    return size >= (int)request->build_id_bytes &&
           memcmp(bytes, request->build_id, request->build_id_bytes) == 0;
}

// The descriptor is libdwfl's once there is a module.
static struct error *adopt(struct elf_file *file, const struct elf_request *request, int descriptor)
{
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return error_from_errno(errno, "cannot open %s", request->path);
    file->modified = status.st_mtim;
    // libdwfl maps a whole file as writable if that fits, and else reads the parts that it needs.
    SCOPED(memory_release_reserve) void *reserve = memory_reserve();
    (void)reserve;
    file->session = dwfl_begin(debug_file_callbacks(request->debuginfod));
    if (file->session && S_ISREG(status.st_mode))
        file->module =
            dwfl_report_elf(file->session, request->path, request->path, descriptor, 0, true);
    if (!file->module)
        return error_format("%s is not an ELF file", request->path);
    dwfl_report_end(file->session, NULL, NULL);
    GElf_Addr bias;
    file->elf = dwfl_module_getelf(file->module, &bias);
    if (!file->elf || !gelf_getehdr(file->elf, &file->header))
        return error_format("%s is a damaged ELF file", request->path);
    if (request->build_id_bytes && !has_build_id(file, request))
        return error_format("%s has been rebuilt since it was loaded", request->path);
    return NULL;
}

static struct error *try_descriptor(struct elf_file *file, const struct elf_request *request,
                                    int descriptor)
{
    *file = (struct elf_file){0};
    struct error *error = adopt(file, request, descriptor);
    if (!file->module)
        close_descriptor(&descriptor);
    if (error)
        elf_file_deinit(file);
    return error;
}

struct error *elf_file_init(struct elf_file *file, const struct elf_request *request)
{
    if (strcmp(request->path, "[vdso]") == 0)
        return try_descriptor(file, request, open_own_vdso());
    if (request->descriptor >= 0) {
        struct error *error =
            try_descriptor(file, request, fcntl(request->descriptor, F_DUPFD_CLOEXEC, 0));
        if (!error)
            return NULL;
        error_destroy(error);
    }
    return try_descriptor(file, request, open(request->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

Dwarf *elf_file_dwarf(const struct elf_file *file, Dwarf_Addr *ret_bias)
{
    // This may map a separate debug file, which must not take the last of the memory.
    void *reserve = memory_reserve();
    Dwarf *dwarf = dwfl_module_getdwarf(file->module, ret_bias);
    memory_release_reserve(&reserve);
    return dwarf;
}

void elf_file_deinit(struct elf_file *file)
{
    dwfl_end(file->session);
    *file = (struct elf_file){0};
}

bool elf_file_next_segment(const struct elf_file *file, uint32_t type, size_t *cursor,
                           GElf_Phdr *ret)
{
    while (gelf_getphdr(file->elf, (int)(*cursor)++, ret))
        if (ret->p_type == type)
            return true;
    return false;
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *ret)
{
    size_t names;
    if (elf_getshdrstrndx(file->elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        const char *found =
            gelf_getshdr(section, ret) ? elf_strptr(file->elf, names, ret->sh_name) : NULL;
        if (found && strcmp(found, name) == 0)
            return section;
    }
    return NULL;
}

static struct byte_span rest_of_segment(const struct elf_file *file, uint64_t address,
                                        uint32_t flag, bool has_flag)
{
    size_t file_size = 0;
    const uint8_t *image = (const uint8_t *)elf_rawfile(file->elf, &file_size);
    GElf_Phdr segment;
    for (size_t cursor = 0; image && elf_file_next_segment(file, PT_LOAD, &cursor, &segment);) {
        if (!!(segment.p_flags & flag) != has_flag || segment.p_offset > file_size)
            continue;
        uint64_t size = LESSER(segment.p_filesz, file_size - segment.p_offset);
        uint64_t into = address - segment.p_vaddr;
        if (into < size)
            return (struct byte_span){image + segment.p_offset + into, size - into};
    }
    return (struct byte_span){0};
}

struct byte_span elf_file_code(const struct elf_file *file, uint64_t address)
{
    return rest_of_segment(file, address, PF_X, true);
}

struct byte_span elf_file_constants(const struct elf_file *file, uint64_t address)
{
    return rest_of_segment(file, address, PF_W, false);
}
