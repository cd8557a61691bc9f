// Hand-made unwind programs, applied to a hand-made stack.
#include "base/macros.h"
#include "support/unit.h"
#include "unwind/arch.h"
#include "unwind/entry.h"
#include "unwind/unwind.h"

enum {
    BIAS = 0x700000,
    FUNCTION = 0x1000, // The only one with an entry.
    FUNCTION_SIZE = 0x400,
    CALLERS = 0x2000, // Word N of the stack holds a return address N + 1 bytes into this.
    TABLES = 0x9000,
    STACK = 0x500000,
    STACK_WORDS = 256,
    SP_WORD = 32,
    FP_WORD = 40,
    RA = ARCH_RETURN_COLUMN,
    SP = UNWIND_SP,
    FP = UNWIND_FP,
};

static uint8_t image[512];
static size_t image_size;
static uint64_t stack[STACK_WORDS];
static struct unwind_module module;
static struct unwind_registers registers;
static struct unwind_cache cache;
static code_ref frames[8];

static void put(const void *bytes, size_t size)
{
    memcpy(image + image_size, bytes, size);
    image_size += size;
}

static void put_word(int32_t word)
{
    put(&word, sizeof word);
}

// As on x86-64, a function starts with the CFA at sp + 8 and the return address below it.
static void describe(const uint8_t *program, size_t size)
{
    static const uint8_t common[] = {1, 'z',  'R',  0,  1, 0x78,      RA,
                                     1, 0x1b, 0x0c, SP, 8, 0x80 | RA, 1};
    enum { INDEX_SIZE = 20, ENTRY = INDEX_SIZE + 8 + sizeof common };
    image_size = 0;
    put((uint8_t[]){INDEX_VERSION, 0x1b, POINTER_U32, INDEX_ROW_ENCODING}, 4);
    put((int32_t[]){INDEX_SIZE - 4, 1, FUNCTION - TABLES, ENTRY, 4 + sizeof common, 0}, 24);
    put(common, sizeof common);
    put_word(13 + size);
    put_word(image_size - INDEX_SIZE);
    put_word(FUNCTION - TABLES - image_size);
    put_word(FUNCTION_SIZE);
    put("", 1);
    put(program, size);
    module = (struct unwind_module){
        .number = module.number + 1,
        .start = BIAS,
        .end = BIAS + TABLES,
        .bias = BIAS,
        .tables = {.index = {image, TABLES, INDEX_SIZE}, .frames = {image, TABLES, image_size}}};
}
#define DESCRIBE(...) describe((uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__}))

static bool find_module(void *context, uint64_t pc, struct unwind_module *found)
{
    (void)context;
    if (pc < module.start || pc >= module.end)
        return false;
    *found = module;
    return true;
}

static bool read_word(void *context, uint64_t address, uint64_t *word)
{
    (void)context;
    assert_in_range(address, STACK, STACK + sizeof stack - sizeof *word);
    *word = stack[(address - STACK) / sizeof *word];
    return true;
}

static int reset(void **state)
{
    (void)state;
    for (int i = 0; i < STACK_WORDS; i++)
        stack[i] = BIAS + CALLERS + i + 1;
    return 0;
}

static struct unwind_result walk_from(uint64_t offset)
{
    static const struct unwind_target target = {
        .stack = {STACK, STACK + sizeof stack}, .find_module = find_module, .read_word = read_word};
    unwind_registers_from_sp(&registers, STACK + 8 * SP_WORD, BIAS + FUNCTION + offset);
    registers.value[FP] = STACK + 8 * FP_WORD;
    registers.value[10] = STACK + 8 * 50;
    registers.known |= 1ULL << FP | 1 << 10;
    return unwind_stack(&target, &registers, &cache, frames, COUNT_OF(frames));
}

// The word of the stack from which the return address was taken.
static uint64_t return_word(uint64_t offset)
{
    struct unwind_result result = walk_from(offset);
    assert_int_equal(result.count, 2);
    assert_int_equal(frames[0], code_ref_make(module.number, FUNCTION + offset));
    return code_ref_address(frames[1]) - CALLERS;
}

static enum unwind_end end_at_first_frame(uint64_t offset)
{
    struct unwind_result result = walk_from(offset);
    assert_int_equal(result.count, 1);
    return result.end;
}

UNIT_TEST(a_row_holds_from_its_address_to_the_next)
{
    DESCRIBE(0x41, 0x0e, 16, 0x02, 100, 0x0e, 24, 0x03, 0, 1, 0x13, 0x7c, 0x04, 1, 0, 0, 0, 0x0d,
             FP);
    assert_int_equal(return_word(0), SP_WORD);
    assert_int_equal(return_word(1), SP_WORD + 1);
    assert_int_equal(return_word(100), SP_WORD + 1);
    assert_int_equal(return_word(101), SP_WORD + 2);
    assert_int_equal(return_word(357), SP_WORD + 3);
    assert_int_equal(return_word(FUNCTION_SIZE - 1), FP_WORD + 3);
    assert_int_equal(end_at_first_frame(FUNCTION_SIZE), UNWIND_NO_RULE);
    assert_int_equal(end_at_first_frame(-1), UNWIND_NO_RULE);
}

UNIT_TEST(remembered_states_nest)
{
    DESCRIBE(0x0a, 0x0e, 16, 0x41, 0x0a, 0x0e, 24, 0x41, 0x0b, 0x41, 0x0b, 0x41, 0x0b);
    assert_int_equal(return_word(1), SP_WORD + 2);
    assert_int_equal(return_word(2), SP_WORD + 1);
    assert_int_equal(return_word(3), SP_WORD);
    assert_int_equal(end_at_first_frame(4), UNWIND_NO_RULE);
    DESCRIBE(0x0a, 0x0a, 0x0a, 0x0a, 0x0a, 0x0a, 0x0a, 0x0a, 0x0a);
    assert_int_equal(end_at_first_frame(0), UNWIND_NO_RULE);
}

UNIT_TEST(restore_goes_back_to_the_common_rule)
{
    DESCRIBE(0x0e, 32, 0x80 | RA, 3, 0x41, 0xc0 | RA, 0x41, 0x11, RA, 2, 0x2d, 0x41, 0x06, RA);
    assert_int_equal(return_word(0), SP_WORD + 1);
    assert_int_equal(return_word(1), SP_WORD + 3);
    assert_int_equal(return_word(2), SP_WORD + 2);
    assert_int_equal(return_word(3), SP_WORD + 3);
}

UNIT_TEST(other_code_at_the_same_address_has_its_own_rules)
{
    DESCRIBE(0x0e, 16);
    assert_int_equal(return_word(0), SP_WORD + 1);
    DESCRIBE(0x0e, 48);
    assert_int_equal(return_word(0), SP_WORD + 5);
}

UNIT_TEST(any_register_serves_the_first_frame_only)
{
    DESCRIBE(0x0c, 10, 0);
    assert_int_equal(return_word(0), 49);
    stack[49] = BIAS + FUNCTION + 1;
    assert_int_equal(walk_from(0).end, UNWIND_NO_REGISTER);
}

UNIT_TEST(a_realigned_frame_is_found_through_memory)
{
    DESCRIBE(0x0f, 3, 0x70 + FP, 0x78, 0x06, 0x10, FP, 2, 0x70 + FP, 0);
    stack[FP_WORD - 1] = STACK + 8 * 60;
    assert_int_equal(return_word(0), 59);
    assert_int_equal(registers.value[FP], stack[FP_WORD]);
}

UNIT_TEST(stale_epilogue_rules_keep_the_live_register)
{
    DESCRIBE(0x10, FP, 2, 0x70 + FP, 0); // Saved where the frame pointer points: above the CFA.
    assert_int_equal(return_word(0), SP_WORD);
    assert_int_equal(registers.value[FP], STACK + 8 * FP_WORD);
    DESCRIBE(0x80 | FP, 20); // Saved below the stack pointer.
    assert_int_equal(return_word(0), SP_WORD);
    assert_int_equal(registers.value[FP], STACK + 8 * FP_WORD);
}

UNIT_TEST(expressions_compute)
{
    // sp + ((7 - 4) * 2 << 3), after a branch over an invalid operation.
    DESCRIBE(0x0f, 18, 0x70 + SP, 0, 0x34, 0x08, 7, 0x16, 0x1c, 0x32, 0x1e, 0x33, 0x24, 0x12, 0x28,
             1, 0, 0xff, 0x22, 0x96);
    assert_int_equal(return_word(0), SP_WORD + 5);
}

UNIT_TEST(endless_and_malformed_expressions_stop)
{
    DESCRIBE(0x0f, 3, 0x2f, 0xfd, 0xff);
    assert_int_equal(end_at_first_frame(0), UNWIND_BAD_FRAME);
    DESCRIBE(0x0f, 4, 0x30, 0x2f, 0xfc, 0xff);
    assert_int_equal(end_at_first_frame(0), UNWIND_BAD_FRAME);
    DESCRIBE(0x0f, 1, 0x22);
    assert_int_equal(end_at_first_frame(0), UNWIND_BAD_FRAME);
    DESCRIBE(0x0f, 2, 0x30, 0x06);
    assert_int_equal(end_at_first_frame(0), UNWIND_BAD_FRAME);
}

UNIT_TEST(only_an_undefined_return_address_completes_a_stack)
{
    DESCRIBE(0x07, RA);
    assert_int_equal(end_at_first_frame(0), UNWIND_COMPLETE);
    DESCRIBE(0);
    stack[SP_WORD] = 0;
    assert_int_equal(end_at_first_frame(0), UNWIND_BAD_FRAME);
    stack[SP_WORD] = 0x1235;
    assert_int_equal(walk_from(0).end, UNWIND_NO_MODULE);
    assert_int_equal(frames[1], code_ref_make(CODE_NO_MODULE, 0x1234));
}

UNIT_TEST(the_stack_pointer_must_rise_and_stay_in_the_stack)
{
    DESCRIBE(0x0e, 0, 0x11, RA, 0);
    stack[SP_WORD] = BIAS + FUNCTION + 1;
    struct unwind_result result = walk_from(0);
    assert_int_equal(result.count, 2);
    assert_int_equal(result.end, UNWIND_BAD_FRAME);
    DESCRIBE(0x0e, 0x80, 0x20);
    assert_int_equal(end_at_first_frame(0), UNWIND_BAD_FRAME);
    DESCRIBE(0x0e, 12);
    assert_int_equal(end_at_first_frame(0), UNWIND_BAD_FRAME);
}

// Only aarch64 promises frame records.
UNIT_TEST(a_module_without_tables_is_left_by_frame_records_or_not_at_all)
{
    DESCRIBE(0);
    module.tables.index.size = 0;
    stack[FP_WORD + 1] = 0x1235;
    struct unwind_result result = walk_from(0);
    assert_int_equal(result.count, ARCH_HAS_LINK_REGISTER ? 2 : 1);
    assert_int_equal(result.end, ARCH_HAS_LINK_REGISTER ? UNWIND_NO_MODULE : UNWIND_NO_RULE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_row_holds_from_its_address_to_the_next, reset),
        cmocka_unit_test_setup(remembered_states_nest, reset),
        cmocka_unit_test_setup(restore_goes_back_to_the_common_rule, reset),
        cmocka_unit_test_setup(other_code_at_the_same_address_has_its_own_rules, reset),
        cmocka_unit_test_setup(any_register_serves_the_first_frame_only, reset),
        cmocka_unit_test_setup(a_realigned_frame_is_found_through_memory, reset),
        cmocka_unit_test_setup(stale_epilogue_rules_keep_the_live_register, reset),
        cmocka_unit_test_setup(expressions_compute, reset),
        cmocka_unit_test_setup(endless_and_malformed_expressions_stop, reset),
        cmocka_unit_test_setup(only_an_undefined_return_address_completes_a_stack, reset),
        cmocka_unit_test_setup(the_stack_pointer_must_rise_and_stay_in_the_stack, reset),
        cmocka_unit_test_setup(a_module_without_tables_is_left_by_frame_records_or_not_at_all,
                               reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
