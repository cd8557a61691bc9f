#include "symbols/elf/extents.h"

#include "base/index.h"
#include "symbols/isa/machine.h"

#include <dwarf.h>
#include <string.h>

// The bounds of functions as .eh_frame gives them, which stripping leaves in place.

enum { FORMAT_BITS = 0x0f, BASE_BITS = 0x70 };

// 0 for the variable-length formats, which no compiler uses for code addresses.
static size_t encoded_size(uint8_t encoding)
{
    switch (encoding & FORMAT_BITS) {
    case DW_EH_PE_udata4:
    case DW_EH_PE_sdata4:
        return 4;
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return 8;
    default:
        return 0;
    }
}

static uint64_t read_encoded(const uint8_t *bytes, uint8_t encoding)
{
    uint64_t value = 0;
    memcpy(&value, bytes, encoded_size(encoding));
    return (encoding & FORMAT_BITS) == DW_EH_PE_sdata4 ? (uint64_t)(int32_t)value : value;
}

static uint8_t address_encoding(const Dwarf_CIE *cie)
{
    size_t at = 0;
    for (const char *letter = cie->augmentation; *letter && at < cie->augmentation_data_size;
         letter++) {
        if (*letter == 'R')
            return cie->augmentation_data[at];
        if (*letter == 'P')
            at += 1 + encoded_size(cie->augmentation_data[at]);
        else if (*letter == 'L')
            at++;
    }
    return DW_EH_PE_absptr;
}

static void add_function(struct ranges *bounds, const Dwarf_FDE *fde, uint64_t fde_address,
                         uint8_t encoding)
{
    size_t size = encoded_size(encoding);
    if (size == 0 || fde->end - fde->start < (ptrdiff_t)(2 * size))
        return;
    uint64_t start = read_encoded(fde->start, encoding);
    if ((encoding & BASE_BITS) == DW_EH_PE_pcrel)
        start += fde_address;
    ranges_add(bounds, start, start + read_encoded(fde->start + size, encoding), 0);
}

static void frame_bounds_read(const struct elf_file *file, struct ranges *ret)
{
    GElf_Shdr header;
    Elf_Data *data = elf_rawdata(elf_file_section(file, ".eh_frame", &header), NULL);
    if (!data || !data->d_buf)
        return;
    SCOPED(index_deinit) struct index cie_offsets = {0};
    SCOPED(vector_deinit) VECTOR(uint8_t) encodings = {0};
    Dwarf_CFI_Entry entry;
    for (Dwarf_Off offset = 0, next;
         dwarf_next_cfi(file->header.e_ident, data, true, offset, &next, &entry) == 0;
         offset = next) {
        if (dwarf_cfi_cie_p(&entry)) {
            index_add(&cie_offsets, &offset, sizeof offset, NULL);
            VECTOR_PUSH(&encodings, address_encoding(&entry.cie));
            continue;
        }
        int32_t cie = index_find(&cie_offsets, &entry.fde.CIE_pointer, sizeof offset);
        uint64_t address = header.sh_addr + (entry.fde.start - (const uint8_t *)data->d_buf);
        if (cie != INDEX_ABSENT && encodings.items)
            add_function(ret, &entry.fde, address, encodings.items[cie]);
    }
    ranges_sort(ret);
}

struct extent_symbol {
    const char *name;
    uint32_t object;
};

struct extents {
    const struct elf_file *file;
    VECTOR(struct extent_symbol) symbols;
    struct ranges sized;  // Their values are an alias's rank, then the symbol's number.
    struct ranges labels; // Symbols without a size, as one byte each.
    bool have_locals;

    // Each is read on first use.
    struct ranges bounds;
    struct ranges slots; // Their values are names.
    struct index names;
    bool bounds_read, slots_read;
};

// Of several names for one function, lower is better: `malloc` before `__GI___libc_malloc`.
static size_t alias_rank(const char *name, const GElf_Sym *symbol)
{
    size_t underscores = LESSER(strspn(name, "_"), 7);
    size_t is_local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL;
    return is_local << 16 | underscores << 12 | LESSER(strcspn(name, "@"), 0xfff);
}

static void add_symbol(struct extents *extents, const char *name, const GElf_Sym *symbol,
                       uint32_t object)
{
    size_t value = alias_rank(name, symbol) << 32 | extents->symbols.count;
    bool is_local = GELF_ST_BIND(symbol->st_info) == STB_LOCAL;
    extents->have_locals |= is_local;
    VECTOR_PUSH(&extents->symbols, (struct extent_symbol){name, is_local ? object : 0});
    ranges_add(symbol->st_size ? &extents->sized : &extents->labels, symbol->st_value,
               symbol->st_value + GREATER(symbol->st_size, 1), value);
}

struct extents *extents_create(const struct elf_file *file)
{
    struct extents *extents = memory_zeroed(1, sizeof *extents);
    extents->file = file;
    uint32_t object = 0;
    // This may map a separate debug file, which must not take the last of the memory.
    void *reserve = memory_reserve();
    int count = dwfl_module_getsymtab(file->module);
    memory_release_reserve(&reserve);
    for (int at = 1; at < count; at++) {
        GElf_Sym symbol;
        GElf_Addr address;
        GElf_Word section;
        const char *name =
            dwfl_module_getsym_info(file->module, at, &symbol, &address, &section, NULL, NULL);
        if (!name)
            continue;
        int type = GELF_ST_TYPE(symbol.st_info);
        // Hidden symbols, which were global until the link, follow a file without a name.
        if (type == STT_FILE)
            object = *name ? (uint32_t)at : 0;
        bool is_code =
            type == STT_FUNC || type == STT_GNU_IFUNC || (type == STT_NOTYPE && symbol.st_size);
        if (is_code && *name && section != SHN_UNDEF)
            add_symbol(extents, name, &symbol, object);
    }
    ranges_sort(&extents->sized);
    ranges_sort(&extents->labels);
    return extents;
}

void extents_destroy(struct extents *extents)
{
    if (!extents)
        return;
    vector_deinit(&extents->symbols);
    ranges_deinit(&extents->sized);
    ranges_deinit(&extents->labels);
    ranges_deinit(&extents->bounds);
    ranges_deinit(&extents->slots);
    index_deinit(&extents->names);
    free(extents);
}

bool extents_have_local_symbols(const struct extents *extents)
{
    return extents->have_locals;
}

static const struct extent_symbol *symbol_of(const struct extents *extents,
                                             const struct address_range *range)
{
    return &extents->symbols.items[(uint32_t)range->value];
}

const char *extents_symbol_at(const struct extents *extents, uint64_t address)
{
    const struct address_range *range = ranges_find(&extents->sized, address);
    return range && range->start == address ? symbol_of(extents, range)->name : NULL;
}

uint64_t extents_address_of(struct extents *extents, const char *symbol)
{
    VECTOR_EACH (range, &extents->sized.all)
        if (strcmp(symbol_of(extents, range)->name, symbol) == 0)
            return range->start;
    return 0;
}

static const char *relocation_target(const struct extents *extents, const GElf_Shdr *relocations,
                                     const GElf_Rela *relocation)
{
    // A function that is chosen at load time is known only by the code that chooses it.
    if (GELF_R_SYM(relocation->r_info) == 0)
        return extents_symbol_at(extents, relocation->r_addend);
    Elf *elf = extents->file->elf;
    Elf_Scn *table = elf_getscn(elf, relocations->sh_link);
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!gelf_getshdr(table, &header) ||
        !gelf_getsym(elf_getdata(table, NULL), GELF_R_SYM(relocation->r_info), &symbol))
        return NULL;
    return elf_strptr(elf, header.sh_link, symbol.st_name);
}

static void read_slots(struct extents *extents, const struct machine *machine, const char *section)
{
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(elf_file_section(extents->file, section, &header), NULL);
    GElf_Rela relocation;
    for (int at = 0; data && gelf_getrela(data, at, &relocation); at++) {
        if (!machine->fills_slot(GELF_R_TYPE(relocation.r_info)))
            continue;
        const char *name = relocation_target(extents, &header, &relocation);
        if (name)
            ranges_add(&extents->slots, relocation.r_offset, relocation.r_offset + 1, (size_t)name);
    }
}

const char *extents_slot_symbol(struct extents *extents, uint64_t slot)
{
    const struct machine *machine = machine_for(extents->file->header.e_machine);
    if (machine && !extents->slots_read) {
        extents->slots_read = true;
        read_slots(extents, machine, ".rela.plt");
        read_slots(extents, machine, ".rela.dyn");
        ranges_sort(&extents->slots);
    }
    const struct address_range *found = ranges_find(&extents->slots, slot);
    return found ? (const char *)found->value : NULL;
}

static bool find_stub(struct extents *extents, uint64_t address, struct extent *ret)
{
    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got", ".iplt"};
    const struct machine *machine = machine_for(extents->file->header.e_machine);
    for (size_t at = 0; machine && at < COUNT_OF(sections); at++) {
        GElf_Shdr header;
        if (!elf_file_section(extents->file, sections[at], &header) ||
            address - header.sh_addr >= header.sh_size)
            continue;
        struct byte_span code = elf_file_code(extents->file, header.sh_addr);
        code.size = LESSER(code.size, header.sh_size);
        struct stub stub;
        if (!machine->find_stub(code, header.sh_addr, address, &stub))
            return false;
        const char *target = extents_slot_symbol(extents, stub.slot);
        *ret = (struct extent){stub.start, stub.end, target, .is_stub = target != NULL};
        return true;
    }
    return false;
}

struct extent extents_find(struct extents *extents, uint64_t address)
{
    struct extent extent = {.start = address, .end = address + 1};
    const struct address_range *bounds = ranges_find(&extents->sized, address), *named = bounds;
    if (!bounds) {
        if (find_stub(extents, address, &extent))
            return extent;
        if (!extents->bounds_read)
            frame_bounds_read(extents->file, &extents->bounds);
        extents->bounds_read = true;
        bounds = ranges_find(&extents->bounds, address);
        named = ranges_find(&extents->labels, bounds ? bounds->start : address);
    }
    if (bounds)
        extent = (struct extent){.start = bounds->start, .end = bounds->end};
    if (named) {
        extent.symbol = symbol_of(extents, named)->name;
        extent.object = symbol_of(extents, named)->object;
    }
    return extent;
}

static char *name_key(const char *name, uint32_t object)
{
    return string_format("%u %s", object, name);
}

static bool defines(struct extents *extents, const char *name, uint32_t object)
{
    SCOPED(free_pointer) char *key = name_key(name, object);
    return index_find(&extents->names, key, strlen(key)) != INDEX_ABSENT;
}

uint32_t extents_object_of_whole(struct extents *extents, const char *whole, uint32_t object)
{
    if (extents->names.keys.count == 0) {
        VECTOR_EACH (symbol, &extents->symbols) {
            SCOPED(free_pointer) char *key = name_key(symbol->name, symbol->object);
            index_add_string(&extents->names, key, NULL);
        }
    }
    return !defines(extents, whole, object) && defines(extents, whole, 0) ? 0 : object;
}
