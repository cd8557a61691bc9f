// Names one function from each member of libgomp.a, so that the linker takes all that the hooks
// call. These references also keep a shared runtime among the program's needed libraries.
// LLVM's runtime has them all too.
#include "agent/hooks/hook.h"

#define MEMBERS(X)                \
    X(GOMP_parallel)              \
    X(GOMP_barrier)               \
    X(GOMP_critical_start)        \
    X(GOMP_atomic_start)          \
    X(GOMP_loop_end)              \
    X(GOMP_loop_ull_static_start) \
    X(GOMP_sections_start)        \
    X(GOMP_single_start)          \
    X(GOMP_ordered_start)         \
    X(GOMP_task)                  \
    X(omp_set_lock)               \
    X(omp_set_lock_)

#define DECLARE(name) extern any_function __real_##name;
MEMBERS(DECLARE)

#define AS_ADDRESS(name) __real_##name,
__attribute__((used)) static any_function *const members[] = {MEMBERS(AS_ADDRESS)};
