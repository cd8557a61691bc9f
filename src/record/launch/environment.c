#include "record/launch/environment.h"

#include "base/text.h"
#include "symbols/elf/linkage.h"

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>

static bool same_name(const char *entry, const char *other)
{
    size_t length = strcspn(other, "=");
    return strncmp(entry, other, length) == 0 && entry[length] == '=';
}

static void change(struct environment *environment, const char *entry)
{
    size_t kept = 0;
    VECTOR_EACH (old, &environment->entries)
        if (*old && !same_name(*old, entry))
            environment->entries.items[kept++] = *old;
    environment->entries.count = kept;
    if (strchr(entry, '='))
        VECTOR_PUSH(&environment->entries, pool_string(&environment->pool, entry));
    VECTOR_PUSH(&environment->entries, NULL);
}

void environment_init(struct environment *environment, const char *const *changes)
{
    *environment = (struct environment){0};
    for (char **entry = environ; entry && *entry; entry++)
        VECTOR_PUSH(&environment->entries, pool_string(&environment->pool, *entry));
    VECTOR_PUSH(&environment->entries, NULL);
    for (; changes && *changes; changes++)
        change(environment, *changes);
}

void environment_deinit(struct environment *environment)
{
    vector_deinit(&environment->entries);
    pool_deinit(&environment->pool);
}

const char *environment_get(const struct environment *environment, const char *name)
{
    for (char **entry = environment->entries.items; *entry; entry++)
        if (same_name(*entry, name))
            return *entry + strlen(name) + 1;
    return NULL;
}

void environment_set(struct environment *environment, const char *name, const char *value)
{
    SCOPED(free_pointer) char *entry = string_format("%s=%s", name, value);
    change(environment, entry);
}

// Finds the agent and gets it into the program through the loader.

struct error *preload_find_agent(char **ret)
{
    SCOPED(free_pointer) char *prefix = realpath("/proc/self/exe", NULL);
    int failure = errno;
    for (int level = 0; prefix && level < 2 && strchr(prefix, '/'); level++)
        *strrchr(prefix, '/') = '\0';
    *ret = string_format("%s/lib/ompscope/" AGENT_FILE_NAME, prefix ? prefix : "");
    if (!prefix)
        return error_from_errno(failure, "ompscope needs /proc, and cannot read /proc/self/exe");
    if (access(*ret, R_OK) != 0)
        return error_format("cannot read the agent %s: %s; keep bin/ and lib/ together when you "
                            "move ompscope",
                            *ret, strerror(errno));
    return NULL;
}

const char *preload_obstacle(const struct program_facts *facts)
{
    if (facts->is_32_bit)
        return "it is a 32-bit program; build it for 64 bits";
    if (facts->is_foreign)
        return "it is built for another processor";
    if (facts->privileged)
        return "it is setuid, setgid or has capabilities, so the loader ignores the agent; record "
               "a plain copy of it";
    return NULL;
}

// The agent goes before the user's libraries, since one of them may be the OpenMP runtime.
static void insert_agent(struct environment *environment, const char *agent)
{
    const char *old = environment_get(environment, "LD_PRELOAD");
    char *rest = pool_string(&environment->pool, old ? old : "");
    const char *before = "", *after = "";
    for (const char *library; (library = strtok_r(rest, ": ", &rest));) {
        if (library_must_load_first(path_file_name(library)) && after[0] == '\0')
            before = pool_format(&environment->pool, "%s%s:", before, library);
        else if (strcmp(path_file_name(library), AGENT_FILE_NAME) != 0)
            after = pool_format(&environment->pool, "%s:%s", after, library);
    }
    environment_set(environment, "LD_PRELOAD",
                    pool_format(&environment->pool, "%s%s%s", before, agent, after));
}

// AddressSanitizer stops a program in which another library comes first, lest that one replace
// malloc. The agent does not. Preloading the sanitizer instead would force it on every child.
static void exempt_from_link_order(struct environment *environment)
{
    const char *old = environment_get(environment, "ASAN_OPTIONS");
    environment_set(environment, "ASAN_OPTIONS",
                    pool_format(&environment->pool, "%s%sverify_asan_link_order=0", old ? old : "",
                                old ? ":" : ""));
}

struct error *preload_agent(struct environment *environment, const struct program_facts *facts,
                            int *ret_descriptor)
{
    *ret_descriptor = -1;
    // The loader would complain on the program's standard error.
    if (facts->is_32_bit || facts->is_foreign)
        return NULL;
    SCOPED(free_pointer) char *agent = NULL;
    TRY(preload_find_agent(&agent));
    // The loader splits the list at spaces and colons, expands dollars, and knows no escape.
    if (strpbrk(agent, " :$")) {
        *ret_descriptor = open(agent, O_RDONLY | O_CLOEXEC);
        if (*ret_descriptor < 0)
            return error_from_errno(errno, "cannot open the agent %s", agent);
        free(agent);
        agent = string_format("/proc/%d/fd/%d", getpid(), *ret_descriptor);
    }
    insert_agent(environment, agent);
    bool may_be_a_wrapper = !facts->uses_openmp;
    if (facts->sanitizer[0] || may_be_a_wrapper)
        exempt_from_link_order(environment);
    return NULL;
}
