// Which code counts as one function, and what it is called.
#include "base/text.h"
#include "support/unit.h"
#include "symbols/compiled.h"
#include "symbols/program.h"
#include "symbols/references.h"

#include <inttypes.h>
#include <string.h>

static struct source_function *function_of(struct binary *binary, const char *symbol)
{
    return binary_function(binary, extent_of(binary, symbol).start);
}

UNIT_TEST(a_hidden_function_is_never_named_after_an_export)
{
    write_file("lib.c", "int first(int n) { return n + 1; }\n"
                        "__attribute__((noipa)) static int hidden(int n) { return n * n - 7; }\n"
                        "int last(int n) { return hidden(n) + 2; }\n");
    shell("gcc -O1 -shared -fPIC -Wl,-soname,libx.so.1 lib.c -o full && strip full -o bare");
    SCOPED(binary_release) struct binary *full = open_binary("full");
    SCOPED(binary_release) struct binary *bare = open_binary("bare");
    struct extent hidden = extent_of(full, "hidden");
    SCOPED(free_pointer) char *name = string_format("libx.so.1+0x%" PRIx64, hidden.start);
    for (uint64_t address = hidden.start; address < hidden.end; address++)
        assert_string_equal(binary_function(bare, address)->name, name);
    assert_int_equal(binary_extent(bare, hidden.start).end, hidden.end);
    assert_string_equal(binary_function(bare, extent_of(full, "last").start)->name, "last");
}

UNIT_TEST(stubs_are_named_in_each_layout)
{
    static const char *const layouts[] = {"", "-Wl,-z,now", "-fuse-ld=lld", "-fno-plt",
#ifdef __x86_64__
                                          "-fcf-protection -Wl,-z,ibtplt"
#endif
    };
    write_file("stub.c", "int getpid(void), getppid(void);\n"
                         "void *kept(void) { return getppid; }\n"
                         "int main(void) { return getpid() - getppid() + 1; }\n");
    for (size_t at = 0; at < COUNT_OF(layouts); at++) {
        shell("gcc -O1 %s stub.c -o stub", layouts[at]);
        SCOPED(binary_release) struct binary *binary = open_binary("stub");
        struct extent extent = extent_of(binary, "main");
        const char *callees = "";
        struct instruction call;
        for (uint64_t address = extent.start;
             address < extent.end && binary_decode(binary, address, &call); address += call.size)
            if (call.effects.calls)
                callees =
                    pool_format(&binary->pool, "%s %s", callees, binary_callee(binary, &call));
        if (strcmp(callees, " getpid getppid") != 0)
            fail_msg("with '%s' main calls%s", layouts[at], callees);
    }
}

UNIT_TEST(pieces_join_their_function_and_static_twins_stay_apart)
{
    write_file("one.c", "__attribute__((cold)) void complain(int);\n"
                        "__attribute__((noipa)) static int twin(int n) { return n * 3; }\n"
                        "int split(int n) { if (n == 42) complain(n); return twin(n) + 1; }\n");
    write_file("two.c", "__attribute__((noipa)) static int twin(int n) { return n * 5; }\n"
                        "int other(int n) { return twin(n) + 1; }\n");
    for (int debug = 0; debug <= 2; debug += 2) {
        shell("gcc -O2 -g%d -freorder-blocks-and-partition -shared -fPIC one.c two.c -o lib",
              debug);
        SCOPED(binary_release) struct binary *binary = open_binary("lib");
        assert_ptr_equal(function_of(binary, "split.cold"), function_of(binary, "split"));
        struct source_function *twins[2] = {0};
        for (uint64_t at = 0; at < extent_of(binary, "other").end; at++)
            if (strcmp(binary_function(binary, at)->name, "twin") == 0)
                twins[twins[0] && twins[0] != binary_function(binary, at)] =
                    binary_function(binary, at);
        assert_non_null(twins[1]);
    }
}

static const char cxx_source[] = "volatile int seen;\n"
                                 "namespace grid { namespace {\n"
                                 "struct cell { void touch() { seen = 1; } };\n"
                                 "}\n"
                                 "template <class T> void sweep(T n) {\n"
                                 "#pragma omp parallel\n"
                                 "    cell().touch();\n"
                                 "}\n"
                                 "template void sweep(int);\n"
                                 "template void sweep(char);\n"
                                 "}\n";

static bool has_function(struct binary *binary, const char *name, int line, bool outlined)
{
    SCOPED(vector_deinit) source_frames frames = {0};
    GElf_Shdr text;
    assert_non_null(elf_file_section(&binary->file, ".text", &text));
    for (uint64_t at = text.sh_addr; at < text.sh_addr + text.sh_size; at++) {
        binary_frames(binary, at, &frames);
        VECTOR_EACH (frame, &frames)
            if (strcmp(frame->function->name, name) == 0 &&
                frame->function->declared.line == line &&
                (frame->function->origin != ORIGIN_SOURCE) == outlined)
                return true;
    }
    return false;
}

UNIT_TEST(cxx_names_are_qualified_and_regions_belong_to_their_instance)
{
    static const char *const compilers[] = {"g++ -O2", "clang++ -O2", "clang++ -O0"};
    write_file("grid.cpp", cxx_source);
    for (size_t at = 0; at < COUNT_OF(compilers); at++) {
        shell("%s -g -fopenmp -shared -fPIC grid.cpp -o grid", compilers[at]);
        SCOPED(binary_release) struct binary *binary = open_binary("grid");
        assert_true(has_function(binary, "grid::(anonymous namespace)::cell::touch", 3, false));
        assert_true(has_function(binary, "grid::sweep<int>", 5, false));
        assert_true(has_function(binary, "grid::sweep<int>", 6, true));
        assert_true(has_function(binary, "grid::sweep<char>", 6, true));
    }
}

static struct program_facts facts_of(const char *build)
{
    write_file("app.c", "int main(void) {\n#pragma omp parallel\n    __asm__(\"\");\n}\n");
    shell("%s app.c -o app", build);
    struct program_facts facts;
    assert_null(program_inspect("app", PROGRAM_WITH_DEBUG_FACTS, &facts));
    return facts;
}

UNIT_TEST(a_program_tells_how_it_was_built)
{
    struct program_facts facts = facts_of("gcc -O2 -g -fopenmp");
    assert_true(facts.is_elf && facts.uses_openmp && facts.has_lines && facts.has_symbols);
    assert_false(facts.is_static || facts.unoptimised || facts.runtime_built_in ||
                 facts.is_foreign);
    assert_string_equal(facts.runtime, "libgomp.so.1");

    facts = facts_of("gcc -O2 -static -fopenmp 2>/dev/null");
    assert_true(facts.is_static && facts.runtime_built_in && !facts.has_lines);
    SCOPED(binary_release) struct binary *binary = open_binary("app");
    assert_int_equal(binary->role, ROLE_USER);
    assert_true(function_of(binary, "GOMP_parallel")->in_runtime);
    assert_false(function_of(binary, "main._omp_fn.0")->in_runtime);

    facts = facts_of("gcc -g -fsanitize=address");
    assert_true(facts.unoptimised && !facts.uses_openmp);
    assert_non_null(strstr(facts.sanitizer, "libasan.so"));
    assert_true(facts_of("clang -g").unoptimised);
    assert_false(facts_of("clang -g -O2").unoptimised);
    assert_false(facts_of("gcc -s").has_symbols);
    assert_true(facts_of("clang --target=i386-linux-gnu -fuse-ld=lld -nostdlib -e main").is_32_bit);
    assert_false(facts_of("sh -c 'echo true >app'").is_elf);
}

UNIT_TEST(a_runtime_is_known_by_what_it_defines)
{
    shell("cp \"$(gcc -print-file-name=libgomp.so)\" renamed.so");
    SCOPED(binary_release) struct binary *runtime = open_binary("renamed.so");
    assert_int_equal(runtime->role, ROLE_RUNTIME);
    assert_string_equal(binary_runtime(runtime), "libgomp");

    write_file("fake.c", "void __kmpc_fork_call(void) {}\nvoid GOMP_parallel(void) {}\n");
    shell("gcc -shared -fPIC -Wl,-soname,libgomp.so.1 fake.c -o libgomp.so.1");
    SCOPED(binary_release) struct binary *disguised = open_binary("libgomp.so.1");
    assert_string_equal(binary_runtime(disguised), "libomp");
}

static enum binary_role role_at(const char *path)
{
    SCOPED(binary_release)
    struct binary *binary = binary_create(&(struct elf_request){.path = path, .descriptor = -1});
    return binary->role;
}

UNIT_TEST(a_library_is_not_the_systems_by_its_name_alone)
{
    static const char *const own[] = {"libutil.so",         "libutil.so.1",    "librt-x.so",
                                      "libm.so.2",          "libimf.so",       "libatomic.so.1",
                                      "libatomic-queue.so", "libc++-utils.so", "libunwind.so"};
    write_file("own.c", "int helper(int n) { return n + 1; }\n");
    for (size_t at = 0; at < COUNT_OF(own); at++) {
        shell("gcc -g -shared -fPIC -Wl,-soname,%s own.c -o own.so", own[at]);
        SCOPED(binary_release) struct binary *library = open_binary("own.so");
        assert_int_equal(library->role, ROLE_USER);
        assert_int_equal(function_of(library, "helper")->declared.line, 1);
    }
    static const char *const systems[] = {"libc.so.6",       "libm.so.6",      "libutil.so.1",
                                          "libgcc_s.so.1",   "libatomic.so.1", "libstdc++.so.6",
                                          "libgfortran.so.5"};
    for (size_t at = 0; at < COUNT_OF(systems); at++) {
        shell("cp \"$(gcc -print-file-name=%s)\" system.so", systems[at]);
        assert_int_equal(role_at("system.so"), ROLE_SYSTEM);
    }
    assert_int_equal(role_at("gone/libc.so.6"), ROLE_SYSTEM);
    assert_int_equal(role_at("gone/libm-2.28.so"), ROLE_SYSTEM);
    assert_int_equal(role_at("gone/libgfortran-040039e1-0352e75f.so.5.0.0"), ROLE_SYSTEM);
    assert_int_equal(role_at("gone/libgomp-a34b3233.so.1"), ROLE_RUNTIME);
    assert_int_equal(role_at("gone/libutil.so"), ROLE_USER);
    assert_int_equal(role_at("gone/libomp-helpers.so"), ROLE_USER);
}

UNIT_TEST(each_function_has_its_own_references_and_no_others)
{
    enum { FUNCTIONS = 12 };
    SCOPED(pool_deinit) struct pool pool = {0};
    const char *source = "void take(void (*)(void));\n";
    // Function N has its address taken N % 3 times.
    for (int at = 0; at < FUNCTIONS; at++) {
        source = pool_format(&pool, "%sstatic void taken%d(void) {}\n", source, at);
        for (int taker = 0; taker < at % 3; taker++)
            source = pool_format(&pool, "%svoid taker%d_%d(void) { take(taken%d); }\n", source, at,
                                 taker, at);
    }
    write_file("many.c", source);
    shell("gcc -O0 -shared -fPIC many.c -o many.so");
    SCOPED(binary_release) struct binary *binary = open_binary("many.so");
    for (int at = 0; at < FUNCTIONS; at++) {
        uint64_t function = extent_of(binary, pool_format(&pool, "taken%d", at)).start;
        struct reference_list found = references_to(binary, function);
        assert_int_equal(found.count, at % 3);
        for (size_t item = 0; item < found.count; item++)
            assert_true(text_starts_with(binary_extent(binary, found.items[item].from).symbol,
                                         pool_format(&pool, "taker%d_", at)));
    }
    assert_int_equal(references_to(binary, 0).count, 0);
    assert_int_equal(references_to(binary, UINT64_MAX).count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hidden_function_is_never_named_after_an_export),
        cmocka_unit_test(stubs_are_named_in_each_layout),
        cmocka_unit_test(pieces_join_their_function_and_static_twins_stay_apart),
        cmocka_unit_test(cxx_names_are_qualified_and_regions_belong_to_their_instance),
        cmocka_unit_test(a_program_tells_how_it_was_built),
        cmocka_unit_test(a_runtime_is_known_by_what_it_defines),
        cmocka_unit_test(a_library_is_not_the_systems_by_its_name_alone),
        cmocka_unit_test(each_function_has_its_own_references_and_no_others),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
