#include "symbols/elf/linkage.h"

#include "base/text.h"

#include <string.h>

static bool has_any_prefix(const char *text, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (text_starts_with(text, *prefixes))
            return true;
    return false;
}

// Python wheels rename libgomp.so.1 to libgomp-a34b3233.so.1.
static bool is_any_library(const char *name, const char *const *stems)
{
    for (; *stems; stems++)
        if (text_starts_with(name, *stems) && strchr(".-", name[strlen(*stems)]))
            return true;
    return false;
}

bool library_is_system(const char *name)
{
    static const char *const stems[] = {
        "libc",       "libm",      "libmvec",     "libpthread",  "libdl",
        "librt",      "libutil",   "libresolv",   "ld-linux",    "ld-musl",
        "linux-vdso", "[vdso]",    "libgcc_s",    "libatomic",   "libstdc++",
        "libc++",     "libc++abi", "libunwind",   "libifcore",   "libimf",
        "libsvml",    "libintlc",  "libgfortran", "libquadmath", NULL};
    return is_any_library(name, stems);
}

bool library_is_agent(const char *name)
{
    return strstr(name, "libompscope-agent") != NULL;
}

bool library_is_runtime(const char *name)
{
    return is_any_library(name, (const char *const[]){"libgomp", "libomp", "libiomp5", NULL});
}

bool library_must_load_first(const char *name)
{
    static const char *const stems[] = {"libasan", "libhwasan", "libclang_rt.asan", NULL};
    return is_any_library(name, stems);
}

// A program may well have an `omp_solve` of its own, so `omp_` alone is not enough.
bool symbol_is_of_runtime(const char *symbol)
{
    static const char *const prefixes[] = {"GOMP_",     "gomp_",     "GOACC_",       "goacc_",
                                           "__kmp",     "___kmp",    "kmp_",         "kmpc_",
                                           "__ompt_",   "omp_get_",  "omp_set_",     "omp_unset_",
                                           "omp_test_", "omp_init_", "omp_destroy_", NULL};
    return has_any_prefix(symbol, prefixes);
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

static const char *runtime_defined_in(const struct elf_file *file, const char *section)
{
    const char *runtime = NULL;
    for (struct symbol_reader at = read_symbols(file, section); next_symbol(&at);) {
        if (at.symbol.st_shndx == SHN_UNDEF)
            continue;
        // LLVM's runtime has GCC's entry points too.
        if (strcmp(at.name, "__kmpc_fork_call") == 0)
            return "libomp";
        if (text_starts_with(at.name, "GOMP_parallel"))
            runtime = "libgomp";
    }
    return runtime;
}

void linkage_init(struct linkage *linkage, const struct elf_file *file)
{
    static const char *const entry_prefixes[] = {"GOMP_", "__kmpc_", "omp_", NULL};
    *linkage = (struct linkage){0};
    linkage->has_loader = elf_file_next_segment(file, PT_INTERP, &(size_t){0}, &(GElf_Phdr){0});
    read_dynamic_section(linkage, file);

    size_t exports = 0, runtime_exports = 0;
    for (struct symbol_reader at = read_symbols(file, ".dynsym"); next_symbol(&at);) {
        if (at.symbol.st_shndx == SHN_UNDEF) {
            if (has_any_prefix(at.name, entry_prefixes))
                VECTOR_PUSH(&linkage->openmp_imports, at.name);
        } else if (GELF_ST_TYPE(at.symbol.st_info) == STT_FUNC) {
            exports++;
            runtime_exports += symbol_is_of_runtime(at.name);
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
    return runtime && text_starts_with(soname, "libiomp5") ? "libiomp5" : runtime;
}
