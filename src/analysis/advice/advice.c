// Makes the findings of one run: works out its costs, then runs each rule over them.
#include "analysis/advice/advisor.h"

// In a shorter run, starting the process and its threads outweighs the program.
static const double SHORT_RUN_S = 0.1;
// If preemption took more of the run than this, it may hide any loss of the program's own.
static const double BUSY_MACHINE_SHARE = 0.2;

static const char *caveat_for(const struct costs *costs)
{
    if (costs->elapsed_s < SHORT_RUN_S)
        return "The run was too short to judge; give the program a second or more of work.";
    if (costs->threads == 0)
        return "The program opened no parallel region; `ompscope top` shows where its time went.";
    if (costs->threads == 1)
        return "Every team had one thread, which never waits; record a run with more. If you "
               "asked for more, see whether the process inherited a mask of one CPU.";
    if (costs->machine_s > BUSY_MACHINE_SHARE * costs->elapsed_s)
        return "Threads often had no CPU, which hides the program's own losses. Record again on a "
               "quiet machine, with a CPU for each thread.";
    return "";
}

// Remedies can save the same time: moving work off a slow rank also moves its serial code.
static void warn_of_overlap(struct findings *findings)
{
    double share = 0;
    VECTOR_EACH (finding, &findings->rows)
        share += finding->gain_share;
    findings->overlap = share > 1;
    if (findings->overlap)
        findings->caveat = pool_format(&findings->pool, FINDINGS_OVERLAP "%s%s",
                                       *findings->caveat ? " " : "", findings->caveat);
}

void findings_init(struct findings *findings, struct summary *summary)
{
    *findings = (struct findings){.elapsed_s = summary->timing.mean.elapsed_s,
                                  .caveat = costs_obstacle(summary)};
    if (findings->caveat)
        return;
    struct advisor advisor = {.summary = summary,
                              .query = &summary->query,
                              .source.profile = summary->query.profile,
                              .findings = findings,
                              .pool = &findings->pool};
    // A finding is in the user's code, whichever frames the view shows.
    enum frame_mode shown = summary->query.frames;
    summary->query.frames = FRAMES_USER;
    SCOPED(regions_deinit) struct regions regions;
    regions_init(&regions, &summary->query, REGIONS_BY_CALLER);
    regions_add_details(&regions, &summary->query, (struct duration_limits){0});
    costs_init(&advisor.costs, summary, &regions);
    findings->profiler_s = advisor.costs.profiler_s;
    findings->caveat = caveat_for(&advisor.costs);
    struct pool *scratch = &summary->query.pool;
    advisor.claims.samples =
        pool_zeroed(scratch, summary->query.profile->samples.count, sizeof(bool));
    advisor.claims.region_s = pool_zeroed(scratch, advisor.costs.rows.count, sizeof(double));
    find_barrier_waits(&advisor);
    hot_loops_init(&advisor.loops, advisor.query);
    sharing_init(&advisor.sharing, advisor.query);
#define AS_CALL(id, name) advise_on_##name(&advisor);
    FINDING_KINDS(AS_CALL)
    findings_add_by_caller(findings, &advisor.costs, &advisor.held_back);
    vector_deinit(&advisor.held_back);
    warn_of_overlap(findings);
    vector_deinit(&advisor.barriers);
    sharing_deinit(&advisor.sharing);
    hot_loops_deinit(&advisor.loops);
    source_files_deinit(&advisor.source);
    costs_deinit(&advisor.costs);
    summary->query.frames = shown;
}
