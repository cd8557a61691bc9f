#include "unwind/python.h"

#include "base/hash.h"
#include "base/installed.h"
#include "base/macros.h"

#include <string.h>

enum {
    WORD = sizeof(uint64_t),
    HEAD_BYTES = 320, // All fields that are needed of any one struct lie within so many.
    SMALLEST_PAGE_BYTES = 4096,
    MOST_THREADS = 1024,
    OWNED_BY_C_STACK = 3, // From this value of its owner on, a frame is an entry frame.
    NAME_BYTES = 256,
    PATH_BYTES = 1024,
};

enum { FIRST_MINOR = 12, LAST_MINOR = 15 };

static bool find_offsets(struct python_layout *layout, unsigned minor, python_peek *peek,
                         void *context)
{
#define AS_ROW(name, ...) {__VA_ARGS__},
    static const uint16_t rows[][LAST_MINOR - FIRST_MINOR + 1] = {PYTHON_FIELDS(AS_ROW)};
    uint64_t offsets[COUNT_OF(rows)];
    for (size_t at = 0; at < COUNT_OF(rows); at++) {
        offsets[at] = rows[at][minor - FIRST_MINOR];
        if (minor > FIRST_MINOR &&
            !peek(context, layout->runtime + offsets[at], &offsets[at], WORD))
            return false;
    }
    memcpy(&layout->at, offsets, sizeof offsets);
    struct {
        char cookie[8];
        uint64_t version, free_threaded;
    } head;
    if (minor == FIRST_MINOR)
        return true;
    if (!peek(context, layout->runtime, &head, sizeof head))
        return false;
    // Without the interpreter lock, the state of interning came to need a byte to itself.
    if (head.free_threaded && minor >= 14)
        layout->kind_shift = 8;
    return memcmp(head.cookie, "xdebugpy", sizeof head.cookie) == 0;
}

static bool fields_fit(const struct python_offsets *at)
{
    const uint64_t fields[] = {at->thread_next,    at->thread_frame, at->thread_id,
                               at->frame_previous, at->frame_code,   at->frame_owner,
                               at->code_lines,     at->text_state,   at->text_length};
    for (size_t field = 0; field < COUNT_OF(fields); field++)
        if (fields[field] > HEAD_BYTES - WORD)
            return false;
    // Each struct is read up to one of its fields, which must be the last that is needed.
    return GREATER(at->thread_next, at->thread_frame) < at->thread_id &&
           GREATER(GREATER(at->frame_previous + 2 * WORD, at->frame_code), at->frame_instruction) <
               at->frame_owner &&
           GREATER(GREATER(at->code_file, at->code_name),
                   GREATER(at->code_first_line, at->object_type)) < at->code_lines &&
           at->text_length < at->text_state;
}

bool python_layout_init(struct python_layout *layout, uint64_t version, uint64_t runtime,
                        uint64_t code_type, python_peek *peek, void *context)
{
    enum { FINAL_RELEASE = 0xf, RELEASE_CANDIDATE = 0xc };
    unsigned minor = version >> 16 & 0xff, level = version >> 4 & 0xf;
    *layout = (struct python_layout){
        .runtime = runtime, .code_type = code_type, .has_c_frame = minor == 12, .kind_shift = 2};
    // The structs still change between the alphas and betas of a version.
    bool is_known = version >> 24 == 3 && minor >= FIRST_MINOR && minor <= LAST_MINOR &&
                    (level == FINAL_RELEASE || level == RELEASE_CANDIDATE);
    return is_known && find_offsets(layout, minor, peek, context) && fields_fit(&layout->at);
}

// Reading memory.

// Gives the bytes at an address, in `buffer` if they have to be copied; NULL if that fails.
static const uint8_t *view(const struct python_reader *reader, uint64_t address, size_t size,
                           void *buffer)
{
    if (!reader->peek || address == 0)
        return (const uint8_t *)address;
    return reader->peek(reader->context, address, buffer, size) ? buffer : NULL;
}

static uint64_t word_in(const uint8_t *bytes, uint64_t offset)
{
    uint64_t word;
    __builtin_memcpy(&word, bytes + offset, sizeof word);
    return word;
}

// 0 if it cannot be read.
static uint64_t word_at(const struct python_reader *reader, uint64_t base, uint64_t offset)
{
    uint64_t buffer;
    const uint8_t *bytes = base ? view(reader, base + offset, WORD, &buffer) : NULL;
    return bytes ? word_in(bytes, 0) : 0;
}

// Threads.

static uint64_t main_interpreter(const struct python_reader *reader)
{
    // It follows the head of the list, and is cleared when Python is finalised.
    return word_at(reader, reader->layout->runtime, reader->layout->at.interpreters + WORD);
}

// `next` gets the state that follows in the list, or 0.
static struct python_thread read_thread(const struct python_reader *reader, uint64_t state,
                                        uint64_t tid, uint64_t *next)
{
    const struct python_offsets *at = &reader->layout->at;
    uint8_t buffer[HEAD_BYTES];
    const uint8_t *head = view(reader, state, at->thread_id + WORD, buffer);
    *next = head ? word_in(head, at->thread_next) : 0;
    uint64_t frame =
        head && word_in(head, at->thread_id) == tid ? word_in(head, at->thread_frame) : 0;
    if (reader->layout->has_c_frame)
        frame = word_at(reader, frame, 0);
    return (struct python_thread){frame ? state : 0, frame};
}

struct python_thread python_check_thread(const struct python_reader *reader, uint64_t state,
                                         uint64_t tid)
{
    bool is_finalised = !reader->peek && !main_interpreter(reader);
    return read_thread(reader, is_finalised ? 0 : state, tid, &(uint64_t){0});
}

struct python_thread python_find_thread(const struct python_reader *reader, uint64_t likely,
                                        uint64_t tid)
{
    struct python_thread thread = python_check_thread(reader, likely, tid);
    if (thread.state)
        return thread;
    uint64_t next = word_at(reader, main_interpreter(reader), reader->layout->at.threads);
    for (int count = 0; count < MOST_THREADS && next && !thread.state; count++)
        thread = read_thread(reader, next, tid, &next);
    return thread;
}

// Names and lines.

static char *put_utf8(char *at, uint32_t letter)
{
    // A file name keeps each byte that is no UTF-8 as a lone surrogate.
    if (letter < 0x80 || (letter >= 0xdc80 && letter <= 0xdcff)) {
        *at++ = (char)letter;
        return at;
    }
    int following = letter < 0x800 ? 1 : letter < 0x10000 ? 2 : 3;
    *at++ = (char)(0xff80 >> following | letter >> 6 * following);
    while (following-- > 0)
        *at++ = (char)(0x80 | (letter >> 6 * following & 0x3f));
    return at;
}

// Cuts a long string short. Only the instances of subclasses keep their characters elsewhere than
// behind the header, and those are refused.
static bool read_text(const struct python_reader *reader, uint64_t object, char *text, size_t size)
{
    enum { COMPACT = 1 << 3, ASCII = 1 << 4, LONGEST_LETTER = 4 };
    const struct python_offsets *at = &reader->layout->at;
    uint8_t buffer[HEAD_BYTES];
    const uint8_t *head = view(reader, object, at->text_state + WORD, buffer);
    uint64_t state = head ? word_in(head, at->text_state) >> reader->layout->kind_shift : 0;
    uint64_t width = state & 7;
    if (!(state & COMPACT) || (width != 1 && width != 2 && width != 4))
        return false;
    uint64_t left = word_in(head, at->text_length);
    uint64_t next = object + at->text_data + (state & ASCII ? 0 : 2 * WORD);
    char *end = text;
    for (size_t count; left > 0 && end + LONGEST_LETTER < text + size; left -= count) {
        count = LESSER(left, sizeof buffer / width);
        const uint8_t *letters = view(reader, next, count * width, buffer);
        if (!letters)
            return false;
        for (size_t done = 0; done < count && end + LONGEST_LETTER < text + size; done++) {
            uint32_t letter = 0;
            memcpy(&letter, letters + done * width, width);
            end = put_utf8(end, letter);
        }
        next += count * width;
    }
    *end = 0;
    return true;
}

// An entry of a line table starts with the only byte that has its top bit set. That byte has the
// entry's form and how many instructions it covers. Some forms imply the change of line, and two go
// on with it as a signed number of six bits to a byte.
struct line_decoder {
    uint64_t covered; // Instructions, including the current entry's.
    int64_t line;
    uint64_t number;
    int shift; // For the number's next byte; negative if no number is being read.
};

static void decode_line_byte(struct line_decoder *decoder, uint8_t byte)
{
    enum { SAME_LINE = 10, WITHOUT_COLUMNS = 13, LONG_FORM = 14, GOES_ON = 0x40 };
    if (byte & 0x80) {
        int form = byte >> 3 & 15;
        decoder->covered += (byte & 7) + 1;
        decoder->line += form > SAME_LINE && form < WITHOUT_COLUMNS ? form - SAME_LINE : 0;
        decoder->number = 0;
        decoder->shift = form == WITHOUT_COLUMNS || form == LONG_FORM ? 0 : -1;
    } else if (decoder->shift >= 0 && decoder->shift < 32) {
        decoder->number |= (uint64_t)(byte & (GOES_ON - 1)) << decoder->shift;
        decoder->shift = byte & GOES_ON ? decoder->shift + 6 : -1;
        int64_t change = decoder->shift < 0 ? (int64_t)(decoder->number >> 1) : 0;
        decoder->line += decoder->number & 1 ? -change : change;
    }
}

// 0 if the table does not cover the instruction, as when a thread runs its own copy of the code.
static int32_t line_of(const struct python_reader *reader, uint64_t table, int32_t first_line,
                       uint64_t instruction)
{
    enum { LONGEST_TABLE = 1 << 18 };
    const struct python_offsets *at = &reader->layout->at;
    struct line_decoder decoder = {.line = first_line, .shift = -1};
    uint64_t size = word_at(reader, table, at->bytes_size);
    uint8_t buffer[PATH_BYTES];
    for (uint64_t done = 0; done < LESSER(size, LONGEST_TABLE); done += sizeof buffer) {
        size_t count = LESSER(size - done, sizeof buffer);
        const uint8_t *bytes = view(reader, table + at->bytes_data + done, count, buffer);
        if (!bytes)
            return 0;
        for (size_t byte = 0; byte < count; byte++) {
            if (bytes[byte] & 0x80 && decoder.covered > instruction)
                return (int32_t)decoder.line;
            decode_line_byte(&decoder, bytes[byte]);
        }
    }
    return decoder.covered > instruction ? (int32_t)decoder.line : 0;
}

static uint64_t hash_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = hash * 131 + (uint8_t)*text;
    return hash_mix(hash);
}

// No code_ref of a line has this value.
static const code_ref HIDDEN_FRAME = (code_ref)CODE_PYTHON << CODE_ADDRESS_BITS | 1;

// Python's own tracebacks leave out the machinery of `import` too. Code without a first line is a
// shim that the interpreter puts around a call of __init__.
static bool is_hidden(const struct python_line *line)
{
    static const char machinery[] = "<frozen importlib._bootstrap";
    return line->first_line <= 0 || (strlen(line->file) >= sizeof machinery &&
                                     memcmp(line->file, machinery, sizeof machinery - 1) == 0);
}

// 0 if the names cannot be read. Kept apart, so that only a miss needs the stack for its buffers.
__attribute__((noinline)) static code_ref name_line(const struct python_reader *reader,
                                                    const uint8_t *code, uint64_t instruction)
{
    const struct python_offsets *at = &reader->layout->at;
    char function[NAME_BYTES], file[PATH_BYTES];
    if (!read_text(reader, word_in(code, at->code_name), function, sizeof function) ||
        !read_text(reader, word_in(code, at->code_file), file, sizeof file))
        return 0;
    struct python_line line = {.function = function,
                               .file = file,
                               .first_line = (int32_t)word_in(code, at->code_first_line)};
    if (is_hidden(&line))
        return HIDDEN_FRAME;
    line.line = line_of(reader, word_in(code, at->code_lines), line.first_line, instruction);
    uint64_t hash = hash_mix((uint64_t)line.first_line << 32 | (uint32_t)line.line);
    hash = hash_text(hash_text(hash, function), file);
    // The top bit stays clear, since the highest addresses are those of markers.
    line.code = code_ref_make(CODE_PYTHON,
                              hash >> (64 - CODE_ADDRESS_BITS + 2) << 1 | path_is_installed(file));
    reader->announce(reader->context, &line);
    return line.code;
}

static uint64_t hash_words(uint64_t hash, const uint8_t *bytes, uint64_t first, uint64_t last)
{
    for (uint64_t offset = first / WORD * WORD; offset <= last; offset += WORD)
        hash = hash * 0x9e3779b97f4a7c15 + word_in(bytes, offset);
    return hash_mix(hash);
}

// 0 if the slot has another key. Its two words agree only if no other writer came between them.
static uint64_t slot_read(struct python_cache_slot *slot, uint64_t key)
{
    uint64_t value = atomic_load_explicit(&slot->value, memory_order_relaxed);
    return (atomic_load_explicit(&slot->check, memory_order_relaxed) ^ value) == key ? value : 0;
}

static void slot_write(struct python_cache_slot *slot, uint64_t key, uint64_t value)
{
    atomic_store_explicit(&slot->value, value, memory_order_relaxed);
    atomic_store_explicit(&slot->check, key ^ value, memory_order_relaxed);
}

static code_ref code_by_object(const struct python_reader *reader, const uint8_t *frame)
{
    enum { INSTRUCTION_BYTES = 2, REFERENCE_TAGS = 3 };
    const struct python_offsets *at = &reader->layout->at;
    uint64_t address = word_in(frame, at->frame_code) & ~(uint64_t)REFERENCE_TAGS;
    uint8_t buffer[HEAD_BYTES];
    const uint8_t *object = view(reader, address, at->code_lines + WORD, buffer);
    if (!object || word_in(object, at->object_type) != reader->layout->code_type)
        return 0;
    // A frame that has yet to start points just before its first instruction.
    uint64_t offset = word_in(frame, at->frame_instruction) - (address + at->code_instructions);
    uint64_t instruction = offset + INSTRUCTION_BYTES == 0 ? 0 : offset / INSTRUCTION_BYTES;
    // A code object may be freed and another made at its address. The fields from its first line to
    // its line table never change, and include a serial number.
    uint64_t key = hash_words(instruction, object, at->code_first_line, at->code_lines);
    struct python_cache_slot *slot = &reader->cache->by_object[key % PYTHON_CACHE_SLOTS];
    code_ref code = slot_read(slot, key);
    if (!code)
        slot_write(slot, key, code = name_line(reader, object, instruction));
    return code;
}

// A checked read of each frame's code object would cost more than the rest of a sample. So once a
// frame with the same function, globals and instruction has meant one line many times in a row, it
// is checked only now and then. The slot keeps that count in place of the code_ref's module.
static code_ref code_of_frame(const struct python_reader *reader, const uint8_t *frame)
{
    enum { TRUSTED_FROM = 16, CHECKED_AT = 2 * TRUSTED_FROM };
    if (!reader->peek)
        return code_by_object(reader, frame);
    const struct python_offsets *at = &reader->layout->at;
    // The function and its globals follow the link to the previous frame.
    uint64_t key = hash_words(word_in(frame, at->frame_instruction), frame,
                              at->frame_previous + WORD, at->frame_previous + 2 * WORD);
    struct python_cache_slot *slot = &reader->cache->by_frame[key % PYTHON_CACHE_SLOTS];
    uint64_t known = slot_read(slot, key);
    uint32_t count = code_ref_module(known) + 1;
    code_ref code = code_ref_make(CODE_PYTHON, known);
    if (count <= TRUSTED_FROM || count >= CHECKED_AT) {
        code_ref checked = code_by_object(reader, frame);
        count = checked == code ? LESSER(count, TRUSTED_FROM) : 0;
        code = checked;
    }
    slot_write(slot, key, code_ref_make(count, code));
    return code;
}

// Frames.

// A frame's callers mostly lie just below it, so one copy serves several.
struct frame_window {
    uint64_t start, end;
    uint8_t bytes[2048];
};

static const uint8_t *view_frame(const struct python_reader *reader, struct frame_window *window,
                                 uint64_t frame)
{
    if (!reader->peek)
        return (const uint8_t *)frame;
    uint64_t end = frame + reader->layout->at.frame_owner + WORD;
    if (end < frame)
        return NULL;
    if (frame < window->start || end > window->end) {
        window->start =
            frame - LESSER(frame % SMALLEST_PAGE_BYTES, sizeof window->bytes - HEAD_BYTES);
        window->end = end;
        if (!view(reader, window->start, end - window->start, window->bytes))
            return NULL;
    }
    return window->bytes + (frame - window->start);
}

uint32_t python_read_frames(const struct python_reader *reader, struct python_thread thread,
                            struct interpreted_frame frames[static UNWIND_MOST_INTERPRETED])
{
    enum { MOST_STEPS = 3 * UNWIND_MOST_INTERPRETED };
    const struct python_offsets *at = &reader->layout->at;
    struct frame_window window;
    window.start = window.end = 0;
    uint32_t count = 0, anchored = 0;
    uint64_t frame = thread.frame, anchor = 0, last_instruction = 0;
    code_ref code = 0;
    for (int step = 0; frame && step < MOST_STEPS && count < UNWIND_MOST_INTERPRETED - 1; step++) {
        const uint8_t *head = view_frame(reader, &window, frame);
        if (!head)
            break;
        if (head[at->frame_owner] >= OWNED_BY_C_STACK) {
            for (anchor = frame; anchored < count; anchored++)
                frames[anchored].anchor = anchor;
        } else {
            uint64_t instruction = word_in(head, at->frame_instruction);
            // A function that calls itself repeats one instruction.
            if (instruction != last_instruction)
                code = code_of_frame(reader, head);
            last_instruction = instruction;
            // Until its entry frame is found, it stands with the frames inside it.
            if (code && code != HIDDEN_FRAME)
                frames[count++] = (struct interpreted_frame){code, anchor};
        }
        frame = word_in(head, at->frame_previous);
    }
    if (frame && count > 0)
        frames[count++] = (struct interpreted_frame){CODE_REF_GAP, anchor};
    return count;
}
