// Puts the sampled lines among the rest of the subject's source, and finds its functions' braces.
#include "analysis/annotate/steps.h"

#include <string.h>
#include <strings.h>

enum { LONGEST_HEADING_LINES = 12 };

// The last line of each function that has code, by its id in the tree. The caller frees it.
static int32_t *find_last_lines(const struct call_tree *tree)
{
    int32_t *last = memory_zeroed(tree->functions.count, sizeof *last);
    VECTOR_EACH (frame, &tree->profile->frames) {
        int32_t holders[] = {frame->function, tree->functions.items[frame->function].owner};
        for (size_t at = 0; at < COUNT_OF(holders); at++)
            if (frame->file == tree->functions.items[holders[at]].file)
                last[holders[at]] = GREATER(last[holders[at]], frame->line);
    }
    return last;
}

// The last line before the function's first statement; without source, the declaration's.
static int32_t heading_end(struct source_files *sources, const struct code_function *function)
{
    for (int32_t line = function->line; line - function->line < LONGEST_HEADING_LINES; line++) {
        const char *text = source_files_line(sources, function->file, line);
        const char *brace = text ? strchr(text, '{') : NULL;
        if (brace) {
            char next = brace[1 + strspn(brace + 1, " ")];
            return next == '\0' || next == '/' ? line : line - 1;
        }
        if (!text)
            break;
    }
    return function->line;
}

static bool only_ends_function(const char *text)
{
    text += strspn(text, " ");
    return *text == '}' || strcasecmp(text, "end") == 0 ||
           strncasecmp(text, "end subroutine", 14) == 0 ||
           strncasecmp(text, "end function", 12) == 0;
}

static enum line_role role_of(struct annotation *annotation, const struct annotated_line *line,
                              int32_t last)
{
    const struct code_function *function =
        &annotation->weights->tree->functions.items[line->function];
    if (function->kind != CODE_FUNCTION || line->file != function->file || function->line == 0 ||
        line->line < function->line || last == function->line || line->self.value == 0)
        return LINE_ORDINARY;
    if (line->line == last && line->text && only_ends_function(line->text))
        return LINE_RETURN;
    return line->line <= heading_end(annotation->sources, function) ? LINE_ENTRY : LINE_ORDINARY;
}

// Which of a file's lines are the subject's, by number. The caller frees it.
static bool *subject_lines(const struct annotation *annotation, row_id file, int32_t count,
                           const int32_t *last)
{
    const struct subject *subject = annotation->subject;
    bool *wanted = memory_zeroed(count + 1, sizeof *wanted);
    memset(wanted, subject->file == file, count + 1);
    VECTOR_EACH (id, &subject->functions.functions) {
        const struct code_function *function = &annotation->weights->tree->functions.items[*id];
        if (function->file != file || function->line <= 0)
            continue;
        for (int32_t line = function->line; line <= LESSER(last[*id], count); line++)
            wanted[line] = true;
    }
    return wanted;
}

// Takes the sampled lines of one file, each followed by the code inlined there.
static void merge_file(struct annotation *annotation, const struct annotated_line *sampled,
                       const struct annotated_line *end, const int32_t *last)
{
    row_id file = sampled->file;
    int32_t count = file == NO_ID ? 0 : source_files_read(annotation->sources, file)->count;
    SCOPED(free_pointer) bool *wanted = subject_lines(annotation, file, count, last);
    for (int32_t line = 1; line <= count; line++) {
        if (sampled < end && sampled->line == line) {
            do
                VECTOR_PUSH(&annotation->lines, *sampled++);
            while (sampled < end && sampled->depth > 0);
        } else if (wanted[line]) {
            VECTOR_PUSH(&annotation->lines,
                        (struct annotated_line){
                            .file = file,
                            .line = line,
                            .function = NO_ID,
                            .text = source_files_line(annotation->sources, file, line)});
        }
    }
    while (sampled < end)
        VECTOR_PUSH(&annotation->lines, *sampled++);
}

void annotate_unsampled_lines(struct annotation *annotation)
{
    SCOPED(free_pointer) int32_t *last = find_last_lines(annotation->weights->tree);
    VECTOR_EACH (line, &annotation->lines)
        if (line->depth == 0)
            line->role = role_of(annotation, line, last[line->function]);

    SCOPED(free_pointer) struct annotated_line *sampled = annotation->lines.items;
    size_t count = annotation->lines.count;
    memset(&annotation->lines, 0, sizeof annotation->lines);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && (sampled[end].depth > 0 || sampled[end].file == sampled[first].file))
            end++;
        merge_file(annotation, sampled + first, sampled + end, last);
    }
}
