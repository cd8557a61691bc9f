#include "host/remote/maps.h"

#include "base/memory.h"

#include <inttypes.h>
#include <string.h>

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

char *maps_find_code(pid_t tid, uint64_t address, uint64_t *header_address)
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
