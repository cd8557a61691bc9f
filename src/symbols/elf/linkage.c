#include "symbols/elf/linkage.h"

#include "base/text.h"
#include "protocol/runtime_symbols.h"

#include <string.h>

// Python wheels rename libgomp.so.1 to libgomp-a34b3233.so.1, and some add a second checksum.
static bool has_stem(const char *name, const char *stem)
{
    enum { CHECKSUM_DIGITS = 8 };
    if (!text_starts_with(name, stem))
        return false;
    const char *rest = name + strlen(stem);
    while (*rest == '-' && strspn(rest + 1, "0123456789abcdef") == CHECKSUM_DIGITS)
        rest += 1 + CHECKSUM_DIGITS;
    return strcmp(rest, ".so") == 0 || text_starts_with(rest, ".so.");
}

// Whether the name is a stem with anything after a dot or a hyphen, as in ld-linux-x86-64.so.2.
static bool is_any_library(const char *name, const char *const *stems)
{
    for (; *stems; stems++)
        if (text_starts_with(name, *stems) && strchr(".-", name[strlen(*stems)]))
            return true;
    return false;
}

static bool defines_version(const struct elf_file *file, const char *prefix)
{
    GElf_Shdr header;
    Elf_Data *versions = elf_getdata(elf_file_section(file, ".gnu.version_d", &header), NULL);
    GElf_Verdef version;
    GElf_Verdaux label;
    for (size_t at = 0; versions && at < versions->d_size; at += version.vd_next) {
        if (!gelf_getverdef(versions, (int)at, &version) ||
            !gelf_getverdaux(versions, (int)(at + version.vd_aux), &label))
            break;
        const char *name = elf_strptr(file->elf, header.sh_link, label.vda_name);
        if (name && text_starts_with(name, prefix))
            return true;
        if (version.vd_next == 0)
            break;
    }
    return false;
}

// Whether the name ends as libm.so.6 and libm-2.28.so do, and libutil.so and librt-x.so do not.
static bool has_version_after_stem(const char *name)
{
    const char *rest = name + strcspn(name, ".-");
    return text_starts_with(rest, ".so.") || text_starts_with(rest, "-2.");
}

bool library_is_agent(const char *name)
{
    return strstr(name, "libompscope-agent") != NULL;
}

bool library_is_runtime(const char *name)
{
    return has_stem(name, RUNTIME_GCC) || has_stem(name, RUNTIME_LLVM) ||
           has_stem(name, RUNTIME_INTEL);
}

bool library_drives_devices(const char *name)
{
    static const char *const stems[] = {RUNTIME_LLVM_OFFLOAD, RUNTIME_GCC "-plugin", NULL};
    return is_any_library(name, stems);
}

bool library_must_load_first(const char *name)
{
    static const char *const stems[] = {"libasan", "libhwasan", "libclang_rt.asan", NULL};
    return is_any_library(name, stems);
}

static void read_dynamic_section(struct linkage *linkage, const struct elf_file *file)
{
    GElf_Shdr header;
    Elf_Data *entries = elf_getdata(elf_file_section(file, ".dynamic", &header), NULL);
    GElf_Dyn entry;
    for (int at = 0; entries && gelf_getdyn(entries, at, &entry); at++) {
        if (entry.d_tag != DT_SONAME && entry.d_tag != DT_NEEDED)
            continue;
        const char *name = elf_strptr(file->elf, header.sh_link, entry.d_un.d_val);
        if (entry.d_tag == DT_SONAME)
            linkage->soname = name;
        else if (name)
            VECTOR_PUSH(&linkage->needed, name);
    }
}

struct symbol_reader {
    Elf *elf;
    Elf_Data *table;
    GElf_Shdr header;
    int next;
    const char *name;
    GElf_Sym symbol;
};

static struct symbol_reader read_symbols(const struct elf_file *file, const char *section)
{
    struct symbol_reader reader = {.elf = file->elf};
    reader.table = elf_getdata(elf_file_section(file, section, &reader.header), NULL);
    return reader;
}

static bool next_symbol(struct symbol_reader *reader)
{
    while (reader->table && gelf_getsym(reader->table, reader->next++, &reader->symbol)) {
        reader->name = elf_strptr(reader->elf, reader->header.sh_link, reader->symbol.st_name);
        if (reader->name)
            return true;
    }
    return false;
}

static bool exports_any(const struct elf_file *file, const char *prefix)
{
    for (struct symbol_reader at = read_symbols(file, ".dynsym"); next_symbol(&at);)
        if (at.symbol.st_shndx != SHN_UNDEF && text_starts_with(at.name, prefix))
            return true;
    return false;
}

// People give the system's names to libraries of their own, so the file has to bear its name out.
bool library_is_system(const char *name, const struct elf_file *file)
{
    static const char *const loaders[] = {"ld-linux",   "ld-musl", "libc.musl",
                                          "linux-vdso", "[vdso]",  NULL};
    static const char *const of_glibc[] = {"libc",  "libm",    "libmvec",   "libpthread", "libdl",
                                           "librt", "libutil", "libresolv", NULL};
    static const struct {
        const char *stem, *export_prefix;
    } of_compilers[] = {
        {"libgcc_s", "_Unwind_"}, {"libatomic", "__atomic_"},    {"libstdc++", "_ZNSt"},
        {"libc++", "_ZNSt"},      {"libc++abi", "__cxa_"},       {"libunwind", "_U"},
        {"libifcore", "for_"},    {"libimf", "__libm_"},         {"libsvml", "__svml_"},
        {"libintlc", "__intel_"}, {"libgfortran", "_gfortran_"}, {"libquadmath", "quadmath_"},
    };
    for (size_t at = 0; at < COUNT_OF(of_compilers); at++)
        if (has_stem(name, of_compilers[at].stem))
            return file ? exports_any(file, of_compilers[at].export_prefix)
                        : strstr(name, ".so.") != NULL;
    if (is_any_library(name, of_glibc))
        return file ? defines_version(file, "GLIBC_") : has_version_after_stem(name);
    return is_any_library(name, loaders);
}

static const char *runtime_defined_in(const struct elf_file *file, const char *section)
{
    const char *runtime = NULL;
    for (struct symbol_reader at = read_symbols(file, section); next_symbol(&at);) {
        if (at.symbol.st_shndx == SHN_UNDEF)
            continue;
        // LLVM's runtime has GCC's entry points too.
        if (strcmp(at.name, SYMBOL_OF_KMPC_INTERFACE) == 0)
            return RUNTIME_LLVM;
        // A static program has only the parts of libgomp that it uses, but it does open regions.
        // A linked-in agent's wrappers do not count.
        if (!runtime && symbol_is_of_runtime(at.name) &&
            runtime_symbol_has(at.name, TRAIT_PARALLEL))
            runtime = RUNTIME_GCC;
    }
    return runtime;
}

void linkage_init(struct linkage *linkage, const struct elf_file *file)
{
    *linkage = (struct linkage){0};
    linkage->has_loader = elf_file_next_segment(file, PT_INTERP, &(size_t){0}, &(GElf_Phdr){0});
    read_dynamic_section(linkage, file);

    size_t exports = 0, runtime_exports = 0;
    // A library of the program's may have MPI linked into it, or MPI in its name, but hardly both.
    bool is_named_as_mpi = linkage->soname && text_starts_with(linkage->soname, LIBRARY_OF_MPI);
    for (struct symbol_reader at = read_symbols(file, ".dynsym"); next_symbol(&at);) {
        if (at.symbol.st_shndx == SHN_UNDEF) {
            enum runtime_family family = runtime_family_of(at.name);
            if (family != FAMILY_NONE && family != FAMILY_MPI)
                VECTOR_PUSH(&linkage->openmp_imports, at.name);
        } else if (GELF_ST_TYPE(at.symbol.st_info) == STT_FUNC) {
            exports++;
            runtime_exports += symbol_is_of_runtime(at.name);
            if (is_named_as_mpi && !linkage->is_mpi)
                linkage->is_mpi = symbol_is_of_mpi(at.name);
        }
    }
    VECTOR_PUSH(&linkage->openmp_imports, NULL);
    // A large library that carries a runtime inside it is still the user's code.
    linkage->is_runtime =
        linkage->soname && runtime_exports * 3 > exports && runtime_defined_in(file, ".dynsym");
}

void linkage_deinit(struct linkage *linkage)
{
    vector_deinit(&linkage->needed);
    vector_deinit(&linkage->openmp_imports);
}

const char *linkage_find_runtime(const struct linkage *linkage, const struct elf_file *file)
{
    const char *soname = linkage->soname ? linkage->soname : "";
    const char *runtime = runtime_defined_in(file, ".dynsym");
    if (!runtime)
        runtime = runtime_defined_in(file, ".symtab");
    // Only the name tells Intel's build of LLVM's runtime.
    return runtime && text_starts_with(soname, RUNTIME_INTEL) ? RUNTIME_INTEL : runtime;
}
