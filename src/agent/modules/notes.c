#include "agent/modules/notes.h"

#include <string.h>

static struct note find_in(const uint8_t *notes, const Elf64_Phdr *segment, const char *owner,
                           uint32_t type)
{
    size_t size = segment->p_filesz, alignment = segment->p_align == 8 ? 8 : 4;
    for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= size;) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + at);
        size_t content = (at + sizeof *note + note->n_namesz + alignment - 1) & -alignment;
        if (content + note->n_descsz > size)
            break;
        if (note->n_type == type && note->n_namesz > strlen(owner) &&
            memcmp(note + 1, owner, strlen(owner) + 1) == 0)
            return (struct note){notes + content, note->n_descsz};
        at = (content + note->n_descsz + alignment - 1) & -alignment;
    }
    return (struct note){0};
}

static bool is_readable(const struct loaded_file *file, const Elf64_Phdr *part)
{
    for (const Elf64_Phdr *at = file->headers; at < file->headers + file->header_count; at++)
        if (at->p_type == PT_LOAD && at->p_flags & PF_R && part->p_vaddr >= at->p_vaddr &&
            part->p_vaddr + part->p_filesz <= at->p_vaddr + at->p_filesz)
            return true;
    return false;
}

struct note notes_find(const struct loaded_file *file, const char *owner, uint32_t type)
{
    struct note note = {0};
    for (const Elf64_Phdr *at = file->headers; at < file->headers + file->header_count; at++)
        if (!note.bytes && at->p_type == PT_NOTE && is_readable(file, at))
            note = find_in((const uint8_t *)(file->bias + at->p_vaddr), at, owner, type);
    return note;
}
