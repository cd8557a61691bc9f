#include "host/command_line.h"
#include "support/unit.h"

static void secrets_are_masked(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"--password", "two words", "REDACTED"},
        {"--db-password", "-12", "REDACTED"},
        {"-accessToken", "abc", "REDACTED"},
        {"--pass", "1234", "REDACTED"},
        {"", "--token=abc", "--token=REDACTED"},
        {"", "API_KEY=two words", "API_KEY=REDACTED"},
        {"", "PGPASSWORD=x", "PGPASSWORD=REDACTED"},
        {"", "SECRET_KEY_BASE=x", "SECRET_KEY_BASE=REDACTED"},
        {"", "API_KEY_PROD=x", "API_KEY_PROD=REDACTED"},
        {"", "ACCESS_TOKEN_STAGING=x", "ACCESS_TOKEN_STAGING=REDACTED"},
        {"--api-keys", "a,b", "REDACTED"},
        {"--secrets", "a,b", "REDACTED"},
        {"--env", "A=1;GH_TOKEN=abc;B=2", "A=1;GH_TOKEN=REDACTED;B=2"},
        {"", "--db=pg://me:p@s/s@host:5/db", "--db=pg://me:REDACTED@host:5/db"},
        {"", "https://host/?token=abc&n=2", "https://host/?token=REDACTED&n=2"},
        {"-H", "Authorization: Bearer abc", "Authorization: REDACTED"},
        {"", "{\"password\": \"a b\", \"n\": 2}", "{\"password\": REDACTED, \"n\": 2}"},
        {"-c", "API_KEY=abc ./app 5", "API_KEY=REDACTED ./app 5"},
        {"-ec", "get --password 'a; b'; ./app", "get --password REDACTED; ./app"},
        {"-c", "get --token \\\n a\\ b|./app", "get --token \\\n REDACTED|./app"},
        {"-c", "get '--secret' \"never closed", "get '--secret' REDACTED"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        SCOPED(free_pointer) char *masked = secrets_mask(cases[at][0], cases[at][1]);
        assert_string_equal(masked, cases[at][2]);
    }
}

static void ordinary_arguments_stay(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"--passes", "3"},
        {"--keys", "1000000"},
        {"--max-tokens", "50"},
        {"--max-key", "1000000"},
        {"--pass", "2"},
        {"--bypass", "cache"},
        {"--key-size", "4096"},
        {"--password-file", "vault.txt"},
        {"--private-key-file", "id.pem"},
        {"--no-password", "mesh.dat"},
        {"--password", "--verbose"},
        {"password", "mesh.dat"},
        {"", "--tokenizer=bpe"},
        {"", "MONKEY=howler"},
        {"", "http://host:8080/me@home"},
        {"", "ssh://me@host:22"},
        {"-c", "./app --passes 3 --keys 1000000 \\"},
        {"", ""},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        SCOPED(free_pointer) char *masked = secrets_mask(cases[at][0], cases[at][1]);
        assert_string_equal(masked, cases[at][1]);
    }
}

static void a_quoted_program_is_parted_from_its_arguments(void **state)
{
    (void)state;
    SCOPED(free_pointer) char *line = command_line_from_words((char *[]){"it's mine", "a b", NULL});
    SCOPED(free_pointer) char *program = command_line_program(line);
    assert_string_equal(program, "'it'\\''s mine'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(secrets_are_masked),
        cmocka_unit_test(ordinary_arguments_stay),
        cmocka_unit_test(a_quoted_program_is_parted_from_its_arguments),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
