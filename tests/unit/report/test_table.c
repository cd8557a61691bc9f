// The table model's three outputs, and the text and figures that they are made of.
#include "report/json.h"
#include "report/text.h"
#include "support/unit.h"

#include <locale.h>
#include <math.h>
#include <string.h>

static const char HOSTILE[] = "=a,\"b\"\033[31m\n\xe9\xc2\x9b";

static void fill(struct document *document, const char *name)
{
    static const struct column columns[] = {
        {"name", "Name", .traits = COLUMN_SHRINKS},
        {"time.work", "work", .unit = UNIT_SECONDS},
        {"count", "count", UNIT_COUNT, .expendable = 1},
        {"empty", "empty", UNIT_COUNT, .traits = COLUMN_IF_ANY},
    };
    struct table *table = document_add_table(document, "things", NULL);
    table_add_columns(table, columns, COUNT_OF(columns));
    table_add_row(table);
    table_put_text(table, name);
    table_put_number(table, 0.0000125);
    table_flag(table, "Too short.");
    table_put_count(table, 1234567);
    table_put_count(table, -1);
}

static char *written(const char *name, struct output out)
{
    SCOPED(document_deinit) struct document document = {0};
    fill(&document, name);
    char *text;
    size_t size;
    out.file = open_memstream(&text, &size);
    document_write(&document, &out);
    fclose(out.file);
    return text;
}

UNIT_TEST(text_aligns_and_explains_its_flags)
{
    SCOPED(free_pointer) char *text = written("größe", (struct output){.unicode = true});
    assert_string_equal(text, "Name      work       count\n"
                              "größe  12.5 µs!  1,234,567\n"
                              "! Too short.\n");
}

UNIT_TEST(a_narrow_terminal_drops_columns_and_then_shortens_names)
{
    SCOPED(free_pointer)
    char *text =
        written("a_function_with_a_very_long_name heat.c:88", (struct output){.width = 30});
    assert_string_equal(text, "Name                     work\n"
                              "a_functio..heat.c:88  12.5 us!\n"
                              "! Too short.\n");
}

UNIT_TEST(hostile_names_stay_text)
{
    SCOPED(free_pointer) char *text = written(HOSTILE, (struct output){.unicode = true});
    assert_non_null(strstr(text, "=a,\"b\"?[31m?é?"));

    SCOPED(free_pointer) char *csv = written(HOSTILE, (struct output){.format = FORMAT_CSV});
    assert_string_equal(csv, "name,time.work,count,empty\n"
                             "\"'=a,\"\"b\"\"?[31m?é?\",1.25e-05,1234567,\n");

    SCOPED(free_pointer) char *json = written(HOSTILE, (struct output){.format = FORMAT_JSON});
    json_auto_t *root = json_loads(json, 0, NULL);
    const char *name, *flag;
    double work_s;
    int count;
    assert_int_equal(json_unpack(root, "{s{s[{ss s{sf} si sn s{ss}}]}}", "things", "rows", "name",
                                 &name, "time", "work", &work_s, "count", &count, "empty", "flags",
                                 "time.work", &flag),
                     0);
    assert_string_equal(name, "=a,\"b\"\033[31m\né\xc2\x9b");
    assert_string_equal(flag, "Too short.");
    assert_int_equal(count, 1234567);
}

UNIT_TEST(any_bytes_become_printable_and_fit_any_width)
{
    static const char *const pieces[] = {"a",        " ",    "µ",    "漢",
                                         "\xcc\x81", "\033", "\xff", "\xe2\x80"};
    for (uint64_t seed = 0; seed < 50000;) {
        SCOPED(pool_deinit) struct pool pool = {0};
        const char *bytes = "";
        for (uint64_t left = random_below(&seed, 20); left > 0; left--)
            bytes =
                pool_format(&pool, "%s%s", bytes, pieces[random_below(&seed, COUNT_OF(pieces))]);
        struct output out = {.unicode = random_below(&seed, 2)};
        int width = 2 + (int)random_below(&seed, 20);
        const char *text = text_for(&out, &pool, bytes);
        const char *results[] = {text_shortened(&out, &pool, text, width),
                                 text_cut(&out, &pool, text, width)};
        for (size_t i = 0; i < COUNT_OF(results); i++) {
            assert_true(text_width(results[i]) <= width);
            assert_true(mbstowcs(NULL, results[i], 0) != (size_t)-1);
            assert_null(strchr(results[i], '\033'));
        }
    }
}

UNIT_TEST(figures_have_three_digits_and_a_sensible_unit)
{
    static const struct {
        enum unit unit;
        double value;
        const char *text;
    } cases[] = {
        {UNIT_SECONDS, 0, "0"},
        {UNIT_SECONDS, 0.9996, "1.00 s"},
        {UNIT_SECONDS, 0.9994, "999 ms"},
        {UNIT_SECONDS, 9.996e-6, "10.0 µs"},
        {UNIT_SECONDS, 12345.6, "12,346 s"},
        {UNIT_SECONDS, NAN, "-"},
        {UNIT_SECONDS_CHANGE, 0.31, "+310 ms"},
        {UNIT_SECONDS_CHANGE, -1e-12, "0"},
        {UNIT_SHARE, 0.614, "61%"},
        {UNIT_SHARE, 0.025, "2.5%"},
        {UNIT_SHARE, 0.997, "99.7%"},
        {UNIT_SHARE_MARGIN, 0.012, "±1.2"},
        {UNIT_COUNT, 999, "999"},
        {UNIT_COUNT, 1e300, "1e+300"},
        {UNIT_NUMBER, 1.5, "1.50"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(figure_of(cases[i].unit, cases[i].value).text, cases[i].text);
}

int main(void)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_aligns_and_explains_its_flags),
        cmocka_unit_test(a_narrow_terminal_drops_columns_and_then_shortens_names),
        cmocka_unit_test(hostile_names_stay_text),
        cmocka_unit_test(any_bytes_become_printable_and_fit_any_width),
        cmocka_unit_test(figures_have_three_digits_and_a_sensible_unit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
