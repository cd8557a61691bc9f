// Target constructs on LLVM's runtime. OMPT reports the operations, but their code pointers lead to
// no line and it knows no names. Hooks on Clang's calls supply both.
#include "agent/offload/calls.h"
#include "agent/ompt/kmpc.h"

// The head of what Clang passes to __tgt_target_kernel.
struct kernel_arguments {
    uint32_t version, count;
    void *const *bases, *const *addresses;
    const size_t *sizes;
    const uint64_t *types;
    const char *const *names;
    void *const *mappers;
    uint64_t trip_count, flags; // The first version ends before the flags.
};

enum { KERNEL_NOWAIT = 1 };

// OMPT's number for the host, as the latest allocation gave it.
static _Atomic int host_number = -1;

void on_target(int kind IGNORED, int endpoint, int device, ompt_data *task IGNORED,
               ompt_data *target_task IGNORED, ompt_data *target IGNORED, const void *code IGNORED)
{
    struct device_call *call = device_call_current(agent_thread);
    if (call && endpoint == OMPT_BEGIN)
        call->device = device;
}

static void report(int endpoint, struct device_request operation)
{
    if (endpoint & OMPT_BEGIN)
        device_operation_begin(agent_thread, operation.kind);
    if (endpoint & OMPT_END)
        device_operation_end(agent_thread, operation);
}

void on_target_submit(int endpoint, ompt_data *target IGNORED, uint64_t *id IGNORED,
                      unsigned teams IGNORED)
{
    report(endpoint, (struct device_request){DEVICE_LAUNCH, .device = NO_DEVICE});
}

// LLVM reports a copy between two devices as one from a device.
void on_target_data_op(int endpoint, ompt_data *target_task IGNORED, ompt_data *target IGNORED,
                       uint64_t *id IGNORED, int type, void *source, int source_device,
                       void *destination, int destination_device, size_t bytes,
                       const void *code IGNORED)
{
    type &= ~OMPT_DATA_ASYNC;
    bool is_transfer = type == OMPT_DATA_FROM_DEVICE || type == OMPT_DATA_TRANSFER;
    if (type == OMPT_DATA_ALLOC) {
        host_number = source_device;
        report(endpoint, (struct device_request){DEVICE_ALLOCATE, destination_device, source,
                                                 destination, bytes});
    } else if (type == OMPT_DATA_DELETE) {
        report(endpoint, (struct device_request){DEVICE_FREE, source_device, .handle = source});
    } else if (type == OMPT_DATA_TO_DEVICE || (is_transfer && source_device == host_number)) {
        report(endpoint,
               (struct device_request){DEVICE_SEND, destination_device, source, NULL, bytes});
    } else if (is_transfer && (host_number < 0 || destination_device == host_number)) {
        report(endpoint,
               (struct device_request){DEVICE_FETCH, source_device, destination, NULL, bytes});
    } else if (is_transfer) {
        report(endpoint, (struct device_request){DEVICE_EXCHANGE, source_device, .bytes = bytes});
    }
}

// Asking is slow, and the answer is fixed once a construct has run.
static int count_devices(const void *from)
{
    static _Atomic int count = -1;
    if (count < 0)
        count = ((int (*)(void))real_of(ENTRY_omp_get_num_devices, from).function)();
    return count;
}

// Before version 17 the runtime tells OMPT nothing of devices, not even which one it used.
static void end_call(struct device_call *call, int64_t device, bool failed, const void *from)
{
    if (!failed && call->device != NO_DEVICE) {
        device_call_end(call);
        return;
    }
    int device_count = count_devices(from);
    // A construct without a `device` clause has the default device, which may be the host.
    if (device < 0)
        device = ((int (*)(void))real_of(ENTRY_omp_get_default_device, from).function)();
    bool asks_for_host = device_count > 0 && device == device_count;
    if (failed) {
        device_call_end_on_host(call, asks_for_host  ? REMARK_REQUESTED
                                      : device_count ? REMARK_NO_DEVICE_CODE
                                                     : REMARK_NO_DEVICE);
    } else if (device_count == 0 || asks_for_host) {
        device_call_end(call);
    } else {
        call->device = (int)GREATER(device, 0);
        device_call_end_unseen(call);
    }
}

// Each call begins with its place and its device. One that launches gives 0 if it did, and
// otherwise the program runs the region itself.
static word follow(enum entry_point entry, struct target_construct construct, WORDS_14)
{
    const void *from = construct.site.address;
    any_function *real = real_of(entry, from).function;
    struct agent_thread *self = thread_self();
    construct.site.label = w0 ? ((const struct ident *)w0)->source : NULL;
    struct device_call call;
    // The older entry points call the newer ones.
    const struct device_call *outer = device_call_current(self);
    if ((outer && outer->items.addresses == construct.items.addresses) ||
        !device_call_begin(&call, self, &construct))
        return CALL_WORDS(real, 14);
    call.may_end_early = construct.is_nowait;
    device_call_engage(&call);
    word result = CALL_WORDS(real, 14);
    end_call(&call, (int64_t)w1, construct.kind == SITE_TARGET && (int)result != 0, from);
    return result;
}

HOOK(word, __tgt_target_kernel, WORDS_6)
{
    const struct kernel_arguments *kernel = (const struct kernel_arguments *)w5;
    struct target_construct construct = {
        SITE_TARGET,
        {.address = RETURN_ADDRESS},
        {kernel->count, kernel->addresses, kernel->sizes, NULL, kernel->types, kernel->names},
        kernel->version > 1 && kernel->flags & KERNEL_NOWAIT};
    return follow(ENTRY___tgt_target_kernel, construct, PASS_6, 0, 0, 0, 0, 0, 0, 0, 0);
}

static struct map_list list_of(word count, word addresses, word sizes, word types, word names)
{
    return (struct map_list){(uint32_t)count,         (void *const *)addresses,
                             (const size_t *)sizes,   NULL,
                             (const uint64_t *)types, (const char *const *)names};
}

#define TGT_HOOK(name, kind, is_nowait, items)                           \
    HOOK(word, name, WORDS_14)                                           \
    {                                                                    \
        struct target_construct construct = {                            \
            SITE_##kind, {.address = RETURN_ADDRESS}, items, is_nowait}; \
        return follow(ENTRY_##name, construct, PASS_14);                 \
    }
#define DATA_HOOK(name, kind, is_nowait) \
    TGT_HOOK(name, kind, is_nowait, list_of(w2, w4, w5, w6, w7))
#define OLD_KERNEL_HOOK(name, is_nowait) \
    TGT_HOOK(name, TARGET, is_nowait, list_of(w3, w5, w6, w7, w8))

TGT_DATA_ENTRIES(DATA_HOOK)
TGT_OLD_KERNEL_ENTRIES(OLD_KERNEL_HOOK)
