#include "symbols/program.h"

#include "base/arch.h"
#include "base/memory.h"
#include "symbols/binary.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

// The kernel grants no privileges to a script, or to a file on a nosuid mount.
static bool can_gain_privileges(const char *path)
{
    struct statvfs disk;
    if (statvfs(path, &disk) == 0 && disk.f_flag & ST_NOSUID)
        return false;
    SCOPED(close_file) FILE *file = fopen(path, "rbe");
    return !file || getc(file) != '#' || getc(file) != '!';
}

static bool asks_for_privileges(const char *path, const struct stat *status)
{
    bool changes_user = status->st_mode & S_ISUID && status->st_uid != getuid();
    bool changes_group =
        status->st_mode & S_ISGID && status->st_mode & S_IXGRP && status->st_gid != getgid();
    return changes_user || changes_group ||
           (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0);
}

static void read_loading_facts(struct binary *binary, struct program_facts *facts)
{
    const GElf_Ehdr *header = &binary->file.header;
    unsigned own_machine = strcmp(ARCH_NAME, "x86_64") == 0 ? EM_X86_64 : EM_AARCH64;
    facts->is_elf = true;
    facts->has_agent = binary->agent_code.sh_size > 0;
    facts->is_32_bit = header->e_ident[EI_CLASS] == ELFCLASS32;
    facts->is_foreign = !facts->is_32_bit && header->e_machine != own_machine;
    // The loader can be run as a program, and honours LD_PRELOAD.
    facts->is_static = !binary->linkage.has_loader && binary->role != ROLE_SYSTEM;
    VECTOR_EACH (library, &binary->linkage.needed) {
        if (library_is_runtime(*library) && !*facts->runtime)
            snprintf(facts->runtime, sizeof facts->runtime, "%s", *library);
        if (library_must_load_first(*library))
            snprintf(facts->sanitizer, sizeof facts->sanitizer, "%s", *library);
    }
    const char *built_in = *facts->runtime ? NULL : binary_runtime(binary);
    facts->runtime_built_in = built_in != NULL;
    if (built_in)
        snprintf(facts->runtime, sizeof facts->runtime, "%s", built_in);
    facts->uses_openmp = built_in || binary->linkage.openmp_imports.items[0];
}

static void read_debug_facts(struct binary *binary, struct program_facts *facts)
{
    struct extents *extents = binary_extents(binary);
    struct debug_info *debug = binary_debug_info(binary);
    facts->has_symbols = extents_have_local_symbols(extents);
    uint64_t main_function = extents_address_of(extents, "main");
    // Start-up code and static libraries may bring debug information that the program lacks.
    facts->has_lines = debug && (!main_function || debug_info_row_start(debug, main_function));
    facts->unoptimised = debug && debug_info_is_unoptimised(debug, main_function);
}

struct error *program_inspect(const char *path, enum program_depth depth, struct program_facts *ret)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_from_errno(errno, "cannot open %s", path);
    bool privileged = asks_for_privileges(path, &status) && can_gain_privileges(path);
    *ret = (struct program_facts){.privileged = privileged};
    SCOPED(binary_release)
    struct binary *binary = binary_create(&(struct elf_request){.path = path, .descriptor = -1});
    if (binary->missing)
        return NULL;
    read_loading_facts(binary, ret);
    if (depth == PROGRAM_WITH_DEBUG_FACTS)
        read_debug_facts(binary, ret);
    return NULL;
}
