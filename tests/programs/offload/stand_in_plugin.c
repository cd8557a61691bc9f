// A plug-in for libgomp in which the host's memory stands in for two devices, so that the real
// runtime maps, copies and launches. It counts what it is asked to do, and prints that as JSON.
//
// With -DDEFERS it runs `nowait` regions on a thread, as GCC's plug-in for AMD does. With
// -DENQUEUES a launch returns at once and the next fetch waits for it, as CUDA's calls do.
#include "truth.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { DEVICES = 2, TYPE_NVPTX = 5, CAN_DO_OPENMP = 4 };

static _Atomic long allocations, sends, sent, fetches, fetched, exchanged, launches;
static _Atomic long held[DEVICES], peak[DEVICES];

__attribute__((destructor)) static void print_counts(void)
{
    printf("{\"plugin\": {\"allocations\": %ld, \"transfers_to_device\": %ld, "
           "\"bytes_to_device\": %ld, \"transfers_from_device\": %ld, \"bytes_from_device\": %ld, "
           "\"bytes_between_devices\": %ld, \"launches\": %ld}, \"peak\": [%ld, %ld]}\n",
           allocations, sends, sent, fetches, fetched, exchanged, launches, peak[0], peak[1]);
}

unsigned GOMP_OFFLOAD_version(void)
{
    return __GNUC__ <= 12 ? 1 : __GNUC__ == 13 ? 2 : 3;
}

const char *GOMP_OFFLOAD_get_name(void)
{
    return "nvptx";
}

unsigned GOMP_OFFLOAD_get_caps(void)
{
    return CAN_DO_OPENMP;
}

int GOMP_OFFLOAD_get_type(void)
{
    return TYPE_NVPTX;
}

int GOMP_OFFLOAD_get_num_devices(void)
{
    return DEVICES;
}

bool GOMP_OFFLOAD_init_device(int device)
{
    return true;
}

bool GOMP_OFFLOAD_fini_device(int device)
{
    return true;
}

// The image is the host's own table of functions; see stand_in_image.c.
int GOMP_OFFLOAD_load_image(int device, unsigned version, uintptr_t *const *image,
                            uintptr_t **ranges)
{
    int count = (int)(image[1] - image[0]);
    uintptr_t(*pairs)[2] = calloc((size_t)count + 1, sizeof *pairs);
    for (int at = 0; at < count; at++) {
        pairs[at][0] = image[0][at];
        pairs[at][1] = image[0][at] + 1;
    }
    *ranges = (uintptr_t *)pairs;
    return count;
}

bool GOMP_OFFLOAD_unload_image(int device, unsigned version, const void *image)
{
    return true;
}

struct block {
    size_t size;
    _Alignas(16) char bytes[];
};

void *GOMP_OFFLOAD_alloc(int device, size_t size)
{
    struct block *block = malloc(sizeof *block + size);
    block->size = size;
    allocations++;
    held[device] += (long)size;
    long now = held[device];
    peak[device] = now > peak[device] ? now : peak[device];
    return block->bytes;
}

bool GOMP_OFFLOAD_free(int device, void *bytes)
{
    struct block *block = (struct block *)bytes - 1;
    held[device] -= (long)block->size;
    free(block);
    return true;
}

struct kernel {
    void (*function)(void *);
    void *variables, *task;
};

void GOMP_PLUGIN_target_task_completion(void *task);

static void *run_kernel(void *argument)
{
    struct kernel *kernel = argument;
    kernel->function(kernel->variables);
    if (kernel->task)
        GOMP_PLUGIN_target_task_completion(kernel->task);
    free(kernel);
    return NULL;
}

__attribute__((unused)) static pthread_t start_kernel(struct kernel kernel)
{
    pthread_t thread;
    pthread_create(&thread, NULL, run_kernel,
                   memcpy(malloc(sizeof kernel), &kernel, sizeof kernel));
    return thread;
}

static pthread_t enqueued;
static bool has_enqueued;

void GOMP_OFFLOAD_run(int device, void (*function)(void *), void *variables)
{
    launches++;
#ifdef ENQUEUES
    enqueued = start_kernel((struct kernel){function, variables, NULL});
    has_enqueued = true;
#else
    function(variables);
#endif
}

#ifdef DEFERS
void GOMP_OFFLOAD_async_run(int device, void (*function)(void *), void *variables, void *arguments,
                            void *task)
{
    launches++;
    pthread_detach(start_kernel((struct kernel){function, variables, task}));
}
#endif

bool GOMP_OFFLOAD_host2dev(int device, void *to, const void *from, size_t size)
{
    sends++;
    sent += (long)size;
    return memcpy(to, from, size);
}

bool GOMP_OFFLOAD_dev2host(int device, void *to, const void *from, size_t size)
{
    if (has_enqueued)
        pthread_join(enqueued, NULL);
    has_enqueued = false;
    fetches++;
    fetched += (long)size;
    return memcpy(to, from, size);
}

bool GOMP_OFFLOAD_dev2dev(int device, void *to, const void *from, size_t size)
{
    exchanged += (long)size;
    return memcpy(to, from, size);
}
