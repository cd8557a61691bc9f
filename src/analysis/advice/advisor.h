// What a rule works with: the run's costs, its source, and the list that it reports findings to.
//
// A rule takes its gain from the costs, which count each lost second once. It takes the figures of
// its evidence from the metrics that the views show (query/account.h), uncorrected, so that a
// reader finds the same figures there. An advisor lives for one call of findings_init. The strings
// of a finding must outlive it, and so belong to `pool` or the summary.
#pragma once

#include "analysis/advice/by_caller.h"
#include "analysis/advice/costs.h"
#include "analysis/advice/findings.h"
#include "analysis/advice/hot_code.h"
#include "analysis/loops/hot_loops.h"
#include "analysis/offload.h"
#include "analysis/sharing.h"
#include "base/units.h"

#include <math.h>

// A thread needs this many chunks of a loop for a dynamic schedule to even out the work.
enum { CHUNKS_A_THREAD = 16 };

// The part of a region's waiting at barriers that one construct caused, and what that one is like.
struct barrier_wait {
    const struct region_cost *cost;
    const struct construct
        *loop; // The construct, unless it is a plain barrier or the region itself.
    struct source_location place;  // Its directive.
    const int32_t *sites;          // By site row: NO_ID for those that hold none of its work.
    enum directive_kind directive; // DIRECTIVE_NONE without source.
    enum finding_kind kind;        // Serial, few iterations or imbalance.
    double gain_s;
    double lost_s;  // The region's wall time that the waiting took.
    double passes;  // How often the team ran it; NAN if not counted.
    double *work_s; // By position, without preemption.
    double all_work_s;
    size_t positions, workers; // Workers are the positions that had any work.
};

// What findings about the work itself have explained so far; see sampled_loss.h.
struct claims {
    bool *samples;    // By sample row.
    double *region_s; // The run's wall time, by row of the costs.
    double serial_s;
};

struct advisor {
    struct summary *summary;
    struct query *query;
    struct costs costs;
    struct hot_loops loops;
    struct sharing sharing;
    struct offload offload;
    struct source_files source;
    struct findings *findings;
    struct pool *pool;
    VECTOR(struct barrier_wait) barriers;
    caller_reports held_back; // Until all callers of a region have been judged.
    finding_list reports;     // Until all rules have run; see small_losses.h.
    struct claims claims;
};

// Reports a loss at a place, however small. `cost` is the region whose potential gain the
// finding's gain is a part of, or NULL if there is no one such region.
void advisor_report(struct advisor *advisor, struct source_location place,
                    const struct region_cost *cost, struct finding finding);
// Whether such a gain would be shown on its own, for rules that can save themselves work.
bool advisor_would_show(const struct advisor *advisor, double gain_s);
// Whether it could be shown together with those of other places and callers. `cost` may be NULL.
bool advisor_could_show(const struct advisor *advisor, const struct region_cost *cost,
                        double gain_s);

static inline bool advisor_has_claimed(const struct advisor *advisor, const struct weight *weight)
{
    return advisor->claims.samples[weight->sample - advisor->query->profile->samples.items];
}

static inline double advisor_claimed_in(const struct advisor *advisor,
                                        const struct region_cost *cost)
{
    return advisor->claims.region_s[cost - advisor->costs.rows.items];
}

struct source_location advisor_place(struct advisor *advisor, row_id site);
// NULL if the source has none there.
const struct directive *advisor_directive(struct advisor *advisor,
                                          const struct source_location *place);
// "#pragma omp " or "!$omp " and the words, with "do" for a last "for" in Fortran.
const char *directive_in_language(struct pool *pool, const struct source_location *place,
                                  const char *words);
// The code that worked in a region while others of its team waited.
void advisor_blamed_code(struct advisor *advisor, const struct region_cost *cost,
                         struct hot_code *ret);
// A sentence with the figures that `tasks` shows for a task construct. `ret` gets that row's
// account.
const char *advisor_describe_tasks(struct advisor *advisor, const struct construct *task,
                                   struct account *ret);
// Adds to a finding what the work itself would save, if `share` of the runtime's calls between so
// many tiny chunks or tasks were gone. `work_s` is their thread time.
void advisor_add_overlap(struct advisor *advisor, const struct region_cost *cost, double pieces,
                         double work_s, double share, struct finding *finding);
// A round chunk size that makes a chunk last `chunk_s`, but leaves each thread several.
double chunk_size_for(double chunk_s, double iteration_s, double iterations, double threads);

// Replaces the remedy of a finding whose place is in a library that the user cannot edit.
void advise_from_outside_library(struct advisor *advisor, const struct region_cost *cost,
                                 struct finding *finding);
// Gives the finding the remedy for a loop whose threads wait at its end.
void prescribe_for_imbalance(struct advisor *advisor, const struct barrier_wait *wait,
                             struct finding *finding);
// The code that worked in the construct while others of its team waited.
void barrier_blamed_code(struct advisor *advisor, const struct barrier_wait *wait,
                         struct hot_code *ret);
// Fills `advisor->barriers`.
void find_barrier_waits(struct advisor *advisor);

// The part of the rule for serial code that looks at processes without OpenMP.
void advise_on_serial_processes(struct advisor *advisor);

// The part of the rule for oversubscription that looks at the mask of CPUs that the program got
// from its parent. Returns whether that left it a single CPU.
bool advise_on_inherited_mask(struct advisor *advisor);

// The part of the rule for contention that looks at locks inside libraries.
void advise_on_library_locks(struct advisor *advisor);
// The part that looks at a place where nothing is held, such as a pthread barrier.
struct call_place;
void advise_on_wait_for_thread(struct advisor *advisor, const struct call_place *call,
                               double gain_s);

#define AS_DECLARATION(id, name) void advise_on_##name(struct advisor *advisor);
FINDING_KINDS(AS_DECLARATION)
#undef AS_DECLARATION
