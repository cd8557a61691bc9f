// The same inlined call must be found however the debug information is built and stored.
#include "support/unit.h"
#include "symbols/compiled.h"

#include <string.h>

static const char source[] = "volatile int seen;\n"
                             "static inline __attribute__((always_inline)) void inner(int n) {\n"
                             "    seen = n * n;\n"
                             "}\n"
                             "__attribute__((noinline)) void outer(int n) {\n"
                             "    inner(n);\n"
                             "    seen = 1;\n"
                             "}\n"
                             "int main(int count) { outer(count); return 0; }\n"
                             "#include <stdio.h>\nFILE *type_to_share;\n";

static void build(const char *compiler, const char *flags)
{
    write_file("app.c", source);
    shell("%s -w -O2 -g %s app.c -o app", compiler, flags);
}

static bool app_has_frames(const char *frames)
{
    SCOPED(binary_release) struct binary *binary = open_binary("./app");
    return has_frames(binary, "outer", frames);
}

static bool app_has_inlining(void)
{
    return app_has_frames("outer:6 inner:3");
}

UNIT_TEST(every_format_and_linker_is_read)
{
    static const char *const variants[] = {"-gdwarf-4 -no-pie",       "-gdwarf-5 -gz -fuse-ld=lld",
                                           "-gdwarf-5 -gsplit-dwarf", "-gdwarf-4 -gsplit-dwarf",
                                           "-g1 -ffunction-sections", "-flto -fuse-ld=gold"};
    for (size_t at = 0; at < 2 * COUNT_OF(variants); at++) {
        const char *compiler = at % 2 ? "clang" : "gcc", *flags = variants[at / 2];
        build(compiler, at % 2 && strstr(flags, "-flto") ? "-flto -fuse-ld=lld" : flags);
        if (!app_has_inlining())
            fail_msg("no inlined call with %s %s", compiler, flags);
    }
}

UNIT_TEST(a_missing_dwo_file_leaves_symbols_and_lines)
{
    build("gcc", "-gsplit-dwarf");
    shell("rm -f *.dwo");
    assert_true(app_has_frames("outer:7"));
}

UNIT_TEST(a_debug_link_is_followed_only_to_its_own_file)
{
    static const char *const ids[] = {"-Wl,--build-id", "-Wl,--build-id=none"};
    for (size_t at = 0; at < COUNT_OF(ids); at++) {
        build("gcc", ids[at]);
        shell("mkdir -p .debug && objcopy --only-keep-debug app .debug/app.debug && "
              "objcopy -g --add-gnu-debuglink=.debug/app.debug app");
        assert_true(app_has_inlining());
        shell("gcc -w -O1 -g %s app.c -o .debug/app.debug", ids[at]);
        assert_false(app_has_inlining());
        assert_true(app_has_frames("outer:0"));
    }
}

UNIT_TEST(a_debug_file_is_found_by_build_id_and_may_share_parts)
{
    build("gcc", "-Wl,--build-id=0xab12345678901234");
    shell("cp app twin && dwz -m \"$PWD/shared.debug\" app twin && mkdir -p ids/.build-id/ab && "
          "objcopy --only-keep-debug app ids/.build-id/ab/12345678901234.debug && strip app");
    SCOPED(free_pointer) char *folder = realpath("ids", NULL);
    setenv("OMPSCOPE_DEBUG_PATH", folder ? folder : "", true);
    assert_true(app_has_inlining());
    unsetenv("OMPSCOPE_DEBUG_PATH");
}

static void overwrite(const char *path, uint64_t offset, int byte)
{
    SCOPED(close_file) FILE *file = fopen(path, "r+");
    assert_non_null(file);
    fseek(file, (long)offset, SEEK_SET);
    fputc(byte, file);
}

UNIT_TEST(damaged_debug_information_never_loses_the_function)
{
    static const char *const sections[] = {".debug_info", ".debug_abbrev", ".debug_line"};
    build("gcc", "");
    shell("cp app whole");
    SCOPED(binary_release) struct binary *whole = open_binary("whole");
    uint64_t seed = 7;
    for (int round = 0; round < 150; round++) {
        GElf_Shdr header;
        assert_non_null(elf_file_section(&whole->file, sections[round % 3], &header));
        uint64_t offset = header.sh_offset + random_below(&seed, header.sh_size);
        overwrite("app", offset, (int)random_below(&seed, 256));
        struct binary *binary = open_binary("app");
        has_frames(binary, "outer", "");
        assert_non_null(binary_function(binary, extent_of(binary, "outer").start)->name);
        binary_destroy(binary);
        overwrite("app", offset, elf_rawfile(whole->file.elf, NULL)[offset]);
    }
}

UNIT_TEST(an_unreadable_unit_falls_back_to_symbols_alone)
{
    write_file("first.c", "int first(int n) { return n + 1; }\n");
    write_file("app.c", source);
    shell("gcc -w -O2 -g first.c app.c -o app");
    struct binary *binary = open_binary("app");
    GElf_Shdr header;
    assert_non_null(elf_file_section(&binary->file, ".debug_info", &header));
    binary_destroy(binary);
    enum { FIRST_ENTRY = 12, NO_SUCH_ABBREVIATION = 0x7f };
    overwrite("app", header.sh_offset + FIRST_ENTRY, NO_SUCH_ABBREVIATION);
    binary = open_binary("app");
    assert_true(has_frames(binary, "first", "first:0"));
    assert_true(has_frames(binary, "outer", "outer:6 inner:3"));
    binary_destroy(binary);
}

UNIT_TEST(no_line_is_borrowed_from_a_neighbour)
{
    write_file("gap.c", "int before(int n) { return n + 1; }\n"
                        "__asm__(\".text\\n.type gap,%function\\ngap: nop\\n.size gap,.-gap\");\n"
                        "int main(void) { return 0; }\n");
    shell("gcc -O0 -g gap.c -o gap");
    SCOPED(binary_release) struct binary *binary = open_binary("gap");
    assert_true(has_frames(binary, "before", "before:1"));
    assert_true(has_frames(binary, "gap", "gap:0"));

    write_file("zero.c", "volatile int a, b;\n"
                         "void same(int n) {\n"
                         "    if (n) { a = 1;\n"
                         "        b = 7; }\n"
                         "    else { a = 2;\n"
                         "        b = 7; }\n"
                         "}\n");
    shell("clang -O2 -g -shared -fPIC zero.c -o zero");
    SCOPED(binary_release) struct binary *merged = open_binary("zero");
    assert_true(has_frames(merged, "same", "same:0"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_and_linker_is_read),
        cmocka_unit_test(a_missing_dwo_file_leaves_symbols_and_lines),
        cmocka_unit_test(a_debug_link_is_followed_only_to_its_own_file),
        cmocka_unit_test(a_debug_file_is_found_by_build_id_and_may_share_parts),
        cmocka_unit_test(damaged_debug_information_never_loses_the_function),
        cmocka_unit_test(an_unreadable_unit_falls_back_to_symbols_alone),
        cmocka_unit_test(no_line_is_borrowed_from_a_neighbour),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
