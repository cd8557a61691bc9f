// Plays a made-up run to the recorder's stream as fast as it will take it, and leaves the spool.
// The records are those of a team that works through short regions. Prints the
// bytes that the spool and its replacement took at their largest.
//
// At a speed of N, the run's clock goes N times as far between two reports or samples. So the model
// sees the whole length of the run, and the spool fills as in a real run of an Nth of that length.
#include "model/model.h"
#include "stream/spool.h"
#include "stream/stream.h"

#include <fcntl.h>
#include <sys/stat.h>

// A tick is a nanosecond.
enum {
    SECOND = 1000000000,
    REPORT_TICKS = SECOND / 2,
    SNAPSHOT_TICKS = SECOND / 4000,
    REGIONS = 4,
    LINES_IN_A_REGION = 50,
    DEPTH = 8,
    TEAM = 1 << 20,
    SERIAL_CELL = 1 << 10,
};

struct replay {
    struct stream stream;
    struct snapshot_grid grid;
    uint32_t threads;
    uint64_t speed, draws;
};

static uint64_t draw(struct replay *replay, uint64_t bound)
{
    return hash_mix(++replay->draws) % bound;
}

static void play(struct replay *replay, struct record *record)
{
    for (int at = 0; at < RECORD_MOST_STRINGS; at++)
        record->strings[at] = "";
    record->process = 1;
    stream_emit(&replay->stream, record);
}

static arena_ref cell_of(uint64_t region)
{
    return (arena_ref)(region + 2) * SERIAL_CELL;
}

static void play_sample(struct replay *replay, uint32_t thread, struct arena_sample sample,
                        uint64_t region)
{
    code_ref frames[DEPTH];
    for (int at = 0; at < DEPTH; at++)
        frames[at] = code_ref_make(1, 0x1000 * (region + 1) + 0x100 * at);
    if (sample.kind == SAMPLE_USER)
        frames[0] += draw(replay, LINES_IN_A_REGION);
    sample.cell = cell_of(region);
    sample.complete = true;
    play(replay, &(struct record){.type = RECORD_SAMPLE,
                                  .thread = thread,
                                  .sample = sample,
                                  .frames = frames,
                                  .frame_count = DEPTH});
}

// All threads are sampled in one instance of a region, which then ends.
static void play_instant(struct replay *replay, uint64_t time, uint64_t weight)
{
    uint64_t region = draw(replay, REGIONS);
    struct arena_sample sample = {.instance = {time, TEAM, 0}, .state = STATE_WORK};
    for (uint32_t thread = 1; thread <= replay->threads; thread++) {
        sample.time = time + draw(replay, 20000);
        sample.weight = weight + draw(replay, 20000);
        sample.cpu = (uint16_t)thread;
        play_sample(replay, thread, sample, region);
    }
    sample.kind = SAMPLE_INSTANCE;
    sample.weight = SECOND / 1000;
    play_sample(replay, 1, sample, region);
}

static void play_snapshots(struct replay *replay, uint32_t thread, uint64_t from, uint64_t to)
{
    unsigned level = snapshot_level(&replay->grid, to);
    for (uint64_t at = snapshot_first_from(&replay->grid, level, from);
         at < snapshot_first_from(&replay->grid, level, to); at++) {
        uint64_t time = snapshot_time(&replay->grid, level, at);
        play(replay, &(struct record){.type = RECORD_STATE_INTERVAL,
                                      .thread = thread,
                                      .interval = {.from = time,
                                                   .to = time + 1 + draw(replay, 100000),
                                                   .cell = cell_of(hash_mix(time) % REGIONS),
                                                   .team = TEAM,
                                                   .state = STATE_WORK}});
    }
}

static void play_counters(struct replay *replay, uint32_t thread, uint64_t now)
{
    uint64_t origin = replay->grid.origin, elapsed = now - origin;
    play(replay, &(struct record){.type = RECORD_THREAD,
                                  .thread = thread,
                                  .thread_info = {.position = {.since = now,
                                                               .cell = SERIAL_CELL,
                                                               .serial_cell = SERIAL_CELL},
                                                  .usage = {.time = now, .cpu_ns = elapsed},
                                                  .began = origin,
                                                  .tid = (int32_t)thread,
                                                  .in_team = true}});
    for (uint64_t region = 0; region < REGIONS; region++) {
        struct arena_site_counters counters = {
            .count = elapsed / 1000000 / REGIONS,
            .time[STATE_WORK] = elapsed / REGIONS - draw(replay, elapsed / 1000000 + 1),
            .first_used = origin,
            .last_used = now,
            .code = code_ref_make(1, 0x1000 * (region + 1)),
            .position = (uint16_t)(thread - 1),
            .team_size = (uint16_t)replay->threads,
            .level = 1,
            .kind = SITE_REGION};
        play(replay, &(struct record){.type = RECORD_CELL,
                                      .thread = thread,
                                      .cell = {counters, cell_of(region)}});
    }
}

static void play_report(struct replay *replay, uint64_t from, uint64_t to, int rate_hz)
{
    uint64_t period = replay->speed * SECOND / (uint64_t)rate_hz;
    for (uint64_t time = from + draw(replay, period); time < to; time += period)
        play_instant(replay, time, period);
    for (uint32_t thread = 1; thread <= replay->threads; thread++) {
        play_snapshots(replay, thread, from, to);
        play(replay, &(struct record){.type = RECORD_SCHED_INTERVAL,
                                      .thread = thread,
                                      .sched = {from, to, to - from - draw(replay, 100000), 0}});
        play_counters(replay, thread, to);
    }
    play(replay, &(struct record){.type = RECORD_CLOCK, .clock = {.ticks = to, .nanoseconds = to}});
    stream_flush_and_compact(&replay->stream);
}

static void begin_run(struct replay *replay, int rate_hz)
{
    uint64_t origin = replay->grid.origin;
    play(replay, &(struct record){.type = RECORD_RUN,
                                  .run = {.snapshots = replay->grid,
                                          .ticks_per_second = SECOND,
                                          .rank = -1,
                                          .rate_hz = rate_hz}});
    play(replay,
         &(struct record){.type = RECORD_CLOCK, .clock = {.ticks = origin, .nanoseconds = origin}});
    play(replay, &(struct record){.type = RECORD_PROCESS,
                                  .process_info = {.began = origin, .methods = METHOD_INTERPOSED}});
    play(replay, &(struct record){.type = RECORD_MODULE, .module.number = 1});
    for (uint32_t thread = 1; thread <= replay->threads; thread++)
        play_counters(replay, thread, origin);
    play(replay, &(struct record){.type = RECORD_TEAM, .thread = 1, .team.ref = TEAM});
}

static off_t size_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_size : 0;
}

int main(int count, char **arguments)
{
    int spool = count == 6 ? open(arguments[1], O_RDWR | O_CREAT | O_EXCL, 0600) : -1;
    if (spool < 0) {
        fputs("usage: replay NEW_SPOOL THREADS SECONDS RATE SPEED\n", stderr);
        return 2;
    }
    SCOPED(free_pointer) char *pending = string_format("%s.part", arguments[1]);
    struct replay replay = {
        .stream = {.spool = spool_writer_create(spool, SPOOL_FROM_NOTHING),
                   .model = model_create(),
                   .compaction = {.spool_path = arguments[1], .pending_path = pending}},
        .grid = {SECOND, SNAPSHOT_TICKS},
        .threads = (uint32_t)strtoul(arguments[2], NULL, 10),
        .speed = GREATER(strtoull(arguments[5], NULL, 10), 1)};
    uint64_t end = replay.grid.origin + strtoull(arguments[3], NULL, 10) * SECOND;
    int rate_hz = (int)GREATER(strtol(arguments[4], NULL, 10), 1);
    begin_run(&replay, rate_hz);
    off_t most_bytes = 0;
    for (uint64_t now = replay.grid.origin; now < end; now += replay.speed * REPORT_TICKS) {
        play_report(&replay, now, now + replay.speed * REPORT_TICKS, rate_hz);
        off_t bytes = size_of(arguments[1]) + size_of(pending);
        most_bytes = GREATER(most_bytes, bytes);
    }
    compaction_cancel(&replay.stream.compaction);
    printf("%lld\n", (long long)most_bytes);
    return replay.stream.spool_failed;
}
