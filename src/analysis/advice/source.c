#include "analysis/advice/source.h"

#include "base/installed.h"
#include "base/source_file.h"
#include "base/text.h"

#include <ctype.h>

struct source_location source_location_at(const struct profile *profile, struct pool *pool,
                                          const char *function, row_id file, int32_t line)
{
    if (file == NO_ID || line <= 0)
        return (struct source_location){
            .function = function, .where = "", .name = function, .file_id = NO_ID};
    const char *path = profile->files.items[file].path;
    const char *where = pool_format(pool, "%s:%d", path_file_name(path), line);
    return (struct source_location){
        function, path, line, where, pool_format(pool, "%s %s", function, where), file, NULL};
}

bool source_is_fortran(const struct source_location *place)
{
    const char *suffix = place->file ? strrchr(place->file, '.') : NULL;
    return suffix && tolower((unsigned char)suffix[1]) == 'f';
}

bool source_is_cpp(const struct source_location *place)
{
    const char *suffix = place->file ? strrchr(place->file, '.') : NULL;
    return suffix && !source_is_fortran(place) && strcmp(suffix, ".c") != 0 &&
           strcmp(suffix, ".h") != 0;
}

bool path_is_system(const char *path)
{
    return text_starts_with(path, "/usr/include/") || source_file_is_system(path) ||
           path_is_installed(path);
}

static bool is_as_compiled(const struct source_files *files, row_id file)
{
    return file != NO_ID && !files->profile->files.items[file].changed;
}

const char *source_text(struct source_files *files, row_id file, int32_t line)
{
    const char *text = is_as_compiled(files, file) ? source_files_line(files, file, line) : NULL;
    return text ? text + strspn(text, " ") : "";
}

const struct outline *source_outline(struct source_files *files, row_id file)
{
    static const struct outline empty;
    if (!is_as_compiled(files, file))
        return &empty;
    if (!source_files_read(files, file)->outline) {
        const struct file_row *row = &files->profile->files.items[file];
        files->files[file].outline = pool_zeroed(&files->pool, 1, sizeof(struct outline));
        outline_init(files->files[file].outline, row->path, row->text);
    }
    return files->files[file].outline;
}

const struct directive *source_directive(struct source_files *files, row_id file, int32_t line)
{
    return outline_directive_at(source_outline(files, file), line);
}

// Parentheses may be a call or Fortran's subscripts.
static bool may_touch_memory(const struct outline *outline, int32_t line)
{
    const char *code = outline_code(outline, line);
    return outline_loop_around(outline, line)->lines.first != line &&
           (strpbrk(code, "[(") || strstr(code, "->") || code[strspn(code, " \t")] == '*');
}

int32_t source_access_before(struct source_files *files, row_id file, int32_t line)
{
    const struct outline *outline = source_outline(files, file);
    const struct source_loop *loop = outline_loop_around(outline, line);
    int32_t length = loop ? loop->lines.last - loop->lines.first + 1 : 0;
    for (int32_t back = 0; back < length; back++) {
        int32_t earlier = line - back < loop->lines.first ? line - back + length : line - back;
        if (may_touch_memory(outline, earlier))
            return earlier;
    }
    return line;
}
