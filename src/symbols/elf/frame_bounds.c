#include "symbols/elf/frame_bounds.h"

#include "base/index.h"

#include <dwarf.h>
#include <string.h>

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

void frame_bounds_read(const struct elf_file *file, struct ranges *ret)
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
