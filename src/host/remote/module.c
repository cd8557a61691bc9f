#include "host/remote/module.h"

#include "base/memory.h"
#include "base/vector.h"
#include "host/remote/peek.h"
#include "unwind/entry.h"

#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <string.h>

// Finds the mapped ELF file that holds an address in another process.

struct mapping {
    uint64_t start, end, offset, inode;
    char permissions[5];
    char *path;
};

static bool parse_mapping(char *line, struct mapping *mapping)
{
    int path_at = 0;
    line[strcspn(line, "\n")] = '\0';
    if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %" SCNu64 " %n", &mapping->start,
               &mapping->end, mapping->permissions, &mapping->offset, &mapping->inode,
               &path_at) != 5)
        return false;
    mapping->path = line + path_at;
    return true;
}

void path_drop_deletion_mark(char *path)
{
    static const char mark[] = " (deleted)";
    size_t length = strlen(path), mark_length = sizeof mark - 1;
    if (length > mark_length && strcmp(path + length - mark_length, mark) == 0)
        path[length - mark_length] = '\0';
}

// lld packs small segments into the file's first page, so that its code may have offset 0 too.
static bool starts_file(const struct mapping *mapping, const struct mapping *previous_start)
{
    bool is_packed_code = mapping->inode == previous_start->inode &&
                          mapping->start == previous_start->end && mapping->permissions[2] == 'x' &&
                          previous_start->permissions[2] != 'x';
    return mapping->offset == 0 && !is_packed_code;
}

// Gives the file's path, which the caller frees, and the address of its ELF header.
// NULL if the address is in no file's code and not in the vDSO.
static char *maps_find_code(pid_t tid, uint64_t address, uint64_t *header_address)
{
    SCOPED(free_pointer) char *path = string_format("/proc/%d/maps", tid);
    SCOPED(close_file) FILE *file = fopen(path, "re");
    SCOPED(free_pointer) char *line = NULL;
    size_t capacity = 0;
    struct mapping mapping, first = {0};
    while (file && getline(&line, &capacity, file) > 0 && parse_mapping(line, &mapping) &&
           mapping.start <= address) {
        bool is_vdso = strcmp(mapping.path, "[vdso]") == 0;
        if (mapping.inode == 0 && !is_vdso)
            continue;
        if (is_vdso || starts_file(&mapping, &first))
            first = mapping;
        if (address < mapping.end && mapping.permissions[2] == 'x' &&
            mapping.inode == first.inode) {
            *header_address = first.start;
            path_drop_deletion_mark(mapping.path);
            return string_copy(mapping.path);
        }
    }
    return NULL;
}

enum { MOST_HEADERS = 64, MOST_TABLE_BYTES = 1 << 30 };

struct loader {
    pid_t tid;
    struct remote_module *module;
    Elf64_Phdr headers[MOST_HEADERS];
    size_t header_count;
};

static struct unwind_bytes copy_bytes(const struct loader *loader, uint64_t address, size_t size)
{
    if (size == 0 || size > MOST_TABLE_BYTES)
        return (struct unwind_bytes){0};
    uint8_t *copy = memory_resize(NULL, size, 1);
    size = peek_some(loader->tid, loader->module->load.bias + address, copy, size);
    return (struct unwind_bytes){copy, address, size};
}

static bool read_headers(struct loader *loader)
{
    struct remote_module *module = loader->module;
    Elf64_Ehdr header;
    if (!peek_all(loader->tid, module->head_address, module->head, sizeof module->head))
        return false;
    memcpy(&header, module->head, sizeof header);
    loader->header_count = header.e_phnum;
    return memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_ident[EI_CLASS] == ELFCLASS64 &&
           header.e_phnum <= MOST_HEADERS &&
           peek_all(loader->tid, module->head_address + header.e_phoff, loader->headers,
                    header.e_phnum * sizeof *loader->headers);
}

static void find_extent(const struct loader *loader)
{
    struct arena_module *load = &loader->module->load;
    for (size_t i = 0; i < loader->header_count; i++) {
        const Elf64_Phdr *header = &loader->headers[i];
        if (header->p_type != PT_LOAD)
            continue;
        if (load->start == 0) {
            load->start = loader->module->head_address;
            load->bias = load->start - (header->p_vaddr - header->p_offset);
        }
        load->end = GREATER(load->end, load->bias + header->p_vaddr + header->p_memsz);
    }
}

static void find_build_id(const struct loader *loader, const Elf64_Phdr *header)
{
    struct unwind_bytes notes = copy_bytes(loader, header->p_vaddr, header->p_filesz);
    struct arena_module *load = &loader->module->load;
    for (struct cursor cursor = cursor_at(&notes, notes.address); cursor_has_more(&cursor);) {
        uint64_t name_size = cursor_unsigned(&cursor, 4), size = cursor_unsigned(&cursor, 4);
        uint64_t type = cursor_unsigned(&cursor, 4);
        struct cursor name = cursor_take(&cursor, (name_size + 3) & ~3ULL);
        struct cursor id = cursor_take(&cursor, (size + 3) & ~3ULL);
        if (type == NT_GNU_BUILD_ID && !id.failed && name_size == sizeof ELF_NOTE_GNU &&
            memcmp(notes.bytes + name.at, ELF_NOTE_GNU, name_size) == 0) {
            load->build_id_bytes = LESSER(size, sizeof load->build_id);
            memcpy(load->build_id, notes.bytes + id.at, load->build_id_bytes);
        }
    }
    free((void *)notes.bytes);
}

static void copy_tables(const struct loader *loader, const Elf64_Phdr *index_header)
{
    struct unwind_tables *tables = &loader->module->tables;
    tables->index = copy_bytes(loader, index_header->p_vaddr, index_header->p_filesz);
    uint64_t frames = unwind_frames_address(&tables->index);
    tables->frames = copy_bytes(loader, frames,
                                unwind_segment_rest(loader->headers, loader->header_count, frames));
}

static void end_elf(Elf **elf)
{
    elf_end(*elf);
}

static bool has_same_head(const struct remote_module *module, const char *path)
{
    Elf64_Ehdr head;
    SCOPED(close_descriptor) int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return read(file, &head, sizeof head) == sizeof head &&
           memcmp(&head, module->head, sizeof head) == 0;
}

// A path that opens its file from here, even in a container or for a deleted program. Free it.
static char *file_of(const struct remote_module *module, pid_t tid)
{
    char *program = string_format("/proc/%d/exe", tid);
    if (has_same_head(module, program))
        return program;
    free(program);
    return string_format("/proc/%d/root%s", tid, module->path);
}

// Section headers are not loaded, so this one fact has to come from the file.
static void copy_frames_section(const struct loader *loader)
{
    struct remote_module *module = loader->module;
    SCOPED(free_pointer) char *path = file_of(module, loader->tid);
    SCOPED(close_descriptor) int file = open(path, O_RDONLY | O_CLOEXEC);
    elf_version(EV_CURRENT);
    SCOPED(end_elf) Elf *elf = elf_begin(file, ELF_C_READ, NULL);
    size_t names;
    if (!elf || elf_getshdrstrndx(elf, &names) != 0)
        return;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name && strcmp(name, ".eh_frame") == 0) {
            module->tables.frames = copy_bytes(loader, header.sh_addr, header.sh_size);
            return;
        }
    }
}

static int compare_rows(const void *left, const void *right)
{
    return ORDER(((const struct index_row *)left)->function,
                 ((const struct index_row *)right)->function);
}

// GCC links static programs without .eh_frame_hdr.
static void make_index(struct unwind_tables *tables)
{
    uint64_t base = tables->frames.address;
    SCOPED(vector_deinit) VECTOR(struct index_row) rows = {0};
    for (struct cursor records = cursor_at(&tables->frames, base); cursor_has_more(&records);) {
        uint64_t address = cursor_address(&records);
        struct unwind_entry entry;
        if (unwind_entry_read(&records, &entry) && entry.size > 0)
            VECTOR_PUSH(&rows, (struct index_row){entry.start - base, address - base});
    }
    if (rows.count == 0)
        return;
    VECTOR_SORT(&rows, compare_rows);

    const struct {
        uint8_t version, frames_encoding, count_encoding, row_encoding;
        uint32_t frames, count;
    } header = {INDEX_VERSION, POINTER_U32, POINTER_U32, INDEX_ROW_ENCODING, 0, rows.count};
    size_t size = sizeof header + rows.count * sizeof *rows.items;
    uint8_t *index = memory_resize(NULL, size, 1);
    memcpy(index, &header, sizeof header);
    memcpy(index + sizeof header, rows.items, size - sizeof header);
    tables->index = (struct unwind_bytes){index, base, size};
}

static bool load_module(struct loader *loader, uint64_t pc)
{
    struct remote_module *module = loader->module;
    module->path = maps_find_code(loader->tid, pc, &module->head_address);
    if (!module->path || !read_headers(loader))
        return false;
    find_extent(loader);
    for (size_t i = 0; i < loader->header_count; i++) {
        if (loader->headers[i].p_type == PT_NOTE)
            find_build_id(loader, &loader->headers[i]);
        if (loader->headers[i].p_type == PT_GNU_EH_FRAME && !module->tables.index.bytes)
            copy_tables(loader, &loader->headers[i]);
    }
    if (!module->tables.index.bytes) {
        copy_frames_section(loader);
        make_index(&module->tables);
    }
    return pc >= module->load.start && pc < module->load.end;
}

struct remote_module *remote_module_create(pid_t tid, uint64_t pc)
{
    struct loader loader = {.tid = tid, .module = memory_zeroed(1, sizeof *loader.module)};
    if (load_module(&loader, pc))
        return loader.module;
    remote_module_destroy(loader.module);
    return NULL;
}

void remote_module_destroy(struct remote_module *module)
{
    free((void *)module->tables.index.bytes);
    free((void *)module->tables.frames.bytes);
    free(module->path);
    free(module);
}

bool remote_module_is_loaded(const struct remote_module *module, pid_t tid)
{
    uint8_t head[sizeof module->head];
    return peek_all(tid, module->head_address, head, sizeof head) &&
           memcmp(head, module->head, sizeof head) == 0;
}
