#include "cli/random_view.h"

#include "cli/console.h"
#include "cli/options.h"
#include "cli/random_profile.h"
#include "support/unit.h"

#include <ftw.h>
#include <string.h>
#include <sys/stat.h>

#define REGIONS "serial|relax|main|heat.c|heat.c:3|relax,solve"

// By an option's name, or else by what the help calls its value or an operand.
static const struct {
    const char *name, *words;
} vocabulary[] = {
    {"region", REGIONS},
    {"thread", "0|1|0-2|0,3|main"},
    {"rank", "0|1|0-8"},
    {"state", "work|imbalance|wait|overhead|work,idle"},
    {"phase", "setup|step|step:2|step:1-3"},
    {"clock", "cpu|wall|blocked|cycles"},
    {"by", "idle-blame|lock-blame|function|construct|line|file|module|line,idle-blame"},
    {"group", "region|thread|rank|duration|region,thread|thread,region"},
    {"target", "1|2|64"},
    {"threads", "1|2,64"},
    {"bands", "50,80"},
    {"durations", "1ms,1"},
    {"REGION", REGIONS},
    {"FUNCTION", "main|relax|solve|malloc|GOMP_parallel"},
    {"REGEX", "main|relax|.|^[a-m]|kmp"},
    {"TIME", "0|1ms|0.1|0.5|1.5|100"},
    {"PERCENT", "0|1|50"},
    {"N", "0|1|3|100"},
    {"SQL", "SELECT * FROM samples|SELECT * FROM regions|SELECT * FROM stacks"},
    {"FOLDER", VIEWED_FOLDER},
};

struct command_line {
    uint64_t seed;
    struct pool pool;
    VECTOR(char *) words;
};

static char folder[] = "/tmp/ompscope-views-XXXXXX";

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

void random_view_enter_folder(void)
{
    if (!mkdtemp(folder) || chdir(folder) != 0 || mkdir(VIEWED_FOLDER, 0700) != 0)
        abort();
    atexit(remove_folder);
    fprintf(stderr, "After a crash, %s has the profiles and the command.\n", folder);
    console_init();
}

bool command_is_view(const struct command *command)
{
    return command->topic != TOPIC_RECORD &&
           (!command->runs_program || strstr(command->operands, "| PROFILE"));
}

static void add_word(struct command_line *line, const char *words)
{
    VECTOR_PUSH(&line->words, (char *)random_word(&line->seed, &line->pool, words));
}

static const char *words_for(const char *name)
{
    for (size_t at = 0; at < COUNT_OF(vocabulary); at++)
        if (strcmp(vocabulary[at].name, name) == 0)
            return vocabulary[at].words;
    return NULL;
}

static void add_option(struct command_line *line, const struct command *command,
                       const struct option_spec *spec)
{
    const char *values = NULL;
    if (strcmp(spec->name, "output") == 0) {
        if (command->runs_program)
            return;
        // The ending spares `graph` a slow call of Graphviz.
        values = "output.dot";
        remove(values);
    } else if (random_below(&line->seed, spec->value ? 14 : 3) != 0) {
        return;
    } else if (spec->value) {
        values = strchr(spec->value, '|') ? spec->value : words_for(spec->name);
        values = values ? values : words_for(spec->value);
        if (!values)
            return;
    }
    add_word(line, pool_format(&line->pool, "--%s", spec->name));
    if (values)
        add_word(line, values);
}

static void add_operands(struct command_line *line, const struct command *command)
{
    const char *last_form = strrchr(command->operands, '|');
    char *names = pool_string(&line->pool, last_form ? last_form + 1 : command->operands);
    bool first = true;
    for (char *name; (name = strsep(&names, " "));) {
        if (!*name)
            continue;
        if (first && command->first_words) {
            char *words = pool_string(&line->pool, command->first_words);
            for (char *blank; (blank = strchr(words, ' '));)
                *blank = '|';
            add_word(line, words + (*words == '|'));
        } else if (words_for(name)) {
            add_word(line, words_for(name));
        } else {
            add_word(line, VIEWED_PROFILE "|" VIEWED_PROFILE "|" VIEWED_PROFILE "|" VIEWED_FOLDER);
            if (strstr(name, "...") && random_below(&line->seed, 2))
                add_word(line, OTHER_PROFILE);
        }
        first = false;
    }
}

static void note_command(const struct command_line *line)
{
    SCOPED(close_file) FILE *file = fopen("command", "we");
    VECTOR_EACH (word, &line->words)
        fprintf(file, "'%s' ", *word);
}

// glibc lets a program assign to its standard streams. The descriptors stay, for a sanitizer's use.
static bool run_silently(const struct command *command, int count, char **words)
{
    FILE *output = stdout, *messages = stderr;
    SCOPED(close_file) FILE *nowhere = fopen("/dev/null", "we");
    stdout = stderr = nowhere;
    struct invocation call = {.command = command};
    struct error *error = options_parse(&call, count, words);
    if (!error)
        error = command->run(&call);
    stdout = output;
    stderr = messages;
    bool succeeded = !error;
    error_destroy(error);
    vector_deinit(&call.options);
    pool_deinit(&call.pool);
    return succeeded;
}

bool random_view_run(const struct command *command, uint64_t seed)
{
    struct command_line line = {.seed = hash_mix(seed)};
    add_word(&line, command->name);
    struct option_group groups[COMMAND_GROUPS_MOST + 1];
    size_t group_count = command_groups(command, groups);
    for (size_t at = 0; at < group_count; at++)
        for (const struct option_spec *spec = groups[at].options; spec->name; spec++)
            add_option(&line, command, spec);
    add_operands(&line, command);
    note_command(&line);
    VECTOR_PUSH(&line.words, NULL);
    bool succeeded = run_silently(command, (int)line.words.count - 1, line.words.items);
    vector_deinit(&line.words);
    pool_deinit(&line.pool);
    return succeeded;
}
