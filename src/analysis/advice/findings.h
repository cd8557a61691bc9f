// What to change in a program, where, and how much wall time that should save.
//
// A finding is one remedy at one place, and its gain is for that remedy alone. Rules make the
// findings (advisor.h) from the run's costs (costs.h); this module only holds and ranks them. To
// add a kind, write its rule and add a line to FINDING_KINDS. Every output shows all kinds alike.
#pragma once

#include "query/callers.h"

// The kinds of finding that one profile can show, in the order in which their rules run. The rule
// for a kind is the function advise_on_NAME in rules/NAME.c, and NAME is its id in every output.
// Rules that claim samples (sampled_loss.h) come before `serial` and `imbalance`.
#define FINDING_KINDS(X)                  \
    X(SPIN_WAIT, spin_wait)               \
    X(KERNEL_TIME, kernel_time)           \
    X(LOCK_CONTENTION, lock_contention)   \
    X(ALLOCATION, allocation)             \
    X(FORMATTED_IO, formatted_io)         \
    X(FALSE_SHARING, false_sharing)       \
    X(CONTENDED_DATA, contended_data)     \
    X(REPEATED_WORK, repeated_work)       \
    X(BUILD_FLAGS, build_flags)           \
    X(SERIAL, serial)                     \
    X(IMBALANCE, imbalance)               \
    X(FEW_ITERATIONS, few_iterations)     \
    X(FINE_REGIONS, fine_regions)         \
    X(FINE_CHUNKS, fine_chunks)           \
    X(FINE_TASKS, fine_tasks)             \
    X(TASK_STARVATION, task_starvation)   \
    X(MPI_IMBALANCE, mpi_imbalance)       \
    X(DEVICE_TRANSFERS, device_transfers) \
    X(HOST_FALLBACK, host_fallback)       \
    X(MEMORY_ACCESS, memory_access)       \
    X(SCALAR_LOOP, scalar_loop)           \
    X(SLOW_ARITHMETIC, slow_arithmetic)   \
    X(OVERSUBSCRIPTION, oversubscription)

// clang-format off
#define AS_ENUM(id, name) FINDING_##id,
enum finding_kind {
    FINDING_KINDS(AS_ENUM)
    FINDING_WORK_INFLATION, // This takes several profiles: see scaling/inflation.c.
    FINDING_KIND_COUNT
};
#undef AS_ENUM
// clang-format on

extern const char *const finding_ids[FINDING_KIND_COUNT];

// No finding saves less than this share of the run.
#define FINDING_LEAST_SHARE 0.03
// Below this, starting the process and its threads would be the finding.
#define FINDING_LEAST_GAIN_S 0.01

#define FINDINGS_OVERLAP "The gains overlap and do not add up: each is for that remedy alone."

// The settings under which glibc's malloc keeps its memory instead of returning it to the kernel.
// A large MALLOC_MMAP_THRESHOLD_ will not do: up to glibc 2.34 it is refused above 32 MB, and the
// second setting alone then holds the threshold at 128 KB.
#define MALLOC_KEEPS_LARGE "MALLOC_MMAP_MAX_=0"
#define MALLOC_KEEPS_FREED "MALLOC_TRIM_THRESHOLD_=4000000000"

// What a finding's gain rests on.
enum finding_basis {
    BASIS_BOUND,    // It is only what is lost here, and the remedy says what is unknown.
    BASIS_ESTIMATE, // The remedy was found safe and helpful, so the gain is to be expected.
    BASIS_MEASURED, // A run with the remedy was timed.
    BASIS_COUNT
};

extern const char *const finding_basis_names[BASIS_COUNT];

// Strings are never NULL, but for `place.file` and `clause`.
struct finding {
    enum finding_kind kind;
    const char *cause; // A stable word that tells causes of one kind apart, such as "slope".
    struct source_location place;
    const struct caller *caller;   // NULL unless it is about one of a region's several callers.
    const char *source;            // That line of the source; "" if the profile lacks it.
    const char *headline;          // What is wrong, as one short sentence.
    const char *evidence, *remedy; // Whole sentences.
    const char *rewritten;         // What can safely take the place of the source line; else "".
    const char *clause;            // The clause that is the remedy, for `tune`; else NULL.
    const char *variable;          // The data that it is about; else "".
    const char *setting; // An environment line or compiler flags that are the remedy; else "".
    enum finding_basis basis;
    bool has_conditions; // The remedy's first sentence would do harm without the others.
    // Nothing is wrong with the loop, and a faster form may not exist. It ranks by a part of its
    // gain.
    bool is_tentative;
    // It is a setting that saves much of another finding's gain with no rebuild. It ranks as if it
    // had this gain, which puts it first.
    double outranks_s;
    double gain_s, gain_share; // Wall time saved, and its share of the run.
    double predicted_s;        // The run time after the remedy, without the profiler.
};

struct findings {
    VECTOR(struct finding) rows; // Largest gain first; but see `is_tentative`.
    double elapsed_s;
    double profiler_s;  // The part of it that timing the OpenMP calls added.
    const char *caveat; // Sentences on why findings may be missing or overlap; usually "".
    bool overlap;       // The gains add up to more than the run.
    struct pool pool;
};

struct summary;

// The result borrows from the summary.
void findings_init(struct findings *findings, struct summary *summary);
void findings_deinit(struct findings *findings); // Suits SCOPED.

bool findings_would_show(const struct findings *findings, double gain_s);
// Puts a finding in its rank, unless it saves too little. Its share and prediction are filled in.
void findings_add(struct findings *findings, struct finding finding);
