#include "analysis/scaling/editor.h"

#include "base/text.h"

#include <ctype.h>

enum { FIXED_FORM_MARK_COLUMN = 6, FIXED_FORM_COLUMNS = 72, FREE_FORM_COLUMNS = 132 };

bool editor_move_to(struct editor *editor, struct source_location place)
{
    if (place.file_id == NO_ID || !place.file || !editor->is_editable[place.file_id])
        return false;
    editor->file = &editor->advisor.query->profile->files.items[place.file_id];
    editor->outline = source_outline(&editor->advisor.source, place.file_id);
    editor->directive = outline_directive_at(editor->outline, place.line);
    editor->place = place;
    if (editor->directive)
        editor->place.line = editor->directive->lines.first;
    return place.line > 0 && (size_t)place.line <= editor->outline->code.count;
}

// Positions in the file's text.

static size_t line_start(const struct editor *editor, int32_t line)
{
    const char *at = editor->file->text;
    for (; line > 1 && *at; line--) {
        at = strchrnul(at, '\n');
        at += *at == '\n';
    }
    return (size_t)(at - editor->file->text);
}

static size_t code_start(const struct editor *editor, int32_t line)
{
    size_t start = line_start(editor, line);
    return start + strspn(editor->file->text + start, " \t");
}

// Before any comment and blanks that end the directive's last line.
static size_t directive_end(const struct editor *editor)
{
    size_t start = code_start(editor, editor->directive->lines.last);
    const char *line = editor->file->text + start;
    size_t length = strcspn(line, "\n");
    for (size_t at = 1; at < length; at++)
        if (editor->outline->form == FORM_C
                ? text_starts_with(line + at, "//") || text_starts_with(line + at, "/*")
                : line[at] == '!')
            length = at;
    while (length && isspace((unsigned char)line[length - 1]))
        length--;
    return start + length;
}

static bool is_name_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

// In fixed form, any character can mark a continuation line, and the clause may follow at once.
static bool starts_word(const struct editor *editor, size_t at)
{
    const char *text = editor->file->text;
    return !is_name_character(text[at - 1]) ||
           (editor->outline->form == FORM_FIXED_FORTRAN && at > FIXED_FORM_MARK_COLUMN &&
            text[at - FIXED_FORM_MARK_COLUMN - 1] == '\n');
}

// Words in parentheses are the program's own names, and are passed over, like comments.
struct edit editor_find_word(const struct editor *editor, const char *word)
{
    const char *text = editor->file->text;
    size_t end = directive_end(editor), length = strlen(word);
    int depth = 0;
    for (size_t at = code_start(editor, editor->directive->lines.first) + 1; at + length <= end;
         at++) {
        if (editor->outline->form != FORM_C && text[at] == '!' && text[at + 1] != '$')
            at += strcspn(text + at, "\n");
        depth += (text[at] == '(') - (text[at] == ')');
        size_t to = at + length;
        if (depth || strncasecmp(text + at, word, length) != 0 || !starts_word(editor, at) ||
            is_name_character(text[to]))
            continue;
        size_t next = to + strspn(text + to, " \t");
        for (; next < end && (depth || text[next] == '('); to = ++next)
            depth += (text[next] == '(') - (text[next] == ')');
        return (struct edit){at, to, ""};
    }
    return (struct edit){0};
}

// Fortran's compilers cut a long line, in fixed form without a word.
bool editor_fits_line(const struct editor *editor, struct edit edit)
{
    const char *text = editor->file->text;
    size_t start = edit.from;
    while (start > 0 && text[start - 1] != '\n')
        start--;
    size_t width = edit.from - start + strlen(edit.text) + strcspn(text + edit.to, "\r\n");
    enum source_form form = editor->outline->form;
    return form == FORM_C ||
           width <= (form == FORM_FIXED_FORTRAN ? FIXED_FORM_COLUMNS : FREE_FORM_COLUMNS);
}

// In Fortran the clause gets a continuation line, since other edits may lengthen the same line.
struct edit editor_clause_added(const struct editor *editor, const char *clause)
{
    const char *text = editor->file->text;
    size_t end = directive_end(editor);
    if (editor->outline->form == FORM_C)
        return (struct edit){end, end, pool_format(editor->pool, " %s", clause)};
    int32_t line = editor->directive->lines.first;
    size_t start = line_start(editor, line);
    int prefix = (int)(code_start(editor, line) - start + strlen("!$omp"));
    return (struct edit){
        end, end,
        pool_format(editor->pool, "%s%s%.*s& %s",
                    editor->outline->form == FORM_FREE_FORTRAN ? " &" : "",
                    text[end + strcspn(text + end, "\r\n")] == '\r' ? "\r\n" : "\n", prefix,
                    text + start, clause)};
}

struct tuning_candidate *editor_propose(struct editor *editor, const char *change, double promise_s,
                                        const struct edit *edits, size_t count)
{
    struct pool *pool = editor->pool;
    const char *path = editor->file->path;
    int32_t line = editor->place.line;
    VECTOR_PUSH(editor->candidates,
                (struct tuning_candidate){
                    .title = pool_format(pool, "%s:%d %s", path_file_name(path), line, change),
                    .group = pool_format(pool, "%s:%d %.*s", path, line, (int)strcspn(change, "( "),
                                         change),
                    .reason = "",
                    .promise_s = promise_s,
                    .file = editor->file,
                    .edits = pool_copy(pool, edits, count * sizeof *edits),
                    .edit_count = count});
    return &editor->candidates->items[editor->candidates->count - 1];
}

struct tuning_candidate *editor_propose_clause(struct editor *editor, const char *clause,
                                               double promise_s)
{
    struct edit edit =
        editor_find_word(editor, pool_copy(editor->pool, clause, strcspn(clause, "(")));
    edit.text = clause;
    bool fits = edit.to ? editor_fits_line(editor, edit)
                        : editor->outline->form == FORM_C ||
                              strlen("!$omp& ") + strlen(clause) <= FIXED_FORM_COLUMNS;
    if (!edit.to)
        edit = editor_clause_added(editor, clause);
    return fits ? editor_propose(editor, clause, promise_s, &edit, 1) : NULL;
}

struct edit editor_lines_removed(const struct editor *editor, struct line_range lines)
{
    return (struct edit){line_start(editor, lines.first), line_start(editor, lines.last + 1), ""};
}

struct edit editor_line_replaced(const struct editor *editor, const char *code)
{
    size_t from = code_start(editor, editor->place.line);
    size_t to = editor->directive ? directive_end(editor)
                                  : from + strcspn(editor->file->text + from, "\r\n");
    return (struct edit){from, to, pool_string(editor->pool, code)};
}

struct edit editor_name_unlisted(const struct editor *editor, const char *clause, const char *name)
{
    const char *text = editor->file->text;
    struct edit whole = editor_find_word(editor, clause);
    size_t length = strlen(name);
    for (size_t at = whole.from + strlen(clause); at + length < whole.to; at++) {
        size_t from = at, to = at + length + strspn(text + at + length, " \t");
        while (strchr(" \t", text[from - 1]))
            from--;
        bool is_name = editor->outline->form == FORM_C ? strncmp(text + at, name, length) == 0
                                                       : strncasecmp(text + at, name, length) == 0;
        if (!is_name || !strchr("(,", text[from - 1]) || !strchr(",)", text[to]))
            continue;
        if (text[from - 1] == ',')
            return (struct edit){from - 1, at + length, ""};
        if (text[to] == ',')
            return (struct edit){at, to + 1 + strspn(text + to + 1, " \t"), ""};
        // A comma may part the clauses too, and must not be left over.
        whole.to += text[whole.to] == ',';
        return whole;
    }
    return (struct edit){0};
}

const char *edits_apply(const struct choice *choice, const struct file_row *file, struct pool *pool)
{
    // By position. Of two insertions at one position, `simd` must come before any clause.
    SCOPED(vector_deinit) VECTOR(struct edit) edits = {0};
    for (size_t part = 0; part < choice->count; part++) {
        const struct tuning_candidate *candidate = choice->parts[part];
        for (size_t at = 0; candidate->file == file && at < candidate->edit_count; at++) {
            struct edit edit = candidate->edits[at], *slot = VECTOR_ADD(&edits);
            bool leads = strcmp(edit.text, " simd") == 0;
            for (; slot > edits.items && slot[-1].from + leads > edit.from; slot--)
                *slot = slot[-1];
            *slot = edit;
        }
    }
    const char *text = "";
    size_t done = 0;
    VECTOR_EACH (edit, &edits) {
        text = pool_format(pool, "%s%.*s%s", text, (int)(edit->from - done), file->text + done,
                           edit->text);
        done = edit->to;
    }
    return pool_format(pool, "%s%s", text, file->text + done);
}
