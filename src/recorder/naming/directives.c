#include "recorder/naming/directives.h"

#include "base/text.h"
#include "symbols/calls.h"

#include <ctype.h>

// A single's barrier follows its GOMP_single_start after no more than a test and a jump.
enum { SINGLE_TEST_BYTES = 24 };

#define KIND_BIT(kind) (1U << (kind))

static const unsigned ends_in_barrier =
    KIND_BIT(SITE_LOOP) | KIND_BIT(SITE_SINGLE) | KIND_BIT(SITE_SECTIONS);

static bool take_text(const char **text, const char *wanted)
{
    const char *start = *text + strspn(*text, " \t");
    if (strncasecmp(start, wanted, strlen(wanted)) != 0)
        return false;
    *text = start + strlen(wanted);
    return true;
}

static bool take_word(const char **text, const char *word)
{
    const char *rest = *text;
    if (!take_text(&rest, word) || isalnum((unsigned char)*rest))
        return false;
    *text = rest;
    return true;
}

static bool take_sentinel(const char **line)
{
    return take_text(line, "!$omp") || take_text(line, "c$omp") || take_text(line, "*$omp");
}

// The kind of construct that begins on a line of C or Fortran; SITE_SERIAL for none of interest.
static enum site_kind read_directive(const char *line)
{
    static const struct {
        const char *word;
        enum site_kind kind;
    } constructs[] = {
        {"for", SITE_LOOP},          {"do", SITE_LOOP},         {"workshare", SITE_LOOP},
        {"sections", SITE_SECTIONS}, {"single", SITE_SINGLE},   {"barrier", SITE_BARRIER},
        {"critical", SITE_CRITICAL}, {"ordered", SITE_ORDERED}, {"taskgroup", SITE_TASKGROUP},
    };
    bool is_directive = take_text(&line, "#")
                            ? take_word(&line, "pragma") && take_word(&line, "omp")
                            : take_sentinel(&line);
    if (!is_directive)
        return SITE_SERIAL;
    take_word(&line, "parallel");
    for (size_t at = 0; at < COUNT_OF(constructs); at++)
        if (take_word(&line, constructs[at].word))
            return constructs[at].kind;
    return SITE_SERIAL;
}

// NULL if the file is not as it was compiled.
static const char *compiled_text(struct naming *naming, row_id file)
{
    const struct source_file *source = file == NO_ID ? NULL : source_read(naming, file);
    return source && !source->changed ? source->text : NULL;
}

static const char *next_line(const char *text)
{
    const char *end = strchr(text, '\n');
    return end ? end + 1 : NULL;
}

int directive_first_line(struct naming *naming, row_id file, int line)
{
    int first = line;
    bool goes_on = false;
    const char *text = compiled_text(naming, file);
    for (int at = 1; text && at <= line; at++, text = next_line(text)) {
        bool is_directive = take_sentinel(&text);
        // Free form ends the line before with "&"; fixed form marks the column after the sentinel.
        bool continues = is_directive && (goes_on || !strchr(" \t0", *text));
        if (!continues)
            first = at;
        if (at == line)
            return first;
        size_t length = strcspn(text, "!\r\n");
        while (length > 0 && isblank((unsigned char)text[length - 1]))
            length--;
        goes_on = is_directive && length > 0 && text[length - 1] == '&';
    }
    return line;
}

// The last directive of these kinds from the start of the frame's function to its line, or 0.
static int directive_before(struct naming *naming, struct frame_row frame, unsigned kinds)
{
    const struct function_row *function = &naming->profile->functions.items[frame.function];
    int first = function->file == frame.file ? function->line : 0, found = 0;
    const char *text = compiled_text(naming, frame.file);
    for (int line = 1; text && line <= frame.line; line++, text = next_line(text))
        if (line >= first && KIND_BIT(read_directive(text)) & kinds)
            found = line;
    return found;
}

static struct frame_row frame_at(struct naming *naming, row_id module, uint64_t address)
{
    row_id frame = frame_row_at(naming, (struct naming_address){module, address});
    return naming->profile->frames.items[frame];
}

// The construct's body comes right after the call that opens it.
static struct frame_row directive_by_body(struct naming *naming, enum site_kind kind, row_id module,
                                          const struct instruction *call, struct frame_row frame)
{
    struct binary *binary = binary_of(naming, module);
    SCOPED(vector_deinit) addresses body = {0};
    calls_follow(binary, call, &body);
    VECTOR_EACH (address, &body) {
        // Code that starts no statement may bear the line of whatever was laid out before it.
        if (debug_info_first_line(binary_debug_info(binary), *address).line == 0)
            continue;
        for (struct frame_row at = frame_at(naming, module, *address);;
             at = naming->profile->frames.items[at.inlined_into]) {
            int line = directive_before(naming, at, KIND_BIT(kind));
            if (line) {
                at.line = line;
                return at;
            }
            if (at.inlined_into == NO_ID)
                break;
        }
    }
    return frame;
}

// The barrier that ends a loop comes right after the loop's body.
static struct frame_row directive_by_end(struct naming *naming, struct frame_row frame)
{
    for (struct frame_row at = frame;; at = naming->profile->frames.items[at.inlined_into]) {
        int line = directive_before(naming, at, ends_in_barrier);
        if (line) {
            at.line = line;
            return at;
        }
        if (at.inlined_into == NO_ID)
            return frame;
    }
}

// A reduction's first call has the line of whatever precedes it, and its last the directive's.
static struct frame_row directive_by_atomic_end(struct naming *naming, row_id module,
                                                const struct instruction *call,
                                                struct frame_row frame)
{
    struct binary *binary = binary_of(naming, module);
    SCOPED(vector_deinit) addresses body = {0};
    calls_follow(binary, call, &body);
    VECTOR_EACH (address, &body) {
        struct instruction next;
        const char *callee =
            binary_decode(binary, *address, &next) ? binary_callee(binary, &next) : NULL;
        if (callee && strstr(callee, "GOMP_atomic_end")) {
            frame = frame_at(naming, module, *address);
            frame.line = directive_first_line(naming, frame.file, frame.line);
            break;
        }
    }
    return frame;
}

struct frame_row directive_of_call(struct naming *naming, enum site_kind kind, row_id module,
                                   const struct instruction *call, struct frame_row frame)
{
    struct binary *binary = binary_of(naming, module);
    const char *callee = binary_callee(binary, call);
    if (frame.line == 0 || !callee || !strstr(callee, "GOMP_"))
        return frame;
    if (kind == SITE_ATOMIC)
        return directive_by_atomic_end(naming, module, call, frame);
    struct instruction previous;
    const char *previous_callee = calls_previous(binary, call->address, &previous);
    bool has_own_line =
        !previous_callee ||
        previous.address < debug_info_row_start(binary_debug_info(binary), call->address);
    if (has_own_line && directive_before(naming, frame, KIND_BIT(kind)) == frame.line)
        return frame;
    if (kind != SITE_BARRIER)
        return directive_by_body(naming, kind, module, call, frame);
    if (previous_callee && strstr(previous_callee, "GOMP_single_start") &&
        call->address - previous.address <= SINGLE_TEST_BYTES)
        return directive_by_body(naming, SITE_SINGLE, module, &previous, frame);
    return directive_by_end(naming, frame);
}
