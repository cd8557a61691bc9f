#include "agent/ompt/user_tool.h"

#include "agent/hooks/hook.h"
#include "agent/modules/loaded.h"
#include "agent/ompt/callbacks.h"
#include "agent/process/text.h"
#include "base/hash.h"

#include <dlfcn.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

// A runtime that can load a tool has these already, and other programs must link without them.
#ifdef AGENT_STATIC
#pragma weak dlopen
#pragma weak dlerror
#pragma weak dlsym
#endif

// Finding the tool.

typedef struct ompt_tool *tool_starter(unsigned version, const char *runtime_version);

struct tool_search {
    unsigned version;
    const char *runtime_version;
    bool past_agent;
    tool_starter *start;
};

static bool note_next_starter(const struct loaded_file *module, void *context)
{
    struct tool_search *search = context;
    if (search->past_agent)
        search->start = (tool_starter *)loaded_function(module, "ompt_start_tool", NULL);
    search->past_agent |= loaded_holds(module, (const void *)note_next_starter);
    return search->start;
}

// The path is the first `length` bytes of `head`, and then `tail`.
static struct ompt_tool *start_library(const struct tool_search *search, const char *head,
                                       size_t length, const char *tail)
{
    char path[PATH_MAX];
    if (length + strlen(tail) >= sizeof path)
        return NULL;
    memcpy(path, head, length);
    text_put(path + length, tail);
    void *library = *path ? dlopen(path, RTLD_LAZY) : NULL;
    tool_starter *start = library ? (tool_starter *)dlsym(library, "ompt_start_tool") : NULL;
    dlerror();
    return start ? start(search->version, search->runtime_version) : NULL;
}

static struct ompt_tool *start_listed_library(const struct tool_search *search)
{
    const char *list = NULL;
    for (char **entry = environ; entry && *entry && !list; entry++)
        list = text_after(*entry, "OMP_TOOL_LIBRARIES=");
    struct ompt_tool *tool = NULL;
    while (list && *list && !tool) {
        size_t length = 0;
        while (list[length] && list[length] != ':')
            length++;
        tool = start_library(search, list, length, "");
        list += length + (list[length] == ':');
    }
    return tool;
}

static bool is_thread_sanitizer(const struct loaded_file *module, void *context IGNORED)
{
    return loaded_function(module, "__tsan_init", NULL);
}

// libomp's last resort tells ThreadSanitizer how OpenMP orders accesses, and declines without it.
static struct ompt_tool *start_archer(const struct tool_search *search, const void *runtime_code)
{
    struct loaded_file runtime;
    if (!loaded_each(is_thread_sanitizer, NULL) || !loaded_around(runtime_code, &runtime))
        return NULL;
    size_t folder = strlen(runtime.name);
    while (folder > 0 && runtime.name[folder - 1] != '/')
        folder--;
    struct ompt_tool *tool = start_library(search, runtime.name, folder, "libarcher.so");
    return tool ? tool : start_library(search, "", 0, "libarcher.so");
}

struct ompt_tool *user_tool_start(unsigned version, const char *runtime_version,
                                  const void *runtime_code)
{
    struct tool_search search = {version, runtime_version, false, NULL};
    // This may be the runtime's own default, which goes on to the libraries after it.
    struct ompt_tool *tool =
        loaded_each(note_next_starter, &search) ? search.start(version, runtime_version) : NULL;
    if (!tool)
        tool = start_listed_library(&search);
    return tool ? tool : start_archer(&search, runtime_code);
}

// The agent's words. They are found by the address of the runtime's word, and are never removed,
// since the runtime uses the same memory for its tasks over and over.

struct own_word {
    word key;
    struct own_word *next;
    ompt_data data;
};

static struct own_word *_Atomic own_words[1 << 14];

// NULL when the arena is full.
static ompt_data *own_word(word key)
{
    struct own_word *_Atomic *bucket = &own_words[hash_mix(key) % COUNT_OF(own_words)];
    struct own_word *first = *bucket, *added = NULL;
    do {
        for (struct own_word *known = first; known; known = known->next)
            if (known->key == key)
                return &known->data;
        if (!added && !(added = agent_allocate(sizeof *added)))
            return NULL;
        *added = (struct own_word){.key = key, .next = first};
    } while (!atomic_compare_exchange_weak(bucket, &first, added));
    return &added->data;
}

// The relay.

static ompt_lookup *runtime_lookup;
static ompt_callback_setter *runtime_set_callback;
static int (*runtime_get_task_info)(int level, int *flags, ompt_data **task, void **frame,
                                    ompt_data **parallel, int *position);

static word call_with(ompt_function *callback, const word *w)
{
    return ((word(*)(WORDS_14))callback)(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9],
                                         w[10], w[11], w[12], w[13]);
}

// The runtime copies a region's word from place to place, so its address is no key. The agent keeps
// the word with the task that opened the region, and for the opener with the thread.
static void announce_region(struct agent_thread *self, ompt_function *callback, word *arguments)
{
    ompt_data *of_task = own_word(arguments[0] + 1), *of_thread = own_word((word)self);
    if (!of_task || !of_thread)
        return;
    arguments[2] = (word)of_task;
    call_with(callback, arguments);
    *of_thread = *of_task;
}

static ompt_data *word_of_joined_region(struct agent_thread *self, unsigned position)
{
    ompt_data *opener = NULL;
    if (position == 0)
        return own_word((word)self);
    if (runtime_get_task_info)
        runtime_get_task_info(1, NULL, &opener, NULL, NULL, NULL);
    return opener ? own_word((word)opener + 1) : NULL;
}

enum { NO_CODE = -1 };

// Each event that the agent may ask for, or whose code pointer a hook may change: its arguments
// that are words which the agent uses, as bits, and the position of its code pointer.
#define RELAYED_EVENTS(X)                           \
    X(OMPT_THREAD_BEGIN, 0, NO_CODE)                \
    X(OMPT_PARALLEL_BEGIN, 0, 5)                    \
    X(OMPT_PARALLEL_END, 0, 3)                      \
    X(OMPT_TASK_CREATE, 1 << 2, 5)                  \
    X(OMPT_TASK_SCHEDULE, 1 << 0 | 1 << 2, NO_CODE) \
    X(OMPT_IMPLICIT_TASK, 0, NO_CODE)               \
    X(OMPT_CONTROL_TOOL, 0, 3)                      \
    X(OMPT_SYNC_REGION_WAIT, 1 << 3, 4)             \
    X(OMPT_MUTEX_RELEASED, 0, 2)                    \
    X(OMPT_DEPENDENCES, 1 << 0, NO_CODE)            \
    X(OMPT_WORK, 0, 5)                              \
    X(OMPT_SYNC_REGION, 0, 4)                       \
    X(OMPT_MUTEX_ACQUIRE, 0, 4)                     \
    X(OMPT_MUTEX_ACQUIRED, 0, 2)                    \
    X(OMPT_NEST_LOCK, 0, 2)                         \
    X(OMPT_REDUCTION, 0, 4)                         \
    X(OMPT_TARGET_EMI, 0, 6)                        \
    X(OMPT_TARGET_DATA_OP_EMI, 0, 10)               \
    X(OMPT_TARGET_SUBMIT_EMI, 0, NO_CODE)

static struct {
    ompt_function *_Atomic agents, *_Atomic users;
} callbacks[OMPT_LAST_EVENT + 1];

static word tell_agent(struct agent_thread *self, int event, unsigned words, word *arguments)
{
    ompt_function *callback = callbacks[event].agents;
    if (event == OMPT_PARALLEL_BEGIN) {
        announce_region(self, callback, arguments);
        return 0;
    }
    if (event == OMPT_IMPLICIT_TASK && (int)arguments[0] == OMPT_BEGIN)
        arguments[1] = (word)word_of_joined_region(self, (unsigned)arguments[4]);
    for (word *argument = arguments; words; argument++, words >>= 1)
        if (words & 1 && *argument && !(*argument = (word)own_word(*argument)))
            return 0;
    return call_with(callback, arguments);
}

// Of all callbacks only that of omp_control_tool has a result, and the user's then counts.
static word relay(int event, unsigned words, int code, word *arguments, word *agents_arguments)
{
    struct agent_thread *self = thread_self();
    // An event inside a hooked call has the hook for its place, and not the program.
    if (self && code != NO_CODE && arguments[code] - ompt_modules[0].start < ompt_modules[0].size)
        arguments[code] = (word)self->ledger.ompt.from;
    ompt_function *users = callbacks[event].users;
    word result = users ? call_with(users, arguments) : 0;
    word agents =
        self && callbacks[event].agents ? tell_agent(self, event, words, agents_arguments) : 0;
    return users ? result : agents;
}

#define DEFINE_RELAY(event, words, code)                                        \
    static word relay_##event(WORDS_14)                                         \
    {                                                                           \
        return relay(event, words, code, (word[]){PASS_14}, (word[]){PASS_14}); \
    }
RELAYED_EVENTS(DEFINE_RELAY)

#define AS_RELAY(event, ...) [event] = (ompt_function *)relay_##event,
static ompt_function *const relays[] = {RELAYED_EVENTS(AS_RELAY)};

// libomptarget sends each event in one form only, and prefers the newer one that the agent uses.
static bool follows_targets_in_old_form;

static bool is_relayed(int event)
{
    return (unsigned)event < COUNT_OF(relays) && relays[event];
}

static int set_users_callback(int event, ompt_function *callback)
{
    follows_targets_in_old_form |= callback && event >= OMPT_TARGET && event <= OMPT_TARGET_SUBMIT;
    if (!is_relayed(event))
        return runtime_set_callback(event, callback);
    callbacks[event].users = callback;
    return runtime_set_callback(event, relays[event]);
}

static int get_users_callback(int event, ompt_function **ret)
{
    if (!is_relayed(event))
        return ((int (*)(int, ompt_function **))runtime_lookup("ompt_get_callback"))(event, ret);
    *ret = callbacks[event].users;
    return *ret != NULL;
}

static ompt_function *look_up_for_user(const char *name)
{
    if (strcmp(name, "ompt_set_callback") == 0)
        return (ompt_function *)set_users_callback;
    if (strcmp(name, "ompt_get_callback") == 0)
        return (ompt_function *)get_users_callback;
    return runtime_lookup(name);
}

bool user_tool_join(struct ompt_tool *tool, ompt_lookup *lookup, int initial_device)
{
    runtime_lookup = lookup;
    runtime_set_callback = (ompt_callback_setter *)lookup("ompt_set_callback");
    runtime_get_task_info = (__typeof__(runtime_get_task_info))lookup("ompt_get_task_info");
    if (tool->initialize(look_up_for_user, initial_device, &tool->data))
        return true;
    follows_targets_in_old_form = false;
    // A tool that declines gets no event, whatever it has asked for.
    for (int event = 1; event <= OMPT_LAST_EVENT; event++)
        runtime_set_callback(event, NULL);
    return false;
}

int user_tool_share_callback(int event, ompt_function *callback)
{
    bool would_displace =
        follows_targets_in_old_form && event >= OMPT_TARGET_EMI && event <= OMPT_TARGET_SUBMIT_EMI;
    if (would_displace || !is_relayed(event)) {
        agent_count_trouble(TROUBLE_OMPT_INCOMPLETE);
        return 0;
    }
    callbacks[event].agents = callback;
    return runtime_set_callback(event, relays[event]);
}
