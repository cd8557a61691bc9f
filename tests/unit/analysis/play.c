#include "play.h"

#include "protocol/arena.h"
#include "protocol/session.h"

#include <ctype.h>
#include <string.h>

enum { THREADS_MOST = 16, SAMPLES_A_STEP = 10 };

struct script {
    const char *places, *threads[THREADS_MOST];
    int thread_count;
    row_id first_thread;
};

static void add_code(struct profile *profile)
{
    VECTOR_PUSH(&profile->modules,
                (struct module_row){"/app", "app", "", "", MODULE_USER, true, true});
    VECTOR_PUSH(&profile->files, (struct file_row){.path = "/src/app.c"});
    VECTOR_PUSH(&profile->functions,
                (struct function_row){.name = "code", .symbol = "code", .line = 1});
    VECTOR_PUSH(&profile->frames, (struct frame_row){.line = 2, .inlined_into = NO_ID});
    VECTOR_PUSH(&profile->locations, (struct location_row){0});
    VECTOR_PUSH(&profile->stacks, (struct stack_row){.caller = NO_ID});
}

row_id play_site(struct play *play, char place)
{
    struct profile *profile = play->profile;
    row_id process = (row_id)profile->processes.count - 1, id = (row_id)profile->sites.count;
    VECTOR_EACH (site, &profile->sites)
        if (site->process == process && site->line == place)
            return (row_id)(site - profile->sites.items);
    VECTOR_PUSH(&profile->sites,
                (struct site_row){.process = process,
                                  .kind = place == '.' ? SITE_SERIAL : SITE_REGION,
                                  .region = id,
                                  .level = place != '.',
                                  .function = pool_format(&profile->pool, "%c", place),
                                  .line = place,
                                  .location = NO_ID,
                                  .label = "",
                                  .context = NO_ID,
                                  .same_as = NO_ID});
    return id;
}

static enum thread_state state_of(char step)
{
    static const enum thread_state states[] = {
        STATE_WORK, STATE_WORK, STATE_IDLE, STATE_IMBALANCE, STATE_LOCK, STATE_MPI, STATE_CREATION};
    static const char letters[] = "WSIBLMC";
    return states[strchr(letters, toupper(step)) - letters];
}

static bool is_member(char step)
{
    return step != ' ' && state_of(step) != STATE_IDLE;
}

static int team_size_at(const struct script *script, int at)
{
    int size = 0;
    for (int thread = 0; thread < script->thread_count; thread++)
        size += is_member(script->threads[thread][at]);
    return size;
}

static void add_step(struct play *play, const struct script *script, int position, int at)
{
    struct profile *profile = play->profile;
    char step = script->threads[position][at];
    row_id id = script->first_thread + position;
    row_id site = play_site(play, is_member(step) ? script->places[at] : '.');
    enum thread_state state = state_of(step);
    bool preempted = islower(step), blocked = step == 'S', on_cpu = !preempted && !blocked;

    struct ledger_row row = {id, site, position, .team_size = team_size_at(script, at)};
    row.time_s[state] = PLAY_STEP_S;
    VECTOR_PUSH(&profile->ledger, row);
    VECTOR_PUSH(&profile->snapshots,
                (struct snapshot_row){id, at, 1, site, script->first_thread, state,
                                      on_cpu * SNAPSHOT_WHOLE, preempted * SNAPSHOT_WHOLE});
    profile->threads.items[id].cpu_s += on_cpu * PLAY_STEP_S;
    profile->threads.items[id].preempted_s += preempted * PLAY_STEP_S;
    if (!on_cpu)
        VECTOR_PUSH(
            &profile->off_cpu,
            (struct off_cpu_row){id, site, state, preempted * PLAY_STEP_S, blocked * PLAY_STEP_S});
    else
        VECTOR_PUSH(&profile->samples, (struct sample_row){.thread = id,
                                                           .kind = SAMPLE_USER,
                                                           .event = NO_ID,
                                                           .state = state,
                                                           .site = site,
                                                           .labels = NO_ID,
                                                           .held_site = NO_ID,
                                                           .bucket = at,
                                                           .instance_s = NAN,
                                                           .complete = true,
                                                           .count = SAMPLES_A_STEP,
                                                           .weight = PLAY_STEP_S});
}

static void add_thread(struct play *play, const struct script *script, int position)
{
    const char *steps = script->threads[position];
    int first = (int)strspn(steps, " "), end = first + (int)strcspn(steps + first, " ");
    VECTOR_PUSH(&play->profile->threads,
                (struct thread_row){.process = (row_id)play->profile->processes.count - 1,
                                    .tid = 100 + position,
                                    .name = "app",
                                    .start_function = NO_ID,
                                    .in_team = true,
                                    .trigger = TRIGGER_PERF,
                                    .began_s = first * PLAY_STEP_S,
                                    .ended_s = end * PLAY_STEP_S,
                                    .affinity = ""});
    for (int at = first; at < end; at++)
        add_step(play, script, position, at);
}

static void add_instances(struct play *play, const struct script *script)
{
    for (const char *place = script->places, *end; *place; place = end) {
        end = place + strspn(place, (char[]){*place, '\0'});
        if (*place == '.')
            continue;
        double elapsed_s = (double)(end - place) * PLAY_STEP_S;
        row_id site = play_site(play, *place);
        VECTOR_PUSH(&play->profile->region_stats,
                    (struct region_stats_row){site, script->first_thread, play_site(play, '.'),
                                              team_size_at(script, (int)(place - script->places)),
                                              1, elapsed_s, elapsed_s, elapsed_s, elapsed_s, NAN,
                                              NAN});
        VECTOR_PUSH(&play->profile->durations,
                    (struct duration_row){site, elapsed_s - 0.01, elapsed_s + 0.01, 1, elapsed_s});
    }
}

static void add_run(struct profile *profile, int cpus, double elapsed_s)
{
    row_id run = (row_id)profile->runs.count;
    VECTOR_PUSH(&profile->runs, (struct run_row){.command = "app",
                                                 .host = pool_format(&profile->pool, "host%d", run),
                                                 .job = "",
                                                 .rank = run,
                                                 .elapsed_s = elapsed_s,
                                                 .complete = true,
                                                 .lead_process = run,
                                                 .rate_hz = 100,
                                                 .allowed_cpus = cpus,
                                                 .quota_cpus = NAN,
                                                 .bucket_s = PLAY_STEP_S,
                                                 .snapshot_s = PLAY_STEP_S});
    VECTOR_PUSH(&profile->processes,
                (struct process_row){run, NO_ID, 100, "app", "/app", "libgomp", PROCESS_INTERPOSED,
                                     0, elapsed_s, true, 0, 0});
    for (int cpu = 0; cpu < cpus; cpu++)
        VECTOR_PUSH(&profile->cpus, (struct cpu_row){run, cpu, cpu, .allowed = true});
}

struct run_row *play_run(struct play *play, int cpus, const char *places, ...)
{
    if (!play->profile) {
        play->profile = profile_create();
        add_code(play->profile);
    }
    struct script script = {.places = places, .first_thread = (row_id)play->profile->threads.count};
    va_list timelines;
    va_start(timelines, places);
    while ((script.threads[script.thread_count] = va_arg(timelines, const char *)))
        script.thread_count++;
    va_end(timelines);

    add_run(play->profile, cpus, (double)strlen(places) * PLAY_STEP_S);
    for (int position = 0; position < script.thread_count; position++)
        add_thread(play, &script, position);
    add_instances(play, &script);
    return &play->profile->runs.items[play->profile->runs.count - 1];
}

static void forget_analysis(struct play *play)
{
    if (play->filter)
        summary_deinit(&play->summary);
    filter_destroy(play->filter);
}

struct summary *play_analyse(struct play *play, struct filter_options options)
{
    forget_analysis(play);
    struct error *error = filter_create(play->profile, &options, &play->filter);
    if (error) {
        fprintf(stderr, "%s\n", error->message);
        abort();
    }
    summary_init(&play->summary, play->filter, (struct bands){0});
    return &play->summary;
}

void play_deinit(struct play *play)
{
    forget_analysis(play);
    profile_destroy(play->profile);
}

const char *play_warning(const struct play *play, const char *code)
{
    VECTOR_EACH (warning, &play->summary.audit.warnings)
        if (strcmp(warning->code, code) == 0)
            return warning->message;
    return NULL;
}
