#include "base/memory.h"
#include "support/unit.h"
#include "symbols/ranges.h"
#include "symbols/spelling.h"

#include <string.h>

static void assert_reads(const char *symbol, const char *wanted)
{
    SCOPED(free_pointer) char *name = symbol_readable(symbol);
    assert_string_equal(name, wanted);
}

UNIT_TEST(only_mangled_names_are_demangled)
{
    assert_reads("a", "a");
    assert_reads("Ss", "Ss");
    assert_reads("_Zebra", "_Zebra");
    assert_reads("_ZN4grid5relaxEPdi", "grid::relax");
    assert_reads("_Z3sumIdET_PKS0_i", "sum<double>");
    assert_reads("_Z4nameB5cxx11v", "name");
    assert_reads("__physics_MOD_advance", "physics::advance");
    assert_reads("_QMphysicsPadvance", "physics::advance");
    assert_reads("_QMphysicsFadvancePsettle", "physics::advance::settle");
    assert_reads("_QFPwork", "work");
    assert_reads("_QQmain", "MAIN__");
    assert_reads("_Quick", "_Quick");
    assert_reads("__pyx_pf_4demo_5_core_6lloyd_iter", "_core.lloyd_iter");
    assert_reads("__pyx_pf_4demo_4Grid_relax", "Grid.relax");
    assert_reads("__pyx_pf_4demo_4calc_sum", "demo.calc_sum");
    assert_reads("__pyx_pw_4demo_5lloyd_iter", "demo.lloyd_iter");
    assert_reads("__pyx_fuse_1__pyx_f_4demo_5_heap__push", "_heap._push");
    assert_reads("_ZL18__pyx_f_4demo_pushPd", "demo.push");
    assert_reads("__pyx_f_99demo", "__pyx_f_99demo");
    assert_reads("__pyx_fuse_1", "__pyx_fuse_1");
}

UNIT_TEST(pieces_read_as_their_function)
{
    assert_reads("solve.part.0.cold", "solve");
    assert_reads("solve.constprop.0.isra.0", "solve");
    assert_reads("solve.lto_priv.0", "solve");
    assert_reads("_ZN4grid5relaxEPdi.cold", "grid::relax");
    assert_reads("memcpy@@GLIBC_2.14", "memcpy");
    assert_reads("main.partition", "main.partition");
}

UNIT_TEST(a_huge_name_stays_raw)
{
    enum { DEPTH = 100000 };
    SCOPED(free_pointer) char *symbol = memory_zeroed(DEPTH + 8, 1);
    memset(stpcpy(symbol, "_Z1fI"), 'P', DEPTH);
    assert_reads(symbol, symbol);
}

UNIT_TEST(outlined_functions_keep_their_number_and_tell_their_parent)
{
    static const struct {
        const char *symbol, *whole, *parent;
        enum function_origin origin;
    } cases[] = {
        {"_Z1fv._omp_fn.3.cold", "_Z1fv._omp_fn.3", "_Z1fv", ORIGIN_OUTLINED},
        {".omp_outlined..7", ".omp_outlined..7", NULL, ORIGIN_REGION},
        {"f.omp_outlined_debug__.omp_outlined.2", "f.omp_outlined_debug__.omp_outlined.2", "f",
         ORIGIN_REGION},
        {".omp_task_entry..4", ".omp_task_entry..4", NULL, ORIGIN_TASK},
        {"__omp_offloading_fe00_a2d_cache_l2_l34_debug__",
         "__omp_offloading_fe00_a2d_cache_l2_l34_debug__", "cache_l2", ORIGIN_REGION},
        {"__omp_offloading_1", "__omp_offloading_1", NULL, ORIGIN_REGION},
        {"_QMaPb..omp_par.2", "_QMaPb..omp_par.2", "_QMaPb", ORIGIN_OUTLINED},
        {"omp_outlined", "omp_outlined", NULL, ORIGIN_SOURCE},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        SCOPED(free_pointer) char *whole = symbol_of_whole_function(cases[at].symbol);
        SCOPED(free_pointer) char *parent = symbol_of_parent(cases[at].symbol);
        assert_string_equal(whole, cases[at].whole);
        assert_string_equal(parent ? parent : "-", cases[at].parent ? cases[at].parent : "-");
        assert_int_equal(symbol_origin(cases[at].symbol), cases[at].origin);
    }
    assert_int_equal(symbol_origin("f.omp_outlined.omp.reduction.reduction_func"), ORIGIN_SOURCE);
}

UNIT_TEST(a_search_among_nested_ranges_agrees_with_a_scan)
{
    uint64_t seed = 1;
    SCOPED(ranges_deinit) struct ranges ranges = {0};
    for (size_t value = 0; value < 200; value++) {
        uint64_t start = random_below(&seed, 3000);
        ranges_add(&ranges, start, start + random_below(&seed, value % 20 ? 10 : 200), value);
    }
    ranges_sort(&ranges);
    for (uint64_t address = 0; address < 3300; address++) {
        const struct address_range *best = NULL;
        VECTOR_EACH (range, &ranges.all)
            if (range->start <= address && address < range->end &&
                (!best || range->start > best->start ||
                 (range->start == best->start && range->value < best->value)))
                best = range;
        assert_ptr_equal(ranges_find(&ranges, address), best);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_mangled_names_are_demangled),
        cmocka_unit_test(pieces_read_as_their_function),
        cmocka_unit_test(a_huge_name_stays_raw),
        cmocka_unit_test(outlined_functions_keep_their_number_and_tell_their_parent),
        cmocka_unit_test(a_search_among_nested_ranges_agrees_with_a_scan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
