// Real stacks of this process, each of a kind that breaks simple unwinders.
#include "own_process.h"
#include "support/unit.h"

#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))
// Keeps a call from becoming a jump, and an array from being optimised away.
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static struct unwind_target target;
static struct unwind_cache cache;
static struct places ours, theirs;
static uint32_t capacity;

static NOINLINE void walk_both(void)
{
    struct unwind_registers registers;
    unwind_registers_here(&registers);
    walk_ours(&target, &registers, &cache, capacity, &ours);
    walk_libgcc(0, &theirs);
    KEEP(&theirs);
}

// The first frames differ: they are the two calls in `walk_both`.
static void assert_agreement(uint32_t least_frames)
{
    assert_int_equal(ours.end, UNWIND_COMPLETE);
    assert_int_equal(ours.count, theirs.count);
    assert_true(ours.count >= least_frames);
    assert_memory_equal(ours.at + 1, theirs.at + 1, (ours.count - 1) * sizeof *ours.at);
}

static int reset(void **state)
{
    (void)state;
    target = own_target();
    capacity = MOST_PLACES;
    return 0;
}

// Alternates between two call sites, so that the order of frames shows.
static NOINLINE void descend(int depth)
{
    if (depth == 0) {
        walk_both();
    } else if (depth % 3) {
        descend(depth - 1);
        KEEP(&depth);
    } else {
        KEEP(alloca(depth % 64 + 1));
        descend(depth - 1);
    }
    KEEP(NULL);
}

UNIT_TEST(repeated_frames_come_from_the_cache)
{
    cache = (struct unwind_cache){0};
    descend(600);
    assert_agreement(600);
    assert_true(cache.misses < 100 && cache.hits > 500);
}

UNIT_TEST(a_stack_that_is_too_long_keeps_both_ends)
{
    for (capacity = UNWIND_LEAST_FRAMES; capacity < 140; capacity++) {
        descend(100);
        if (capacity >= theirs.count) {
            assert_agreement(100);
            continue;
        }
        uint32_t gap = capacity / 2, outer = capacity - gap - 1;
        assert_int_equal(ours.end, UNWIND_COMPLETE);
        assert_int_equal(ours.count, capacity);
        assert_memory_equal(ours.at + 1, theirs.at + 1, (gap - 1) * sizeof *ours.at);
        assert_int_equal(ours.at[gap], CODE_REF_GAP);
        assert_memory_equal(ours.at + gap + 1, theirs.at + theirs.count - outer,
                            outer * sizeof *ours.at);
    }
}

static void *descend_in_thread(void *depth)
{
    target = own_target();
    descend(*(int *)depth);
    return NULL;
}

static void run_in_thread(int depth)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 64 << 20);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, &attributes, descend_in_thread, &depth), 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

UNIT_TEST(a_thread_is_complete_at_its_entry)
{
    run_in_thread(2);
    assert_agreement(6);
}

UNIT_TEST(the_number_of_steps_is_limited)
{
    run_in_thread(UNWIND_MOST_STEPS);
    assert_int_equal(ours.end, UNWIND_TOO_DEEP);
}

UNIT_TEST(a_frame_may_be_huge)
{
    char array[2 << 20];
    KEEP(array);
    descend(1);
    KEEP(array);
    assert_agreement(5);
}

static int compare_and_walk(const void *left, const void *right)
{
    walk_both();
    return *(const int *)left - *(const int *)right;
}

UNIT_TEST(a_callback_from_libc_reaches_its_caller)
{
    int numbers[] = {3, 1, 2};
    qsort(numbers, 3, sizeof *numbers, compare_and_walk);
    assert_agreement(6);
}

static jmp_buf escape;

static NOINLINE _Noreturn void walk_and_escape(void)
{
    walk_both();
    longjmp(escape, 1);
}

static NOINLINE void end_with_a_call(void)
{
    walk_and_escape();
}

UNIT_TEST(a_call_may_be_the_last_instruction)
{
    if (!setjmp(escape))
        end_with_a_call();
    assert_agreement(5);
}

static void handle(int number)
{
    if (number == SIGUSR1)
        raise(SIGURG);
    else
        walk_both();
    KEEP(NULL);
}

static void raise_nested_signals(int flags)
{
    struct sigaction action = {.sa_handler = handle, .sa_flags = flags};
    sigaction(SIGUSR1, &action, NULL);
    sigaction(SIGURG, &action, NULL);
    raise(SIGUSR1);
}

UNIT_TEST(signal_frames_lead_to_the_interrupted_code)
{
    raise_nested_signals(0);
    assert_agreement(9);
}

static void raise_on_signal_stack(void *memory, size_t size, bool limits_are_known)
{
    stack_t previous;
    sigaltstack(&(stack_t){.ss_sp = memory, .ss_size = size}, &previous);
    target = own_target();
    if (!limits_are_known)
        target.signal_stack = (struct unwind_range){0};
    raise_nested_signals(SA_ONSTACK);
    sigaltstack(&previous, NULL);
}

static _Alignas(16) char other_stack[1 << 17];

UNIT_TEST(a_signal_stack_is_left_for_the_threads_own)
{
    raise_on_signal_stack(other_stack, sizeof other_stack, true);
    assert_agreement(9);
    char local_stack[1 << 17];
    raise_on_signal_stack(local_stack, sizeof local_stack, true);
    assert_agreement(9);
}

UNIT_TEST(an_unknown_stack_gives_the_pc_alone)
{
    raise_on_signal_stack(other_stack, sizeof other_stack, false);
    assert_int_equal(ours.end, UNWIND_FOREIGN_STACK);
    assert_int_equal(ours.count, 1);
    assert_in_range(ours.at[0], (uint64_t)walk_both, theirs.at[0]);
}

// The loader calls this from entry code that has no unwind data.
static struct places in_constructor;

static void walk_at_start(void)
{
    own_modules_list();
    reset(NULL);
    walk_both();
    in_constructor = ours;
}
__attribute__((section(".preinit_array"), used)) static void (*at_start)(void) = walk_at_start;

UNIT_TEST(a_constructor_is_complete_at_the_loader)
{
    assert_int_equal(in_constructor.end, UNWIND_COMPLETE);
    assert_true(in_constructor.count >= 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(repeated_frames_come_from_the_cache, reset),
        cmocka_unit_test_setup(a_stack_that_is_too_long_keeps_both_ends, reset),
        cmocka_unit_test_setup(a_thread_is_complete_at_its_entry, reset),
        cmocka_unit_test_setup(the_number_of_steps_is_limited, reset),
        cmocka_unit_test_setup(a_frame_may_be_huge, reset),
        cmocka_unit_test_setup(a_callback_from_libc_reaches_its_caller, reset),
        cmocka_unit_test_setup(a_call_may_be_the_last_instruction, reset),
        cmocka_unit_test_setup(signal_frames_lead_to_the_interrupted_code, reset),
        cmocka_unit_test_setup(a_signal_stack_is_left_for_the_threads_own, reset),
        cmocka_unit_test_setup(an_unknown_stack_gives_the_pc_alone, reset),
        cmocka_unit_test(a_constructor_is_complete_at_the_loader),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
