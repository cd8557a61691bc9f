// The entry points that the agent knows. Each list gives X the name, then what its hook needs.
#pragma once

#include "protocol/mpi_calls.h"

#include <stdbool.h>

// clang-format off
// A region's arguments begin with its function and data. Then: the combined construct, its
// schedule, and whether the call returns before the region ends.
#define GOMP_REGION_ENTRIES(X)                                         \
    X(GOMP_parallel, REGION, UNKNOWN, false)                           \
    X(GOMP_parallel_reductions, REDUCTION, UNKNOWN, false)             \
    X(GOMP_parallel_sections, SECTIONS, UNKNOWN, false)                \
    X(GOMP_parallel_loop_static, LOOP, STATIC, false)                  \
    X(GOMP_parallel_loop_dynamic, LOOP, DYNAMIC, false)                \
    X(GOMP_parallel_loop_guided, LOOP, GUIDED, false)                  \
    X(GOMP_parallel_loop_runtime, LOOP, RUNTIME, false)                \
    X(GOMP_parallel_loop_nonmonotonic_dynamic, LOOP, DYNAMIC, false)   \
    X(GOMP_parallel_loop_nonmonotonic_guided, LOOP, GUIDED, false)     \
    X(GOMP_parallel_loop_nonmonotonic_runtime, LOOP, RUNTIME, false)   \
    X(GOMP_parallel_loop_maybe_nonmonotonic_runtime, LOOP, RUNTIME, false) \
    X(GOMP_parallel_start, REGION, UNKNOWN, true)                      \
    X(GOMP_parallel_sections_start, SECTIONS, UNKNOWN, true)           \
    X(GOMP_parallel_loop_static_start, LOOP, STATIC, true)             \
    X(GOMP_parallel_loop_dynamic_start, LOOP, DYNAMIC, true)           \
    X(GOMP_parallel_loop_guided_start, LOOP, GUIDED, true)             \
    X(GOMP_parallel_loop_runtime_start, LOOP, RUNTIME, true)

// How the bounds are given, and the schedule; UNKNOWN where an argument gives it.
#define GOMP_LOOP_STARTS_OF(X, loop, bounds)                         \
    X(loop##_start, bounds, UNKNOWN)                                 \
    X(loop##_static_start, bounds, STATIC)                           \
    X(loop##_dynamic_start, bounds, DYNAMIC)                         \
    X(loop##_guided_start, bounds, GUIDED)                           \
    X(loop##_runtime_start, bounds, RUNTIME)
#define GOMP_NONMONOTONIC_STARTS_OF(X, loop, bounds)                 \
    X(loop##_nonmonotonic_dynamic_start, bounds, DYNAMIC)            \
    X(loop##_nonmonotonic_guided_start, bounds, GUIDED)              \
    X(loop##_nonmonotonic_runtime_start, bounds, RUNTIME)            \
    X(loop##_maybe_nonmonotonic_runtime_start, bounds, RUNTIME)
#define GOMP_LOOP_START_ENTRIES(X)                                   \
    GOMP_LOOP_STARTS_OF(X, GOMP_loop, SIGNED)                        \
    GOMP_LOOP_STARTS_OF(X, GOMP_loop_ordered, SIGNED)                \
    GOMP_LOOP_STARTS_OF(X, GOMP_loop_doacross, COUNTS)               \
    GOMP_LOOP_STARTS_OF(X, GOMP_loop_ull, UNSIGNED)                  \
    GOMP_LOOP_STARTS_OF(X, GOMP_loop_ull_ordered, UNSIGNED)          \
    GOMP_LOOP_STARTS_OF(X, GOMP_loop_ull_doacross, COUNTS)           \
    GOMP_NONMONOTONIC_STARTS_OF(X, GOMP_loop, SIGNED)                \
    GOMP_NONMONOTONIC_STARTS_OF(X, GOMP_loop_ull, UNSIGNED)

// The state inside the call: an ordered loop waits there for its turn.
#define GOMP_LOOP_NEXTS_OF(X, loop, state)                           \
    X(loop##_static_next, state)                                     \
    X(loop##_dynamic_next, state)                                    \
    X(loop##_guided_next, state)                                     \
    X(loop##_runtime_next, state)
#define GOMP_NONMONOTONIC_NEXTS_OF(X, loop)                          \
    X(loop##_nonmonotonic_dynamic_next, SCHEDULING)                  \
    X(loop##_nonmonotonic_guided_next, SCHEDULING)                   \
    X(loop##_nonmonotonic_runtime_next, SCHEDULING)                  \
    X(loop##_maybe_nonmonotonic_runtime_next, SCHEDULING)
#define GOMP_LOOP_NEXT_ENTRIES(X)                                    \
    GOMP_LOOP_NEXTS_OF(X, GOMP_loop, SCHEDULING)                     \
    GOMP_LOOP_NEXTS_OF(X, GOMP_loop_ull, SCHEDULING)                 \
    GOMP_LOOP_NEXTS_OF(X, GOMP_loop_ordered, LOCK)                   \
    GOMP_LOOP_NEXTS_OF(X, GOMP_loop_ull_ordered, LOCK)               \
    GOMP_NONMONOTONIC_NEXTS_OF(X, GOMP_loop)                         \
    GOMP_NONMONOTONIC_NEXTS_OF(X, GOMP_loop_ull)

// The site, unless the call closes the thread's loop or sections.
#define GOMP_BARRIER_ENTRIES(X)                                      \
    X(GOMP_barrier, BARRIER)                                         \
    X(GOMP_barrier_ext, BARRIER)                                     \
    X(GOMP_barrier_cancel_ext, BARRIER)                              \
    X(GOMP_barrier_cancel, BARRIER)                                  \
    X(GOMP_loop_end, LOOP)                                           \
    X(GOMP_loop_end_cancel, LOOP)                                    \
    X(GOMP_sections_end, SECTIONS)                                   \
    X(GOMP_sections_end_cancel, SECTIONS)                            \
    X(GOMP_single_copy_start, SINGLE)                                \
    X(GOMP_single_copy_end, BARRIER)                                 \
    X(GOMP_workshare_task_reduction_unregister, REDUCTION)

// Calls that only need timing: the site and the state.
#define GOMP_PLAIN_ENTRIES(X)                                        \
    X(GOMP_single_start, SINGLE, SCHEDULING)                         \
    X(GOMP_single_start_with_end, SINGLE, SCHEDULING)                \
    X(GOMP_scope_start, REDUCTION, REDUCTION)                        \
    X(GOMP_scope_start_with_end, REDUCTION, REDUCTION)               \
    X(GOMP_taskgroup_reduction_register, REDUCTION, REDUCTION)       \
    X(GOMP_taskgroup_reduction_unregister, REDUCTION, REDUCTION)     \
    X(GOMP_task_reduction_remap, REDUCTION, REDUCTION)

#define GOMP_OTHER_ENTRIES(X)                                                                \
    X(GOMP_parallel_end) X(GOMP_loop_end_nowait) X(GOMP_sections_end_nowait)                 \
    X(GOMP_sections_start) X(GOMP_sections2_start) X(GOMP_sections_next)                     \
    X(GOMP_ordered_start) X(GOMP_ordered_end) X(GOMP_doacross_wait) X(GOMP_doacross_ull_wait) \
    X(GOMP_critical_start) X(GOMP_critical_end) X(GOMP_critical_name_start)                  \
    X(GOMP_critical_name_end) X(GOMP_atomic_start) X(GOMP_atomic_end)                        \
    X(GOMP_reduction_start) X(GOMP_reduction_end)                                            \
    X(GOMP_task) X(GOMP_taskloop) X(GOMP_taskloop_ull) X(GOMP_taskwait) X(GOMP_taskwait_depend) \
    X(GOMP_taskgroup_start) X(GOMP_taskgroup_end)

#define GOMP_TARGET_ENTRIES(X)                                                      \
    X(GOMP_target_ext) X(GOMP_target_data_ext) X(GOMP_target_end_data)              \
    X(GOMP_target_update_ext) X(GOMP_target_enter_exit_data) X(GOMP_PLUGIN_target_task_completion)

// LLVM's calls for target constructs: the site, and whether the construct has `nowait`.
#define TGT_DATA_ENTRIES(X)                                       \
    X(__tgt_target_data_begin_mapper, TARGET_DATA, false)         \
    X(__tgt_target_data_begin_nowait_mapper, TARGET_DATA, true)   \
    X(__tgt_target_data_end_mapper, TARGET_DATA, false)           \
    X(__tgt_target_data_end_nowait_mapper, TARGET_DATA, true)     \
    X(__tgt_target_data_update_mapper, TARGET_UPDATE, false)      \
    X(__tgt_target_data_update_nowait_mapper, TARGET_UPDATE, true)
// Clang launched its kernels with these up to version 14.
#define TGT_OLD_KERNEL_ENTRIES(X)                                             \
    X(__tgt_target_mapper, false) X(__tgt_target_nowait_mapper, true)         \
    X(__tgt_target_teams_mapper, false) X(__tgt_target_teams_nowait_mapper, true)
#define TGT_ENTRIES(X) X(__tgt_target_kernel) TGT_OLD_KERNEL_ENTRIES(X) TGT_DATA_ENTRIES(X)

// The routines for a device's memory, and whether the call returns before the operation.
#define DEVICE_MEMORY_ENTRIES(X)                                              \
    X(omp_target_alloc, false) X(omp_target_free, false)                      \
    X(omp_target_memcpy, false) X(omp_target_memcpy_rect, false)              \
    X(omp_target_memcpy_async, true) X(omp_target_memcpy_rect_async, true)

// Called by the agent, never hooked.
#define OMP_QUERY_ENTRIES(X) \
    X(omp_get_schedule) X(omp_get_thread_num) X(omp_get_num_threads) X(omp_get_num_devices) \
    X(omp_get_default_device)

// The operation, the site, and whether Fortran calls it. Each exists in two versions.
#define OMP_LOCK_ENTRIES(X)                          \
    X(omp_set_lock, set, LOCK, false)                \
    X(omp_set_lock_, set, LOCK, true)                \
    X(omp_set_nest_lock, set, NEST_LOCK, false)      \
    X(omp_set_nest_lock_, set, NEST_LOCK, true)      \
    X(omp_test_lock, test, LOCK, false)              \
    X(omp_test_lock_, test, LOCK, true)              \
    X(omp_test_nest_lock, test, NEST_LOCK, false)    \
    X(omp_test_nest_lock_, test, NEST_LOCK, true)    \
    X(omp_unset_lock, unset, LOCK, false)            \
    X(omp_unset_lock_, unset, LOCK, true)            \
    X(omp_unset_nest_lock, unset, NEST_LOCK, false)  \
    X(omp_unset_nest_lock_, unset, NEST_LOCK, true)

// LLVM's calls that OMPT cannot time, or whose place it does not tell. The type is the index's.
#define KMPC_WIDTHS(X, call) \
    X(call##_4, int32_t) X(call##_4u, int32_t) X(call##_8, int64_t) X(call##_8u, int64_t)
#define KMPC_STATIC_INIT_ENTRIES(X) KMPC_WIDTHS(X, __kmpc_for_static_init)
#define KMPC_DISPATCH_INIT_ENTRIES(X) KMPC_WIDTHS(X, __kmpc_dispatch_init)
#define KMPC_DISPATCH_NEXT_ENTRIES(X) KMPC_WIDTHS(X, __kmpc_dispatch_next)
#define KMPC_TURN_ENTRIES(X) KMPC_WIDTHS(X, __kmpc_dispatch_fini) X(__kmpc_doacross_wait)
#define KMPC_FORK_ENTRIES(X) X(__kmpc_fork_call) X(__kmpc_fork_call_if) X(__kmpc_fork_teams)
#define KMPC_PLACE_ENTRIES(X) \
    X(__kmpc_barrier) X(__kmpc_cancel_barrier) X(__kmpc_omp_taskwait) X(__kmpc_end_taskgroup) \
    X(__kmpc_critical) X(__kmpc_critical_with_hint) X(__kmpc_single) X(__kmpc_ordered) \
    X(__kmpc_omp_wait_deps) X(__kmpc_omp_taskwait_deps_51)
#define KMPC_REDUCE_ENTRIES(X) \
    X(__kmpc_reduce) X(__kmpc_reduce_nowait) X(__kmpc_end_reduce) X(__kmpc_end_reduce_nowait)
#define KMPC_CREATE_ENTRIES(X) X(__kmpc_omp_task_with_deps) X(__kmpc_taskloop) X(__kmpc_taskloop_5)
#define KMPC_OTHER_ENTRIES(X) \
    X(__kmpc_serialized_parallel) X(__kmpc_omp_task_begin_if0) X(__kmpc_omp_task) \
    X(__kmpc_omp_task_alloc) X(__kmpc_omp_target_task_alloc)

#define GOMP_ENTRIES(X)                                                            \
    GOMP_REGION_ENTRIES(X) GOMP_LOOP_START_ENTRIES(X) GOMP_LOOP_NEXT_ENTRIES(X)    \
    GOMP_BARRIER_ENTRIES(X) GOMP_PLAIN_ENTRIES(X) GOMP_OTHER_ENTRIES(X) GOMP_TARGET_ENTRIES(X)
#define KMPC_ENTRIES(X)                                                                   \
    KMPC_STATIC_INIT_ENTRIES(X) KMPC_DISPATCH_INIT_ENTRIES(X) KMPC_DISPATCH_NEXT_ENTRIES(X) \
    KMPC_TURN_ENTRIES(X) KMPC_FORK_ENTRIES(X) KMPC_PLACE_ENTRIES(X) KMPC_REDUCE_ENTRIES(X) \
    KMPC_CREATE_ENTRIES(X) KMPC_OTHER_ENTRIES(X)
#define OFFLOAD_ENTRIES(X) TGT_ENTRIES(X) DEVICE_MEMORY_ENTRIES(X)
#define OPENMP_ENTRIES(X) GOMP_ENTRIES(X) KMPC_ENTRIES(X) OFFLOAD_ENTRIES(X) OMP_QUERY_ENTRIES(X)

// libc's calls that can wait: the site, and how to see beforehand whether this one will.
#define PTHREAD_WAIT_ENTRIES(X)                                                                   \
    X(pthread_mutex_lock, MUTEX, MUTEX)                                                           \
    X(pthread_mutex_timedlock, MUTEX, MUTEX) X(pthread_mutex_clocklock, MUTEX, MUTEX)             \
    X(pthread_rwlock_rdlock, RWLOCK, READER) X(pthread_rwlock_wrlock, RWLOCK, WRITER)             \
    X(pthread_rwlock_timedrdlock, RWLOCK, READER) X(pthread_rwlock_timedwrlock, RWLOCK, WRITER)   \
    X(pthread_rwlock_clockrdlock, RWLOCK, READER) X(pthread_rwlock_clockwrlock, RWLOCK, WRITER)   \
    X(pthread_spin_lock, SPIN_LOCK, NONE) X(pthread_barrier_wait, THREAD_BARRIER, WAITS)          \
    X(sem_wait, SEMAPHORE, SEMAPHORE) X(sem_timedwait, SEMAPHORE, SEMAPHORE)                      \
    X(sem_clockwait, SEMAPHORE, SEMAPHORE)
#define PTHREAD_TRY_ENTRIES(X)                                                    \
    X(pthread_mutex_trylock, MUTEX) X(pthread_spin_trylock, SPIN_LOCK)            \
    X(pthread_rwlock_tryrdlock, RWLOCK) X(pthread_rwlock_trywrlock, RWLOCK)
#define PTHREAD_UNLOCK_ENTRIES(X) \
    X(pthread_mutex_unlock) X(pthread_rwlock_unlock) X(pthread_spin_unlock)
// entry_is_in_libc names the first and the last of these.
#define PTHREAD_ENTRIES(X)                                                        \
    PTHREAD_WAIT_ENTRIES(X) PTHREAD_TRY_ENTRIES(X) PTHREAD_UNLOCK_ENTRIES(X)      \
    X(pthread_cond_wait) X(pthread_cond_timedwait) X(pthread_cond_clockwait)

// clang-format on
