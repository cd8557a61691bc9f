#include "team_sketch.h"

#include "profile/sample_causes.h"

#include <string.h>

void team_set_machine(struct team *team, int cpus, int cores)
{
    team->profile->runs.items[0].allowed_cpus = cpus;
    team->profile->cpus.count = 0;
    for (int cpu = 0; cpu < cpus; cpu++)
        VECTOR_PUSH(&team->profile->cpus,
                    (struct cpu_row){.cpu = cpu, .core = cpu % cores, .allowed = true});
}

void team_init(struct team *team, int threads, double serial_s, double region_s, int instances)
{
    *team = (struct team){.threads = threads};
    sketch_init(&team->sketch, threads);
    struct profile *profile = team->profile = team->sketch.profile;
    double elapsed_s = serial_s + region_s;
    profile->runs.items[0] = (struct run_row){.command = "app",
                                              .host = "",
                                              .job = "",
                                              .rank = -1,
                                              .elapsed_s = elapsed_s,
                                              .complete = true,
                                              .rate_hz = 100,
                                              .quota_cpus = NAN,
                                              .bucket_s = elapsed_s / 10,
                                              .snapshot_s = 1};
    profile->processes.items[0] = (struct process_row){.parent = NO_ID,
                                                       .command = "app",
                                                       .executable = "app",
                                                       .runtime = "libgomp",
                                                       .method = PROCESS_INTERPOSED,
                                                       .ended_s = elapsed_s,
                                                       .complete = true};
    VECTOR_EACH (thread, &profile->threads) {
        thread->cpu_s = thread->ended_s = elapsed_s;
        thread->affinity = "";
        thread->start_function = NO_ID;
    }
    VECTOR_EACH (site, &profile->sites)
        site->label = "";
    profile->sites.items[SKETCH_REGION_SITE].line = TEAM_REGION_LINE;
    VECTOR_PUSH(&profile->region_stats, (struct region_stats_row){.site = SKETCH_REGION_SITE,
                                                                  .outer = SKETCH_SERIAL_SITE,
                                                                  .team_size = threads,
                                                                  .instances = instances,
                                                                  .elapsed_s = region_s,
                                                                  .share_s = region_s,
                                                                  .span_s = NAN,
                                                                  .span_work_s = NAN});
    team_set_machine(team, threads, threads);
    for (int thread = 0; thread < threads; thread++)
        team_book(team, thread, SKETCH_SERIAL_SITE, thread ? STATE_IDLE : STATE_WORK, serial_s)
            ->count = 0;
}

void team_deinit(struct team *team)
{
    if (team->filter) {
        findings_deinit(&team->findings);
        summary_deinit(&team->summary);
        filter_destroy(team->filter);
    }
    sketch_deinit(&team->sketch);
}

void team_set_source(struct team *team, const char *text)
{
    char *padded = pool_format(&team->profile->pool, "%*s%s", TEAM_REGION_LINE - 1, "", text);
    memset(padded, '\n', TEAM_REGION_LINE - 1);
    team->profile->files.items[0].text = padded;
}

row_id team_site(struct team *team, enum site_kind kind, int line)
{
    struct site_row site = team->profile->sites.items[SKETCH_REGION_SITE];
    site.kind = kind;
    site.line = line;
    VECTOR_PUSH(&team->profile->sites, site);
    return (row_id)team->profile->sites.count - 1;
}

row_id team_loop(struct team *team, int line, int64_t iterations, int64_t chunk)
{
    row_id id = team_site(team, SITE_LOOP, line);
    team->profile->sites.items[id].schedule = chunk ? SCHEDULE_DYNAMIC : SCHEDULE_STATIC;
    team->profile->sites.items[id].chunk_size = chunk;
    for (int thread = 0; thread < team->threads; thread++) {
        struct ledger_row *row = team_book(team, thread, id, STATE_WORK, 0);
        row->iterations = thread ? 0 : iterations * row->count;
        row->chunks = chunk ? iterations * row->count / chunk / team->threads : 0;
    }
    return id;
}

struct ledger_row *team_book(struct team *team, int thread, row_id site, enum thread_state state,
                             double seconds)
{
    struct profile *profile = team->profile;
    struct ledger_row *found = NULL;
    VECTOR_EACH (row, &profile->ledger)
        found = row->thread == thread && row->site == site ? row : found;
    if (!found) {
        found = VECTOR_ADD(&profile->ledger);
        *found = (struct ledger_row){.thread = thread,
                                     .site = site,
                                     .position = thread,
                                     .team_size = profile->region_stats.items[0].team_size,
                                     .count = profile->region_stats.items[0].instances};
    }
    found->time_s[state] += seconds;
    return found;
}

void team_work(struct team *team, row_id site, const double *work_s)
{
    for (int thread = 0; thread < team->threads; thread++)
        team_book(team, thread, site, STATE_WORK, work_s[thread]);
}

void team_preempt(struct team *team, int thread, row_id site, enum thread_state state,
                  double seconds)
{
    VECTOR_PUSH(&team->profile->off_cpu,
                (struct off_cpu_row){thread, site, state, .preempted_s = seconds});
    team->profile->threads.items[thread].preempted_s += seconds;
    team->profile->threads.items[thread].cpu_s -= seconds;
}

void team_finish(struct team *team)
{
    const struct region_stats_row *stats = team->profile->region_stats.items;
    for (int thread = 0; thread < stats->team_size; thread++) {
        double rest_s = stats->elapsed_s;
        VECTOR_EACH (row, &team->profile->ledger)
            for (int state = 0; state < STATE_COUNT; state++)
                if (row->thread == thread && team->profile->sites.items[row->site].level > 0)
                    rest_s -= row->time_s[state];
        team_book(team, thread, SKETCH_REGION_SITE, STATE_IMBALANCE, fmax(rest_s, 0));
    }
}

const char *team_advise(struct team *team)
{
    team_finish(team);
    SCOPED(index_deinit) struct index labels = {0};
    samples_label_causes(team->profile, &labels);
    error_destroy(filter_create(team->profile, NULL, &team->filter));
    summary_init(&team->summary, team->filter, (struct bands){0});
    findings_init(&team->findings, &team->summary);
    const char *list = "";
    VECTOR_EACH (finding, &team->findings.rows)
        list = pool_format(&team->sketch.pool, "%s%s%s/%s:%d", list, *list ? " " : "",
                           finding_ids[finding->kind], finding->cause, finding->place.line);
    return list;
}
