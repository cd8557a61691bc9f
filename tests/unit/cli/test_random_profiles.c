// No valid profile makes a view crash, hang or leak. The sanitized build is the sharper judge.
// To try other profiles: cli_test_random_profiles FIRST_SEED COUNT
#include "cli/random_profile.h"
#include "cli/random_view.h"
#include "profile/check.h"
#include "support/unit.h"

static uint64_t first_seed = 1, seed_count = 40;

static void write_random_profile(uint64_t seed, const char *path)
{
    SCOPED(profile_release) struct profile *profile = random_profile(seed);
    remove(path);
    struct error *error = profile_check(profile);
    if (error || (error = profile_write(profile, path)))
        fail_msg("seed %llu: %s", (unsigned long long)seed, error->message);
}

// A command with a choice of first words, such as `export`, is several views.
static size_t rounds_of(const struct command *command)
{
    size_t rounds = 1;
    for (const char *at = command->first_words; at && *at; at++)
        rounds += *at == ' ';
    return rounds;
}

UNIT_TEST(every_view_takes_any_valid_profile)
{
    size_t command_count = 0;
    while (commands[command_count])
        command_count++;
    SCOPED(free_pointer) bool *succeeded = memory_zeroed(command_count, sizeof *succeeded);
    for (uint64_t seed = first_seed; seed < first_seed + seed_count; seed++) {
        write_random_profile(seed, VIEWED_PROFILE);
        write_random_profile(~seed, OTHER_PROFILE);
        uint64_t draw = hash_mix(seed);
        for (size_t at = 0; at < command_count; at++)
            for (size_t round = 0; round < rounds_of(commands[at]); round++)
                if (command_is_view(commands[at]))
                    succeeded[at] |= random_view_run(commands[at], draw++);
    }
    // A command that refuses everything it is given here has not been tested.
    for (size_t at = 0; at < command_count; at++)
        if (command_is_view(commands[at]) && !succeeded[at])
            fail_msg("`%s` never succeeded; random_view.c must learn its operands",
                     commands[at]->name);
}

int main(int count, char **arguments)
{
    if (count == 3) {
        first_seed = strtoull(arguments[1], NULL, 10);
        seed_count = strtoull(arguments[2], NULL, 10);
    }
    random_view_enter_folder();
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_view_takes_any_valid_profile)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
