#include "model/naming/flang.h"

#include "protocol/runtime_symbols.h"
#include "symbols/calls.h"

#include <string.h>

static row_id file_of(const struct naming *naming, struct frame_row frame)
{
    return frame.file != NO_ID ? frame.file : naming->profile->functions.items[frame.function].file;
}

bool flang_made_call(struct naming *naming, struct naming_address code, struct frame_row frame)
{
    struct instruction call;
    struct binary *binary = code.module == NO_ID ? NULL : binary_of(naming, code.module);
    row_id file = file_of(naming, frame);
    return binary && file != NO_ID && calls_instruction_at(binary, code.address, &call) &&
           runtime_family_of(binary_callee(binary, &call)) == FAMILY_KMPC &&
           naming_outline(naming, file)->form != FORM_C;
}

struct directive_search {
    struct naming *naming;
    enum site_kind kind;
    row_id module;
    struct frame_row frame; // The call's.
    bool only_neighbours;   // No statement may lie between the directive and the evidence.
    int found;              // The directive's line, or 0.
};

// The line on which the directive makes the call that is searched for; 0 if it makes none.
static int line_of_call(const struct directive_search *search, const struct directive *directive)
{
    if (search->kind == SITE_BARRIER && directive->kind == DIRECTIVE_WORKSHARE)
        return directive->block.last;
    bool matches = search->kind == SITE_TASKWAIT   ? directive_has(directive, "taskwait")
                   : search->kind == SITE_CRITICAL ? directive->kind == DIRECTIVE_CRITICAL
                                                   : directive->kind == DIRECTIVE_BARRIER;
    return matches ? directive->lines.first : 0;
}

// The line of the call's function on which a statement begins at this address, or 0. Code that
// starts no statement may bear the line of whatever was laid out before it.
static int statement_at(const struct directive_search *search, uint64_t address)
{
    struct naming *naming = search->naming;
    if (!debug_info_first_line(binary_debug_info(binary_of(naming, search->module)), address).line)
        return 0;
    row_id at = frame_row_at(naming, (struct naming_address){search->module, address});
    const struct frame_row *frames = naming->profile->frames.items;
    while (at != NO_ID && frames[at].function != search->frame.function)
        at = frames[at].inlined_into;
    return at != NO_ID && frames[at].file == search->frame.file ? frames[at].line : 0;
}

// Whether the lines between these two hold no statement.
static bool are_neighbours(const struct outline *outline, int first, int last)
{
    for (int line = first + 1; line < last; line++) {
        const char *code = outline_code(outline, line);
        if (code[strspn(code, " \t\r")])
            return false;
    }
    return true;
}

static void search_before_statement(struct directive_search *search, uint64_t address)
{
    const struct outline *outline = naming_outline(search->naming, search->frame.file);
    int statement = statement_at(search, address);
    int start = search->naming->profile->functions.items[search->frame.function].line;
    VECTOR_EACH (directive, &outline->directives) {
        int line = line_of_call(search, directive);
        if (line && line >= start && line < statement &&
            (!search->only_neighbours || are_neighbours(outline, line, statement)))
            search->found = directive->lines.first;
    }
}

static bool search_after_statement(uint64_t address, void *context)
{
    struct directive_search *search = context;
    const struct outline *outline = naming_outline(search->naming, search->frame.file);
    int statement = statement_at(search, address);
    VECTOR_EACH (directive, &outline->directives) {
        int line = line_of_call(search, directive);
        if (statement && !search->found && line > statement &&
            (!search->only_neighbours || are_neighbours(outline, statement, line)))
            search->found = directive->lines.first;
    }
    return !search->found;
}

static int find_directive(struct directive_search *search, uint64_t address)
{
    struct binary *binary = binary_of(search->naming, search->module);
    struct instruction call;
    if (!calls_instruction_at(binary, address, &call))
        return 0;
    SCOPED(vector_deinit) addresses following = {0};
    calls_follow(binary, &call, &following);
    // The optimiser moves and drops statements, so a directive right beside one is the best
    // evidence. Failing that, a critical section is told by its body, and a wait, which may be the
    // end of a loop, by what leads up to it.
    for (int round = 0; round < 2 && !search->found; round++) {
        search->only_neighbours = round == 0;
        if (search->kind != SITE_CRITICAL)
            calls_trace_back(binary, &call, search_after_statement, search);
        for (size_t at = 0; at < following.count && !search->found; at++)
            search_before_statement(search, following.items[at]);
    }
    return search->found;
}

// flang shares out `sections` as a loop.
static int sections_after(const struct outline *outline, int label_line)
{
    VECTOR_EACH (directive, &outline->directives)
        if (directive->lines.last >= label_line && directive_shares_work(directive))
            return directive->kind == DIRECTIVE_SECTIONS ? directive->lines.first : 0;
    return 0;
}

struct frame_row flang_directive_of_call(struct naming *naming, enum site_kind kind,
                                         struct naming_address code, struct frame_row frame,
                                         int label_line)
{
    frame.file = file_of(naming, frame);
    bool is_wait = !label_line && (kind == SITE_BARRIER || kind == SITE_TASKWAIT);
    int line = 0;
    if (kind == SITE_CRITICAL || is_wait)
        line = find_directive(
            &(struct directive_search){naming, kind, code.module, frame, false, 0}, code.address);
    else if (kind == SITE_LOOP && label_line)
        line = sections_after(naming_outline(naming, frame.file), label_line);
    // The line table has a wait on the line of whatever was laid out before it.
    frame.line = line || is_wait ? line : label_line ? label_line : frame.line;
    return frame;
}
