#include "agent/gomp/device_plugins.h"

#include "agent/gomp/call.h"
#include "agent/offload/calls.h"
#include "protocol/runtime_symbols.h"

#include <string.h>

// Each takes the plug-in's own number for the device first, except `get_num_devices`.
// clang-format off
#define PLUGIN_FUNCTIONS(X, slot) \
    X(slot, get_num_devices)      \
    X(slot, init_device)          \
    X(slot, load_image)           \
    X(slot, alloc)                \
    X(slot, free)                 \
    X(slot, host2dev)             \
    X(slot, dev2host)             \
    X(slot, dev2dev)              \
    X(slot, run)                  \
    X(slot, async_run)
// clang-format on

#define AS_ENUM(slot, name) PLUGIN_##name,
enum plugin_function { PLUGIN_FUNCTIONS(AS_ENUM, ) PLUGIN_FUNCTION_COUNT };

// GCC has one plug-in for NVIDIA's devices and one for AMD's.
#define PLUGIN_SLOTS(X) X(0) X(1) X(2)
enum { MOST_PLUGINS = 3 };

// libgomp loads its plug-ins on one thread, before any other can call them.
static struct device_plugin {
    void *handle;
    any_function *functions[PLUGIN_FUNCTION_COUNT];
    int device_count;
} plugins[MOST_PLUGINS];

static _Atomic bool has_code;

bool device_plugins_are_followed(void)
{
    return plugins[0].handle;
}

bool device_plugins_have_code(void)
{
    return has_code;
}

// OpenMP numbers the devices in the order of their plug-ins.
static int device_number(const struct device_plugin *plugin, int own_number)
{
    if (own_number < 0 || own_number >= plugin->device_count)
        return NO_DEVICE;
    for (const struct device_plugin *earlier = plugins; earlier < plugin; earlier++)
        own_number += earlier->device_count;
    return own_number;
}

static struct device_request describe(enum plugin_function function, word w1, word w2, word w3)
{
    switch (function) {
    case PLUGIN_alloc:
        return (struct device_request){DEVICE_ALLOCATE, .bytes = w1};
    case PLUGIN_free:
        return (struct device_request){DEVICE_FREE, .handle = (const void *)w1};
    case PLUGIN_host2dev:
        return (struct device_request){DEVICE_SEND, .host = (const void *)w2, .bytes = w3};
    case PLUGIN_dev2host:
        return (struct device_request){DEVICE_FETCH, .host = (const void *)w1, .bytes = w3};
    case PLUGIN_dev2dev:
        return (struct device_request){DEVICE_EXCHANGE, .bytes = w3};
    case PLUGIN_run:
        return (struct device_request){.kind = DEVICE_LAUNCH};
    default:
        return (struct device_request){.kind = DEVICE_SETUP};
    }
}

// libgomp's record of a deferred region begins with its device and its function on the host.
static void note_deferred_launch(int device, void *const *task)
{
    device_kernel_started(agent_thread, device, task[1], task);
}

static word call_plugin(struct device_plugin *plugin, enum plugin_function function, WORDS_10)
{
    any_function *real = plugin->functions[function];
    if (function == PLUGIN_get_num_devices) {
        word count = CALL_WORDS(real, 10);
        plugin->device_count = GREATER((int)count, 0);
        return count;
    }
    int device = device_number(plugin, (int)w0);
    if (function == PLUGIN_async_run) {
        if (device != NO_DEVICE)
            note_deferred_launch(device, (void *const *)w4);
        return CALL_WORDS(real, 10);
    }
    if (function == PLUGIN_load_image)
        has_code = true;
    struct device_request operation = describe(function, w1, w2, w3);
    struct agent_thread *self = agent_thread;
    if (self)
        gomp_note_method();
    device_operation_begin(self, operation.kind);
    word result = CALL_WORDS(real, 10);
    operation.device = device;
    if (function == PLUGIN_alloc)
        operation.handle = (const void *)result;
    device_operation_end(self, operation);
    return result;
}

#define DEFINE_WRAPPER(slot, name)                                         \
    static word plugin_##slot##_##name(WORDS_10)                           \
    {                                                                      \
        word result = call_plugin(&plugins[slot], PLUGIN_##name, PASS_10); \
        PREVENT_TAIL_CALL();                                               \
        return result;                                                     \
    }
#define DEFINE_WRAPPERS(slot) PLUGIN_FUNCTIONS(DEFINE_WRAPPER, slot)
PLUGIN_SLOTS(DEFINE_WRAPPERS)

#define AS_WRAPPER(slot, name) (void *)plugin_##slot##_##name,
#define AS_WRAPPERS(slot) {PLUGIN_FUNCTIONS(AS_WRAPPER, slot)},
static void *const wrappers[MOST_PLUGINS][PLUGIN_FUNCTION_COUNT] = {PLUGIN_SLOTS(AS_WRAPPERS)};

void *device_plugins_wrap(void *handle, const char *name, void *function)
{
#define AS_NAME(slot, name) PREFIX_OF_GOMP_PLUGIN #name,
    static const char *const names[] = {PLUGIN_FUNCTIONS(AS_NAME, )};
    int slot = 0, which = 0;
    while (slot < MOST_PLUGINS && plugins[slot].handle && plugins[slot].handle != handle)
        slot++;
    while (which < PLUGIN_FUNCTION_COUNT && strcmp(name, names[which]) != 0)
        which++;
    if (!function || slot == MOST_PLUGINS || which == PLUGIN_FUNCTION_COUNT)
        return function;
    plugins[slot].handle = handle;
    plugins[slot].functions[which] = (any_function *)function;
    return wrappers[slot][which];
}
