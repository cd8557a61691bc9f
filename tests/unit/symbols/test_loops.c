// Reads the loops of code that is built for either processor, and never run.
#include "base/hash.h"
#include "support/unit.h"
#include "symbols/compiled.h"
#include "symbols/loops/accesses.h"
#include "symbols/loops/dependence.h"

#include <string.h>

static const char source[] =
    "struct point { double x, y, z; };\n"
    "void triad(long n, double *restrict a, double *b, double *c) {\n"
    "    for (long i = 0; i < n; i++) a[i] = b[i] + 3 * c[i];\n"
    "}\n"
    "void gather(long n, float *restrict a, float *restrict b, int *restrict picks) {\n"
    "    for (long i = 0; i < n; i++) a[i] = 1 / b[picks[i]];\n"
    "}\n"
    "void scale(long n, struct point *p, double *by) {\n"
    "    for (long i = 0; i < n; i++) { p[i].x *= *by; p[i].y *= *by; p[i].z *= *by; }\n"
    "}\n"
    "double dot(long n, double *a, double *b) {\n"
    "    double sum = 0;\n"
    "    for (long i = 0; i < n; i++) sum += a[i] * b[i];\n"
    "    return sum;\n"
    "}\n"
    "double horner(long n, double *a, double x) {\n"
    "    double sum = 0;\n"
    "    for (long i = 0; i < n; i++) sum = sum * x + a[i];\n"
    "    return sum;\n"
    "}\n"
    "void prefix(long n, double *a, double *b) {\n"
    "    double sum = 0;\n"
    "    for (long i = 0; i < n; i++) b[i] = sum += a[i];\n"
    "}\n"
    "void delay(long n, double *a, double *b) {\n"
    "    for (long i = 0; i < n; i++) { a[i + 3] = a[i] * 3; b[i] = 0.5; }\n"
    "}\n"
    "void bytes(long n, unsigned char *restrict a, unsigned char *b, int by) {\n"
    "    for (long i = 0; i < n; i++) a[i] = ((a[i] ^ b[i]) + by) * 5 >> 1;\n"
    "}\n"
    "void weigh(int n, struct { double x, y, z, mass; } *p) {\n"
    "    for (int i = 0; i < n; i++) p[i].x += 1 / p[i].mass;\n"
    "}\n"
    "void copy_column(long n, double _Complex *restrict a, double _Complex (*b)[100]) {\n"
    "    for (long i = 0; i < n; i++) a[i] = b[i][0];\n"
    "}\n"
    "void bump_column(int n, double *a) {\n"
    "    for (int i = 0; i < n; i++) a[i * 300] += 0.5;\n"
    "}\n"
    "void look_up(long n, double *restrict a, double *b, int *picks, int *spares) {\n"
    "    for (long i = 0; i < n; i++) {\n"
    "        double *found = b + picks[i];\n"
    "        if (picks[i] < 0) found = b + *(volatile int *)&spares[i];\n"
    "        a[i] = *found;\n"
    "    }\n"
    "}\n"
    "void add_pairs(long n, double (*restrict a)[2], double (*b)[2]) {\n"
    "    _Pragma(\"clang loop vectorize(disable) unroll(disable)\")\n"
    "    for (long i = 0; i < n; i++) { a[i][0] += b[i][0]; a[i][1] += b[i][1]; }\n"
    "}\n"
    "long follow(long n, long *links, long at) {\n"
    "    _Pragma(\"unroll 4\") for (long i = 0; i < n; i++) at = links[at];\n"
    "    return at;\n"
    "}\n"
    "void count(long n, long *total) {\n"
    "    for (long i = 0; i < n; i++) __atomic_fetch_add(total, i, __ATOMIC_RELAXED);\n"
    "}\n";

#define X86 "clang --target=x86_64-linux-gnu "
#define ARM "clang --target=aarch64-linux-gnu "

static struct binary *build_with(const char *compiler)
{
    write_file("code.c", source);
    shell("%s -g -fPIC -c code.c && ld.lld -shared code.o -o code.so", compiler);
    return open_binary("code.so");
}

static struct binary *assemble(const char *function, const char *body)
{
    SCOPED(free_pointer)
    char *text = string_format(
        ".globl %1$s\n.type %1$s,@function\n%1$s:\n%2$sret\n.size %1$s,.-%1$s\n", function, body);
    write_file("code.s", text);
    shell(X86 "-c code.s && ld.lld -shared code.o -o code.so");
    return open_binary("code.so");
}

struct read_loop {
    struct loop_body body;
    enum carried_kind carries;
};

static void read_loop_deinit(struct read_loop *loop)
{
    loop_body_deinit(&loop->body);
}

// The copy that does the most iterations in a pass.
static struct read_loop main_loop_of(struct binary *binary, const char *function)
{
    struct machine_code *code = binary_machine_code(binary, extent_of(binary, function).start);
    struct read_loop best = {0};
    for (int32_t loop = 0; (size_t)loop < code->graph.loops.count; loop++) {
        SCOPED(read_loop_deinit) struct read_loop next;
        loop_body_init(&next.body, binary, code, loop);
        next.carries = loop_dependence(code, loop, &next.body).kind;
        if (next.body.unroll > best.body.unroll) {
            struct read_loop earlier = best;
            best = next;
            next = earlier;
        }
    }
    assert_true(best.body.unroll > 0);
    return best;
}

static int streams_with_stride(const struct loop_body *body, int64_t stride)
{
    int count = 0;
    VECTOR_EACH (stream, &body->streams)
        count +=
            formula_is_constant(stream->step) && stream->step.constant == stride * body->unroll;
    return count;
}

static void check_loops(const char *compiler, int32_t vector_bits)
{
    print_message("%s\n", compiler);
    SCOPED(binary_release) struct binary *binary = build_with(compiler);
    SCOPED(read_loop_deinit) struct read_loop triad = main_loop_of(binary, "triad");
    assert_int_equal(triad.body.vector_bits, vector_bits);
    assert_int_equal(triad.body.element_bytes, 8);
    assert_int_equal(triad.body.flops, 2 * triad.body.unroll);
    assert_int_equal(streams_with_stride(&triad.body, 8), 3);

    SCOPED(read_loop_deinit) struct read_loop gather = main_loop_of(binary, "gather");
    assert_int_equal(streams_with_stride(&gather.body, 4), 2);
    assert_int_equal(gather.body.divides, gather.body.unroll);
    assert_int_equal(gather.body.streams.count, 3);
    VECTOR_EACH (stream, &gather.body.streams)
        assert_true(stream->motion == MOTION_STEADY || stream->motion == MOTION_IRREGULAR);
    if (vector_bits == 512)
        assert_int_equal(gather.body.gathers, gather.body.unroll);

    SCOPED(read_loop_deinit) struct read_loop scale = main_loop_of(binary, "scale");
    if (!scale.body.vector_bits)
        assert_int_equal(streams_with_stride(&scale.body, 24), 1);

    SCOPED(read_loop_deinit) struct read_loop bytes = main_loop_of(binary, "bytes");
    assert_int_equal(streams_with_stride(&bytes.body, 1), 2);

    // With AVX-512 its stores are scatters, which must not pass for irregular ones.
    SCOPED(read_loop_deinit) struct read_loop weigh = main_loop_of(binary, "weigh");
    assert_int_equal(weigh.body.streams.count, 1);
    assert_int_equal(streams_with_stride(&weigh.body, 32), 1);

    SCOPED(read_loop_deinit) struct read_loop column = main_loop_of(binary, "copy_column");
    assert_int_equal(streams_with_stride(&column.body, 1600), 1);
    VECTOR_EACH (stream, &column.body.streams)
        assert_int_not_equal(stream->motion, MOTION_IRREGULAR);
    SCOPED(read_loop_deinit) struct read_loop bump = main_loop_of(binary, "bump_column");
    assert_int_equal(bump.body.streams.count, 1);
    assert_int_equal(streams_with_stride(&bump.body, 2400), 1);
    assert_int_equal(bump.body.flops, bump.body.unroll);
    SCOPED(read_loop_deinit) struct read_loop look_up = main_loop_of(binary, "look_up");
    VECTOR_EACH (stream, &look_up.body.streams)
        assert_int_not_equal(stream->motion, MOTION_UNKNOWN);
    SCOPED(read_loop_deinit) struct read_loop pairs = main_loop_of(binary, "add_pairs");
    assert_int_equal(streams_with_stride(&pairs.body, 16), 2);

    SCOPED(read_loop_deinit) struct read_loop follow = main_loop_of(binary, "follow");
    assert_int_equal(follow.body.unroll, strstr(compiler, "-O0") ? 1 : 4);

    static const struct {
        const char *function;
        enum carried_kind least, most;
    } dependences[] = {
        {"triad", CARRIES_NOTHING, CARRIES_NOTHING},
        {"gather", CARRIES_NOTHING, CARRIES_NOTHING},
        {"dot", CARRIES_REDUCTION, CARRIES_REDUCTION},
        {"horner", CARRIES_RECURRENCE, CARRIES_RECURRENCE},
        {"prefix", CARRIES_RECURRENCE, CARRIES_RECURRENCE},
        {"delay", CARRIES_RECURRENCE, CARRIES_ELEMENT},
    };
    for (size_t at = 0; at < COUNT_OF(dependences); at++) {
        SCOPED(read_loop_deinit)
        struct read_loop loop = main_loop_of(binary, dependences[at].function);
        if (loop.carries < dependences[at].least || loop.carries > dependences[at].most)
            fail_msg("%s carries %d", dependences[at].function, loop.carries);
    }
}

UNIT_TEST(x86_64_loops_are_read)
{
    check_loops(X86 "-O0", 0);
    check_loops(X86 "-O2", 128);
    check_loops(X86 "-O3 -march=haswell", 256);
    check_loops(X86 "-O3 -march=skylake-avx512 -mprefer-vector-width=512", 512);
}

UNIT_TEST(aarch64_loops_are_read)
{
    check_loops(ARM "-O0", 0);
    check_loops(ARM "-O1", 0);
    check_loops(ARM "-O3", 128);
}

UNIT_TEST(atomics_are_known)
{
    const char *compilers[] = {X86 "-O1", ARM "-O1 -mno-outline-atomics",
                               ARM "-O1 -march=armv8.1-a"};
    for (size_t at = 0; at < COUNT_OF(compilers); at++) {
        SCOPED(binary_release) struct binary *binary = build_with(compilers[at]);
        struct machine_code *code = binary_machine_code(binary, extent_of(binary, "count").start);
        int stores = 0;
        VECTOR_EACH (instruction, &code->instructions)
            stores += instruction->effects.atomic && instruction->effects.stores &&
                      instruction->memory[0].size == sizeof(int64_t);
        assert_int_equal(stores, 1);
    }
}

// A pass has two products, of which GCC fuses one with a sum.
UNIT_TEST(a_partly_fused_reduction_has_all_its_iterations)
{
    SCOPED(binary_release)
    struct binary *binary = assemble("sum", "shr $4,%rdx\n"
                                            "1: vmulpd (%rdi),%zmm1,%zmm2\n"
                                            "vfmadd231pd 64(%rdi),%zmm1,%zmm2\n"
                                            "vaddpd %zmm2,%zmm0,%zmm0\n"
                                            "add $128,%rdi\n"
                                            "dec %rdx\n"
                                            "jnz 1b\n");
    SCOPED(read_loop_deinit) struct read_loop sum = main_loop_of(binary, "sum");
    assert_int_equal(sum.body.unroll, 16);
}

// Four structures of five members are loaded in pieces, with one member of the last by itself.
UNIT_TEST(a_loop_that_takes_structures_apart_has_an_iteration_for_each_lane)
{
    SCOPED(binary_release)
    struct binary *binary = assemble("apart", "and $-4,%rdx\n"
                                              "xor %eax,%eax\n"
                                              "1: vmovupd (%rsi),%ymm0\n"
                                              "vblendpd $2,32(%rsi),%ymm0,%ymm0\n"
                                              "vbroadcastsd 120(%rsi),%ymm1\n"
                                              "vblendpd $8,%ymm1,%ymm0,%ymm0\n"
                                              "vaddpd (%rdi,%rax,8),%ymm0,%ymm0\n"
                                              "vmovupd %ymm0,(%rdi,%rax,8)\n"
                                              "add $160,%rsi\n"
                                              "add $4,%rax\n"
                                              "cmp %rax,%rdx\n"
                                              "jne 1b\n");
    SCOPED(read_loop_deinit) struct read_loop apart = main_loop_of(binary, "apart");
    assert_int_equal(apart.body.unroll, 4);
}

// GCC gathers a vector, and adds its elements one by one.
UNIT_TEST(indices_tell_the_iterations_of_a_sum_in_order)
{
    SCOPED(binary_release)
    struct binary *binary = assemble("pull", "shr $1,%rdx\n"
                                             "1: vmovdqu (%rsi),%xmm7\n"
                                             "vgatherqpd %xmm3,(%rdi,%xmm7,8),%xmm1\n"
                                             "vaddsd %xmm1,%xmm0,%xmm0\n"
                                             "vunpckhpd %xmm1,%xmm1,%xmm1\n"
                                             "vaddsd %xmm1,%xmm0,%xmm0\n"
                                             "add $16,%rsi\n"
                                             "dec %rdx\n"
                                             "jnz 1b\n");
    SCOPED(read_loop_deinit) struct read_loop pull = main_loop_of(binary, "pull");
    assert_int_equal(pull.body.unroll, 2);
}

UNIT_TEST(a_pointer_that_is_kept_in_a_vector_is_no_dependence)
{
    SCOPED(binary_release)
    struct binary *binary = assemble("spare", "vmovq %rsi,%xmm14\n"
                                              "1: vmovq %xmm14,%rax\n"
                                              "vmulsd (%rax),%xmm1,%xmm2\n"
                                              "vmovsd %xmm2,(%rdi)\n"
                                              "add $8,%rax\n"
                                              "vmovq %rax,%xmm14\n"
                                              "add $8,%rdi\n"
                                              "dec %rdx\n"
                                              "jnz 1b\n");
    SCOPED(read_loop_deinit) struct read_loop spare = main_loop_of(binary, "spare");
    assert_int_equal(spare.carries, CARRIES_NOTHING);
}

// The load's base has been advanced and its index overwritten by the time of the sample. The last
// load's address is gone for good.
UNIT_TEST(an_address_is_found_after_its_registers_have_changed)
{
    SCOPED(binary_release)
    struct binary *binary = assemble("walk", "1: lea 3(%rdx),%rax\n"
                                             "mov 16(%rdi,%rax,8),%rax\n"
                                             "add $40,%rdi\n"
                                             "mov (%rax),%rax\n"
                                             "dec %rsi\n"
                                             "jne 1b\n");
    uint64_t pc = instruction_with(binary, "walk", "dec").address;
    enum { RDX = 2, RDI = 7 };
    struct arch_registers registers = {.general = {[RDX] = 2, [RDI] = 0x7000000040}};
    SCOPED(vector_deinit) sampled_accesses found = {0};
    machine_code_accesses(binary_machine_code(binary, pc), pc, &registers, 0, &found);
    assert_int_equal(found.count, 2);
    assert_true(found.items[0].has_address && found.items[0].has_step);
    assert_int_equal(found.items[0].address, 0x7000000040 - 40 + 16 + 5 * 8);
    assert_int_equal(found.items[0].step, 40);
    assert_true(found.items[1].is_followed && !found.items[0].is_followed);
    assert_false(found.items[1].has_address || found.items[1].has_step);
}

// Whatever the bytes are, each step must end and stay within its arrays.
UNIT_TEST(damaged_code_is_harmless)
{
    const char *compilers[] = {X86 "-O3 -march=haswell", ARM "-O3"};
    uint64_t seed = 1;
    for (size_t at = 0; at < COUNT_OF(compilers); at++) {
        SCOPED(binary_release) struct binary *sound = build_with(compilers[at]);
        uint64_t start = extent_of(sound, "triad").start, end = extent_of(sound, "count").end;
        GElf_Shdr text;
        assert_true(elf_file_section(&sound->file, ".text", &text));
        for (int round = 0; round < 40; round++) {
            SCOPED(close_file) FILE *file = fopen("code.so", "r+b");
            for (int change = 0; change < 20; change++) {
                seed = hash_mix(seed + 1);
                fseek(file, (long)(text.sh_offset + seed % (end - start)), SEEK_SET);
                fputc((int)(seed >> 56), file);
            }
            fflush(file);
            SCOPED(binary_release) struct binary *binary = open_binary("code.so");
            for (uint64_t pc = start; pc < end; pc += 199) {
                struct machine_code *code = binary_machine_code(binary, pc);
                int32_t position = code ? machine_code_find(code, pc) : FLOW_NONE;
                int32_t loop =
                    position == FLOW_NONE ? FLOW_NONE : flow_loop_at(&code->graph, position);
                if (loop == FLOW_NONE)
                    continue;
                SCOPED(vector_deinit) sampled_accesses found = {0};
                machine_code_accesses(code, pc, &(struct arch_registers){.general = {seed}}, 0,
                                      &found);
                SCOPED(loop_body_deinit) struct loop_body body;
                loop_body_init(&body, binary, code, loop);
                loop_dependence(code, loop, &body);
                assert_true(body.is_decoded || body.unroll == 0);
            }
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(x86_64_loops_are_read),
        cmocka_unit_test(aarch64_loops_are_read),
        cmocka_unit_test(atomics_are_known),
        cmocka_unit_test(a_partly_fused_reduction_has_all_its_iterations),
        cmocka_unit_test(a_loop_that_takes_structures_apart_has_an_iteration_for_each_lane),
        cmocka_unit_test(indices_tell_the_iterations_of_a_sum_in_order),
        cmocka_unit_test(a_pointer_that_is_kept_in_a_vector_is_no_dependence),
        cmocka_unit_test(an_address_is_found_after_its_registers_have_changed),
        cmocka_unit_test(damaged_code_is_harmless),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
