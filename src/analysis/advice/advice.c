// Makes the findings of one run: works out its costs, then runs each rule over them.
#include "analysis/advice/advisor.h"
#include "base/text.h"

// In a shorter run, starting the process and its threads outweighs the program.
static const double SHORT_RUN_S = 0.1;
// If preemption took more of the run than this, it may hide any loss of the program's own.
static const double BUSY_MACHINE_SHARE = 0.2;
// A reader who is shown no cause for so much of the run should not take it for healthy.
static const double UNEXPLAINED_SHARE = 0.2;

static const char *caveat_for(const struct costs *costs, bool offloads)
{
    if (costs->elapsed_s < SHORT_RUN_S)
        return "The run was too short to judge; give the program a second or more of work.";
    if (costs->threads == 0 && !offloads)
        return "The program opened no parallel region; `ompscope top` shows where its time went.";
    if (costs->threads == 1 && !offloads)
        return "Every team had one thread, which never waits; record a run with more. If you "
               "asked for more, see how many CPUs the launcher allows.";
    if (costs->machine_s > BUSY_MACHINE_SHARE * costs->elapsed_s)
        return "Threads often had no CPU, which hides the program's own losses. Record again on a "
               "quiet machine, with a CPU for each thread.";
    return "";
}

static void add_caveat(struct findings *findings, const char *sentences)
{
    findings->caveat = pool_format(&findings->pool, "%s%s%s", findings->caveat,
                                   *findings->caveat ? " " : "", sentences);
}

static void warn_of_unexplained_loss(struct findings *findings, const struct costs *costs)
{
    const struct region *worst = NULL;
    double lost_s = 0, worst_s = 0, explained_s = 0;
    VECTOR_EACH (cost, &costs->rows) {
        double region_s = 0;
        for (int kind = 0; kind < COST_KIND_COUNT; kind++)
            region_s += gain_from(cost, cost->lost_s[kind]);
        lost_s += region_s;
        worst = region_s > worst_s ? cost->region : worst;
        worst_s = fmax(worst_s, region_s);
    }
    VECTOR_EACH (finding, &findings->rows)
        explained_s += finding->is_tentative ? 0 : finding->gain_s;
    if (worst && !*findings->caveat && lost_s - explained_s > UNEXPLAINED_SHARE * costs->elapsed_s)
        add_caveat(findings,
                   pool_format(&findings->pool,
                               "No finding explains %s of the time that the regions lose. %s loses "
                               "most; `ompscope regions --details` shows in which states.",
                               SECONDS_TEXT(lost_s - explained_s), worst->title));
}

// Without its text, a finding stands at the line that the compiler gave, and not at the directive
// or loop. The summary shows only a finding's title, so that is marked too.
static void warn_of_changed_source(struct findings *findings, const struct profile *profile)
{
    const char *path = NULL;
    VECTOR_EACH (finding, &findings->rows) {
        row_id file = finding->place.file_id;
        if (file == NO_ID || !profile->files.items[file].changed)
            continue;
        path = path ? path : profile->files.items[file].path;
        finding->place.name =
            pool_format(&findings->pool, "%s (source changed)", finding->place.name);
    }
    if (path)
        add_caveat(findings, pool_format(&findings->pool,
                                         "%s changed after the program was built, so its text was "
                                         "not used: findings in it may miss their directive or "
                                         "loop, and offer no line. Rebuild and record again.",
                                         path_file_name(path)));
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
    offload_init(&advisor.offload, advisor.query);
    findings->profiler_s =
        advisor.costs.profiler_s + advisor.offload.account.operations[DEVICE_COMPARE].wall_s;
    findings->caveat = caveat_for(&advisor.costs, advisor.offload.devices.count > 0);
    struct pool *scratch = &summary->query.pool;
    advisor.claims.samples =
        pool_zeroed(scratch, summary->query.profile->samples.count, sizeof(bool));
    advisor.claims.region_s = pool_zeroed(scratch, advisor.costs.rows.count, sizeof(double));
    find_barrier_waits(&advisor);
    hot_loops_init(&advisor.loops, advisor.query);
    sharing_init(&advisor.sharing, advisor.query);
#define AS_CALL(id, name) advise_on_##name(&advisor);
    FINDING_KINDS(AS_CALL)
    join_callers(findings, &advisor.costs, &advisor.held_back, &advisor.reports);
    findings_add_by_cause(findings, &advisor.reports);
    vector_deinit(&advisor.reports);
    vector_deinit(&advisor.held_back);
    // That finding says why there was one thread, which the caveat can only ask.
    VECTOR_EACH (finding, &findings->rows)
        if (advisor.costs.threads == 1 && strcmp(finding->cause, "inherited_mask") == 0)
            findings->caveat = "";
    warn_of_unexplained_loss(findings, &advisor.costs);
    warn_of_changed_source(findings, summary->query.profile);
    warn_of_overlap(findings);
    vector_deinit(&advisor.barriers);
    sharing_deinit(&advisor.sharing);
    offload_deinit(&advisor.offload);
    hot_loops_deinit(&advisor.loops);
    source_files_deinit(&advisor.source);
    costs_deinit(&advisor.costs);
    summary->query.frames = shown;
}
