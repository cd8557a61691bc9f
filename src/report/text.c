#include "report/text.h"

#include <math.h>
#include <stdint.h>
#include <string.h>
#include <wchar.h>

// Prose is hard to read in longer lines.
enum { PROSE_WIDTH = 100 };

// Gives the length of the character at `text`, or 0 if it is not valid UTF-8.
static int decode(const char *text, uint32_t *ret)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    *ret = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;
    int length = bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
    uint32_t code = bytes[0] & (0x7f >> length);
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3f);
    }
    if (code < least[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
        return 0;
    *ret = code;
    return length;
}

// The marks that reverse the direction of text can disguise what follows them.
static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x202a && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static bool is_plain_ascii(const char *text)
{
    while (*text >= ' ' && *text <= '~')
        text++;
    return !*text;
}

static char *recode(struct pool *pool, const char *text, bool keep_controls)
{
    char *result = pool_zeroed(pool, 2 * strlen(text) + 1, 1);
    for (char *next = result; *text;) {
        uint32_t code;
        int length = decode(text, &code);
        if (!keep_controls && is_control(code)) {
            *next++ = '?';
        } else if (length) {
            next = mempcpy(next, text, length);
        } else {
            *next++ = (char)(0xc0 | code >> 6);
            *next++ = (char)(0x80 | (code & 0x3f));
        }
        text += GREATER(length, 1);
    }
    return result;
}

const char *text_as_utf8(struct pool *pool, const char *text)
{
    return is_plain_ascii(text) ? text : recode(pool, text, true);
}

const char *text_printable(struct pool *pool, const char *text)
{
    return is_plain_ascii(text) ? text : recode(pool, text, false);
}

const char *text_for(const struct output *out, struct pool *pool, const char *text)
{
    // No substitute has more bytes than its sign.
    static const char *const substitutes[][2] = {
        {"µ", "u"}, {"±", "+-"}, {"×", "x"}, {"÷", "/"}, {"…", "..."}, {"−", "-"}, {"≤", "<="},
    };
    if (is_plain_ascii(text))
        return text;
    char *result = recode(pool, text, false);
    for (size_t i = 0; !out->unicode && i < COUNT_OF(substitutes); i++) {
        const char *sign = substitutes[i][0], *ascii = substitutes[i][1];
        for (char *found = result; (found = strstr(found, sign));) {
            const char *rest = found + strlen(sign);
            found = mempcpy(found, ascii, strlen(ascii));
            memmove(found, rest, strlen(rest) + 1);
        }
    }
    return result;
}

// Steps over one character and gives its width.
static int advance(const char **text)
{
    uint32_t code;
    int length = decode(*text, &code);
    *text += GREATER(length, 1);
    int width = code < 0x80 ? 1 : wcwidth((wchar_t)code);
    return width < 0 ? 1 : width;
}

int text_width(const char *text)
{
    int width = 0;
    while (*text)
        width += advance(&text);
    return width;
}

static const char *shorten(const struct output *out, struct pool *pool, const char *text, int width,
                           bool keep_tail)
{
    int remaining = text_width(text);
    if (remaining <= width)
        return text;
    const char *gap = out->unicode ? "…" : "..";
    int room = GREATER(width - text_width(gap), 0);
    const char *head_end = text;
    int head_width = 0;
    for (const char *next = text;; head_end = next) {
        int step = advance(&next);
        if (head_width + step > (keep_tail ? room / 2 : room))
            break;
        head_width += step;
    }
    const char *tail = text;
    while (remaining > (keep_tail ? room - head_width : 0))
        remaining -= advance(&tail);
    return pool_format(pool, "%.*s%s%s", (int)(head_end - text), text, gap, tail);
}

const char *text_shortened(const struct output *out, struct pool *pool, const char *text, int width)
{
    return shorten(out, pool, text, width, true);
}

const char *text_cut(const struct output *out, struct pool *pool, const char *text, int width)
{
    return shorten(out, pool, text, width, false);
}

void text_write(const struct output *out, enum text_style style, const char *text)
{
    static const char *const codes[STYLE_COUNT] = {
        [STYLE_STRONG] = "1", [STYLE_FAINT] = "2", [STYLE_GOOD] = "32", [STYLE_WARNING] = "33"};
    SCOPED(pool_deinit) struct pool pool = {0};
    text = text_for(out, &pool, text);
    if (out->colour && codes[style] && *text)
        fprintf(out->file, "\033[%sm%s\033[0m", codes[style], text);
    else
        fputs(text, out->file);
}

// Gives the end of the words that fit. A single word stays whole, however long it is.
static const char *line_end(const char *text, int room)
{
    const char *last_space = NULL;
    for (int width = 0; *text; width += advance(&text)) {
        if (*text == ' ')
            last_space = text;
        if (width >= room && last_space)
            return last_space;
    }
    return text;
}

void text_write_wrapped(const struct output *out, enum text_style style, int indent,
                        const char *text)
{
    SCOPED(pool_deinit) struct pool pool = {0};
    int room = (out->width ? LESSER(out->width, PROSE_WIDTH) : PROSE_WIDTH) - indent;
    int margin = 0;
    for (char *paragraphs = pool_string(&pool, text); paragraphs;) {
        const char *rest = text_for(out, &pool, strsep(&paragraphs, "\n"));
        do {
            const char *end = line_end(rest, room);
            fprintf(out->file, "%*s", *rest ? margin : 0, "");
            text_write(out, style, pool_copy(&pool, rest, end - rest));
            fputc('\n', out->file);
            margin = indent;
            rest = end + strspn(end, " ");
        } while (*rest);
    }
}

const char *text_bar(const struct output *out, struct pool *pool, double share, int width,
                     bool track)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    char *bar = pool_zeroed(pool, width + 1, sizeof "█");
    long filled = lround(fmin(fmax(share, 0), 1) * width * 8);
    char *next = bar;
    for (int column = 0; column < width; column++, filled -= 8) {
        if (out->unicode && filled > 0)
            next = stpcpy(next, eighths[LESSER(filled, 8)]);
        else if (!out->unicode && filled >= 4)
            next = stpcpy(next, "#");
        else if (track)
            next = stpcpy(next, out->unicode ? "·" : ".");
    }
    return bar;
}
