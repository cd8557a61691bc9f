// Which loops count as spinning, for both instruction sets.
#include "support/unit.h"
#include "symbols/compiled.h"
#include "symbols/loops/spinning.h"

static const char source[] =
    "#define ORDER __ATOMIC_SEQ_CST\n"
    "int sched_yield(void);\n"
    "void flag(volatile int *ready) { while (!*ready); }\n"
    "void number(volatile double *value) { while (*value < 0); }\n"
    "long counted(volatile int *ready) { long n = 0; while (!*ready) n++; return n; }\n"
    "void yields(volatile int *ready) { for (int n = 0; n < 1000 && !*ready; n++) sched_yield(); "
    "}\n"
    "void exchange(int *lock) { while (__atomic_exchange_n(lock, 1, ORDER)); }\n"
    "void swap(int *lock) { while (!__sync_bool_compare_and_swap(lock, 0, 1)); }\n"
    "void steps(volatile int *ready, void (*work)(void)) { for (;;) { while (!*ready) {} work(); } "
    "}\n"
    "void update(int *sum) {\n"
    "    for (int old = *sum; !__atomic_compare_exchange_n(sum, &old, old ^ 5, 1, ORDER, "
    "ORDER););\n"
    "}\n"
    "void scan(volatile int *cells) { while (*cells++); }\n"
    "void chase(void *volatile *link) { while (link) link = *link; }\n"
    "void bounded(volatile long *count) { for (long n = 0; n < *count; n++); }\n"
    "void stores(volatile int *ready, volatile int *beat) { while (!*ready) *beat = 1; }\n"
    "unsigned shifts(volatile int *ready, unsigned x) { while (!*ready) x ^= x >> 3; return x; }\n"
    "unsigned triples(volatile int *ready, unsigned x) { while (!*ready) x = 3 * x + 1; return x; "
    "}\n";

enum verdict_on_loop { COMPUTES, AWAITS_VALUE, AWAITS_LOCK };

static enum verdict_on_loop judge(struct binary *binary, const char *function)
{
    struct extent extent = extent_of(binary, function);
    struct spinning_code code;
    for (uint64_t at = extent.start; at < extent.end; at++)
        if (binary_spins_at(binary, at, &code))
            return code.takes_lock ? AWAITS_LOCK : AWAITS_VALUE;
    return COMPUTES;
}

static void check_loops(const char *target)
{
    static const struct {
        const char *function;
        enum verdict_on_loop verdict;
    } loops[] = {{"flag", AWAITS_VALUE},   {"number", AWAITS_VALUE},  {"counted", AWAITS_VALUE},
                 {"yields", AWAITS_VALUE}, {"exchange", AWAITS_LOCK}, {"swap", AWAITS_LOCK},
                 {"steps", AWAITS_VALUE},  {"update", COMPUTES},      {"scan", COMPUTES},
                 {"chase", COMPUTES},      {"bounded", COMPUTES},     {"stores", COMPUTES},
                 {"shifts", COMPUTES},     {"triples", COMPUTES}};
    write_file("code.c", source);
    shell("clang --target=%s -O2 -fPIC -c code.c && ld.lld -shared code.o -o code.so", target);
    SCOPED(binary_release) struct binary *binary = open_binary("code.so");
    for (size_t at = 0; at < COUNT_OF(loops); at++)
        if (judge(binary, loops[at].function) != loops[at].verdict)
            fail_msg("%s is misjudged", loops[at].function);
}

UNIT_TEST(spin_loops_are_told_from_others_on_x86_64)
{
    check_loops("x86_64-linux-gnu");
}

UNIT_TEST(spin_loops_are_told_from_others_with_the_atomics_of_armv8_1)
{
    check_loops("aarch64-linux-gnu -march=armv8.1-a");
}

UNIT_TEST(spin_loops_are_told_from_others_with_atomics_as_calls)
{
    check_loops("aarch64-linux-gnu -moutline-atomics");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spin_loops_are_told_from_others_on_x86_64),
        cmocka_unit_test(spin_loops_are_told_from_others_with_the_atomics_of_armv8_1),
        cmocka_unit_test(spin_loops_are_told_from_others_with_atomics_as_calls),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
