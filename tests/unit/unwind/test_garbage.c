// Random stacks and damaged tables, between pages that fault when touched.
#include "own_process.h"
#include "support/unit.h"

#include <gnu/libc-version.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { STACK_BYTES = 1 << 16, STACK_WORDS = STACK_BYTES / 8, CAPACITY = 64 };

static uint64_t seed;
static uint64_t *stack;
static struct unwind_module library;
static struct unwind_cache cache;

// The memory ends at a guard page, and starts at one if its size is whole pages.
static void *between_guards(size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), rounded = (size + page - 1) / page * page;
    char *all = mmap(NULL, rounded + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(all + page, rounded, PROT_READ | PROT_WRITE), 0);
    return all + page + rounded - size;
}

static uint64_t plausible_word(void)
{
    const struct unwind_bytes *code = &library.tables.code;
    switch (random_below(&seed, 8)) {
    case 0:
        return random_below(&seed, UINT64_MAX);
    case 1:
    case 2:
        return (uint64_t)stack - 256 + 8 * random_below(&seed, STACK_WORDS + 64);
    default:
        return library.bias + code->address + random_below(&seed, code->size);
    }
}

static bool find_library(void *context, uint64_t pc, struct unwind_module *module)
{
    (void)context;
    *module = library;
    return pc >= library.start && pc < library.end;
}

static int fill_stack(void **state)
{
    (void)state;
    own_modules_list();
    library = *own_module_at((uint64_t)gnu_get_libc_version());
    stack = between_guards(STACK_BYTES);
    for (int i = 0; i < STACK_WORDS; i++)
        stack[i] = plausible_word();
    return 0;
}

// Walks twice, so that the cache must agree with the tables. Gives the number of frames.
static uint32_t walk_at_random(void)
{
    const struct unwind_target target = {.stack = {(uint64_t)stack, (uint64_t)stack + STACK_BYTES},
                                         .find_module = find_library};
    struct unwind_registers first = {.pc = plausible_word(), .known = UINT64_MAX};
    for (int i = 0; i < UNWIND_REGISTER_COUNT; i++)
        first.value[i] = plausible_word();
    first.value[UNWIND_SP] = (uint64_t)stack + 8 * random_below(&seed, STACK_WORDS + 1);
    struct unwind_registers second = first;
    code_ref frames[CAPACITY], again[CAPACITY];
    struct unwind_result result = unwind_stack(&target, &first, &cache, frames, CAPACITY);
    struct unwind_result repeated = unwind_stack(&target, &second, &cache, again, CAPACITY);
    assert_in_range(result.count, 1, CAPACITY);
    assert_int_equal(result.count, repeated.count);
    assert_int_equal(result.end, repeated.end);
    assert_memory_equal(frames, again, result.count * sizeof *frames);
    return result.count;
}

UNIT_TEST(random_stacks_never_fault)
{
    enum { WALKS = 20000 };
    uint64_t frames = 0;
    for (int i = 0; i < WALKS; i++)
        frames += walk_at_random();
    assert_true(frames > 3 * WALKS / 2);
}

static void damage(struct unwind_bytes *table, const struct unwind_bytes *original, uint8_t *copy,
                   size_t faults)
{
    memcpy(copy, original->bytes, original->size);
    for (size_t i = 0; i < faults; i++)
        copy[random_below(&seed, original->size)] = (uint8_t)random_below(&seed, 256);
    table->bytes = copy;
}

UNIT_TEST(damaged_tables_never_fault)
{
    const struct unwind_tables original = library.tables;
    uint8_t *index = between_guards(original.index.size);
    uint8_t *frames = between_guards(original.frames.size);
    uint64_t frame_count = 0, walks = 0;
    for (size_t round = 1; round <= 20; round++) {
        library.number++;
        damage(&library.tables.index, &original.index, index, round * 20);
        damage(&library.tables.frames, &original.frames, frames, round * 500);
        for (int i = 0; i < 1000; i++, walks++)
            frame_count += walk_at_random();
    }
    assert_true(frame_count > walks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_stacks_never_fault),
        cmocka_unit_test(damaged_tables_never_fault),
    };
    return cmocka_run_group_tests(tests, fill_stack, NULL);
}
