#include "unwind/tables.h"

#include "unwind/entry.h"

static bool is_readable_segment(const Elf64_Phdr *header)
{
    return header->p_type == PT_LOAD && (header->p_flags & PF_R);
}

static struct unwind_bytes loaded_bytes(uint64_t address, size_t size, uint64_t bias)
{
    return (struct unwind_bytes){(const uint8_t *)(address + bias), address, size};
}

size_t unwind_segment_rest(const Elf64_Phdr *headers, size_t header_count, uint64_t address)
{
    for (const Elf64_Phdr *header = headers; header < headers + header_count; header++) {
        uint64_t offset = address - header->p_vaddr;
        if (is_readable_segment(header) && offset < header->p_filesz)
            return header->p_filesz - offset;
    }
    return 0;
}

void unwind_tables_of_loaded(struct unwind_tables *tables, const Elf64_Phdr *headers,
                             size_t header_count, uint64_t bias)
{
    *tables = (struct unwind_tables){0};
    for (const Elf64_Phdr *header = headers; header < headers + header_count; header++) {
        if (header->p_type == PT_GNU_EH_FRAME) {
            size_t rest = unwind_segment_rest(headers, header_count, header->p_vaddr);
            tables->index = loaded_bytes(header->p_vaddr, LESSER(rest, header->p_filesz), bias);
        }
        if (is_readable_segment(header) && (header->p_flags & PF_X) && !tables->code.size)
            tables->code = loaded_bytes(header->p_vaddr, header->p_filesz, bias);
    }
    uint64_t frames = unwind_frames_address(&tables->index);
    if (frames)
        tables->frames =
            loaded_bytes(frames, unwind_segment_rest(headers, header_count, frames), bias);
}
