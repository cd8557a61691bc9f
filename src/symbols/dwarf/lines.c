// Line tables, and the paths in them.
#include "symbols/dwarf/unit.h"

#include "base/text.h"

#include <dwarf.h>
#include <limits.h>

// Drops "." and "..", so that one file has one path whichever unit names it.
static void tidy_path(char *path)
{
    char *root = path + (*path == '/'), *end = root;
    for (char *rest = root, *part; (part = strsep(&rest, "/"));) {
        if (!*part || strcmp(part, ".") == 0)
            continue;
        char *last = memrchr(root, '/', end - root);
        if (strcmp(part, "..") == 0 && end > root &&
            !text_starts_with(last ? last + 1 : root, "..")) {
            end = last ? last : root;
            continue;
        }
        if (end > root)
            *end++ = '/';
        size_t length = strlen(part);
        memmove(end, part, length);
        end += length;
    }
    *end = '\0';
}

static const char *canonical_path(struct pool *pool, const char *path)
{
    // After a symbolic link, only the file system knows where ".." leads.
    char resolved[PATH_MAX];
    if (*path == '/' && strstr(path, "/../") && realpath(path, resolved))
        return pool_string(pool, resolved);
    char *copy = pool_string(pool, path);
    tidy_path(copy);
    return copy;
}

static const char *known_path(struct debug_info *debug, struct compile_unit *unit, const char *path)
{
    if (!path || strcmp(path, "???") == 0)
        return NULL;
    const char *folder = NULL;
    Dwarf_Attribute attribute;
    if (*path != '/')
        folder = dwarf_formstring(dwarf_attr(&unit->skeleton, DW_AT_comp_dir, &attribute));
    SCOPED(free_pointer)
    char *joined =
        folder && !text_starts_with(path, folder) ? string_format("%s/%s", folder, path) : NULL;
    bool added;
    int32_t number = index_add_string(&debug->path_keys, joined ? joined : path, &added);
    if (added)
        VECTOR_PUSH(&debug->paths, canonical_path(&debug->pool, joined ? joined : path));
    return debug->paths.items[number];
}

// libdw's dwarf_decl_file takes file 0 for none, though in DWARF 5 it is the unit's own.
struct source_line unit_read_line(struct debug_info *debug, Dwarf_Die *entry, unsigned file,
                                  unsigned line)
{
    struct source_line result = {0};
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    if (dwarf_formudata(dwarf_attr_integrate(entry, line, &attribute), &value) == 0)
        result.line = value <= INT_MAX ? (int)value : 0;
    if (dwarf_formudata(dwarf_attr_integrate(entry, file, &attribute), &value) != 0)
        return result;
    struct compile_unit *unit = unit_of(debug, attribute.cu);
    Dwarf_Files *files;
    if (dwarf_getsrcfiles(&unit->skeleton, &files, NULL) == 0)
        result.file = known_path(debug, unit, dwarf_filesrc(files, value, NULL, NULL));
    return result;
}

static struct source_line read_row(struct debug_info *debug, struct compile_unit *unit,
                                   Dwarf_Line *row)
{
    struct source_line result = {0};
    if (dwarf_lineno(row, &result.line) != 0 || result.line <= 0)
        return (struct source_line){0};
    result.file = known_path(debug, unit, dwarf_linesrc(row, NULL, NULL));
    return result;
}

// UINT64_MAX for no row.
static uint64_t row_address(Dwarf_Line *row)
{
    Dwarf_Addr address;
    return dwarf_lineaddr(row, &address) == 0 ? address : UINT64_MAX;
}

struct source_line debug_info_line(struct debug_info *debug, uint64_t address, uint64_t lowest)
{
    struct compile_unit *unit = unit_at(debug, address);
    Dwarf_Line *row = unit ? dwarf_getsrc_die(&unit->skeleton, address) : NULL;
    if (!row || row_address(row) < lowest)
        return (struct source_line){0};
    return read_row(debug, unit, row);
}

uint64_t debug_info_row_start(struct debug_info *debug, uint64_t address)
{
    struct compile_unit *unit = unit_at(debug, address);
    Dwarf_Line *row = unit ? dwarf_getsrc_die(&unit->skeleton, address) : NULL;
    return row ? row_address(row) : 0;
}

struct source_line debug_info_first_line(struct debug_info *debug, uint64_t address)
{
    struct compile_unit *unit = unit_at(debug, address);
    Dwarf_Lines *rows;
    size_t low = 0, high;
    if (!unit || dwarf_getsrclines(&unit->skeleton, &rows, &high) != 0)
        return (struct source_line){0};
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (row_address(dwarf_onesrcline(rows, middle)) < address)
            low = middle + 1;
        else
            high = middle;
    }
    for (Dwarf_Line *row; row_address(row = dwarf_onesrcline(rows, low)) == address; low++) {
        bool ends = true, is_statement = false;
        dwarf_lineendsequence(row, &ends);
        dwarf_linebeginstatement(row, &is_statement);
        if (is_statement && !ends)
            return read_row(debug, unit, row);
    }
    return (struct source_line){0};
}
