// Both instruction sets are tested on either, since Clang and lld can build for both.
#include "support/unit.h"
#include "symbols/compiled.h"
#include "symbols/frames.h"

static const char source[] =
    "double outside(double);\n"
    "double ratio(double *cells, long count) {\n"
    "    double sum = 0;\n"
    "    for (long at = 0; at < count; at++) sum += outside(sum) / cells[at];\n"
    "    return sum;\n"
    "}\n"
    "void store(double *cell, double value) { *cell = value; }\n"
    "void launch(double *cells) {\n"
    "#pragma omp parallel\n"
    "#pragma omp task\n"
    "    cells[0] = outside(1);\n"
    "}\n";

static struct binary *build_for(const char *processor)
{
    write_file("code.c", source);
    shell("clang --target=%s-linux-gnu -O2 -fopenmp -fPIC -c code.c && "
          "ld.lld -shared code.o -o code.so",
          processor);
    return open_binary("code.so");
}

static void check_instructions(const char *processor, const char *call, const char *move)
{
    SCOPED(binary_release) struct binary *binary = build_for(processor);
    assert_true(instruction_with(binary, "ratio", "div").effects.divides);
    assert_true(instruction_with(binary, "ratio", "ret").effects.returns);
    struct instruction stored = instruction_with(binary, "store", move);
    assert_true(stored.effects.stores && !stored.effects.loads);

    struct instruction called = instruction_with(binary, "ratio", call);
    assert_true(called.effects.calls && !called.effects.jumps);
    assert_string_equal(binary_callee(binary, &called), "outside");
    assert_string_equal(binary_function(binary, called.target + 4)->name, "outside@plt");

    struct extent extent = extent_of(binary, "ratio");
    struct instruction next;
    int loops = 0;
    for (uint64_t at = extent.start; at < extent.end && binary_decode(binary, at, &next);
         at += next.size)
        loops += next.effects.conditional && next.target >= extent.start && next.target < at;
    assert_int_equal(loops, 1);

    struct source_function *task =
        binary_function(binary, extent_of(binary, ".omp_task_entry.").start);
    assert_string_equal(task->name, "launch");
    assert_int_equal(outlined_origin(binary, task), ORIGIN_TASK);
}

UNIT_TEST(x86_64_code_is_understood)
{
    check_instructions("x86_64", "call", "movsd");
}

UNIT_TEST(aarch64_code_is_understood)
{
    check_instructions("aarch64", "bl ", "str");
}

UNIT_TEST(recent_vector_instructions_are_decoded_whole)
{
    write_file("wide.s", ".globl wide\n.type wide,@function\nwide:\n"
                         "vpdpbusd 0x1000(%rax,%rbx,4),%zmm1,%zmm2\n"
                         "vpshldw $3,0x40(%rax),%zmm1,%zmm2\n"
                         "kmovq %k1,%rax\n"
                         "done: ret\n.size wide,.-wide\n");
    shell("clang --target=x86_64-linux-gnu -c wide.s && ld.lld -shared wide.o -o wide.so");
    SCOPED(binary_release) struct binary *binary = open_binary("wide.so");
    struct extent extent = extent_of(binary, "wide");
    struct instruction next = {0};
    int count = 0;
    for (uint64_t at = extent.start; at < extent.end && binary_decode(binary, at, &next);
         at += next.size)
        count++;
    assert_int_equal(count, 4);
    assert_true(next.effects.returns);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(x86_64_code_is_understood),
        cmocka_unit_test(aarch64_code_is_understood),
        cmocka_unit_test(recent_vector_instructions_are_decoded_whole),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
