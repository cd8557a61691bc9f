// What a runtime does with a device for a target construct, and what the agent can say about it.
// Profiles store the names in these lists, so those never change.
#pragma once

#include <stdbool.h>

// All times are the host's view: how long a thread was in the runtime for that operation.
#define DEVICE_OPERATIONS(X)                                                                   \
    X(RUNTIME, runtime) /* Between the other operations, such as looking up what is mapped. */ \
    X(LAUNCH, launch)   /* Starting a kernel and waiting for it. */                            \
    X(SEND, to_device)                                                                         \
    X(FETCH, from_device)                                                                      \
    X(EXCHANGE, between_devices)                                                               \
    X(ALLOCATE, allocate)                                                                      \
    X(FREE, free)                                                                              \
    X(SETUP, setup)      /* Starting the device and loading its code. */                       \
    X(FALLBACK, on_host) /* The region ran on the host. It has a count, and no time. */        \
    X(COMPARE, compare)  /* The agent's own time for comparing the contents of transfers. */

#define DEVICE_REMARKS(X)                                                                         \
    X(NONE, "")                                                                                   \
    X(FIRST_SEND, "first_send") /* Nothing is known of an earlier transfer of that memory. */     \
    /* A transfer had the same contents as the previous one of that memory and device. */         \
    X(SENT_AGAIN, "sent_again") /* A send of contents that first came from the host. */           \
    X(ROUND_TRIP, "round_trip") /* A send of contents that first came from the device. */         \
    X(FETCHED_UNCHANGED, "fetched_unchanged")                                                     \
    X(PARTLY_CHANGED, "partly_changed") /* It seemed so by a sample of its bytes, but was not. */ \
    X(ALLOCATED_AGAIN, "allocated_again") /* Also of the operation that frees such memory. */     \
    X(UNSEEN, "unseen") /* The runtime told of no operations, so this is the whole call. */       \
    /* Why a region ran on the host. */                                                           \
    X(NO_DEVICE, "no_device")                                                                     \
    X(NO_DEVICE_CODE, "no_device_code")                                                           \
    X(REQUESTED, "requested")

#define AS_ENUM(id, name) DEVICE_##id,
enum device_operation { DEVICE_OPERATIONS(AS_ENUM) DEVICE_OPERATION_COUNT };
#undef AS_ENUM

#define AS_ENUM(id, name) REMARK_##id,
enum device_remark { DEVICE_REMARKS(AS_ENUM) REMARK_COUNT };
#undef AS_ENUM

// The map types of OpenMP, as bits.
enum map_type { MAP_TYPE_ALLOC, MAP_TYPE_TO, MAP_TYPE_FROM, MAP_TYPE_TOFROM };

enum { NO_DEVICE = -1, NO_MAP_ITEM = -1 };

static inline bool device_operation_is_transfer(enum device_operation operation)
{
    return operation >= DEVICE_SEND && operation <= DEVICE_EXCHANGE;
}

// Whether the device's track shows it.
static inline bool device_operation_is_activity(enum device_operation operation)
{
    return operation >= DEVICE_LAUNCH && operation <= DEVICE_SETUP;
}
