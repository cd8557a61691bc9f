#include "agent/modules/loaded.h"

#include "agent/process/kernel.h"
#include "base/macros.h"

#include <string.h>
#include <sys/auxv.h>

enum { VERSION_HIDDEN = 0x8000 };

struct module_walk {
    bool (*visit)(const struct loaded_file *module, void *context);
    void *context;
    unsigned order;
};

struct loaded_file loaded_describe(const char *name, uintptr_t bias, const ElfW(Phdr) * headers,
                                   unsigned header_count)
{
    struct loaded_file file = {.start = UINTPTR_MAX,
                               .bias = bias,
                               .name = name,
                               .headers = headers,
                               .header_count = header_count};
    for (const ElfW(Phdr) *segment = headers; segment < headers + header_count; segment++) {
        uintptr_t start = bias + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC)
            file.dynamic = (const ElfW(Dyn) *)start;
        if (segment->p_type == PT_LOAD) {
            file.start = LESSER(file.start, start);
            file.end = GREATER(file.end, start + segment->p_memsz);
        }
    }
    return file;
}

static int describe_and_visit(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct module_walk *walk = context;
    struct loaded_file file =
        loaded_describe(info->dlpi_name, info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum);
    file.order = walk->order++;
    return walk->visit(&file, walk->context);
}

bool loaded_each(bool (*visit)(const struct loaded_file *module, void *context), void *context)
{
    return dl_iterate_phdr(describe_and_visit, &(struct module_walk){visit, context, 0});
}

struct module_search {
    const void *address;
    struct loaded_file *found;
};

static bool keep_if_around(const struct loaded_file *module, void *context)
{
    struct module_search *search = context;
    if (!loaded_holds(module, search->address))
        return false;
    *search->found = *module;
    return true;
}

bool loaded_around(const void *address, struct loaded_file *ret)
{
    return loaded_each(keep_if_around, &(struct module_search){address, ret});
}

static uintptr_t dynamic_value(const struct loaded_file *module, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = module->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

// The loader adds the bias to some of these entries and not to others.
static const void *dynamic_table(const struct loaded_file *module, ElfW(Sxword) tag)
{
    uintptr_t value = dynamic_value(module, tag);
    if (value == 0)
        return NULL;
    return (const void *)(loaded_holds(module, (void *)value) ? value : value + module->bias);
}

static const char *version_name(const struct loaded_file *module, unsigned index)
{
    const char *strings = dynamic_table(module, DT_STRTAB);
    for (const char *at = dynamic_table(module, DT_VERDEF); at;) {
        const ElfW(Verdef) *definition = (const ElfW(Verdef) *)at;
        if (definition->vd_ndx == index)
            return strings + ((const ElfW(Verdaux) *)(at + definition->vd_aux))->vda_name;
        at = definition->vd_next ? at + definition->vd_next : NULL;
    }
    return "";
}

struct lookup {
    const struct loaded_file *module;
    const char *name, *version;
    void *exact, *by_default;
};

static void consider(struct lookup *lookup, uint32_t index)
{
    const struct loaded_file *module = lookup->module;
    const ElfW(Sym) *symbol = (const ElfW(Sym) *)dynamic_table(module, DT_SYMTAB) + index;
    const char *strings = dynamic_table(module, DT_STRTAB);
    if (symbol->st_shndx == SHN_UNDEF || strcmp(strings + symbol->st_name, lookup->name) != 0)
        return;
    void *address = (void *)(module->bias + symbol->st_value);
    const ElfW(Half) *versions = dynamic_table(module, DT_VERSYM);
    unsigned version = versions ? versions[index] : 0;
    if (!(version & VERSION_HIDDEN))
        lookup->by_default = address;
    if (lookup->version &&
        strcmp(version_name(module, version & ~VERSION_HIDDEN), lookup->version) == 0)
        lookup->exact = address;
}

static void search_gnu_table(struct lookup *lookup, const uint32_t *table)
{
    uint32_t bucket_count = table[0], first_hashed = table[1], filter_words = table[2];
    const uint32_t *buckets = table + 4 + filter_words * (sizeof(ElfW(Addr)) / sizeof *table);
    const uint32_t *hashes = buckets + bucket_count;
    uint32_t hash = 5381;
    for (const char *letter = lookup->name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0;
    for (bool last = index == 0; !last; index++) {
        uint32_t stored = hashes[index - first_hashed];
        last = stored & 1;
        if ((stored | 1) == (hash | 1))
            consider(lookup, index);
    }
}

void *loaded_function(const struct loaded_file *module, const char *name, const char *version)
{
    struct lookup lookup = {.module = module, .name = name, .version = version};
    const uint32_t *gnu_table = dynamic_table(module, DT_GNU_HASH);
    const uint32_t *old_table = dynamic_table(module, DT_HASH);
    if (gnu_table)
        search_gnu_table(&lookup, gnu_table);
    else if (old_table)
        for (uint32_t index = 1; index < old_table[1]; index++)
            consider(&lookup, index);
    return lookup.exact ? lookup.exact : lookup.by_default;
}

const char *loaded_version_needed(const struct loaded_file *module, const struct import *import)
{
    const ElfW(Half) *versions = dynamic_table(module, DT_VERSYM);
    const char *strings = dynamic_table(module, DT_STRTAB);
    for (const char *at = versions ? dynamic_table(module, DT_VERNEED) : NULL; at;) {
        const ElfW(Verneed) *library = (const ElfW(Verneed) *)at;
        const char *entry = at + library->vn_aux;
        for (unsigned left = library->vn_cnt; left > 0; left--) {
            const ElfW(Vernaux) *version = (const ElfW(Vernaux) *)entry;
            if (version->vna_other == (versions[import->symbol] & ~VERSION_HIDDEN))
                return strings + version->vna_name;
            entry += version->vna_next;
        }
        at = library->vn_next ? at + library->vn_next : NULL;
    }
    return NULL;
}

static bool each_reference(const struct loaded_file *module, bool with_own,
                           bool (*visit)(const struct import *import, void *context), void *context)
{
    static const ElfW(Sxword) tags[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    const ElfW(Sym) *symbols = dynamic_table(module, DT_SYMTAB);
    const char *strings = dynamic_table(module, DT_STRTAB);
    for (size_t kind = 0; kind < COUNT_OF(tags); kind++) {
        const ElfW(Rela) *relocations = dynamic_table(module, tags[kind][0]);
        size_t count = relocations ? dynamic_value(module, tags[kind][1]) / sizeof *relocations : 0;
        for (size_t at = 0; at < count; at++) {
            size_t index = ELF64_R_SYM(relocations[at].r_info);
            if (index == 0 || (symbols[index].st_shndx != SHN_UNDEF && !with_own))
                continue;
            struct import import = {.name = strings + symbols[index].st_name,
                                    .symbol = index,
                                    .weak = ELF64_ST_BIND(symbols[index].st_info) == STB_WEAK,
                                    .is_own = symbols[index].st_shndx != SHN_UNDEF,
                                    .slot = (void *)(module->bias + relocations[at].r_offset)};
            memcpy(&import.bound, import.slot, sizeof import.bound);
            import.is_lazy = tags[kind][0] == DT_JMPREL && loaded_holds(module, import.bound);
            if (visit(&import, context))
                return true;
        }
    }
    return false;
}

bool loaded_each_import(const struct loaded_file *module,
                        bool (*visit)(const struct import *import, void *context), void *context)
{
    return each_reference(module, false, visit, context);
}

bool loaded_each_reference(const struct loaded_file *module,
                           bool (*visit)(const struct import *import, void *context), void *context)
{
    return each_reference(module, true, visit, context);
}

// The loader protects only the whole pages of PT_GNU_RELRO.
void loaded_rebind(const struct loaded_file *module, const struct import *import, const void *to)
{
    void *slot = import->slot;
    uintptr_t page_bytes = getauxval(AT_PAGESZ), page = (uintptr_t)slot / page_bytes * page_bytes;
    bool writable = false, sealed = false;
    for (unsigned at = 0; at < module->header_count; at++) {
        const ElfW(Phdr) *segment = &module->headers[at];
        uintptr_t start = module->bias + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_LOAD && (uintptr_t)slot >= start && (uintptr_t)slot < end)
            writable = segment->p_flags & PF_W;
        if (segment->p_type == PT_GNU_RELRO)
            sealed = page + page_bytes > start && page + page_bytes <= end;
    }
    if (!writable || (uintptr_t)slot % sizeof(void *) != 0)
        return;
    if (sealed && KERNEL(mprotect, page, page_bytes, PROT_READ | PROT_WRITE) < 0)
        return;
    *(const void **)slot = to;
    if (sealed)
        KERNEL(mprotect, page, page_bytes, PROT_READ);
}

static bool count_module(const struct loaded_file *module, void *count)
{
    *(unsigned *)count = module->order + 1;
    return false;
}

unsigned loaded_count(void)
{
    unsigned count = 0;
    loaded_each(count_module, &count);
    return count;
}
