// What the names of the OpenMP runtimes' and MPI's functions mean. Code that has a symbol's name
// and wants to know what the function does asks here, and matches no such name by itself.
//
// A name's prefix gives its family, which is cheap to ask for every symbol of a file. A table of
// patterns then gives the state of a thread inside the function, and the function's traits.
// entry_points.h lists the narrower set that the agent hooks. The agent may use only the macros of
// this header, since the functions call into libc.
#pragma once

#include "protocol/sites.h"
#include "protocol/states.h"

#include <stdbool.h>

enum runtime_family {
    FAMILY_NONE,
    FAMILY_GOMP,    // What GCC's code calls. LLVM's runtime has these too.
    FAMILY_KMPC,    // What the code of Clang, flang and Intel's compilers calls.
    FAMILY_OMP_API, // What the programmer calls. A program may have such names of its own.
    FAMILY_MPI,
};

#define RUNTIME_FAMILY_PREFIXES(X) \
    X("GOMP_", GOMP)               \
    X("__kmpc_", KMPC) X("__tgt_", KMPC) X("omp_", OMP_API) X("MPI_", MPI) X("mpi_", MPI)

// A library that defines one of these functions offers that interface.
#define SYMBOL_OF_GOMP_INTERFACE "GOMP_barrier"
#define SYMBOL_OF_KMPC_INTERFACE "__kmpc_fork_call"
#define SYMBOL_OF_OMP_API "omp_get_thread_num"
#define SYMBOL_OF_MPI "MPI_Init"
#define SYMBOL_OF_TGT_INTERFACE "__tgt_register_lib"
// What libomptarget asks of libomp in order to reach the OMPT tool.
#define SYMBOL_OF_TOOL_CONNECTION "ompt_libomp_connect"
// The functions of libgomp's plug-ins for devices begin with this.
#define PREFIX_OF_GOMP_PLUGIN "GOMP_OFFLOAD_"

// The runtimes, as profiles name them and as the names of their files begin.
#define RUNTIME_GCC "libgomp"
#define RUNTIME_LLVM "libomp"
#define RUNTIME_INTEL "libiomp5"
#define LIBRARY_OF_MPI "libmpi"
#define RUNTIME_LLVM_OFFLOAD "libomptarget"

enum runtime_trait {
    TRAIT_PARALLEL = 1 << 0,       // It begins or ends a parallel region.
    TRAIT_TASKS = 1 << 1,          // It creates tasks or waits for them.
    TRAIT_TAKES_BODY = 1 << 2,     // One of its arguments is a construct's outlined function.
    TRAIT_CALLS_BODY = 1 << 3,     // All that it does is call a region's outlined function.
    TRAIT_SETS_TEAM_SIZE = 1 << 4, // It passes the next region's `num_threads` clause.
    TRAIT_STARTS_SINGLE = 1 << 5,  // It tells one thread of the team to run a `single`.
    TRAIT_ENDS_ATOMIC = 1 << 6,
    // It never waits for other threads, or it runs the program's code on the calling thread.
    TRAIT_NEEDS_NO_HOOK = 1 << 7,
    TRAIT_STARTS_ATOMIC = 1 << 8,
    TRAIT_TELLS_NUMBER = 1 << 9, // It does no more than tell a thread its number.
};

struct runtime_symbol {
    bool has_state;
    enum thread_state state; // Of a thread that is inside the function.
    enum site_kind site;     // The construct that a call of it is; SITE_SERIAL for none.
    unsigned traits;
};

// These three take a linked-in agent's `__wrap_NAME` for NAME, and accept NULL.
enum runtime_family runtime_family_of(const char *name);
struct runtime_symbol runtime_symbol_of(const char *name); // Zeroed for an unknown name.
bool runtime_symbol_has(const char *name, enum runtime_trait trait);

// Whether the name is an OpenMP runtime's own, of an entry point or of a function within it.
bool symbol_is_of_runtime(const char *name);

// False for an entry point whose time the ledger would take for work: one of GCC's that is not
// hooked and may wait. LLVM's are all known, since OMPT reports what they do.
bool entry_point_is_known(const char *name);
// Whether the ledger leaves a thread at `work` inside this entry point, although that time is the
// runtime's. It holds for those that ompscope has never heard of. Accepts NULL.
bool entry_point_escapes_ledger(const char *name);

// Whether the name can only be that of an MPI function, in any language's binding.
bool symbol_is_of_mpi(const char *name);
enum { MPI_NAME_BYTES = 64 };
// The standard's name for the call behind a symbol, such as "MPI_Send" for `pmpi_send_f08_`. It is
// "MPI" if `symbol` is NULL or has no such form.
void mpi_call_name(const char *symbol, char ret[MPI_NAME_BYTES]);
// Takes the standard's name.
bool mpi_call_is_work(const char *name);
