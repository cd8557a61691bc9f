// Fills a profile's code rows: modules, files, functions, frames, locations and instructions.
// Nothing here fails: code that cannot be read is named by its module and offset.
// Files are read when a question first needs them, and each address is resolved once.
#pragma once

#include "profile/profile.h"
#include "protocol/sites.h"

struct naming;

struct naming_options {
    bool no_source;  // Leave source text out.
    bool debuginfod; // Ask the servers of DEBUGINFOD_URLS for missing debug information.
};

// `profile` must outlive the result, and nobody else adds to its code rows.
struct naming *naming_create(struct profile *profile, struct naming_options options);
void naming_destroy(struct naming *naming); // Accepts NULL.

// Gives the same row for the same path and build id. `descriptor` is the file as it was opened
// during the run, or -1; it stays the caller's and must stay open until `naming_destroy`. A file
// with another build id is never used. The path "[vdso]" stands for this process's own vDSO.
// The row's `name` and `kind` are set on return, its other findings by `naming_finish`.
row_id naming_add_module(struct naming *naming, const char *path, const uint8_t *build_id,
                         size_t build_id_bytes, int descriptor);

// "libgomp", "libomp" or "libiomp5" if the module is a runtime or has one linked in; else NULL.
const char *naming_module_runtime(struct naming *naming, row_id module);
// The GOMP_, __kmpc_ and omp_ functions that the module imports, without versions; ends in NULL.
const char *const *naming_module_imports(struct naming *naming, row_id module);
// A sentence for a warning if the module's file was gone or had been rebuilt; else NULL.
const char *naming_module_trouble(struct naming *naming, row_id module);

// An address as the module's file has it. With NO_ID for the module it is unknown code.
struct naming_address {
    row_id module;
    uint64_t address;
};

#define NAMING_NOWHERE ((struct naming_address){NO_ID, 0})

enum naming_marker {
    MARKER_PARTIAL_STACK,
    MARKER_FRAMES_LEFT_OUT,
    MARKER_UNKNOWN_CODE,
    MARKER_UNPLACED
};

// Gives an address for code that has no ELF file, in one of the modules of generated_code.h. `file`
// may be NULL. A file that is newer than `compiled` counts as changed.
struct generated_place {
    const char *module, *function, *file;
    int32_t first_line, line;
    struct timespec compiled;
};
struct naming_address naming_generated(struct naming *naming, const struct generated_place *place);
// Makes a module count as the system's. Call it before any of its code is named.
void naming_mark_interpreter(struct naming *naming, row_id module);

// `code` lies inside an instruction: a return address less one will do.
row_id naming_location(struct naming *naming, struct naming_address code);
// If the location's innermost function is inlined, the same address as a location of the call that
// it replaced; else NO_ID.
row_id naming_inlined_call(struct naming *naming, row_id location);
// If `call` did not go to the function around `inner`, but to one that jumps there, that jump;
// else NAMING_NOWHERE.
struct naming_address naming_tail_call(struct naming *naming, struct naming_address call,
                                       struct naming_address inner);
row_id naming_marker(struct naming *naming, enum naming_marker marker);

// What an arena_site_counters knows of its construct. Absent addresses are NAMING_NOWHERE.
struct site_clues {
    enum site_kind kind;
    bool outlined;
    struct naming_address code, caller, callee;
    struct naming_address region; // The `code` of the region around it, if that is outlined.
    const char *label;            // May be NULL.
};

struct site_name {
    const char *function; // In the profile's pool.
    row_id file;
    int32_t line;
    row_id location;
};

// Outlined functions learn their kind and parent from their sites, so name those sites first.
struct site_name naming_site(struct naming *naming, const struct site_clues *clues);

// The rest tells what the source's directives say. Without the source there are no constructs.

// GCC ends a static loop or a `single` with the call of a plain barrier. Gives the kind of
// construct that such a call belongs to, which may be SITE_BARRIER.
enum site_kind naming_barrier_kind(struct naming *naming, struct site_name barrier);
// The same for what the runtime reports as a loop, as it does the `sections` of flang.
enum site_kind naming_loop_kind(struct naming *naming, struct site_name loop);

// A construct that shares out work, at the first line of its directive.
struct construct_name {
    enum site_kind kind;
    struct site_name at;
};

#define NO_CONSTRUCT ((struct construct_name){SITE_SERIAL, {"", NO_ID, 0, NO_ID}})

// The name that the functions below give to the construct of a site that shares out work.
struct construct_name naming_construct_of(struct naming *naming, const struct site_row *site);
// The construct of `region` that the code is in. The kind is SITE_REGION, with no name, for code
// that is in the text of a region but in none of its constructs.
struct construct_name naming_construct_around(struct naming *naming, row_id location,
                                              const struct site_row *region);
// The construct that has no barrier of its own and ends right at this barrier, or at the end of
// this region.
struct construct_name naming_construct_closed_by(struct naming *naming,
                                                 const struct site_row *site);
// Whether another construct ends right before this one, with no barrier in between.
bool naming_follows_nowait(struct naming *naming, const struct site_row *site);

// Call once, when the profile has its stacks and samples. Stores the instructions of sampled
// functions and the text of source files.
void naming_finish(struct naming *naming);
