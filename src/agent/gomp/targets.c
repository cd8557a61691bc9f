// libgomp's calls for target constructs. The operations inside them come from device_plugins.h.
#include "agent/gomp/call.h"
#include "agent/gomp/device_plugins.h"
#include "agent/gomp/task_bodies.h"
#include "agent/ledger/tasks.h"
#include "agent/offload/calls.h"

#include <string.h>

enum { FLAG_NOWAIT = 1, DEVICE_BY_DEFAULT = -1, DEVICE_FOR_FALSE_IF_CLAUSE = -2 };

// As HOOK, and notes the caller's registers, by which the recorder names the mapped variables.
#define NAMING_HOOK(name, ...)                                                            \
    static void hooked_##name(__VA_ARGS__);                                               \
    __attribute__((used)) INTERNAL any_function *observe_##name(                          \
        word first, word second, word third, const void *from, const uint64_t *registers) \
    {                                                                                     \
        (void)first, (void)second, (void)third;                                           \
        note_caller(from, registers);                                                     \
        return (any_function *)hooked_##name;                                             \
    }                                                                                     \
    ARCH_OBSERVING_STUB(HOOK_SYMBOL(name), "observe_" #name);                             \
    static void hooked_##name(__VA_ARGS__)

static void note_caller(const void *from, const uint64_t *registers)
{
    struct offload_notes *notes = offload_notes_of(thread_self());
    if (!notes)
        return;
    gomp_note_method();
    notes->caller.return_address = from;
    memcpy(notes->caller.registers, registers, sizeof notes->caller.registers);
}

static struct map_list list_of(word count, word addresses, word sizes, word kinds)
{
    return (struct map_list){count, (void *const *)addresses, (const size_t *)sizes,
                             .gcc_kinds = (const uint16_t *)kinds};
}

static int count_devices(struct real real)
{
    return ((int (*)(void))real_in_binding(ENTRY_omp_get_num_devices, real.binding))();
}

// A construct without a `device` clause has the default device, which may be the host.
static int device_of(struct real real, int device)
{
    return device == DEVICE_BY_DEFAULT
               ? ((int (*)(void))real_in_binding(ENTRY_omp_get_default_device, real.binding))()
               : device;
}

// A region that falls back to the host is a task if it is deferred or has dependences. With a
// device present the runtime finds the device's code by the body's address, which must stay.
static void run_as_task(struct agent_thread *self, struct real real, struct site site, WORDS_10)
{
    const struct task_construct *construct = construct_of(site);
    if (!construct) {
        CALL_WORDS(real.function, 10);
        return;
    }
    w1 = (word)task_trampoline(construct);
    struct task_creation creation =
        task_creation_begin(self, cell_of_construct(self, construct), CREATION_MAY_WAIT_FIRST);
    CALL_WORDS(real.function, 10);
    task_creation_end(self, creation);
}

// The number after the last device's is the host's.
static bool asks_for_host(int device, int device_count)
{
    return device == DEVICE_FOR_FALSE_IF_CLAUSE || (device_count > 0 && device == device_count);
}

static void end_region(struct device_call *call, int device, int device_count)
{
    if (!call->has_launch && asks_for_host(device, device_count)) {
        device_call_end_on_host(call, REMARK_REQUESTED);
    } else if (device_count == 0) {
        device_call_end_on_host(call, REMARK_NO_DEVICE);
    } else if (!device_plugins_are_followed()) {
        device_call_end_unseen(call);
    } else if (call->has_launch || (call->is_nowait && device_plugins_have_code())) {
        device_call_end(call);
    } else {
        device_call_end_on_host(call, REMARK_NO_DEVICE_CODE);
    }
}

NAMING_HOOK(GOMP_target_ext, WORDS_10)
{
    struct site site = {.address = (const void *)w1, .caller = RETURN_ADDRESS, .outlined = true};
    struct real real = real_of(ENTRY_GOMP_target_ext, site.address);
    struct agent_thread *self = thread_self();
    struct target_construct construct = {SITE_TARGET, site, list_of(w2, w3, w4, w5),
                                         w6 & FLAG_NOWAIT};
    struct device_call call;
    if (!device_call_begin(&call, self, &construct)) {
        CALL_WORDS(real.function, 10);
        return;
    }
    // Without word from the plug-in, the whole call counts as the device's.
    int device_count = count_devices(real), device = device_of(real, (int)w0);
    if (device_count > 0 && !device_plugins_are_followed() &&
        !asks_for_host(device, device_count)) {
        call.device = GREATER(device, 0);
        device_call_engage(&call);
    }
    if (construct.is_nowait && device_count > 0)
        device_call_defer(&call, site.address);
    if ((construct.is_nowait || w7) && device_count == 0)
        run_as_task(self, real, site, PASS_10);
    else
        CALL_WORDS(real.function, 10);
    end_region(&call, device, device_count);
}

// The call's arguments after the first five are flags and dependences.
static void move_data(enum entry_point entry, const struct target_construct *construct, WORDS_10)
{
    any_function *real = real_of(entry, construct->site.address).function;
    struct device_call call;
    bool follows = device_call_begin(&call, thread_self(), construct);
    CALL_WORDS(real, 10);
    if (!follows)
        return;
    if (construct->is_nowait && !call.has_operations)
        device_call_defer(&call, NULL);
    device_call_end(&call);
}

#define DATA_HOOK(name, kind)                                                              \
    NAMING_HOOK(name, WORDS_10)                                                            \
    {                                                                                      \
        struct target_construct construct = {                                              \
            kind, {.address = RETURN_ADDRESS}, list_of(w1, w2, w3, w4), w5 & FLAG_NOWAIT}; \
        move_data(ENTRY_##name, &construct, PASS_10);                                      \
    }

DATA_HOOK(GOMP_target_update_ext, SITE_TARGET_UPDATE)
DATA_HOOK(GOMP_target_enter_exit_data, SITE_TARGET_DATA)

NAMING_HOOK(GOMP_target_data_ext, WORDS_6)
{
    struct target_construct construct = {
        SITE_TARGET_DATA, {.address = RETURN_ADDRESS}, list_of(w1, w2, w3, w4), false};
    move_data(ENTRY_GOMP_target_data_ext, &construct, PASS_6, 0, 0, 0, 0);
    struct offload_notes *notes = offload_notes_of(thread_self());
    if (notes && notes->data_depth++ < MOST_DATA_REGIONS)
        notes->data_regions[notes->data_depth - 1] = construct;
}

HOOK(void, GOMP_target_end_data, void)
{
    struct offload_notes *notes = offload_notes_of(thread_self());
    struct target_construct construct = {SITE_TARGET_DATA, .site.address = RETURN_ADDRESS};
    if (notes && notes->data_depth > 0 && --notes->data_depth < MOST_DATA_REGIONS)
        construct = notes->data_regions[notes->data_depth];
    move_data(ENTRY_GOMP_target_end_data, &construct, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0);
}

HOOK(void, GOMP_PLUGIN_target_task_completion, word task)
{
    device_kernel_finished(thread_self(), (const void *)task);
    ((void (*)(word))real_of(ENTRY_GOMP_PLUGIN_target_task_completion, RETURN_ADDRESS).function)(
        task);
}
