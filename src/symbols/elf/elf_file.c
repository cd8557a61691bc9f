#include "symbols/elf/elf_file.h"

#include "base/memory.h"
#include "symbols/elf/debug_file.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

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

struct byte_span elf_file_code(const struct elf_file *file, uint64_t address)
{
    size_t file_size = 0;
    const uint8_t *image = (const uint8_t *)elf_rawfile(file->elf, &file_size);
    GElf_Phdr segment;
    for (size_t cursor = 0; image && elf_file_next_segment(file, PT_LOAD, &cursor, &segment);) {
        if (!(segment.p_flags & PF_X) || segment.p_offset > file_size)
            continue;
        uint64_t size = LESSER(segment.p_filesz, file_size - segment.p_offset);
        uint64_t into = address - segment.p_vaddr;
        if (into < size)
            return (struct byte_span){image + segment.p_offset + into, size - into};
    }
    return (struct byte_span){0};
}
