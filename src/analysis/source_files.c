#include "analysis/source_files.h"

#include "base/source_file.h"
#include "base/text.h"

#include <string.h>

enum { TAB_WIDTH = 8 };

static const char *expand_tabs(struct pool *pool, const char *start, size_t length)
{
    size_t tabs = 0, column = 0;
    for (size_t at = 0; at < length; at++)
        tabs += start[at] == '\t';
    char *line = pool_zeroed(pool, length + tabs * TAB_WIDTH + 1, 1), *end = line;
    for (size_t at = 0; at < length; at++) {
        bool continues_character = (start[at] & 0xc0) == 0x80 && at > 0 && start[at - 1] & 0x80;
        size_t width = start[at] == '\t' ? TAB_WIDTH - column % TAB_WIDTH : 1;
        memset(end, strchr("\t\f\r", start[at]) ? ' ' : start[at], width);
        end += width;
        column += continues_character ? 0 : width;
    }
    while (end > line && end[-1] == ' ')
        *--end = '\0';
    return line;
}

static void split_lines(struct pool *pool, const char *text, struct source_lines *ret)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (text_starts_with(text, byte_order_mark))
        text += strlen(byte_order_mark);
    size_t most = 1;
    for (const char *at = text; *at; at++)
        most += *at == '\n';
    ret->lines = pool_zeroed(pool, most, sizeof *ret->lines);
    while (*text) {
        size_t length = strcspn(text, "\n");
        ret->lines[ret->count++] = expand_tabs(pool, text, length);
        text += length + (text[length] != '\0');
    }
}

static const char *moved_path(struct pool *pool, const struct source_move *move, const char *path)
{
    size_t length = strlen(move->from);
    while (length > 0 && move->from[length - 1] == '/')
        length--;
    if (strncmp(path, move->from, length) != 0 || (path[length] != '/' && path[length] != '\0'))
        return NULL;
    return pool_format(pool, "%s%s", move->to, path + length);
}

const struct source_lines *source_files_read(struct source_files *files, row_id file)
{
    struct pool *pool = &files->pool;
    if (!files->files)
        files->files = pool_zeroed(pool, files->profile->files.count, sizeof *files->files);
    struct source_lines *lines = &files->files[file];
    if (lines->known)
        return lines;
    lines->known = true;
    const struct file_row *row = &files->profile->files.items[file];
    const char *text = row->text;
    for (size_t at = 0; at < files->move_count && (!text || row->changed) && !lines->moved_to;
         at++) {
        const char *path = moved_path(pool, &files->moves[at], row->path);
        const char *found = path ? source_file_read(pool, path, NULL) : NULL;
        if (found) {
            text = found;
            lines->moved_to = path;
        }
    }
    if (text)
        split_lines(pool, text, lines);
    return lines;
}

const char *source_files_line(struct source_files *files, row_id file, int32_t line)
{
    const struct source_lines *lines = file == NO_ID ? NULL : source_files_read(files, file);
    return lines && line >= 1 && line <= lines->count ? lines->lines[line - 1] : NULL;
}

const char *source_files_quote(struct source_files *files, row_id file, int32_t line)
{
    const char *text = source_files_line(files, file, line);
    if (!text)
        return "";
    char *quote = pool_zeroed(&files->pool, strlen(text) + 1, 1), *end = quote;
    for (; *text; text++)
        if (*text != ' ' || (end > quote && end[-1] != ' '))
            *end++ = *text;
    return quote;
}

void source_files_deinit(struct source_files *files)
{
    for (size_t at = 0; files->files && at < files->profile->files.count; at++)
        if (files->files[at].outline)
            outline_deinit(files->files[at].outline);
    pool_deinit(&files->pool);
}
