// Python's frames, read from a hand-made image of the interpreter's memory, whole and damaged.
#include "base/macros.h"
#include "support/unit.h"
#include "unwind/python.h"

#include <stdio.h>
#include <string.h>

// Where the image has each object.
enum {
    BASE = 0x10000,
    RUNTIME = BASE,
    INTERPRETER = BASE + 0x100,
    STATE = BASE + 0x200,
    C_FRAME = BASE + 0x300,
    FRAME = BASE + 0x380,
    ENTRY_FRAME = BASE + 0x400,
    CODE = BASE + 0x480,
    NAME = BASE + 0x600,
    FILE_NAME = BASE + 0x680,
    LINES = BASE + 0x700,
    CODE_TYPE = 0x77777,
    TID = 4242,
};

static uint8_t image[0x780];
static struct python_layout layout;
static struct python_cache cache;
static struct interpreted_frame frames[UNWIND_MOST_INTERPRETED];
static char last_function[256];
static int last_line;

static bool peek(void *context, uint64_t address, void *into, size_t size)
{
    (void)context;
    if (address - BASE > sizeof image || size > sizeof image - (address - BASE))
        return false;
    memcpy(into, image + (address - BASE), size);
    return true;
}

static void announce(void *context, const struct python_line *line)
{
    (void)context;
    snprintf(last_function, sizeof last_function, "%s", line->function);
    last_line = line->line;
}

static void put(uint64_t address, uint64_t word)
{
    memcpy(image + (address - BASE), &word, sizeof word);
}

static void put_wide_text(uint64_t address, const uint16_t *letters, size_t count)
{
    enum { TWO_BYTES_COMPACT = (2 | 8) << 2, CACHED_UTF8_BYTES = 16 };
    put(address + layout.at.text_length, count);
    put(address + layout.at.text_state, TWO_BYTES_COMPACT);
    memcpy(image + (address - BASE) + layout.at.text_data + CACHED_UTF8_BYTES, letters, 2 * count);
}

static int make_image(void **state)
{
    (void)state;
    // One instruction each: the same line, two further, 100 further, three back, and no line.
    static const uint8_t table[] = {0x80, 0, 0xe0, 0, 0, 0xe8, 0x48, 3, 0xf0, 7, 0, 0, 0, 0xf8};
    assert_true(python_layout_init(&layout, 0x030c04f0, RUNTIME, CODE_TYPE, peek, NULL));
    const struct python_offsets *at = &layout.at;
    memset(image, 0, sizeof image);
    put(RUNTIME + at->interpreters + 8, INTERPRETER);
    put(INTERPRETER + at->threads, STATE);
    put(STATE + at->thread_id, TID);
    put(STATE + at->thread_frame, C_FRAME);
    put(C_FRAME, FRAME);
    put(FRAME + at->frame_code, CODE);
    put(FRAME + at->frame_previous, ENTRY_FRAME);
    put(FRAME + at->frame_instruction, CODE + at->code_instructions);
    put(ENTRY_FRAME + at->frame_owner, 3);
    put(CODE + at->object_type, CODE_TYPE);
    put(CODE + at->code_first_line, 10);
    put(CODE + at->code_name, NAME);
    put(CODE + at->code_file, FILE_NAME);
    put(CODE + at->code_lines, LINES);
    put_wide_text(NAME, (uint16_t[]){'f', 0xe9, 0x20ac}, 3);
    put_wide_text(FILE_NAME, (uint16_t[]){'a'}, 1);
    put(LINES + at->bytes_size, sizeof table);
    memcpy(image + (LINES - BASE) + at->bytes_data, table, sizeof table);
    return 0;
}

static uint32_t read_frames(void)
{
    const struct python_reader reader = {&layout, &cache, peek, announce, NULL};
    return python_read_frames(&reader, python_find_thread(&reader, 0, TID), frames);
}

UNIT_TEST(each_form_of_a_line_table_gives_its_line)
{
    static const int lines[] = {10, 12, 112, 109, 109, 0};
    for (size_t at = 0; at < COUNT_OF(lines); at++) {
        put(FRAME + layout.at.frame_instruction, CODE + layout.at.code_instructions + 2 * at);
        assert_int_equal(read_frames(), 1);
        assert_int_equal(frames[0].anchor, ENTRY_FRAME);
        assert_int_equal(last_line, lines[at]);
    }
    assert_string_equal(last_function, "fé€");
}

UNIT_TEST(a_frame_that_is_trusted_is_still_checked_now_and_then)
{
    for (int walk = 0; walk < 100; walk++)
        read_frames();
    code_ref old = frames[0].code;
    put(CODE + layout.at.code_first_line, 50);
    for (int walk = 0; walk < 16; walk++)
        read_frames();
    assert_int_not_equal(frames[0].code, old);
    assert_int_equal(last_line, 50);
}

UNIT_TEST(other_versions_and_early_releases_are_refused)
{
    static const uint64_t versions[] = {
        0x030b07f0, 0x030c00b1, 0x031000f0,
        0x040c00f0, 1,          0x030d00f0}; // The image lacks this one's table.
    for (size_t at = 0; at < COUNT_OF(versions); at++)
        assert_false(python_layout_init(&layout, versions[at], RUNTIME, CODE_TYPE, peek, NULL));
}

UNIT_TEST(damaged_memory_never_faults_or_hangs)
{
    uint64_t seed = 1, found = 0;
    for (int round = 0; round < 5000; round++) {
        make_image(NULL);
        // Another serial number keeps the caches from hiding the damage.
        put(CODE + layout.at.code_file - 24, round);
        put(FRAME + layout.at.frame_previous + 8, round);
        for (int fault = 0; fault < 12; fault++)
            put(BASE + 8 * random_below(&seed, sizeof image / 8),
                fault % 2 ? random_below(&seed, UINT64_MAX)
                          : BASE + 0x80 * random_below(&seed, sizeof image / 0x80));
        uint32_t count = read_frames();
        assert_in_range(count, 0, UNWIND_MOST_INTERPRETED);
        found += count > 0;
    }
    assert_in_range(found, 1000, 4500);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(each_form_of_a_line_table_gives_its_line, make_image),
        cmocka_unit_test_setup(a_frame_that_is_trusted_is_still_checked_now_and_then, make_image),
        cmocka_unit_test(other_versions_and_early_releases_are_refused),
        cmocka_unit_test(damaged_memory_never_faults_or_hangs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
